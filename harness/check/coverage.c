#include "harness/check/coverage.h"

#include "base/io/clock.h"
#include "harness/check/cause.h"
#include "harness/check/phase.h"
#include "harness/check/sample.h"

enum { CALLS = 24, CHEAP_CALLS = 128, STREAM_CALLS = 4 };

/* Of the wall cap on sampling: for CALLS, and for whatever is made only while it is cheap. */
static const double CALLS_SHARE = 1.0 / 3, CHEAP_SHARE = 0.03;

static bool has_time_for_call(const klab_attempt *attempt, double started, double seconds) {
    return klab_now() - started + 1e-9 * attempt->last_ns < seconds;
}

static const klab_input *unseen_input(const klab_attempt *attempt) {
    const klab_trial *trial = attempt->trial;
    for (size_t i = 0; i < trial->input_count; i++)
        if (attempt->seen[i] != trial->inputs[i].number + 1)
            return &trial->inputs[i];
    return NULL;
}

static bool needs_call(const klab_attempt *attempt, double started, double max_time) {
    const size_t calls = attempt->calls_in_a_row;
    return attempt->calls < KLAB_POISON_COUNT || unseen_input(attempt) ||
           (calls < CHEAP_CALLS &&
            has_time_for_call(attempt, started, max_time * (calls < CALLS ? CALLS_SHARE : CHEAP_SHARE)));
}

klab_status klab_check_repeats(klab_attempt *attempt, double max_time) {
    const klab_trial *trial = attempt->trial;
    for (const double started = klab_now(); needs_call(attempt, started, max_time);) {
        /* The turns skip an input after each round of poisons, so that no count of inputs keeps step with those. */
        const size_t turn = attempt->calls + attempt->calls / (KLAB_POISON_COUNT * trial->input_count);
        const klab_input *unseen = unseen_input(attempt);
        KLAB_TRY(klab_sample_take(attempt, unseen ? unseen : &trial->inputs[turn % trial->input_count],
                                  KLAB_CACHE_AS_LOADED));
    }
    return klab_ok();
}

klab_status klab_check_streams(klab_attempt *attempt, double max_time) {
    const double started = klab_now();
    for (size_t i = 0; i < STREAM_CALLS && attempt->trial->rig->device.backend == KLAB_CUDA; i++) {
        if (i > 0 && !has_time_for_call(attempt, started, max_time * CALLS_SHARE))
            break;
        const klab_contents contents = klab_contents_of(attempt->trial->inputs, KLAB_POISON_NAN);
        KLAB_TRY(klab_sample_in_order(attempt, &contents));
    }
    return klab_ok();
}

static klab_status move(klab_attempt *attempt, size_t slot, klab_guard guard) {
    klab_phase_enter(KLAB_PHASE_VARIANT, "the variant's `close`");
    return klab_attempt_move(attempt, slot, guard);
}

static klab_status open_and_call(klab_attempt *attempt, double seconds) {
    const klab_trial *trial = attempt->trial;
    KLAB_TRY(klab_attempt_open(attempt, trial->inputs));
    const double started = klab_now();
    for (size_t i = 0; i < trial->input_count && (i == 0 || has_time_for_call(attempt, started, seconds)); i++) {
        const klab_contents contents = klab_contents_of(&trial->inputs[i], i % KLAB_POISON_COUNT);
        KLAB_TRY(klab_sample_awaited(attempt, &contents));
    }
    return klab_ok();
}

static klab_status call_guarded(klab_attempt *attempt, klab_guard guard, double seconds) {
    KLAB_TRY(move(attempt, KLAB_MAX_SLOTS, guard));
    klab_phase_enter(KLAB_PHASE_GUARD_PAGES, "a call with guard pages %s its buffers",
                     guard == KLAB_PAGE_AFTER ? "after" : "before");
    attempt->first_passed.input = NULL;
    return klab_explain(attempt, open_and_call(attempt, seconds));
}

klab_status klab_check_bounds(klab_attempt *attempt, double max_time, bool *was_made) {
    *was_made = false;
    for (klab_guard guard = KLAB_PAGE_AFTER; guard <= KLAB_PAGE_BEFORE; guard++) {
        const klab_status status = call_guarded(attempt, guard, max_time * CHEAP_SHARE);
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
klab_status klab_check_each_bound(klab_attempt *attempt) {
    for (klab_guard guard = KLAB_PAGE_AFTER; guard <= KLAB_PAGE_BEFORE; guard++) {
        KLAB_TRY(move(attempt, KLAB_MAX_SLOTS, KLAB_BETWEEN_BANDS));
        klab_phase_enter(KLAB_PHASE_VARIANT, "opening the variant again and calling it");
        KLAB_TRY(open_and_call(attempt, 0));
    }
    for (klab_guard guard = KLAB_PAGE_AFTER; guard <= KLAB_PAGE_BEFORE; guard++) {
        for (size_t i = 0; i < attempt->slot_count; i++) {
            const klab_guarded *slot = attempt->slots[i];
            KLAB_TRY(move(attempt, i, guard));
            klab_phase_enter(KLAB_PHASE_ONE_GUARD, "%s of %s, which has %zu %s",
                             guard == KLAB_PAGE_AFTER ? "past the end" : "before the start",
                             klab_attempt_buffer(attempt, i)->name, slot->bytes / klab_type_width(slot->type),
                             slot->type == KLAB_BYTES ? "bytes" : "elements");
            const klab_status status = open_and_call(attempt, INFINITY);
            if (status.code == KLAB_FAULT)
                return status;
        }
    }
    return klab_ok();
}
