/* Inputs, answers and tolerances: a check that is weak, or that could not be made, must say so. */
#include <stdlib.h>

#include <klab/klab.h>

#include "tests/checks/runs.h"

#define BRIEF_RUN(folder, ...) BUGGY("run", "--max-time=0.002", "--cache=hot", "--out", folder, __VA_ARGS__)

static void read_results(klab_table *results, const char *folder) {
    assert_ok(klab_table_read(results, test_format("%s/results.csv", folder)));
}

static const char *only_cell(const char *folder, const char *column) {
    KLAB_LOCAL_TABLE(results);
    read_results(&results, folder);
    assert_int_equal(results.rows, 1);
    return test_format("%s", klab_table_text(&results, 0, column));
}

static void a_tolerance_that_passes_zeros_checks_nothing(void **state) {
    (void)state;
    const finished loose = expect_exit(0, BRIEF_RUN("loose", "softmax", "-amode=loose"));
    assert_contains(loose.out, "zeros would pass: the expected values of y reach 0.002");
    assert_contains(loose.out, ", and its tolerance is 0.01 + 0.01 |expected|");
    assert_string_equal(only_cell("loose", "status"), "unchecked");
    assert_string_equal(only_cell("loose", "missing_checks"), "answer");
    assert_string_equal(only_cell("loose", "tolerances"), "y=atol-rtol:0.01:0.01");
    assert_contains(expect_exit(1, BUGGY("check", "softmax", "-amode=tight")).out,
                    "1024 of 1024 differ by more than 1e-12 + 0.01 |expected|");
}

static void so_does_one_that_passes_an_untouched_buffer(void **state) {
    (void)state;
    assert_contains(expect_exit(0, BRIEF_RUN("run", "nudge")).out,
                    "changed nothing would pass: the expected changes to z reach 0.0001, and its tolerance is 0.001");
    assert_string_equal(only_cell("run", "status"), "unchecked");
}

static void a_files_data_is_rotated(void **state) {
    (void)state;
    double values[100];
    klab_fill_uniform(KLAB_F64, values, KLAB_LENGTH(values), -1, 1, 5);
    write_file("values.f64", values, sizeof values);
    expect_exit(0, BRIEF_RUN("run", "from_file", "-adata=values.f64", "--variant=honest-weights"));
    assert_string_equal(only_cell("run", "missing_checks"), "");
    assert_contains(expect_exit(1, BUGGY("check", "from_file", "-adata=values.f64", "--variant=replays")).out,
                    "keeps something of an earlier input");
}

/* The hashes are those that the first release wrote, so its runs join with today's. */
static void the_default_seed_gives_the_inputs_of_stored_runs(void **state) {
    (void)state;
    const double values[] = {1, 2, 3, 5, 8, 13, 21};
    write_file("values.f64", values, sizeof values);
    const char *const runs[][4] = {{"bitround", "-an=1000", "-adata=smooth", "hae851c80b4c69964"},
                                   {"bitround", "-an=1000", "-adata=values.f64", "h9a48a9db53308439"},
                                   {"wave", "-anx=ny=30", "-asteps=2", "he15f539758905936"},
                                   {"drift", "-apairs=1000", "-adata=sites", "hae1baea1e2bb7440"}};
    for (size_t i = 0; i < KLAB_LENGTH(runs); i++) {
        for (int is_default = 0; is_default < 2; is_default++) {
            expect_exit(0, "env", "KLAB_CEILINGS=0", in_build("klab"), "run", runs[i][0], runs[i][1], runs[i][2],
                        "--suite=quick", "--variant=auto", BRIEFLY, "--out=run", "--overwrite",
                        is_default ? "--quiet" : "--seed=7");
            KLAB_LOCAL_TABLE(results);
            read_results(&results, "run");
            assert_int_equal(count_rows(&results, "input_hash", runs[i][3]), is_default);
        }
    }
}

static void an_input_that_cannot_change_is_named(void **state) {
    (void)state;
    assert_contains(expect_exit(0, BRIEF_RUN("run", "unseeded")).out,
                    "Checks that could not be made: changing-inputs at 1 point.");
    assert_string_equal(only_cell("run", "status"), "ok");
    assert_string_equal(only_cell("run", "missing_checks"), "changing-inputs new-inputs");
    assert_string_equal(only_cell("run", "inputs"), "1");
}

static void later_inputs_can_be_made_to_suit_the_fixed_ones(void **state) {
    (void)state;
    expect_exit(0, BRIEF_RUN("run", "matched", "--inputs=12"));
    assert_string_equal(only_cell("run", "status"), "ok");
    assert_string_equal(only_cell("run", "missing_checks"), "");
    assert_true(strtod(only_cell("run", "inputs"), NULL) >= 12);
}

static void a_variant_can_be_the_reference(void **state) {
    (void)state;
    expect_exit(1, BRIEF_RUN("run", "by_library"));
    KLAB_LOCAL_TABLE(results);
    read_results(&results, "run");
    assert_string_equal(cell_of(&results, "by_library", "honest", "status"), "ok");
    assert_string_equal(cell_of(&results, "by_library", "zeros", "status"), "wrong");
    assert_string_equal(cell_of(&results, "by_library", "zeros", "checked_by"), "peer-library");
    assert_contains(cell_of(&results, "by_library", "peer-library", "flags"), "self-checked");
    assert_string_equal(cell_of(&results, "by_library", "peer-library", "missing_checks"), "new-inputs reference");
    assert_contains(expect_exit(0, BUGGY("check", "by_library", "--variant=honest")).out, "1 point: 1 ok");
}

static void a_broken_reference_is_named_and_judges_nobody(void **state) {
    (void)state;
    const finished unsound = expect_exit(1, BUGGY("check", "by_unsound", "--variant=honest"));
    assert_contains(unsound.out, "in the reference, peer-unsound: two calls disagree");
    assert_contains(unsound.out, "1 point: 0 ok, 1 crashed");
    assert_contains(expect_exit(1, BUGGY("check", "broken_reference")).out, "in the reference: the worker died");
}

static void a_time_out_names_its_phase(void **state) {
    (void)state;
    const char *limit = test_backend() == KLAB_CUDA ? "--timeout=3" : "--timeout=1";
    const finished slow = expect_exit(2, BRIEF_RUN("run", "slow_reference|unseeded", limit));
    assert_contains(slow.out, "in the reference: time-out after");
    assert_contains(slow.out, "5 points: 1 ok, 4 skipped");
    assert_contains(slow.err, "4 points were not tried");
    assert_contains(expect_exit(1, BUGGY("check", "slow_open", limit)).out, "in the variant's set-up: time-out after");
}

static void points_without_an_answer_are_still_to_do(void **state) {
    (void)state;
    expect_exit(2, BRIEF_RUN("run", "tardy_reference|unseeded", "--timeout=1"));
    assert_contains(expect_exit(1, in_build("klab"), "merge", "run", "--out=merged").out,
                    "whose reference ran out of time");
    assert_contains(expect_exit(0, BRIEF_RUN("run", "tardy_reference|unseeded", "--resume")).out, "\n2 points: 2 ok\n");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(a_tolerance_that_passes_zeros_checks_nothing),
        scratch_test(so_does_one_that_passes_an_untouched_buffer),
        scratch_test(a_files_data_is_rotated),
        scratch_test(the_default_seed_gives_the_inputs_of_stored_runs),
        scratch_test(an_input_that_cannot_change_is_named),
        scratch_test(later_inputs_can_be_made_to_suit_the_fixed_ones),
        scratch_test(a_variant_can_be_the_reference),
        scratch_test(a_broken_reference_is_named_and_judges_nobody),
        scratch_test(a_time_out_names_its_phase),
    };
    /* A GPU may take longer to start than this test's time-out. */
    const struct CMUnitTest cpu_tests[] = {scratch_test(points_without_an_answer_are_still_to_do)};
    const int cpu_failures = test_backend() == KLAB_CPU ? cmocka_run_group_tests(cpu_tests, NULL, NULL) : 0;
    return cpu_failures + cmocka_run_group_tests(tests, NULL, NULL);
}
