/* On a device that is short of memory the checks give way, and say what they gave up. */
#include "harness/check/sample.h"
#include "harness/worker/setup.h"
#include "harness/worker/worker.h"
#include "tests/support/support.h"

enum { BYTES = 8008 };

static klab_worker worker;

static klab_status describe(const void *problem, klab_work *work) {
    (void)problem;
    klab_declare(work, "x", KLAB_IN, KLAB_BYTES, BYTES);
    klab_declare(work, "y", KLAB_OUT, KLAB_BYTES, BYTES);
    return klab_ok();
}

static klab_status copy(const klab_call *call) {
    return klab_copy(call->device->backend, call->buffers[1], call->buffers[0], BYTES, call->stream);
}

static klab_status reference(const klab_call *call) {
    memcpy(call->buffers[1], call->buffers[0], BYTES);
    return klab_ok();
}

static klab_status copy_most(const klab_call *call) {
    return klab_copy(call->device->backend, call->buffers[1], call->buffers[0], BYTES - 1, call->stream);
}

/* As a variant would find it that needs all the memory which the problem's own buffers leave. */
static klab_status open_if_alone(klab_call *call) {
    (void)call;
    return worker.modules[0].problem.whole.fixture.input_count == 1 ? klab_ok() : KLAB_FAIL(KLAB_NO_MEMORY, "no room");
}

static klab_status open_never(klab_call *call) {
    (void)call;
    return KLAB_FAIL(KLAB_NO_MEMORY, "never enough");
}

static klab_status no_pages(const klab_platform *platform, size_t bytes, klab_pages *pages) {
    (void)platform, (void)bytes, (void)pages;
    return KLAB_FAIL(KLAB_REFUSED, "no such pages here");
}

enum { SOUND, WRONG, HUNGRY, HOPELESS };

static klab_catalog catalog;

static klab_platform *platform(void) {
    return &worker.platforms[test_backend() == KLAB_CPU];
}

static int open_worker(void **state) {
    const klab_variant variants[] = {{.name = "sound", .backend = test_backend(), .run = copy},
                                     {.name = "wrong", .backend = test_backend(), .run = copy_most},
                                     {.name = "hungry", .backend = test_backend(), .run = copy, .open = open_if_alone},
                                     {.name = "hopeless", .backend = test_backend(), .run = copy, .open = open_never}};
    const klab_case spec = {.name = "copy",
                            .describe = describe,
                            .reference = reference,
                            .variants = KLAB_VARIANTS(variants, variants + 1, variants + 2, variants + 3)};
    assert_ok(klab_catalog_add(&catalog, KLAB_CASES(&spec), false));
    worker = (klab_worker){.modules[0].catalog = &catalog};
    assert_ok(klab_platform_open(platform(), test_backend(), 0));
    return enter_scratch(state);
}

static int close_worker(void **state) {
    klab_worker_close(&worker);
    klab_catalog_free(&catalog);
    return leave_scratch(state);
}

static const klab_outcome *measure(size_t variant, klab_grade grade, unsigned missing_checks) {
    const klab_request request = {.task = KLAB_MEASURE_POINT,
                                  .backend = test_backend(),
                                  .variant = variant,
                                  .hot = true,
                                  .budget.max_time = 0.001};
    klab_reply *reply = test_memory(sizeof *reply);
    klab_worker_serve(&worker, &request, reply);
    assert_ok(reply->status);
    require(reply->outcome.grade == grade, "grade %d: %s", (int)reply->outcome.grade, reply->outcome.reason);
    assert_int_equal(reply->outcome.missing_checks, missing_checks);
    return &reply->outcome;
}

static void a_problem_that_nearly_fills_the_device_gets_every_check(void **state) {
    (void)state;
    platform()->device.memory_bytes = 20000;
    assert_true(measure(SOUND, KLAB_PASSED, 0)->inputs >= 2);
    assert_int_equal(worker.modules[0].problem.whole.fixture.inputs->expected[1].is_mapped,
                     test_backend() == KLAB_CUDA);
    measure(WRONG, KLAB_WRONG, 0);
}

static void a_variant_gets_the_memory_that_the_checks_held(void **state) {
    (void)state;
    platform()->device.memory_bytes = 1 << 20;
    assert_int_equal(measure(HUNGRY, KLAB_PASSED, KLAB_MISSING_INPUTS | KLAB_MISSING_NEW_INPUTS)->inputs, 1);
    measure(SOUND, KLAB_PASSED, 0);
    assert_contains(measure(HOPELESS, KLAB_SKIPPED, 0)->reason, "never enough");
    measure(SOUND, KLAB_PASSED, 0);
    assert_false(worker.modules[0].problem.whole.fixture.inputs->expected[1].is_mapped);
}

static void a_device_without_guard_pages_says_so(void **state) {
    (void)state;
    klab_memory_calls *calls = memcpy(test_memory(sizeof *calls), platform()->memory, sizeof *calls);
    calls->pages_open = no_pages;
    platform()->memory = calls;
    measure(SOUND, KLAB_PASSED, KLAB_MISSING_GUARD_PAGES);
}

/* A comparison of two variants need not hold the problem twice. */
static void two_variants_take_turns_on_one_fixture(void **state) {
    (void)state;
    KLAB_SCOPED(klab_fixture_close) klab_fixture fixture = {0};
    KLAB_SCOPED(klab_instance_close) klab_instance sound = {0};
    KLAB_SCOPED(klab_instance_close) klab_instance wrong = {0};
    const klab_instance_settings shared = {0};
    assert_ok(klab_build_problem(&fixture, platform(), &catalog, &(klab_request){0}, (klab_fixture_settings){0}));
    assert_ok(klab_open_variant(&sound, &fixture, &(klab_request){.variant = SOUND}, shared));
    assert_ok(klab_open_variant(&wrong, &fixture, &(klab_request){.variant = WRONG}, shared));
    assert_ptr_equal(sound.call.buffers[1], wrong.call.buffers[1]);
    for (size_t turn = 0; turn < 2; turn++) {
        assert_ok(klab_sample_take(&sound, &fixture.inputs[turn], turn ? KLAB_CACHE_COLD : KLAB_CACHE_HOT));
        assert_fails(klab_sample_take(&wrong, &fixture.inputs[turn], KLAB_CACHE_AS_LOADED), KLAB_MISMATCH, "y[8007]");
    }
}

#define worker_test(function) cmocka_unit_test_setup_teardown(function, open_worker, close_worker)

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {worker_test(a_problem_that_nearly_fills_the_device_gets_every_check),
                                       worker_test(a_variant_gets_the_memory_that_the_checks_held),
                                       worker_test(two_variants_take_turns_on_one_fixture),
                                       worker_test(a_device_without_guard_pages_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
