/* Each feature of <klab/case.hpp> reaches the harness: see features.cpp. */
#include "tests/typed/rows.h"

static void buffers_have_types_and_shapes(void **state) {
    (void)state;
    RUN(1, "cpu", "transpose", "--quiet");
    expect_rows("indices", "status", "ok", 2);
    expect_rows("wrong-copy", "status", "wrong", 2);
    RUN(0, "cpu", "types", "--quiet");
    expect_rows("reverse", "status", "ok", 10);
    expect_rows("reverse", "params", "dtype=uint16 n=33", 1);
}

static void axes_and_work_reach_the_rows(void **state) {
    (void)state;
    RUN(0, "cpu", "axes", "-an=5", "-ashift=-7", "-afactor=0.25", "-aop=add,subtract");
    expect_rows("loop", "flops", "493.25", 2);
    expect_rows("loop", "bytes", "1000", 2);
    expect_rows("loop", "item", "widget", 2);
    expect_rows("loop", "items", "12", 1);
    expect_rows("only-subtracts", "status", "ok", 1);
    expect_rows("only-subtracts", "reason", "does not declare it for this problem", 1);
    assert_contains(expect_exit(2, TYPED, "check", "^axes", "-ashift=200").err, "from -128 to 127");
    assert_contains(expect_exit(2, TYPED, "check", "^axes", "-aop=divide").err, "divide");
}

static void much_arithmetic_on_narrow_inputs_needs_the_tensor_cores(void **state) {
    (void)state;
    RUN(0, "cpu", "resources", "--quiet");
    expect_rows("copy", "needs", "copy=16 fp32=100 launch=1", 1);
    expect_rows("copy", "needs", "copy=16 tensor_int8=1000 launch=1", 1);
    expect_rows("copy", "needs", "copy=16 fp32=100 tensor_fp8=14 launch=1", 1);
    expect_rows("copy", "flops", "1014", 1);
    assert_contains(expect_exit(2, TYPED, "check", "^resources", "-afurther=-1").err, "needs of tensor_fp8 must be");
}

static void a_suite_replaces_only_the_axes_that_it_names(void **state) {
    (void)state;
    const char *const suites[][2] = {
        {"quick", "n=2 op=add"}, {"default", "n=4 op=add"}, {"targets", "n=7 op=subtract"}, {"full", "n=4 op=add"}};
    for (size_t i = 0; i < KLAB_LENGTH(suites); i++) {
        RUN(0, "cpu", "axes", "--suite", suites[i][0]);
        expect_rows("loop", "params", "", 1);
        expect_rows("loop", "params", test_format("factor=0.5 %s shift=-2", suites[i][1]), 1);
    }
}

static void tuples_stay_together_and_reals_take_ranges(void **state) {
    (void)state;
    RUN(0, "cpu", "shapes", "--quiet");
    expect_rows("add", "status", "ok", 3);
    expect_rows("max", "params", "columns=5 gain=0.3 op=max rows=3", 1);
    RUN(0, "cpu", "shapes", "--suite", "quick");
    expect_rows("max", "status", "ok", 1);
    expect_rows("max", "params", "columns=1 gain=2 op=max rows=3", 1);
}

static void variants_are_found_behind_refusals_and_conditions(void **state) {
    (void)state;
    RUN(0, "cpu", "picky", "-aparts=2");
    expect_rows("always", "status", "ok", 2);
    expect_rows("always", "reason", "n must be a multiple of 4", 8);
    expect_rows("small", "status", "ok", 1);
    expect_rows("small", "reason", "it takes fewer than 8", 1);
    expect_rows("eight", "status", "ok", 1);
    assert_contains(expect_exit(2, TYPED, "check", "picky").err, "axis parts has no values");
    assert_contains(expect_exit(2, TYPED, "check", "picky", "-aparts=2", "-an=400").err,
                    "variant unforeseen was not declared for the case's own axes");
}

static void each_tolerance_parts_near_from_far(void **state) {
    (void)state;
    RUN(1, "cpu", "tolerances", "--quiet");
    expect_rows("near", "status", "ok", 5);
    expect_rows("excused", "status", "ok", 5);
    expect_rows("wrong-far", "status", "wrong", 5);
}

static void inputs_are_filled_and_only_fixed_ones_may_be_kept(void **state) {
    (void)state;
    const double field[] = {300, 301, 302};
    write_file("field.f64", field, sizeof field);
    RUN(1, "cpu", "lookup", "-adata=smooth,field.f64");
    expect_rows("keeps-table", "status", "ok", 2);
    expect_rows("wrong-keeps-keys", "status", "wrong", 2);
    write_file("short.f64", field, 5);
    assert_contains(expect_exit(2, TYPED, "check", "lookup", "-adata=short.f64").err, "has 5 bytes");
}

static void a_judge_decides(void **state) {
    (void)state;
    RUN(1, "cpu", "positives", "--quiet");
    expect_rows("backwards", "status", "ok", 1);
    expect_rows("wrong-repeats", "reason", "judge says: the answer is wrong", 1);
}

static void a_variant_gets_its_block_knobs_and_scratch(void **state) {
    (void)state;
    RUN(1, "cpu", "settings", "--knob", "depth=3,4");
    expect_rows("asks", "status", "ok", 1);
    expect_rows("asks", "checked_by", "trusted", 1);
    expect_rows("generic", "status", "ok", 1);
    expect_rows("planned", "status", "ok", 2);
    expect_rows("planned", "status", "wrong", 2);
    expect_rows("planned", "reason", "too narrow", 2);
    const char *listed = expect_exit(0, TYPED, "list", "settings|^transpose").out;
    assert_contains(listed, "--knob depth=1..8: how deep; default 3");
    assert_contains(listed, "transpose: rows become columns");
    assert_contains(listed, "one element at a time");
}

static void failures_and_exceptions_become_statuses(void **state) {
    (void)state;
    RUN(1, "cpu", "failures", "--quiet");
    const char *const outcomes[][3] = {
        {"status-ok", "ok", ""},
        {"library-ok", "ok", ""},
        {"refuses", "skipped", "not today"},
        {"no-memory", "skipped", "std::bad_alloc"},
        {"library-busy", "crashed", "a library returned the status 7"},
        {"throws", "crashed", "an exception was thrown: out of luck"},
        {"throws-int", "crashed", "no std::exception"},
        {"no-knob", "crashed", "has no knob 'depth'"},
        {"set-up-throws", "crashed", "no handle"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(outcomes); i++) {
        expect_rows(outcomes[i][0], "status", outcomes[i][1], 1);
        expect_rows(outcomes[i][0], "reason", outcomes[i][2], 1);
    }
    assert_contains(expect_exit(2, TYPED, "check", "failures", "-an=2").err, "two is unlucky");
    RUN(1, "cpu", "failures", "-an=3", "--variant", "status-ok");
    expect_rows("status-ok", "reason", "no answer for three", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(buffers_have_types_and_shapes),
        scratch_test(axes_and_work_reach_the_rows),
        scratch_test(much_arithmetic_on_narrow_inputs_needs_the_tensor_cores),
        scratch_test(a_suite_replaces_only_the_axes_that_it_names),
        scratch_test(tuples_stay_together_and_reals_take_ranges),
        scratch_test(variants_are_found_behind_refusals_and_conditions),
        scratch_test(each_tolerance_parts_near_from_far),
        scratch_test(inputs_are_filled_and_only_fixed_ones_may_be_kept),
        scratch_test(a_judge_decides),
        scratch_test(a_variant_gets_its_block_knobs_and_scratch),
        scratch_test(failures_and_exceptions_become_statuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
