#include "harness/check/coverage.h"

#include "base/io/clock.h"
#include "harness/check/cause.h"
#include "harness/check/phase.h"
#include "harness/check/sample.h"

enum { CALLS = 24, CHEAP_CALLS = 128, STREAM_CALLS = 4 };

/* Of the wall cap on sampling: for CALLS, and for whatever is made only while it is cheap. */
static const double CALLS_SHARE = 1.0 / 3, CHEAP_SHARE = 0.03;

/* What loading and checking a small problem's buffers takes, on a device that is not shared. */
static const double SMALL_CHECK_SECONDS = 1e-3;

static bool has_time_for_call(const klab_instance *instance, double started, double seconds) {
    return klab_now() - started + 1e-9 * instance->last_ns < seconds;
}

static const klab_input *unseen_input(const klab_instance *instance) {
    const klab_fixture *fixture = instance->fixture;
    for (size_t i = 0; i < fixture->input_count; i++)
        if (instance->seen[i] != fixture->inputs[i].number + 1)
            return &fixture->inputs[i];
    return NULL;
}

/* A neighbour on the device can hold up every call for milliseconds. A small problem's calls are therefore judged by
 * what they would cost without it. */
static bool would_fit_alone(const klab_fixture *fixture, double fastest_ns, double seconds) {
    return fixture->input_count == KLAB_MAX_INPUTS && CALLS * (1e-9 * fastest_ns + SMALL_CHECK_SECONDS) < seconds;
}

static bool needs_call(const klab_instance *instance, double started, double fastest_ns, double max_time) {
    if (instance->calls < KLAB_POISON_COUNT || unseen_input(instance))
        return true;
    if (instance->calls_in_a_row < CALLS)
        return has_time_for_call(instance, started, max_time * CALLS_SHARE) ||
               would_fit_alone(instance->fixture, fastest_ns, max_time * CALLS_SHARE);
    return instance->calls_in_a_row < CHEAP_CALLS && has_time_for_call(instance, started, max_time * CHEAP_SHARE);
}

klab_status klab_check_repeats(klab_instance *instance, double max_time) {
    const klab_fixture *fixture = instance->fixture;
    double fastest_ns = INFINITY;
    for (const double started = klab_now(); needs_call(instance, started, fastest_ns, max_time);) {
        /* The turns skip an input after each round of poisons, so that no count of inputs keeps step with those. */
        const size_t turn = instance->calls + instance->calls / (KLAB_POISON_COUNT * fixture->input_count);
        const klab_input *unseen = unseen_input(instance);
        KLAB_TRY(klab_sample_take(instance, unseen ? unseen : &fixture->inputs[turn % fixture->input_count],
                                  KLAB_CACHE_AS_LOADED));
        fastest_ns = fmin(fastest_ns, instance->last_ns);
    }
    return klab_ok();
}

klab_status klab_check_streams(klab_instance *instance, double max_time) {
    const double started = klab_now();
    for (size_t i = 0; i < STREAM_CALLS && instance->fixture->platform->device.backend == KLAB_CUDA; i++) {
        if (i > 0 && !has_time_for_call(instance, started, max_time * CALLS_SHARE))
            break;
        const klab_contents contents = klab_contents_of(instance->fixture->inputs, KLAB_POISON_NAN);
        KLAB_TRY(klab_sample_in_order(instance, &contents));
    }
    return klab_ok();
}

static klab_status move(klab_instance *instance, size_t slot, klab_guard guard) {
    klab_phase_enter(KLAB_PHASE_VARIANT, "the variant's `close`");
    return klab_instance_move(instance, slot, guard);
}

static klab_status open_and_call(klab_instance *instance, double seconds) {
    const klab_fixture *fixture = instance->fixture;
    KLAB_TRY(klab_instance_reopen(instance, fixture->inputs));
    const double started = klab_now();
    for (size_t i = 0; i < fixture->input_count && (i == 0 || has_time_for_call(instance, started, seconds)); i++) {
        const klab_contents contents = klab_contents_of(&fixture->inputs[i], i % KLAB_POISON_COUNT);
        KLAB_TRY(klab_sample_awaited(instance, &contents));
    }
    return klab_ok();
}

static klab_status call_guarded(klab_instance *instance, klab_guard guard, double seconds) {
    KLAB_TRY(move(instance, KLAB_EVERY_SLOT, guard));
    klab_phase_enter(KLAB_PHASE_GUARD_PAGES, "a call with guard pages %s its buffers",
                     guard == KLAB_PAGE_AFTER ? "after" : "before");
    instance->first_passed.input = NULL;
    return klab_explain(instance, open_and_call(instance, seconds));
}

klab_status klab_check_bounds(klab_instance *instance, double max_time, bool *was_made) {
    *was_made = false;
    for (klab_guard guard = KLAB_PAGE_AFTER; guard <= KLAB_PAGE_BEFORE; guard++) {
        const klab_status status = call_guarded(instance, guard, max_time * CHEAP_SHARE);
        if (status.code == KLAB_MISMATCH)
            return KLAB_FAIL(KLAB_MISMATCH, "wrong once it was opened again, with its buffers at other addresses: %s",
                             status.message);
        if (status.code == KLAB_NO_MEMORY || status.code == KLAB_REFUSED)
            return klab_ok();
        KLAB_TRY(status);
    }
    *was_made = true;
    return klab_ok();
}

/* A variant may simply not survive being opened again, so that is tried first, as often as the guard pages need it. */
klab_status klab_check_each_bound(klab_instance *instance) {
    for (klab_guard guard = KLAB_PAGE_AFTER; guard <= KLAB_PAGE_BEFORE; guard++) {
        KLAB_TRY(move(instance, KLAB_EVERY_SLOT, KLAB_BETWEEN_BANDS));
        klab_phase_enter(KLAB_PHASE_VARIANT, "opening the variant again and calling it");
        KLAB_TRY(open_and_call(instance, 0));
    }
    for (klab_guard guard = KLAB_PAGE_AFTER; guard <= KLAB_PAGE_BEFORE; guard++) {
        for (size_t i = 0; i < instance->slot_count; i++) {
            const klab_guarded *slot = instance->slots[i];
            KLAB_TRY(move(instance, i, guard));
            klab_phase_enter(KLAB_PHASE_ONE_GUARD, "%s of %s, which has %zu %s",
                             guard == KLAB_PAGE_AFTER ? "past the end" : "before the start",
                             klab_instance_buffer(instance, i)->name, slot->bytes / klab_type_width(slot->type),
                             slot->type == KLAB_BYTES ? "bytes" : "elements");
            const klab_status status = open_and_call(instance, INFINITY);
            if (status.code == KLAB_FAULT)
                return status;
        }
    }
    return klab_ok();
}
