/* The energy of a call, from calls that follow each other for a second or more. */
#ifndef KLAB_HARNESS_ENERGY_H
#define KLAB_HARNESS_ENERGY_H

#include "harness/check/instance.h"

/* KLAB_REFUSED says why there is none. */
klab_status klab_require_energy_counter(const klab_platform *platform);

/* The power is averaged over at least `seconds`. Returns KLAB_MISMATCH if the last call is wrong, and KLAB_REFUSED if
 * the device has no counter, or that stands still. Both figures are NaN for a call that is far shorter than the
 * restoring of its input. */
klab_status klab_measure_energy(klab_instance *instance, double seconds, double *joules, double *watts);

/* ---- Its arithmetic ---- */

/* The counter moves in steps, so only a reading that has just changed tells the energy at its own time. Start from
 * {0}. */
typedef struct klab_counter_steps {
    size_t readings, steps;
    double first_time, first_joules; /* Of the first step. */
    double last_time, last_joules;
} klab_counter_steps;

void klab_counter_steps_add(klab_counter_steps *steps, double time, double joules);

/* From the first step to the last. NaN with fewer than two. */
double klab_counter_steps_watts(const klab_counter_steps *steps);

#endif
