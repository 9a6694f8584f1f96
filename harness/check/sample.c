#include "harness/check/sample.h"

#include <omp.h>
#include <unistd.h>

#include "base/device/planning.h"
#include "harness/check/inspect.h"
#include "harness/check/phase.h"

enum { ESCAPE_MICROSECONDS = 250 }; /* Time for work on another stream to get ahead of the blocked one. */

static const double SHORT_CALL_NS = 1e6; /* A longer one does not feel the 3 us that colder code and pages can cost. */

klab_contents klab_sample_next(const klab_instance *instance, const klab_input *input) {
    return klab_contents_of(input, instance->calls % KLAB_POISON_COUNT);
}

static klab_status wait_all(const klab_instance *instance) {
    return instance->fixture->platform->calls->wait_all(instance->fixture->platform);
}

static klab_status run_call(const klab_instance *instance) {
    KLAB_TRY(klab_call_run(&instance->call));
    return instance->call.variant->has_own_streams ? wait_all(instance) : klab_ok();
}

/* ---- The three steps ---- */

/* Another instance may have had a turn, with the tracer in another mode. */
static klab_status load_and_pack(klab_instance *instance, const klab_contents *contents, klab_in_place in_place) {
    klab_phase_step(contents->input->number);
    KLAB_TRY(klab_platform_trace(instance->fixture->platform, instance->trace_mode));
    KLAB_TRY(klab_instance_load(instance, contents, in_place));
    return klab_call_pack(&instance->call);
}

klab_status klab_sample_prepare(klab_instance *instance, const klab_contents *contents, klab_in_place in_place) {
    KLAB_TRY(load_and_pack(instance, contents, in_place));
    return wait_all(instance); /* A variant that synchronises may work on any stream. */
}

static klab_status run_between_timers(const klab_instance *instance) {
    const klab_platform *platform = instance->fixture->platform;
    KLAB_TRY(platform->timer->start(platform->timer_state, platform->stream));
    KLAB_TRY(run_call(instance));
    return platform->timer->stop(platform->timer_state, platform->stream);
}

static klab_status collect_trace(klab_instance *instance) {
    KLAB_TRY(wait_all(instance));
    return instance->fixture->platform->tracer->collect(&instance->last_trace);
}

static klab_status read_time(klab_instance *instance) {
    const klab_platform *platform = instance->fixture->platform;
    if (!instance->trace_mode)
        return platform->timer->elapsed(platform->timer_state, &instance->last_ns);
    KLAB_TRY(collect_trace(instance));
    instance->last_ns = klab_trace_span_ns(&instance->last_trace);
    return klab_ok();
}

static klab_status time_call(klab_instance *instance, bool is_held) {
    const klab_platform *platform = instance->fixture->platform;
    if (instance->trace_mode)
        KLAB_TRY(collect_trace(instance)); /* That of the flush and the checks, which is dropped. */
    if (instance->call.variant->has_own_threads)
        omp_pause_resource_all(omp_pause_soft);
    KLAB_TRY(is_held ? platform->block_stream(platform->block_flags, platform->stream) : wait_all(instance));
    const klab_status status = instance->trace_mode ? run_call(instance) : run_between_timers(instance);
    instance->has_run = true;
    if (is_held)
        platform->block_flags->is_released = 1;
    KLAB_TRY(status);
    KLAB_TRY(read_time(instance));
    if (is_held && platform->block_flags->timed_out)
        instance->blocks_stream = false;
    return klab_ok();
}

/* A variant's first call is never held: the first launch of a kernel loads its module, which waits for the device. */
klab_status klab_sample_time(klab_instance *instance) {
    return time_call(instance,
                     instance->fixture->platform->block_stream && instance->blocks_stream && instance->has_run);
}

static klab_status conclude(klab_instance *instance) {
    const klab_input *input = instance->contents.input;
    uint64_t *seen = &instance->seen[input - instance->fixture->inputs];
    instance->inputs_seen += *seen != input->number + 1;
    *seen = input->number + 1;
    instance->calls++;
    instance->calls_in_a_row++;
    const klab_status verdict = klab_inspect_finish(instance);
    KLAB_TRY(wait_all(instance));
    if (!klab_failed(verdict) && !instance->first_passed.input)
        instance->first_passed = instance->contents;
    return verdict;
}

klab_status klab_sample_check(klab_instance *instance, bool awaits_device) {
    KLAB_TRY(klab_call_unpack(&instance->call));
    if (awaits_device || instance->call.variant->has_own_streams)
        KLAB_TRY(wait_all(instance));
    KLAB_TRY(klab_inspect_start(instance));
    return conclude(instance);
}

/* ---- Whole samples ---- */

static klab_status call_unchecked(klab_instance *instance, const klab_contents *contents, klab_in_place in_place) {
    KLAB_TRY(klab_sample_prepare(instance, contents, in_place));
    KLAB_TRY(run_call(instance));
    KLAB_TRY(klab_call_unpack(&instance->call));
    instance->calls_in_a_row = 0;
    return wait_all(instance);
}

static klab_status require_time(const klab_instance *instance) {
    if (instance->trace_mode && instance->last_trace.is_incomplete)
        return KLAB_FAIL(KLAB_REFUSED, "CUPTI lost a part of a call's trace, perhaps for want of GPU memory");
    if (instance->trace_mode && instance->last_trace.count == 0)
        return KLAB_FAIL(KLAB_REFUSED, "CUPTI saw no kernel, copy or fill in a call, so there is nothing to time");
    return klab_ok();
}

/* The checks displace a call's data from the cache, and its code and its pages from the smaller caches that no flush
 * empties. An untimed call brings them back: for a cold sample on the input before, which is still in place
 * unless another instance has had a turn since. */
klab_status klab_sample_take(klab_instance *instance, const klab_input *input, klab_cache cache) {
    klab_platform *platform = instance->fixture->platform;
    const klab_contents last = klab_contents_of(
        instance->takes_turns ? instance->contents.input : instance->fixture->in_place, instance->contents.poison);
    const klab_contents contents = klab_sample_next(instance, input);
    if (cache == KLAB_CACHE_HOT)
        KLAB_TRY(call_unchecked(instance, &contents, KLAB_FIXED_IN_PLACE));
    else if (cache == KLAB_CACHE_COLD && instance->last_ns < SHORT_CALL_NS)
        KLAB_TRY(call_unchecked(instance, &last, instance->takes_turns ? KLAB_FIXED_IN_PLACE : KLAB_INPUTS_IN_PLACE));
    KLAB_TRY(
        klab_sample_prepare(instance, &contents, cache == KLAB_CACHE_HOT ? KLAB_INPUTS_IN_PLACE : KLAB_FIXED_IN_PLACE));
    if (cache == KLAB_CACHE_COLD || cache == KLAB_CACHE_FLUSHED)
        KLAB_TRY(platform->calls->flush(platform));
    KLAB_TRY(klab_sample_time(instance));
    KLAB_TRY(klab_sample_check(instance, false));
    return require_time(instance);
}

klab_status klab_sample_awaited(klab_instance *instance, const klab_contents *contents) {
    KLAB_TRY(load_and_pack(instance, contents, KLAB_NONE_IN_PLACE));
    KLAB_TRY(time_call(instance, false));
    KLAB_TRY(wait_all(instance));
    return klab_sample_check(instance, true);
}

static klab_status enqueue_in_order(klab_instance *instance, const klab_contents *contents, bool is_held) {
    KLAB_TRY(load_and_pack(instance, contents, KLAB_INPUTS_IN_PLACE));
    if (!is_held)
        KLAB_TRY(wait_all(instance));
    KLAB_TRY(klab_call_run(&instance->call));
    KLAB_TRY(klab_call_unpack(&instance->call));
    KLAB_TRY(klab_inspect_start(instance));
    if (is_held)
        usleep(ESCAPE_MICROSECONDS);
    return klab_ok();
}

klab_status klab_sample_in_order(klab_instance *instance, const klab_contents *contents) {
    const klab_platform *platform = instance->fixture->platform;
    const bool is_held = instance->blocks_stream;
    if (instance->call.variant->has_own_streams)
        return klab_sample_awaited(instance, contents);
    /* Work that gets ahead needs a whole input. */
    KLAB_TRY(klab_instance_load(instance, contents, KLAB_FIXED_IN_PLACE));
    KLAB_TRY(wait_all(instance));
    if (is_held)
        KLAB_TRY(platform->block_stream(platform->block_flags, platform->stream));
    const klab_status status = enqueue_in_order(instance, contents, is_held);
    if (is_held)
        platform->block_flags->is_released = 1;
    KLAB_TRY(status);
    KLAB_TRY(wait_all(instance));
    if (!is_held || !platform->block_flags->timed_out)
        return conclude(instance);
    /* A variant that waits for the device itself outlasted the blocking kernel, and is judged without it. */
    instance->blocks_stream = false;
    return klab_sample_in_order(instance, contents);
}
