#include "harness/timing/new_inputs.h"

#include "base/io/clock.h"
#include "harness/check/answer.h"

enum { REPEATS = 2 };

/* Counts of new inputs: those that were far slower than their repeat, and those that were not. */
typedef struct proof {
    int slow, exceptions;
} proof;

/* A CPU's short calls scatter so widely after a flush that one new input in three looks slow by chance. */
static const proof GPU_PROOF = {.slow = 5}, CPU_PROOF = {.slow = 14, .exceptions = 1};

static const double FAR_SLOWER = 1.5, TIMER_NS = 2000;
static const double LONG_CALL_NS = 20e6; /* No disturbance takes a third of this, so one repeat will do. */
static const double SETTLE_SECONDS = 0.02;

/* A hot sample would show the variant its input beforehand. */
static klab_status sample_newest(klab_instance *instance, klab_cache cache) {
    return klab_sample_take(instance, klab_fixture_newest(instance->fixture),
                            cache == KLAB_CACHE_HOT ? KLAB_CACHE_AS_LOADED : cache);
}

/* Calls on an old input then bring the device back from idling, which would be taken for the new input's cost. Their
 * count varies, so that a variant whose every fifth call is slow does not keep step with the new inputs. */
static klab_status replace_newest(klab_instance *instance) {
    klab_fixture *fixture = instance->fixture;
    const double started = klab_now();
    KLAB_TRY(klab_fixture_renew(fixture, fixture->next_number));
    const double settled = klab_now() + fmin(klab_now() - started, SETTLE_SECONDS);
    do
        KLAB_TRY(klab_sample_take(instance, fixture->inputs, KLAB_CACHE_AS_LOADED));
    while (klab_now() < settled);
    return fixture->next_number % 2 ? klab_sample_take(instance, fixture->inputs, KLAB_CACHE_AS_LOADED) : klab_ok();
}

klab_status klab_sample_new_input(klab_instance *instance, klab_cache cache) {
    KLAB_TRY(replace_newest(instance));
    return sample_newest(instance, cache);
}

/* `forget_branches` may be NULL. */
static klab_status compare_with_repeats(klab_instance *instance, klab_cache cache, void (*forget_branches)(void),
                                        bool *is_faster) {
    double first = 0;
    *is_faster = false;
    for (int i = 0; i <= (first < LONG_CALL_NS ? REPEATS : 1) && !*is_faster; i++) {
        if (forget_branches)
            forget_branches();
        KLAB_TRY(sample_newest(instance, cache));
        first = i == 0 ? instance->last_ns : first;
        *is_faster = first > FAR_SLOWER * instance->last_ns && first > instance->last_ns + TIMER_NS;
    }
    return klab_ok();
}

/* A cache keeps the parts of a table that an input looks up, and a CPU learns the branches that it takes. No variant is
 * to blame for those, so both are emptied. On a CPU the call after the first flush is slower than those after later
 * ones, so an old input takes that place, again a varying number of times. */
static klab_status try_another_input(klab_instance *instance, bool *is_faster) {
    const klab_fixture *fixture = instance->fixture;
    KLAB_TRY(replace_newest(instance));
    for (size_t i = 0; i <= fixture->next_number % 2 && fixture->platform->device.backend == KLAB_CPU; i++)
        KLAB_TRY(klab_sample_take(instance, fixture->inputs, KLAB_CACHE_FLUSHED));
    return compare_with_repeats(instance, KLAB_CACHE_FLUSHED, fixture->platform->calls->forget_branches, is_faster);
}

/* Other inputs take milliseconds each, so they are tried only once there is a suspicion. */
klab_status klab_is_faster_on_repeats(klab_instance *instance, klab_cache cache, bool *is_faster) {
    KLAB_TRY(compare_with_repeats(instance, cache == KLAB_CACHE_HOT ? KLAB_CACHE_AS_LOADED : KLAB_CACHE_FLUSHED, NULL,
                                  is_faster));
    const proof wanted = instance->fixture->platform->device.backend == KLAB_CPU ? CPU_PROOF : GPU_PROOF;
    for (proof found = {.slow = 1}; *is_faster && found.slow < wanted.slow;) {
        bool is_slow = false;
        KLAB_TRY(try_another_input(instance, &is_slow));
        found.slow += is_slow;
        found.exceptions += !is_slow;
        *is_faster = found.exceptions <= wanted.exceptions;
    }
    return klab_ok();
}
