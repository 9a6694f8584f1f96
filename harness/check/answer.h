/* Where a trial's expected answer comes from. */
#ifndef KLAB_HARNESS_ANSWER_H
#define KLAB_HARNESS_ANSWER_H

#include "harness/check/trial.h"

/* Builds an opened trial with its answer. That is the reference's, unless the reference would take over a second and
 * the case can shrink its problem: then a variant that passes the reference on a smaller problem stands in. */
klab_status klab_trial_build_answered(klab_trial *trial);

#endif
