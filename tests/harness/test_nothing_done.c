/* A command that had points to do, and did none, is no success. One that had none to do is. */
#include "tests/harness/runs.h"

#define RUN(status, ...) expect_exit(status, "env", SPARSE, "run", BRIEFLY, "--cache=hot", __VA_ARGS__)
#define CHECK(status, ...) expect_exit(status, "env", SPARSE, "check", "--quiet", "--backend=cpu", __VA_ARGS__)

static void a_check_must_check_something(void **state) {
    (void)state;
    assert_contains(CHECK(2, "even", "-an=1,3").err,
                    "nothing was checked, since every selected point was skipped or unchecked: not this size");
    assert_contains(CHECK(2, "unreferenced").err, "no reference");
    CHECK(2, "unreferenced|even", "-an=1");
    CHECK(0, "unreferenced|even", "-an=1,2");
    CHECK(0, "even", "-an=1", "--shard=1/2");
}

static void a_run_must_time_something(void **state) {
    (void)state;
    assert_contains(RUN(2, "even", "-an=1,3", "--out=none").err, "nothing was timed");
    assert_pending("none", 0);
    assert_contains(expect_exit(2, "env", SPARSE, "merge", "none", "--out=all").err, "nothing was timed");
    RUN(2, "even", "-an=1,3", "--out=none", "--resume");
    RUN(0, "even", "-an=2", "--out=some");
    RUN(0, "even", "-an=2", "--out=some", "--resume");
    RUN(0, "even", "-an=2,3", "--out=some", "--resume");
    RUN(2, "even", "-an=5", "--out=some", "--resume");
    RUN(0, "even", "-an=1", "--shard=1/2", "--out=empty", "--report");
    RUN(0, "unreferenced", "--out=unchecked");
    expect_exit(2, "env", SPARSE, "tune", "even", "-an=1", "--backend=cpu");
}

static void the_ceilings_do_not_count(void **state) {
    (void)state;
    const char *sparse = in_build("tests/harness/sparse");
    assert_contains(expect_exit(2, sparse, "run", BRIEFLY, "even", "-an=1", "--out=run").err, "nothing was timed");
    assert_contains(read_file("run/results.csv", NULL), "\nceiling_");
    assert_contains(expect_exit(2, "env", "PATH=nowhere", sparse, "report", "run").err, "no timed rows");
    RUN(0, "ceiling_copy", "-an=4096", "--out=alone");
}

static void a_build_that_times_nothing_fails_its_comparison(void **state) {
    (void)state;
    const char *sparse = in_build("tests/harness/sparse");
    expect_exit(0, "cp", sparse, "refuses");
    assert_contains(expect_exit(1, sparse, "ab", sparse, "./refuses", "even", BRIEFLY).out, "cannot launch");
    assert_contains(expect_exit(3, sparse, "ab", "./refuses", "./refuses", "even", BRIEFLY).out,
                    "no gating point was timed");
}

static void a_case_without_buffers_gets_its_report(void **state) {
    (void)state;
    const finished run = RUN(0, "bufferless", "--out=run", "--report");
    assert_null(strstr(run.out, " 0.00 "));
    const char *page = read_file("run/plots/report.html", NULL);
    assert_contains(page, "<h2>bufferless</h2>");
    assert_contains(page, "/s<");
    assert_null(strstr(page, ">0.00 item/s"));
    if (strstr(run.out, "gnuplot is not installed"))
        skip();
    assert_contains(page, "<img");
    assert_contains(expect_exit(0, "env", SPARSE, "report", "run", "run", "--out=history").out, "Page: ");
    assert_contains(read_file("history/history.csv", NULL), "bufferless,auto,cpu,n=4,");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(a_check_must_check_something),
        scratch_test(a_run_must_time_something),
        scratch_test(the_ceilings_do_not_count),
        scratch_test(a_build_that_times_nothing_fails_its_comparison),
        scratch_test(a_case_without_buffers_gets_its_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
