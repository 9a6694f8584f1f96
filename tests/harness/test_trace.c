/* From a trace to a call's time, and a point's way through a stand-in for CUPTI. */
#include "tests/harness/stand_in_device.h"

#define KERNEL(from, to, ...) ((klab_activity){.name = "kernel", .start = (from), .end = (to), __VA_ARGS__})
#define COPY(from, to) ((klab_activity){.start = (from), .end = (to)})
#define FEW .grid = {132, 1, 1}
#define MANY .grid = {1 << 8, 1 << 8, 1}

static klab_trace trace_of(const klab_activity *activities, size_t count) {
    klab_trace trace = {0};
    for (size_t i = 0; i < count; i++)
        klab_trace_add(&trace, &activities[i]);
    return trace;
}
#define TRACE(...)                                                                                                     \
    trace_of((klab_activity[]){__VA_ARGS__}, sizeof((klab_activity[]){__VA_ARGS__}) / sizeof(klab_activity))

static double span_of(klab_trace trace) {
    return klab_trace_span_ns(&trace);
}

static klab_trace_mode mode_for(klab_trace trace) {
    return klab_trace_best_mode(&trace);
}

static void a_call_lasts_from_its_first_start_to_its_last_end(void **state) {
    (void)state;
    const uint64_t date = UINT64_C(1800000000000000001); /* A double would round such times to 256 ns. */
    const klab_activity blocker = {.name = "_ZN3foo20klab_blocking_kernelEP16klab_block_flags", .start = 1, .end = 90};
    assert_near(span_of(TRACE(KERNEL(date, date + 1150, FEW))), 1150, 0);
    assert_near(span_of(TRACE(KERNEL(300, 400, FEW), blocker, KERNEL(100, 150, FEW))), 300, 0);
    assert_near(span_of(TRACE(KERNEL(100, 900, FEW), KERNEL(200, 300, .stream = 7))), 800, 0);
    assert_near(span_of(TRACE(COPY(100, 120), KERNEL(130, 200, FEW), COPY(210, 250))), 150, 0);
    assert_near(span_of(TRACE(COPY(100, 120))), 20, 0);
    assert_near(span_of(TRACE(COPY(100, 100))), 1, 0);
    assert_true(isnan(span_of(TRACE(blocker))));
    assert_true(TRACE(KERNEL(100, 200, FEW), KERNEL(0, 0, FEW)).is_incomplete);
    assert_true(TRACE(KERNEL(100, 0, FEW)).is_incomplete);
    assert_int_equal(
        TRACE(KERNEL(1, 5, .registers = 16), COPY(5, 99), KERNEL(99, 109, .registers = 40), KERNEL(109, 110, FEW))
            .longest.registers,
        40);
}

static void only_many_blocks_that_overlap_nothing_are_traced_serially(void **state) {
    (void)state;
    assert_int_equal(mode_for(TRACE(KERNEL(1, 9, MANY))), KLAB_TRACE_SERIAL);
    assert_int_equal(mode_for(TRACE(COPY(1, 2), KERNEL(2, 9, MANY), KERNEL(9, 12, FEW))), KLAB_TRACE_SERIAL);
    assert_int_equal(mode_for(TRACE(KERNEL(1, 9, FEW))), KLAB_TRACE_CONCURRENT);
    assert_int_equal(mode_for(TRACE(COPY(1, 9))), KLAB_TRACE_CONCURRENT);
    assert_int_equal(mode_for(TRACE(KERNEL(1, 9, MANY), KERNEL(5, 12, MANY))), KLAB_TRACE_CONCURRENT);
    assert_int_equal(mode_for(TRACE(KERNEL(1, 9, MANY), KERNEL(10, 12, MANY, .stream = 2))), KLAB_TRACE_CONCURRENT);
    assert_int_equal(mode_for(TRACE(KERNEL(1, 9, MANY, .is_in_graph = true))), KLAB_TRACE_CONCURRENT);
}

/* ---- A tracer that is told what ran ---- */

static struct {
    bool is_absent;
    klab_activity of_call; /* Without a length, the call runs nothing that the tracer sees. */
    klab_trace_mode mode;
    klab_trace gathered;
    uint64_t now;
    size_t traced_calls, serial_calls, flushes_after_tracing;
} told;

static void note(klab_activity activity) {
    activity.start = told.now += 5000;
    activity.end += activity.start;
    if (told.mode)
        klab_trace_add(&told.gathered, &activity);
}

static klab_status start(klab_trace_mode mode) {
    assert_int_equal(told.mode, KLAB_NOT_TRACED);
    told.mode = told.is_absent ? KLAB_NOT_TRACED : mode;
    return told.is_absent ? KLAB_FAIL(KLAB_REFUSED, "no CUPTI here") : klab_ok();
}

static void stop(void) {
    told.mode = KLAB_NOT_TRACED;
}

static klab_status collect(klab_trace *trace) {
    *trace = told.gathered;
    told.gathered = (klab_trace){0};
    return klab_ok();
}

static klab_status flush(klab_platform *platform) {
    (void)platform;
    told.flushes_after_tracing += told.traced_calls > 0;
    note(KERNEL(0, 4000, .registers = 99));
    return klab_ok();
}

static klab_status traced_twice(const klab_call *call) {
    told.traced_calls += told.mode != KLAB_NOT_TRACED;
    told.serial_calls += told.mode == KLAB_TRACE_SERIAL;
    if (told.of_call.end)
        note(told.of_call);
    return twice(call);
}

static klab_status unpack(const klab_call *call) {
    (void)call;
    note(COPY(0, 3000));
    return klab_ok();
}

static void take_registers(const klab_device *device, const klab_activity *kernel, klab_resources *resources) {
    (void)device;
    resources->registers = kernel->registers;
}

static const klab_reply *serve(klab_variant variant, klab_request request, klab_activity of_call, bool is_absent) {
    static const klab_tracer TRACER = {start, stop, collect};
    memset(&told, 0, sizeof told);
    told.of_call = of_call;
    told.is_absent = is_absent;
    variant.run = variant.run ? variant.run : traced_twice;
    variant.unpack = unpack;
    return serve_on((stand_in){variant, false, &TRACER, {.flush = flush, .traced_resources = take_registers}}, request);
}

static const klab_request BY_DEFAULT = {.task = KLAB_MEASURE_POINT};
static const klab_request BY_CUPTI = {.task = KLAB_MEASURE_POINT, .uses_cupti = true};

static void assert_samples(const klab_reply *reply, double ns) {
    assert_int_equal(reply->outcome.grade, KLAB_PASSED);
    assert_int_equal(reply->outcome.sample_count, 12);
    for (size_t i = 0; i < reply->outcome.sample_count; i++)
        assert_near(reply->outcome.samples[i], ns, 0);
}

static void a_sample_holds_the_call_and_nothing_of_the_harness(void **state) {
    (void)state;
    assert_samples(serve((klab_variant){0}, BY_CUPTI, KERNEL(0, 777, FEW), false), 777);
    assert_int_equal(told.serial_calls, 0);
    assert_samples(serve((klab_variant){0}, BY_CUPTI, KERNEL(0, 777, MANY), false), 777);
    assert_int_equal(told.serial_calls, told.traced_calls - 1);
    assert_samples(serve((klab_variant){.has_own_streams = true}, BY_DEFAULT, COPY(0, 55), false), 55);
    serve((klab_variant){0}, BY_DEFAULT, COPY(0, 55), false);
    assert_int_equal(told.traced_calls, 0);
}

static klab_status idle_once_traced(const klab_call *call) {
    return told.mode ? klab_ok() : twice(call);
}

static void a_call_without_a_trace_is_skipped_unless_it_is_wrong(void **state) {
    (void)state;
    const klab_outcome *outcome = &serve((klab_variant){0}, BY_CUPTI, COPY(0, 0), false)->outcome;
    assert_int_equal(outcome->grade, KLAB_SKIPPED);
    assert_contains(outcome->reason, "nothing to time");
    assert_int_equal(serve((klab_variant){.run = idle_once_traced}, BY_CUPTI, COPY(0, 0), false)->outcome.grade,
                     KLAB_WRONG);
}

static void without_cupti_only_what_needs_it_is_refused(void **state) {
    (void)state;
    const klab_variant own = {.has_own_streams = true};
    const klab_request describe = {.task = KLAB_DESCRIBE_DEVICE, .uses_cupti = true};
    assert_ok(serve(own, describe, COPY(0, 1), false)->status);
    assert_fails(serve(own, describe, COPY(0, 1), true)->status, KLAB_INVALID, "--timer cupti: no CUPTI here");
    assert_string_equal(serve(own, BY_DEFAULT, COPY(0, 1), true)->outcome.reason, "no CUPTI here");
    assert_int_equal(serve(own, (klab_request){.task = KLAB_CHECK_POINT}, COPY(0, 1), true)->outcome.grade,
                     KLAB_PASSED);
}

static void kernels_are_found_in_one_call_after_the_samples(void **state) {
    (void)state;
    const klab_variant finder = {.finds_kernels = true};
    const klab_activity kernel = KERNEL(0, 10, .registers = 40);
    assert_near(serve(finder, BY_DEFAULT, kernel, false)->outcome.resources.registers, 40, 0);
    assert_int_equal(told.traced_calls, 1);
    assert_int_equal(told.flushes_after_tracing, 0);
    assert_near(serve(finder, (klab_request){.task = KLAB_OPEN_POINT}, kernel, false)->outcome.resources.registers, 40,
                0);
    const klab_reply *unknown[] = {serve(finder, BY_DEFAULT, kernel, true),
                                   serve(finder, BY_DEFAULT, COPY(0, 9), false),
                                   serve(finder, BY_DEFAULT, COPY(0, 0), false)};
    for (size_t i = 0; i < KLAB_LENGTH(unknown); i++) {
        assert_int_equal(unknown[i]->outcome.grade, KLAB_PASSED);
        assert_true(isnan(unknown[i]->outcome.resources.registers));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_call_lasts_from_its_first_start_to_its_last_end),
        scratch_test(only_many_blocks_that_overlap_nothing_are_traced_serially),
        scratch_test(a_sample_holds_the_call_and_nothing_of_the_harness),
        scratch_test(a_call_without_a_trace_is_skipped_unless_it_is_wrong),
        scratch_test(without_cupti_only_what_needs_it_is_refused),
        scratch_test(kernels_are_found_in_one_call_after_the_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
