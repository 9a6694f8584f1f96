/* The GPU's tracer, on a stand-in for libcupti that the process has loaded already, as PyTorch would. */
#include <dlfcn.h>
#include <math.h>

#include "harness/platform/occupancy.h"
#include "tests/harness/cupti_stand_in.h"
#include "tests/support/support.h"

static const klab_tracer *const TRACER = &klab_cupti_tracer;

static cupti_stand_in *load_stand_in(void) {
    void *library = dlopen(in_build("tests/harness/cupti-stand-in.so"), RTLD_NOW | RTLD_LOCAL);
    require(library, "%s", dlerror());
    return dlsym(library, "stand_in");
}

static void records_become_a_trace(void **state) {
    (void)state;
    cupti_stand_in *cupti = load_stand_in();
    klab_trace trace;
    for (klab_trace_mode mode = KLAB_TRACE_CONCURRENT; mode <= KLAB_TRACE_SERIAL; mode++) {
        assert_ok(TRACER->start(mode));
        assert_int_equal(cupti->traces_serially, mode == KLAB_TRACE_SERIAL);
        assert_int_equal(cupti->traces_concurrently, mode == KLAB_TRACE_CONCURRENT);
        assert_ok(TRACER->collect(&trace));
        assert_true(trace.count == 0 && !trace.is_incomplete);
        cupti->dropped = 1;
        assert_ok(TRACER->collect(&trace));
        assert_true(trace.is_incomplete);
        cupti->has_run_call = true;
        assert_ok(TRACER->collect(&trace));
        assert_near(klab_trace_span_ns(&trace), 1234, 0);
        assert_true(trace.count == 3 && trace.blocks == 24 && !trace.may_overlap && !trace.is_incomplete);
        cupti->has_run_call = true; /* Stopping drops it. */
        TRACER->stop();
        assert_true(cupti->kinds == 0 && !cupti->has_subscriber);
    }

    const klab_device card = {.arch = 90,
                              .processors = 132,
                              .threads_per_processor = 2048,
                              .registers_per_processor = 65536,
                              .shared_per_processor = 228 << 10,
                              .shared_per_block = 227 << 10};
    klab_resources resources = {NAN, NAN, NAN, NAN, ""};
    klab_cuda_traced_resources(&card, &trace.longest, &resources);
    assert_near(resources.registers, 64, 0);
    assert_near(resources.shared_bytes, 3072, 0);
    assert_near(resources.occupancy_pct, 50, 0);
    assert_string_equal(resources.limiter, "registers");
}

static void a_refusal_names_its_cause_and_leaves_nothing_on(void **state) {
    (void)state;
    cupti_stand_in *cupti = load_stand_in();
    cupti->has_subscriber = true;
    assert_fails(TRACER->start(KLAB_TRACE_CONCURRENT), KLAB_REFUSED, "a profiler, a debugger or a sanitizer has taken");
    assert_true(cupti->has_subscriber);
    cupti->has_subscriber = false;
    cupti->lacks_privilege = true;
    assert_fails(TRACER->start(KLAB_TRACE_CONCURRENT), KLAB_REFUSED, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES");
    assert_true(cupti->kinds == 0 && !cupti->has_subscriber);
    cupti->version = 17;
    assert_fails(TRACER->start(KLAB_TRACE_CONCURRENT), KLAB_REFUSED, "has version 17");
    cupti->version = 140000;
    assert_fails(TRACER->start(KLAB_TRACE_CONCURRENT), KLAB_REFUSED, "has version 140000");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(records_become_a_trace),
                                       scratch_test(a_refusal_names_its_cause_and_leaves_nothing_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
