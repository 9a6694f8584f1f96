/* The library's steps, in as few calls as can be. However they are grouped, they give the same bits, so the numbers do
 * not depend on which steps are written, or on the threads. */
#ifndef KLAB_LORENZ96_APP_STEPPER_H
#define KLAB_LORENZ96_APP_STEPPER_H

#include "apps/lorenz96/crew.h"
#include "apps/lorenz96/options.h"

enum { LEAPS = 11 };

/* Start from {0}. Most handles are opened when they are first needed. */
typedef struct stepper {
    klab_lorenz96_problem problem;
    klab_options kernel;
    bool is_small;                          /* On the CPU, and kept from OpenMP's threads. */
    klab_lorenz96 *whole[LEAPS];            /* For 1, 2, 4, ... steps. */
    klab_lorenz96 *slices[MAX_CREW][LEAPS]; /* Likewise, for a small state's members as `team` shares them out. */
    crew team;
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

/* Enqueues `leap` steps, which must be a reach, into each of `count` rows in turn. They are `pitch` values apart. */
klab_status stepper_run(stepper *steps, size_t leap, const double *from, double *rows, size_t pitch, size_t count,
                        klab_stream stream);

#endif
