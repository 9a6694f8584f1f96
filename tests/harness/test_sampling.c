/* Sampling on a device whose clock slows down, and under a wall cap that is over at once. */
#include "harness/worker/worker.h"
#include "tests/support/support.h"

static klab_status describe(const void *problem, klab_work *work) {
    (void)problem;
    klab_declare(work, "x", KLAB_IN, KLAB_F64, 1);
    return klab_ok();
}

static klab_status do_nothing(const klab_call *call) {
    (void)call;
    return klab_ok();
}

static const klab_variant IDLE = {.name = "idle", .backend = KLAB_CPU, .run = do_nothing};
static const klab_case CEILING = {.name = "ceiling_idle", .describe = describe, .variants = KLAB_VARIANTS(&IDLE)};
static const klab_case CASE = {.name = "idle", .describe = describe, .variants = KLAB_VARIANTS(&IDLE)};

static int throttled_readings; /* Until the clock recovers. */

static klab_conditions read_conditions(const klab_platform *platform) {
    (void)platform;
    return (klab_conditions){.sm_clock_mhz = 345, .throttled = throttled_readings-- > 0};
}

/* The clock is down for `readings` from the end of the `first` point, or from the start if that is NULL. */
static const klab_outcome *measure_throttled(klab_budget budget, int readings, const klab_case *first) {
    KLAB_SCOPED(klab_catalog_free) klab_catalog catalog = {0};
    KLAB_SCOPED(klab_worker_close) klab_worker worker = {.modules[0].catalog = &catalog};
    klab_platform *platform = &worker.platforms[1];
    assert_ok(klab_catalog_add(&catalog, KLAB_CASES(&CASE), false));
    assert_ok(klab_catalog_add(&catalog, KLAB_CASES(&CEILING), true));
    assert_ok(klab_platform_open(platform, KLAB_CPU, 0));
    klab_device_calls *calls = memcpy(test_memory(sizeof *calls), platform->calls, sizeof *calls);
    calls->conditions = read_conditions;
    platform->calls = calls;

    klab_request request = {.task = KLAB_MEASURE_POINT, .backend = KLAB_CPU, .hot = true, .budget = budget};
    klab_reply *reply = test_memory(sizeof *reply);
    request.entry = first == &CEILING;
    if (first)
        klab_worker_serve(&worker, &request, reply);
    request.entry = 0;
    throttled_readings = readings;
    klab_worker_serve(&worker, &request, reply);
    assert_ok(reply->status);
    return &reply->outcome;
}

static void throttled_samples_are_kept_and_flagged(void **state) {
    (void)state;
    const klab_outcome *outcome =
        measure_throttled((klab_budget){.max_time = 0.01, .exact_samples = 25}, INT_MAX, NULL);
    assert_int_equal(outcome->sample_count, 25);
    assert_true(outcome->flags & KLAB_FLAG_THROTTLED);
    assert_near(outcome->sm_clock_mhz, 345, 0);
}

static void the_wall_cap_ends_a_point_and_the_row_says_so(void **state) {
    (void)state;
    const klab_outcome *outcome = measure_throttled((klab_budget){.max_time = 1e-9}, INT_MAX, NULL);
    assert_int_equal(outcome->sample_count, 3);
    assert_true(outcome->flags & KLAB_FLAG_NOT_CONVERGED);
}

static void a_point_after_a_ceiling_waits_for_the_clock(void **state) {
    (void)state;
    const klab_budget budget = {.max_time = 0.01, .exact_samples = 5};
    assert_false(measure_throttled(budget, 3, &CEILING)->flags & KLAB_FLAG_THROTTLED);
    assert_true(measure_throttled(budget, 3, &CASE)->flags & KLAB_FLAG_THROTTLED);
    assert_true(measure_throttled(budget, INT_MAX, &CEILING)->flags & KLAB_FLAG_THROTTLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(throttled_samples_are_kept_and_flagged),
                                       scratch_test(a_point_after_a_ceiling_waits_for_the_clock),
                                       scratch_test(the_wall_cap_ends_a_point_and_the_row_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
