#include "harness/timing/new_inputs.h"

#include "base/io/clock.h"
#include "harness/check/answer.h"

enum { INPUTS_IN_A_ROW = 5, REPEATS = 2 };

static const double FAR_SLOWER = 1.5, TIMER_NS = 2000;
static const double LONG_CALL_NS = 20e6; /* No disturbance takes a third of this, so one repeat will do. */
static const double SETTLE_SECONDS = 0.02;

/* A hot sample would show the variant its input beforehand. */
static klab_status sample_newest(klab_attempt *attempt, klab_cache cache) {
    return klab_sample_take(attempt, klab_trial_newest(attempt->trial),
                            cache == KLAB_CACHE_HOT ? KLAB_CACHE_AS_LOADED : cache);
}

/* Calls on an old input first bring the device back from idling, which would be taken for the new input's cost. Their
 * count varies, so that a variant whose every fifth call is slow does not keep step with the new inputs. */
klab_status klab_sample_new_input(klab_attempt *attempt, klab_cache cache) {
    klab_trial *trial = attempt->trial;
    const double started = klab_now();
    KLAB_TRY(klab_trial_renew(trial, trial->next_number));
    const double settled = klab_now() + fmin(klab_now() - started, SETTLE_SECONDS);
    for (size_t i = 0; i <= trial->next_number % 2 || klab_now() < settled; i++)
        KLAB_TRY(klab_sample_take(attempt, trial->inputs, KLAB_CACHE_AS_LOADED));
    return sample_newest(attempt, cache);
}

/* A cache keeps the parts of a table that an input looks up, and a CPU learns the branches that it takes. No variant is
 * to blame for those. They are ruled out only once there is a suspicion, since that takes milliseconds. */
klab_status klab_is_faster_on_repeats(klab_attempt *attempt, klab_cache cache, bool *is_faster) {
    void (*const forget_branches)(void) = attempt->trial->rig->calls->forget_branches;
    *is_faster = true;
    for (int input = 0; input < INPUTS_IN_A_ROW && *is_faster; input++) {
        cache = input == 0 && cache == KLAB_CACHE_HOT ? KLAB_CACHE_AS_LOADED : KLAB_CACHE_FLUSHED;
        KLAB_TRY(input == 0 ? sample_newest(attempt, cache) : klab_sample_new_input(attempt, cache));
        const double first = attempt->last_ns;
        *is_faster = false;
        for (int i = 0; i < (first < LONG_CALL_NS ? REPEATS : 1) && !*is_faster; i++) {
            if (forget_branches && input > 0)
                forget_branches();
            KLAB_TRY(sample_newest(attempt, cache));
            *is_faster = first > FAR_SLOWER * attempt->last_ns && first > attempt->last_ns + TIMER_NS;
        }
    }
    return klab_ok();
}
