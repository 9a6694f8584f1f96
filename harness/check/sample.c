#include "harness/check/sample.h"

#include <unistd.h>

#include "base/device/planning.h"
#include "harness/check/inspect.h"
#include "harness/check/phase.h"

enum { ESCAPE_MICROSECONDS = 250 }; /* Time for work on another stream to get ahead of the gate. */

static const double SHORT_CALL_NS = 1e6; /* A longer one does not feel the 3 us that colder code and pages can cost. */

typedef klab_status (*gate_function)(klab_rig *rig);

klab_contents klab_sample_next(const klab_attempt *attempt, const klab_input *input) {
    return klab_contents_of(input, attempt->calls % KLAB_POISON_COUNT);
}

static klab_status prepare(klab_attempt *attempt, const klab_contents *contents, klab_in_place in_place) {
    klab_phase_step(contents->input->number);
    KLAB_TRY(klab_attempt_load(attempt, contents, in_place));
    return klab_call_pack(&attempt->call);
}

static klab_status conclude(klab_attempt *attempt, const klab_inspection *inspection) {
    const klab_input *input = attempt->contents.input;
    uint64_t *seen = &attempt->seen[input - attempt->trial->inputs];
    attempt->inputs_seen += *seen != input->number + 1;
    *seen = input->number + 1;
    attempt->calls++;
    attempt->calls_in_a_row++;
    const klab_status verdict = klab_inspect_finish(attempt, inspection);
    KLAB_TRY(attempt->trial->rig->calls->wait_all(attempt->trial->rig));
    if (!klab_failed(verdict) && !attempt->first_passed.input)
        attempt->first_passed = attempt->contents;
    return verdict;
}

static klab_status unpack_and_conclude(klab_attempt *attempt, bool awaits_device) {
    klab_inspection inspection;
    KLAB_TRY(klab_call_unpack(&attempt->call));
    if (awaits_device)
        KLAB_TRY(attempt->trial->rig->calls->wait_all(attempt->trial->rig));
    KLAB_TRY(klab_inspect_start(attempt, &inspection));
    return conclude(attempt, &inspection);
}

static klab_status run_between_timers(const klab_attempt *attempt) {
    klab_rig *rig = attempt->trial->rig;
    KLAB_TRY(rig->calls->start(rig));
    KLAB_TRY(klab_call_run(&attempt->call));
    return rig->calls->stop(rig);
}

/* A variant's first call is never held: the first launch of a kernel loads its module, which waits for the device. */
static klab_status time_call(klab_attempt *attempt, gate_function close_gate) {
    klab_rig *rig = attempt->trial->rig;
    const bool is_held = close_gate && attempt->gated && attempt->has_run;
    KLAB_TRY(is_held ? close_gate(rig) : rig->calls->wait_all(rig));
    const klab_status status = run_between_timers(attempt);
    attempt->has_run = true;
    if (is_held)
        rig->calls->gate_open(rig);
    KLAB_TRY(status);
    KLAB_TRY(rig->calls->elapsed(rig, &attempt->last_ns));
    if (is_held && rig->calls->gate_timed_out(rig))
        attempt->gated = false;
    return klab_ok();
}

static klab_status call_unchecked(klab_attempt *attempt, const klab_contents *contents, klab_in_place in_place) {
    klab_rig *rig = attempt->trial->rig;
    KLAB_TRY(prepare(attempt, contents, in_place));
    KLAB_TRY(rig->calls->wait_all(rig));
    KLAB_TRY(klab_call_run(&attempt->call));
    KLAB_TRY(klab_call_unpack(&attempt->call));
    attempt->calls_in_a_row = 0;
    return rig->calls->wait_all(rig);
}

/* The checks displace a call's data from the cache, and its code and its pages from the smaller caches that no flush
 * empties. An untimed call brings them back: for a cold sample on the input before, which is still in place. */
klab_status klab_sample_take(klab_attempt *attempt, const klab_input *input, klab_cache cache) {
    klab_rig *rig = attempt->trial->rig;
    const klab_contents last = attempt->contents;
    const klab_contents contents = klab_sample_next(attempt, input);
    if (cache == KLAB_CACHE_HOT)
        KLAB_TRY(call_unchecked(attempt, &contents, KLAB_FIXED_IN_PLACE));
    else if (cache == KLAB_CACHE_COLD && attempt->last_ns < SHORT_CALL_NS)
        KLAB_TRY(call_unchecked(attempt, &last, KLAB_INPUTS_IN_PLACE));
    KLAB_TRY(prepare(attempt, &contents, cache == KLAB_CACHE_HOT ? KLAB_INPUTS_IN_PLACE : KLAB_FIXED_IN_PLACE));
    KLAB_TRY(rig->calls->wait_all(rig)); /* A variant that synchronises may work on any stream. */
    if (cache == KLAB_CACHE_COLD || cache == KLAB_CACHE_FLUSHED)
        KLAB_TRY(rig->calls->flush(rig));
    KLAB_TRY(time_call(attempt, rig->calls->gate_close));
    return unpack_and_conclude(attempt, false);
}

klab_status klab_sample_awaited(klab_attempt *attempt, const klab_contents *contents) {
    KLAB_TRY(prepare(attempt, contents, KLAB_NONE_IN_PLACE));
    KLAB_TRY(time_call(attempt, NULL));
    KLAB_TRY(attempt->trial->rig->calls->wait_all(attempt->trial->rig));
    return unpack_and_conclude(attempt, true);
}

static klab_status enqueue_in_order(klab_attempt *attempt, const klab_contents *contents, bool is_held,
                                    klab_inspection *inspection) {
    klab_rig *rig = attempt->trial->rig;
    KLAB_TRY(prepare(attempt, contents, KLAB_INPUTS_IN_PLACE));
    if (!is_held)
        KLAB_TRY(rig->calls->wait_all(rig));
    KLAB_TRY(klab_call_run(&attempt->call));
    KLAB_TRY(klab_call_unpack(&attempt->call));
    KLAB_TRY(klab_inspect_start(attempt, inspection));
    if (is_held)
        usleep(ESCAPE_MICROSECONDS);
    return klab_ok();
}

klab_status klab_sample_in_order(klab_attempt *attempt, const klab_contents *contents) {
    klab_rig *rig = attempt->trial->rig;
    klab_inspection inspection;
    const bool is_held = attempt->gated;
    KLAB_TRY(klab_attempt_load(attempt, contents, KLAB_FIXED_IN_PLACE)); /* Work that gets ahead needs a whole input. */
    KLAB_TRY(rig->calls->wait_all(rig));
    if (is_held)
        KLAB_TRY(rig->calls->gate_close(rig));
    const klab_status status = enqueue_in_order(attempt, contents, is_held, &inspection);
    if (is_held)
        rig->calls->gate_open(rig);
    KLAB_TRY(status);
    KLAB_TRY(rig->calls->wait_all(rig));
    if (!is_held || !rig->calls->gate_timed_out(rig))
        return conclude(attempt, &inspection);
    /* A variant that waits for the device itself outlasted the gate, and is judged without it. */
    attempt->gated = false;
    return klab_sample_in_order(attempt, contents);
}

/* Always the same poison, since attempts that are set up side by side share their inputs' bands. */
klab_status klab_sample_prepare_bare(klab_attempt *attempt) {
    const klab_contents contents = klab_contents_of(attempt->trial->inputs, KLAB_POISON_NAN);
    KLAB_TRY(prepare(attempt, &contents, KLAB_INPUTS_IN_PLACE));
    return attempt->trial->rig->calls->wait_all(attempt->trial->rig);
}

klab_status klab_sample_check_bare(klab_attempt *attempt) {
    return unpack_and_conclude(attempt, true);
}

klab_status klab_sample_bare(klab_attempt *attempt) {
    KLAB_TRY(time_call(attempt, attempt->trial->rig->calls->gate_close_unseen));
    return attempt->trial->rig->calls->wait_all(attempt->trial->rig);
}
