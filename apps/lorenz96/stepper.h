/* The library's steps, in as few calls as can be. However they are grouped, they give the same bits, so the numbers do
 * not depend on which steps are written, or on the threads. */
#ifndef KLAB_LORENZ96_APP_STEPPER_H
#define KLAB_LORENZ96_APP_STEPPER_H

#include "apps/lorenz96/options.h"

enum { LEAPS = 11, MAX_SLICES = 16 };

/* Start from {0}. Most handles are opened when they are first needed. */
typedef struct stepper {
    klab_lorenz96_problem problem;
    klab_options kernel;
    klab_lorenz96 *leaps[LEAPS];       /* For 1, 2, 4, ... steps. */
    klab_lorenz96 *slices[MAX_SLICES]; /* For one step of a thread's members. */
    size_t slice_count;
} stepper;

/* How often a step computes the tendency. */
static inline size_t stages_of(klab_lorenz96_scheme scheme) {
    return scheme == KLAB_LORENZ96_RK4 ? 4 : scheme == KLAB_LORENZ96_SMOOTHED ? 2 : 1;
}

/* Close it even if this fails. */
klab_status stepper_open(stepper *steps, const lorenz_options *options, size_t members);
void stepper_close(stepper *steps);

/* The most steps, of `wanted`, that one leap can take. */
size_t stepper_reach(const stepper *steps, size_t wanted);

/* Enqueues `count` steps, which must be a reach. */
klab_status stepper_leap(stepper *steps, size_t count, const double *from, double *to, klab_stream stream);

/* Enqueues a step into each of `count` rows, which are `pitch` values apart. */
klab_status stepper_fill(stepper *steps, const double *from, double *rows, size_t pitch, size_t count,
                         klab_stream stream);

#endif
