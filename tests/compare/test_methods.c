/* A change of timer or flush is never taken for a change of speed, and no run mixes two methods. */
#include "harness/results/folder.h"
#include "harness/results/manifest.h"
#include "harness/results/method.h"
#include "tests/compare/fixtures.h"

#define KLAB(status, ...) expect_exit(status, in_build("klab"), __VA_ARGS__)
#define SPARSE(status, ...) expect_exit(status, "env", "KLAB_CEILINGS=0", in_build("tests/harness/sparse"), __VA_ARGS__)
#define assert_lacks(text, words) require(!strstr(text, words), "'%s' is in: %s", words, text)

/* A cold and a hot point on the GPU, and one on the CPU. Without a timer, it has the columns of the first release. */
static void write_side(const char *path, double cold_ns, double other_ns, const char *timer) {
    static const char ROW[] = "%s,auto,%s,n=8,%s,ok,100,%g,%g,%g,%s\n";
    KLAB_LOCAL_TEXT(csv);
    g_string_append_printf(csv,
                           "case,variant,backend,params,cache,status,samples,median_ns,q1_ns,q3_ns,%s,block,knobs\n",
                           timer ? "timer,flush" : "chosen,reason");
    g_string_append_printf(csv, ROW, "cold", "cuda", "cold", cold_ns, cold_ns, cold_ns,
                           timer ? test_format("%s,write-read,,", timer) : ",,,");
    g_string_append_printf(csv, ROW, "hot", "cuda", "hot", other_ns, other_ns, other_ns,
                           timer ? test_format("%s,none,,", timer) : ",,,");
    g_string_append_printf(csv, ROW, "host", "cpu", "cold", other_ns, other_ns, other_ns,
                           timer ? "clock,read,," : ",,,");
    assert_ok(klab_file_write(path, csv));
}

static void only_cold_gpu_rows_have_changed_since_the_first_release(void **state) {
    (void)state;
    write_side("old.csv", 24200, 50000, NULL);
    write_side("new.csv", 18400, 50000, "events");
    const char *out = compare(3, "old.csv", "new.csv", "--out=out").out;
    assert_verdict("cold", "unmeasured");
    assert_string_equal(judged("cold", "change_pct"), "");
    assert_verdict("hot", "same");
    assert_verdict("host", "same");
    assert_contains(out, "Undecided: 1 gating point is timed by another method");
    assert_contains(out, "timer events, flush write -> timer events, flush write-read");
    assert_contains(read_file("out/comment.md", NULL), "accept method");
    compare(3, "new.csv", "old.csv");

    write_text("klab-gate.conf", "accept method backend=cuda because klab is upgraded\n");
    assert_contains(compare(0, "old.csv", "new.csv", "--out=out").out, "No regression in 2 gating points");
    assert_contains(judged("cold", "note"), "accepted: klab is upgraded");
    write_side("slower.csv", 18400, 90000, "events");
    compare(1, "old.csv", "slower.csv");
    write_text("klab-gate.conf", "gate case=cold\naccept method case=cold because klab is upgraded\n");
    assert_contains(compare(0, "old.csv", "new.csv").out, "no time compared");
}

static void timers_do_not_compare_between_sides_or_within_one(void **state) {
    (void)state;
    assert_ok(klab_make_folder("both"));
    write_side("both/events.csv", 3490, 3490, "events");
    write_side("both/cupti.csv", 1150, 3490, "cupti");
    assert_contains(compare(3, "both/cupti.csv", "both/events.csv", "--out=out").out, "with --timer cupti");
    assert_verdict("cold", "unmeasured");
    assert_verdict("hot", "unmeasured");
    assert_verdict("host", "same");
    compare(3, "both/cupti.csv", "both", "--out=out");
    assert_verdict("cold", "unmeasured");
}

static void accepting_one_loss_does_not_hide_another(void **state) {
    (void)state;
    static const char COLUMNS[] = "case,variant,backend,params,block,knobs,cache,status,median_ns,flush\n";
    write_text("old.csv", test_format("%sblur,auto,cuda,n=8,,,cold,ok,900,\n", COLUMNS));
    write_text("new.csv", test_format("%sblur,auto,cuda,n=8,,,cold,unchecked,900,write-read\n", COLUMNS));
    write_text("klab-gate.conf", "accept method case=blur because of the upgrade\n");
    assert_contains(compare(3, "old.csv", "new.csv").out, "no longer checked");
    write_text("klab-gate.conf", "accept unchecked case=blur because it has no reference\n");
    assert_contains(compare(3, "old.csv", "new.csv").out, "another method");
}

/* The stored run of the first release, as if this one had measured it a day later. */
static void copy_released_runs(void) {
    KLAB_LOCAL_JSON(manifest, NULL);
    expect_exit(0, "cp", "-r", in_source("tests/golden/format-1"), "old");
    expect_exit(0, "cp", "-r", "old", "new");
    expect_exit(0, "sed", "-i", "-e1s/\r$/,timer,flush\r/", "-e1!s/\r$/,events,write-read\r/",
                "-es/,c6aa59b54454,2026-12-25/,0123456789ab,2026-12-26/", "new/results.csv");
    assert_ok(klab_manifest_read("new/run.json", &manifest));
    assert_ok(klab_manifest_set_timing(manifest, false));
    assert_int_equal(json_dump_file(manifest, "new/run.json", 0), 0);
}

static void no_run_takes_rows_of_another_method(void **state) {
    (void)state;
    KLAB_LOCAL_JSON(old, NULL);
    KLAB_LOCAL_JSON(new, NULL);
    copy_released_runs();
    assert_contains(
        KLAB(2, "merge", "old", "new", "--out=all", "--allow-different-builds", "--allow-different-devices").err,
        "`write-read`, not `write`");
    assert_ok(klab_manifest_read("old/run.json", &old));
    assert_ok(klab_manifest_read("new/run.json", &new));
    assert_fails(klab_manifest_check_same(old, new), KLAB_INVALID, "another version of klab");
    KLAB_LOCAL_JSON(traced, json_deep_copy(new));
    assert_ok(klab_manifest_check_same(traced, new));
    assert_ok(klab_manifest_set_timing(traced, true));
    assert_fails(klab_manifest_check_same(traced, new), KLAB_INVALID, "--timer cupti, not events");

    KLAB_SCOPED(klab_folder_close) klab_folder refused = {0};
    KLAB_SCOPED(klab_folder_close) klab_folder taken = {0};
    json_decref(old);
    json_decref(new);
    assert_fails(klab_folder_reopen(&refused, "old", &old), KLAB_INVALID, "cannot add to old");
    assert_ok(klab_folder_reopen(&taken, "new", &new));
}

static void the_method_survives_a_merge_and_google_benchmarks_json(void **state) {
    (void)state;
    copy_released_runs();
    KLAB(0, "merge", "old", "--out=old-again");
    KLAB(0, "merge", "new", "--out=new-again");
    assert_lacks(compare(0, "old", "old-again", "--threshold=90").out, "method");
    assert_contains(compare(3, "old-again/benchmark.json", "new-again/benchmark.json").out, "The method changed");
    assert_lacks(run_program(in_build("klab"), "compare", "new-again/benchmark.json", "new").out, "method");
}

static void a_history_joins_no_two_methods(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(history);
    copy_released_runs();
    run_program(in_build("klab"), "report", "old", "new", "--out=plots"); /* It needs no gnuplot for the table. */
    assert_ok(klab_table_read(&history, "plots/history.csv"));
    assert_true(history.rows > 0);
    for (size_t row = 0; row < history.rows; row++)
        if (strcmp(klab_table_text(&history, row, "backend"), "cuda") == 0)
            assert_contains(klab_table_text(&history, row, "params"),
                            klab_table_number(&history, row, "place") == 1 ? "flush write]" : "flush write-read]");
    run_program(in_build("klab"), "report", "old", "old", "--out=alike");
    assert_lacks(read_file("alike/history.csv", NULL), "flush");
}

static void the_cpu_keeps_its_method_and_refuses_the_gpus(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(results);
    SPARSE(0, "run", "even", "-an=2", "--max-time=0.01", "--timer=events", "--out=run");
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_string_equal(klab_table_text(&results, 0, "timer"), "clock");
    assert_string_equal(klab_table_text(&results, 0, "flush"), "read");
    assert_string_equal(klab_table_text(&results, 0, "joules"), "");
    assert_contains(SPARSE(2, "run", "even", "--energy", "--out=none").err, "--energy is for a GPU");
    assert_contains(SPARSE(2, "run", "even", "--timer=cupti", "--out=none").err, "--timer cupti is for a GPU");
    assert_contains(SPARSE(2, "tune", "even", "--timer=cupti").err, "--timer cupti is for a GPU");
    assert_contains(SPARSE(2, "run", "--timer=wall").err, "events or cupti, not 'wall'");
    assert_false(klab_holds_part_of_run("none"));
    const char *sparse = in_build("tests/harness/sparse");
    assert_contains(KLAB(2, "ab", sparse, sparse, "even", "--timer=cupti", "--out=ab").err, "is for a GPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(only_cold_gpu_rows_have_changed_since_the_first_release),
        scratch_test(timers_do_not_compare_between_sides_or_within_one),
        scratch_test(accepting_one_loss_does_not_hide_another),
        scratch_test(no_run_takes_rows_of_another_method),
        scratch_test(the_method_survives_a_merge_and_google_benchmarks_json),
        scratch_test(a_history_joins_no_two_methods),
        scratch_test(the_cpu_keeps_its_method_and_refuses_the_gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
