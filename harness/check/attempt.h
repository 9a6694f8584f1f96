/* An attempt is one variant, shape and set of knobs, opened on a trial and ready to be checked and timed. */
#ifndef KLAB_HARNESS_ATTEMPT_H
#define KLAB_HARNESS_ATTEMPT_H

#include "harness/check/trial.h"

typedef struct klab_attempt {
    klab_trial *trial;
    klab_call call;
    klab_plan plan;
    klab_guarded scratch;
    bool is_open;
    double setup_ns; /* NaN for a variant with no `open`. */
} klab_attempt;

/* `knobs` may be NULL. Close it even if this fails. */
klab_status klab_attempt_open(klab_attempt *attempt, klab_trial *trial, const klab_variant *variant, klab_shape block,
                              const int64_t *knobs);
void klab_attempt_close(klab_attempt *attempt);

/* Enqueues what comes before each run: `inout` buffers as they were, and the variant's `pack`. */
klab_status klab_attempt_restore(const klab_attempt *attempt);

typedef struct klab_verdict {
    bool is_right;
    double error, tolerance; /* Of the output that came nearest its tolerance. NaN with no answer to compare. */
    char reason[512];
} klab_verdict;

/* Each poisons the outputs, runs once, and compares everything. A wrong answer is a verdict; a failed status means that
 * the variant could not be run. */

/* Waits for the whole device before and after the run. */
klab_status klab_attempt_check(klab_attempt *attempt, klab_verdict *verdict);

/* Sees the inputs and guards as all the runs so far left them, and waits only for the call's stream. `gated` also
 * holds back the poison until work on any other stream is done, which shows up work that escapes the timer. */
klab_status klab_attempt_recheck(klab_attempt *attempt, bool gated, klab_verdict *verdict);

#endif
