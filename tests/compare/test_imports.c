/* The JSON of Google Benchmark and of nvbench, compared and reported. */
#include "harness/results/import/import.h"
#include "tests/compare/fixtures.h"

static const char *gbench(const char *date, const char *entries) {
    return test_format("{\"context\": {\"date\": \"%s\", \"num_cpus\": 8, \"caches\": [{\"size\": 1048576}]},\n"
                       "\"benchmarks\": [\n%s]}\n",
                       date, entries);
}

static void write_gbench(const char *path, const char *entries) {
    write_text(path, gbench("2026-01-02T03:00:00+02:00", entries));
}

static const char *entry(const char *name, const char *statistic, double us, const char *more) {
    return test_format("{\"name\": \"%s%s%s\", \"run_name\": \"%s\", \"run_type\": \"%s\", \"aggregate_name\": \"%s\", "
                       "\"repetitions\": 9, \"iterations\": 5000, \"real_time\": %.9g, \"cpu_time\": %.9g, "
                       "\"time_unit\": \"us\"%s}",
                       name, *statistic ? "_" : "", statistic, name, *statistic ? "aggregate" : "iteration", statistic,
                       us, us / 2, more);
}

static const char *repeated(const char *name, double us) {
    const char *entries = entry(name, "mean", 5 * us, "");
    for (int i = -4; i <= 4; i++)
        entries = test_format("%s,\n%s", entry(name, "", us * (1 + i * 0.001), ""), entries);
    return entries;
}

/* The cells of each row, between bars. */
static const char *imported(const char *path, const char *column_list) {
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_TABLE(samples);
    KLAB_LOCAL_WORDS(columns);
    KLAB_LOCAL_TEXT(text);
    assert_ok(klab_import(path, &results, &samples));
    klab_words_split(columns, column_list, ' ');
    for (size_t row = 0; row < results.rows; row++)
        for (size_t i = 0; i < columns->len; i++)
            g_string_append_printf(text, "%s%c", klab_table_text(&results, row, klab_word(columns, i)),
                                   i + 1 < columns->len ? '|' : '\n');
    return test_format("%s", text->str);
}

static void names_become_keys_and_sizes(void **state) {
    (void)state;
    const char *const names[] = {"sort<int, std::less<>>/random/64/real_time",
                                 "sort<int, std::less<>>/random/4096/real_time",
                                 "grid/y:8/x:8/depth:2/repeats:9/threads:2",
                                 "grid/y:99/x:99/depth:2/min_time:0.5/threads:2",
                                 "plain",
                                 "plain/repeats:9"};
    const char *entries = "{\"name\": \"sort_BigO\", \"run_name\": \"sort\", \"run_type\": \"aggregate\", "
                          "\"aggregate_name\": \"BigO\", \"real_coefficient\": 1.5}";
    for (size_t i = 0; i < KLAB_LENGTH(names); i++)
        entries = test_format("%s, %s", entries, entry(names[i], "", 2, ", \"items_per_second\": 4e6"));
    write_gbench("a.json", entries);
    assert_string_equal(imported("a.json", "case variant params knobs size series items median_ns status"),
                        "sort|<int, std::less<>>/random|arg1=64|timer=real_time|64||8|2000|unchecked\n"
                        "sort|<int, std::less<>>/random|arg1=4096|timer=real_time|4096||8|2000|unchecked\n"
                        "grid|default|depth=2 threads=2 x=8 y=8||8|depth=2 threads=2|4|2000|unchecked\n"
                        "grid|default|depth=2 threads=2 x=99 y=99|min_time=0.5|99|depth=2 threads=2|4|2000|unchecked\n"
                        "plain|default|||1||4|2000|unchecked\n"
                        "plain|default||copy=2|1||4|2000|unchecked\n");
    assert_contains(imported("a.json", "date device"), "2026-01-02T01:00:00Z|8-thread CPU with 1 MiB of cache\n");
}

static void repetitions_decide_and_one_time_does_not(void **state) {
    (void)state;
    write_gbench("base.json", repeated("a/8", 100));
    write_gbench("slow.json", repeated("a/8", 120));
    write_gbench("statistics.json",
                 test_format("%s, %s, %s, %s", entry("a/8", "mean", 101, ""), entry("a/8", "median", 100, ""),
                             entry("a/8", "stddev", 0.3, ""), entry("a/8", "cv", 0.003, "")));
    write_gbench("once.json", entry("a/8", "", 100, ""));
    assert_contains(compare(0, "base.json", "statistics.json").out, "Unchecked: the base and new times");
    compare(1, "base.json", "slow.json", "--out", "out");
    assert_verdict("a", "slower");
    assert_string_equal(judged("a", "point"), "a/8");
    assert_string_equal(judged("a", "rerun"), "");
    assert_contains(compare(3, "once.json", "once.json").out, "one time and no spread");

    for (int i = 0; i < 10; i++) {
        assert_ok(klab_make_folder(i % 2 ? "new" : "old"));
        write_gbench(test_format("%s/%d.json", i % 2 ? "new" : "old", i),
                     entry("a/8", "", (i % 2 ? 110 : 100) + 0.05 * i, ""));
    }
    assert_contains(compare(1, "old", "new").out, "Drift was measured over 5 runs a side");
}

static void the_plot_shows_a_templates_whole_name(void **state) {
    (void)state;
    write_gbench("a.json", repeated("map<int, float>/8", 100));
    if (!strstr(compare(0, "a.json", "a.json", "--out", "out").err, "gnuplot is not installed"))
        assert_contains(read_file("out/regression.svg", NULL), "int, float>/8");
}

static void errors_fail_and_skips_do_not(void **state) {
    (void)state;
    const char *format = "%s, {\"name\": \"b\", \"run_type\": \"iteration\", %s, \"real_time\": 0}";
    write_gbench("skip.json", test_format(format, repeated("a", 9), "\"skipped\": true, \"skip_message\": \"no AVX\""));
    write_gbench("error.json",
                 test_format(format, repeated("a", 9), "\"error_occurred\": true, \"error_message\": \"bad sum\""));
    compare(0, "skip.json", "skip.json");
    assert_contains(compare(1, "skip.json", "error.json").out, "skipped -> crashed: bad sum");
}

static void klabs_own_file_joins_its_run(void **state) {
    (void)state;
    compare(0, in_source("results/h200/benchmark.json"), in_source("results/h200/results.csv"), "--threshold", "200",
            "--out", "out");
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, "out/comparison.csv"));
    assert_true(table.rows > 1000);
    for (size_t row = 0; row < table.rows; row++)
        if (*klab_table_text(&table, row, "new_ns"))
            assert_near(klab_table_number(&table, row, "change_pct"), 0, 1e-6);
}

/* Its ceilings have no units there, so it has no roofline. */
static void klabs_own_file_is_reported(void **state) {
    (void)state;
    expect_exit(0, "env", "KLAB_CEILINGS=all", in_build("klab"), "run", "wave_step", "-anx=ny=32,64", "-asteps=2",
                "--backend=cpu", "--variant=auto", "--benchmark_dry_run", "--out=run");
    expect_exit(0, in_build("klab"), "report", "run/benchmark.json", "--out=plots");
    assert_contains(read_file("plots/report.html", NULL), "wave_step");
}

/* ---- nvbench ---- */

static const char *figure(const char *tag, double value) {
    return test_format("{\"tag\": \"nv/%s\", \"data\": [{\"name\": \"value\", \"value\": \"%.9g\"}]}", tag, value);
}

static const char *nvbench_state(int device, int elements, const char *rest) {
    return test_format(
        "{\"device\": %d, \"axis_values\": [{\"name\": \"T\", \"type\": \"string\", \"value\": \"F32\"}, "
        "{\"name\": \"N\", \"type\": \"int64\", \"value\": \"%d\"}, {\"name\": \"Fill\", "
        "\"type\": \"float64\", \"value\": \"0.30000000000000004\"}], %s}",
        device, elements, rest);
}

static const char *cold(double seconds) {
    return test_format("\"summaries\": [%s, %s, %s, %s, %s]", figure("batch/time/gpu/mean", seconds / 2),
                       figure("cold/sample_size", 500), figure("cold/time/gpu/mean", seconds),
                       figure("cold/time/gpu/stdev/relative", 0.004), figure("cold/bw/item_rate", 64 / seconds));
}

static void write_nvbench(const char *path, const char *states) {
    write_text(path, test_format("{\"devices\": [{\"id\": 0, \"name\": \"A\", \"max_blocks_per_sm\": 32}, {\"id\": 1, "
                                 "\"name\": \"B\"}], \"benchmarks\": [{\"name\": \"scan\", \"states\": %s}]}",
                                 states));
}

static void nvbench_states_become_rows(void **state) {
    (void)state;
    const char *skip = "\"summaries\": null, \"is_skipped\": true, \"skip_reason\": ";
    write_nvbench(
        "a.json",
        test_format("[%s, %s, %s, %s, %s]", nvbench_state(0, 64, cold(1e-4)), nvbench_state(1, 64, cold(2e-4)),
                    nvbench_state(0, 128, test_format("\"summaries\": [%s]", figure("batch/time/gpu/mean", 1e-3))),
                    nvbench_state(0, 256, test_format("%s\"too large\"", skip)),
                    nvbench_state(0, 512, test_format("%s\"Unexpected error: bad_alloc\"", skip))));
    assert_string_equal(imported("a.json", "params backend cache device status samples median_ns size items"),
                        "Fill=0.3 N=64 T=F32|cuda|cold|A|unchecked|500|100000|64|64\n"
                        "Fill=0.3 N=64 T=F32 device=1|cuda|cold|B|unchecked|500|200000|64|64\n"
                        "Fill=0.3 N=128 T=F32|cuda|hot|A|unchecked|1|1000000|128|\n"
                        "Fill=0.3 N=256 T=F32|cuda|cold|A|skipped|||256|\n"
                        "Fill=0.3 N=512 T=F32|cuda|cold|A|crashed|||512|\n");
}

static void nvbench_formats_join(void **state) {
    (void)state;
    write_nvbench("old.json", "{\"Device=0\": {\"device\": 0, \"axis_values\": {\"N\": {\"type\": \"int64\", "
                              "\"value\": 64}, \"T\": {\"type\": \"string\", \"value\": \"F32\"}, \"Fill\": {\"type\": "
                              "\"float64\", \"value\": 0.3}}, \"summaries\": {"
                              "\"Number of Samples (Cold)\": {\"value\": {\"value\": 400}}, "
                              "\"Average GPU Time (Cold)\": {\"value\": {\"value\": \"0.0001\"}}, "
                              "\"GPU Relative Standard Deviation (Cold)\": {\"value\": {\"value\": 0.003}}}}}");
    write_nvbench("same.json", test_format("[%s]", nvbench_state(0, 64, cold(1.002e-4))));
    write_nvbench("slow.json", test_format("[%s]", nvbench_state(0, 64, cold(1.1e-4))));
    write_nvbench("other.json", test_format("[%s]", nvbench_state(1, 64, cold(1e-4))));
    compare(0, "old.json", "same.json");
    assert_contains(compare(1, "old.json", "slow.json").out, "+10.0%");
    assert_contains(compare(2, "old.json", "other.json").err, "different devices, A and B");
}

/* ---- Files ---- */

static void saved_files_read_as_clean_ones(void **state) {
    (void)state;
    const char *odd = ", \"rate\": NaN, \"low\": -Infinity, \"label\": \"NaN \\\" \x01 \xe9\"";
    write_text("marked.json", test_format("\xef\xbb\xbf%s", gbench("", entry("info/8", "", 3, odd))));
    assert_string_equal(imported("marked.json", "case median_ns"), "info|3000\n");
    const char *plain = gbench("", entry("info/8", "", 3, ""));
    char *wide = test_memory(2 * strlen(plain) + 2);
    wide[0] = '\xff';
    wide[1] = '\xfe';
    for (size_t i = 0; plain[i]; i++)
        wide[2 + 2 * i] = plain[i];
    write_file("wide.json", wide, 2 * strlen(plain) + 2);
    assert_string_equal(imported("wide.json", "case median_ns"), "info|3000\n");
}

static void bad_files_are_refused_with_the_cause(void **state) {
    (void)state;
    const char *whole = gbench("", entry("a/8", "", 3, ""));
    const char *const refused[][2] = {
        {"", "is empty"},
        {"{\"format\": 1}", "neither Google Benchmark's nor nvbench's"},
        {"{\"benchmarks\": [{\"name\": \"a\", \"stats\": {}}]}", "neither Google Benchmark's nor nvbench's"},
        {"{\"benchmarks\": [],}", "line 1: not JSON"},
        {"Running ./bench\n{}", "line 1: not JSON"},
        {gbench("", ""), "holds no benchmarks"},
        {gbench("", entry("a/8", "", -3, "")), "real_time of a/8"},
        {gbench("", entry("", "", 3, "")), "has no name"},
        {gbench("", "{\"name\": \"a\", \"real_time\": 1, \"time_unit\": \"min\"}"), "time_unit of a is 'min'"},
        {gbench("", entry("b/8", "", 3, "")),
         "no point in common, ceilings aside: the base has a/8, and the new one b/8"},
        {"{\"meta\": {\"version\": {\"json\": {\"major\": 2}}}, \"benchmarks\": [{\"states\": []}]}", "format 2"},
    };
    write_text("base", whole);
    for (size_t i = 0; i < KLAB_LENGTH(refused); i++) {
        write_text("bad.json", refused[i][0]);
        assert_contains(compare(2, "base", "bad.json").err, refused[i][1]);
    }
    for (size_t length = 1; length < strlen(whole) - 1; length++) {
        KLAB_LOCAL_TABLE(results);
        KLAB_LOCAL_TABLE(samples);
        write_file("cut.json", whole, length);
        assert_fails(klab_import("cut.json", &results, &samples), KLAB_INVALID, "cut off");
    }
}

static void files_give_a_report_and_a_history(void **state) {
    (void)state;
    const char *large = entry("a/512", "", 8, "");
    write_text("june.json", gbench("2026-06-01T00:00:00Z", test_format("%s, %s", entry("a/8", "", 1, ""), large)));
    write_text("may.json", gbench("2026-05-01T00:00:00Z", test_format("%s, %s", entry("a/8", "", 2, ""), large)));
    const finished report = expect_exit(0, in_build("klab"), "report", "june.json", "may.json", "--out", "out");
    assert_contains(read_file("out/report.html", NULL), "Unchecked: the times of 2 runs");
    assert_contains(read_file("out/history.csv", NULL), ",1,may.json,2026-05-01T00:00:00Z,1,500000,");
    assert_contains(read_file("out/history.csv", NULL), ",2,june.json,2026-06-01T00:00:00Z,1,1e+06,");
    if (!strstr(report.out, "gnuplot is not installed"))
        assert_contains(read_file("out/rate-a-cpu-hot.svg", NULL), "rate against size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(names_become_keys_and_sizes),
        scratch_test(repetitions_decide_and_one_time_does_not),
        scratch_test(the_plot_shows_a_templates_whole_name),
        scratch_test(errors_fail_and_skips_do_not),
        scratch_test(klabs_own_file_joins_its_run),
        scratch_test(klabs_own_file_is_reported),
        scratch_test(nvbench_states_become_rows),
        scratch_test(nvbench_formats_join),
        scratch_test(saved_files_read_as_clean_ones),
        scratch_test(bad_files_are_refused_with_the_cause),
        scratch_test(files_give_a_report_and_a_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
