/* Giving a trial its inputs, and where their answers come from. */
#ifndef KLAB_HARNESS_ANSWER_H
#define KLAB_HARNESS_ANSWER_H

#include "harness/check/trial.h"

/* Builds an opened trial. The answers are from the variant that the case names, or else from its reference function.
 * If that would take over a second and the case can shrink its problem, a variant that passes it on a smaller problem
 * stands in. */
klab_status klab_trial_build(klab_trial *trial);

/* Replaces the last of two or more inputs with that of `number`. Attempts may stay open. After a failure the trial is
 * fit only to be closed. */
klab_status klab_trial_renew(klab_trial *trial, uint64_t number);

static inline const klab_input *klab_trial_newest(const klab_trial *trial) {
    return &trial->inputs[trial->input_count - 1];
}

#endif
