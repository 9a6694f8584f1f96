/* Joules and watts, from a stand-in for a counter that moves in steps. */
#include <stdatomic.h>

#include "base/io/clock.h"
#include "harness/timing/energy.h"
#include "tests/harness/stand_in_device.h"

/* Whenever the readings begin and end, a counter that is late by up to a step must not cost a tenth of the power. */
static void the_power_comes_from_whole_steps(void **state) {
    (void)state;
    for (int first = 0; first < 100; first += 7) {
        for (int length = 250; length < 1100; length += 83) {
            klab_counter_steps steps = {0};
            for (int ms = first; ms < first + length; ms++)
                klab_counter_steps_add(&steps, 1e-3 * ms, 5e6 + 70 * floor(ms / 100.0));
            assert_near(klab_counter_steps_watts(&steps), 700, 1e-6);
        }
    }
    klab_counter_steps one = {0};
    klab_counter_steps_add(&one, 0, 10);
    klab_counter_steps_add(&one, 1, 20);
    klab_counter_steps_add(&one, 2, 20);
    assert_true(isnan(klab_counter_steps_watts(&one)));
}

/* ---- A device that spends 3 J on a call, and 5 J on restoring its input ---- */

static atomic_ulong spent, readings;

static klab_status read_counter(const klab_platform *platform, double *joules) {
    static double shown, shown_at;
    (void)platform;
    readings++;
    if (klab_now() > shown_at + 0.02) {
        shown = (double)spent;
        shown_at = klab_now();
    }
    *joules = shown;
    return klab_ok();
}

static klab_status read_stuck_counter(const klab_platform *platform, double *joules) {
    (void)platform;
    *joules = 1;
    return klab_ok();
}

static klab_status costly_twice(const klab_call *call) {
    spent += 3;
    g_usleep(1000);
    return twice(call);
}

static klab_status costly_pack(const klab_call *call) {
    (void)call;
    spent += 5;
    g_usleep(1000);
    return klab_ok();
}

static klab_status wrong_under_load(const klab_call *call) {
    KLAB_TRY(costly_twice(call));
    *(double *)call->buffers[0] += readings > 1;
    return klab_ok();
}

static const klab_outcome *measure(stand_in device) {
    readings = 0;
    device.calls.energy = device.calls.energy ? device.calls.energy : read_counter;
    return &serve_on(device, (klab_request){.task = KLAB_MEASURE_POINT, .measures_energy = true})->outcome;
}

/* The bounds leave room for a busy machine, and none for the restoring. */
static void a_call_is_charged_with_its_own_energy(void **state) {
    (void)state;
    const stand_in devices[] = {{.variant.run = costly_twice},
                                {.variant = {.run = costly_twice, .pack = costly_pack}, .is_in_place = true}};
    for (size_t i = 0; i < KLAB_LENGTH(devices); i++) {
        const klab_outcome *outcome = measure(devices[i]);
        assert_int_equal(outcome->grade, KLAB_PASSED);
        assert_near(outcome->joules, 3, 1.5);
        assert_true(outcome->watts > 0);
    }
}

static void the_sustained_calls_are_checked(void **state) {
    (void)state;
    const klab_outcome *outcome = measure((stand_in){.variant.run = wrong_under_load});
    assert_int_equal(outcome->grade, KLAB_WRONG);
    assert_contains(outcome->reason, "measure its energy");
}

static void a_counter_that_is_absent_or_stuck_is_refused(void **state) {
    (void)state;
    const klab_request describe = {.task = KLAB_DESCRIBE_DEVICE, .measures_energy = true};
    assert_fails(serve_on((stand_in){.variant.run = twice}, describe)->status, KLAB_INVALID, "--energy: ");
    const klab_outcome *outcome = measure((stand_in){.variant.run = costly_twice, .calls.energy = read_stuck_counter});
    assert_int_equal(outcome->grade, KLAB_SKIPPED);
    assert_contains(outcome->reason, "moved 0 times");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_power_comes_from_whole_steps), scratch_test(a_call_is_charged_with_its_own_energy),
        scratch_test(the_sustained_calls_are_checked), scratch_test(a_counter_that_is_absent_or_stuck_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
