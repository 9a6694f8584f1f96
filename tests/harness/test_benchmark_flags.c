/* Google Benchmark's flags, and its own compare.py on what they write. */
#include <unistd.h>

#include "harness/results/json.h"
#include "tests/support/results.h"

#define WITH_CEILINGS in_build("tests/planted"), "run", "^sound$", BRIEFLY
#define SOUND "env", "KLAB_CEILINGS=0", WITH_CEILINGS

static size_t count_entries(const json_t *document, const char *name) {
    const json_t *entries = json_object_get(document, "benchmarks");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++)
        count += strcmp(klab_json_text(json_array_get(entries, i), "name"), name) == 0;
    return count;
}

static void the_filter_selects_what_is_listed(void **state) {
    (void)state;
    assert_string_equal(expect_exit(0, SOUND, "--benchmark_list_tests", "--benchmark_filter=line.*8$").out,
                        "sound/n=1000/cpu/baseline/block=128\n");
    assert_string_equal(expect_exit(0, SOUND, "--benchmark_list_tests=true", "--benchmark_filter=-odd|128").out,
                        "sound/n=1000/cpu/baseline/block=64\n");
    assert_string_equal(expect_exit(0, "ls").out, "");
}

static void repetitions_are_stored_and_aggregated(void **state) {
    (void)state;
    const finished run =
        expect_exit(0, WITH_CEILINGS, "--out=run", "--benchmark_filter=baseline", "--benchmark_repetitions=3",
                    "--benchmark_enable_random_interleaving=true", "--benchmark_min_time=4x", "--benchmark_format=json",
                    "--benchmark_display_aggregates_only=true", "--benchmark_time_unit=us",
                    "--benchmark_context=rack=7", "--benchmark_out=more/b.csv", "--benchmark_out_format=csv");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(count_rows(&results, "case", "sound"), 2);
    assert_near(klab_table_number(&results, row_of(&results, "sound", "baseline", "64"), "samples"), 12, 0);

    KLAB_LOCAL_JSON(stored, json_load_file("run/benchmark.json", 0, NULL));
    KLAB_LOCAL_JSON(shown, json_loads(run.out, 0, NULL));
    assert_int_equal(count_entries(stored, "sound/n=1000/cpu/baseline/block=64"), 3);
    assert_int_equal(count_entries(shown, "sound/n=1000/cpu/baseline/block=64"), 0);
    assert_int_equal(count_entries(shown, "sound/n=1000/cpu/baseline/block=64_median"), 1);
    assert_string_equal(klab_json_text(json_object_get(shown, "context"), "rack"), "7");

    KLAB_LOCAL_TABLE(extra);
    assert_ok(klab_table_read(&extra, "more/b.csv"));
    assert_int_equal(count_rows(&extra, "name", "sound/n=1000/cpu/baseline/block=128"), 3);
    assert_int_equal(count_rows(&extra, "time_unit", "us"), extra.rows);
    assert_near(1000 * klab_table_number(&extra, 0, "real_time"), klab_table_number(&results, 0, "median_ns"), 1e-3);
}

static void variables_stand_for_the_flags(void **state) {
    (void)state;
    const finished run = expect_exit(
        0, "env", "BENCHMARK_FILTER=line.*8$", "BENCHMARK_REPETITIONS=2", "BENCHMARK_MIN_TIME=4x",
        "BENCHMARK_MIN_WARMUP_TIME=0.001", "BENCHMARK_TIME_UNIT=ms", "BENCHMARK_OUT=b.json", "BENCHMARK_CONTEXT=rack=7",
        "BENCHMARK_FORMAT=csv", "BENCHMARK_COLOR=", SOUND, "--out=run", "--benchmark_time_unit=us");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(results.rows, 1);
    assert_near(klab_table_number(&results, row_of(&results, "sound", "baseline", "128"), "samples"), 8, 0);
    assert_contains(run.out, ",us,");
    assert_contains(run.err, "From the environment: '--benchmark_filter=line.*8$' --benchmark_repetitions=2");
    assert_null(strstr(run.err, "custom context"));
    assert_contains(read_file("b.json", NULL), "\"rack\": \"7\"");
    assert_contains(read_file("run/run.json", NULL), "planted run '--benchmark_filter=line.*8$' ");

    expect_exit(0, "env", "BENCHMARK_DRY_RUN=1", "BENCHMARK_TIME_UNIT=fortnights", SOUND, "--out=dry",
                "--benchmark_repetitions=5", "--benchmark_time_unit=s");
    klab_table_free(&results);
    assert_ok(klab_table_read(&results, "dry/results.csv"));
    assert_int_equal(count_rows(&results, "samples", "1"), 3);
    assert_contains(expect_exit(0, "env", "BENCHMARK_LIST_TESTS=true", SOUND).out, "sound/n=1000/");
}

static void a_bad_variable_is_named(void **state) {
    (void)state;
    const char *const names[] = {"TIME_UNIT", "FORMAT",  "OUT_FORMAT", "REPETITIONS",
                                 "MIN_TIME",  "CONTEXT", "LIST_TESTS", "PERF_COUNTERS"};
    for (size_t i = 0; i < KLAB_LENGTH(names); i++) {
        const char *setting = test_format("BENCHMARK_%s=odd", names[i]);
        const char *said = test_format("planted: BENCHMARK_%s: ", names[i]);
        assert_contains(expect_exit(2, "env", setting, SOUND).err, said);
        assert_contains(
            expect_exit(2, "env", setting, in_build("tests/planted"), "check", "^sound$", "--benchmark_filter=8").err,
            said);
    }
    assert_contains(expect_exit(2, "env", "BENCHMARK_FILTER=nothing", SOUND).err, "matches no point");
    assert_string_equal(expect_exit(0, "ls").out, "");
}

static void a_failed_write_is_an_error(void **state) {
    (void)state;
    assert_contains(expect_exit(2, SOUND, "--out=run", "--benchmark_out=/dev/full").err, "No space left");
    assert_contains(read_file("run/results.csv", NULL), "\nsound,baseline,");
}

static void compare_py_reads_the_json(void **state) {
    (void)state;
    const char *script = "/usr/share/benchmark/compare.py";
    if (access(script, R_OK) != 0) {
        print_message("libbenchmark-tools is not installed\n");
        skip();
    }
    expect_exit(0, SOUND, "--out=old", "--benchmark_repetitions=2");
    expect_exit(0, SOUND, "--out=new", "--benchmark_repetitions=2", "--benchmark_out=new.json");
    const finished compared =
        expect_exit(0, "/usr/bin/python3", script, "--no-color", "benchmarks", "old/benchmark.json", "new.json");
    assert_contains(compared.out, "sound/n=1000/cpu/baseline/block=128_pvalue");
    assert_contains(compared.out, "OVERALL_GEOMEAN");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_filter_selects_what_is_listed), scratch_test(repetitions_are_stored_and_aggregated),
        scratch_test(variables_stand_for_the_flags),     scratch_test(a_bad_variable_is_named),
        scratch_test(a_failed_write_is_an_error),        scratch_test(compare_py_reads_the_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
