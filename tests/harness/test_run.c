/* A run's folder: what its files say, that they agree, and that it survives being stopped. */
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "harness/report/gallery.h"
#include "harness/results/json.h"
#include "tests/support/results.h"

static json_t *read_json(const char *path) {
    json_t *value = json_load_file(path, 0, NULL);
    require(value, "%s is not JSON", path);
    return value;
}

static double ceiling_of(const json_t *manifest, const char *name) {
    const json_t *ceilings = json_object_get(json_object_get(manifest, "ceilings"), klab_backend_name(test_backend()));
    return json_number_value(json_object_get(ceilings, name));
}

static void check_figures(const klab_table *results, size_t row, const json_t *manifest) {
    const double median = klab_table_number(results, row, "median_ns");
    assert_true(klab_table_number(results, row, "samples") >= 3);
    assert_true(klab_table_number(results, row, "min_ns") <= klab_table_number(results, row, "q1_ns"));
    assert_true(klab_table_number(results, row, "q1_ns") <= median &&
                median <= klab_table_number(results, row, "q3_ns"));
    assert_true(klab_table_number(results, row, "setup_ns") >= 0);
    assert_near(klab_table_number(results, row, "bytes"), 32000, 0); /* x read, y written, z both. */
    assert_near(klab_table_number(results, row, "items_per_s") * median / 1e12, 1, 1e-5);

    assert_string_equal(klab_table_text(results, row, "needs"), "copy=16000 fp64=3000 launch=1");
    const double memory_ns = 16000e9 / ceiling_of(manifest, "copy"); /* The writes may stay in the cache. */
    const double arithmetic_ns = 3000e9 / ceiling_of(manifest, "fp64");
    const size_t launch = row_of(results, "ceiling_launch", test_backend() == KLAB_CUDA ? "queued" : "call", NULL);
    const double limit_ns = fmax(klab_table_number(results, launch, "min_ns"), fmax(memory_ns, arithmetic_ns));
    assert_near(klab_table_number(results, row, "limit_pct") * median / limit_ns, 100, 1e-3);
    assert_string_equal(klab_table_text(results, row, "limit_by"), limit_ns == memory_ns       ? "copy"
                                                                   : limit_ns == arithmetic_ns ? "fp64"
                                                                                               : "launch");
    assert_string_equal(klab_table_text(results, row, "checked_by"), "reference");
    assert_string_equal(klab_table_text(results, row, "ratio"), "");

    const char *const gpu_only[] = {"registers",     "shared_bytes",      "local_bytes",
                                    "occupancy_pct", "occupancy_limiter", "sm_clock_mhz"};
    for (size_t i = 0; i < KLAB_LENGTH(gpu_only); i++)
        assert_int_equal(*klab_table_text(results, row, gpu_only[i]) != '\0', test_backend() == KLAB_CUDA);
}

static void the_files_agree_with_each_other(void **state) {
    (void)state;
    const finished run =
        expect_exit(0, in_build("tests/planted"), "run", "^sound$", BRIEFLY, "--out", "new/deep folder");
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_TABLE(samples);
    KLAB_LOCAL_JSON(manifest, read_json("new/deep folder/run.json"));
    KLAB_LOCAL_JSON(document, read_json("new/deep folder/benchmark.json"));
    assert_ok(klab_table_read(&results, "new/deep folder/results.csv"));
    assert_ok(klab_table_read(&samples, "new/deep folder/samples.csv"));

    const json_t *entries = json_object_get(document, "benchmarks");
    assert_int_equal(count_rows(&results, "status", "ok"), results.rows);
    assert_int_equal(json_array_size(entries), results.rows);
    assert_int_equal(samples.rows, results.rows);
    for (size_t row = 0; row < results.rows; row++) {
        const json_t *entry = json_array_get(entries, row);
        assert_string_equal(klab_json_text(entry, "name"), klab_table_text(&samples, row, "point"));
        assert_near(json_number_value(json_object_get(entry, "real_time")),
                    klab_table_number(&results, row, "median_ns"), 0);
        assert_near(json_number_value(json_object_get(entry, "iterations")),
                    klab_table_number(&results, row, "samples"), 0);
    }
    const size_t odd = row_of(&results, "sound", "=odd, \"name\"\n$(x)", NULL);
    check_figures(&results, odd, manifest);
    assert_string_equal(klab_table_text(&results, odd, "input_hash"), klab_table_text(&results, odd - 1, "input_hash"));
    assert_string_equal(klab_table_text(&results, odd, "device"), test_device()->name);

    assert_int_equal(json_integer_value(json_object_get(manifest, "format")), 1);
    assert_true(json_is_true(json_object_get(manifest, "complete")));
    assert_contains(klab_json_text(manifest, "command"), "--out 'new/deep folder'");
    assert_true(ceiling_of(manifest, "read") == 0 && ceiling_of(manifest, "fp32") == 0);
    assert_contains(run.out, "vs base");
    assert_contains(run.out, "sound n=1000");
    assert_contains(run.out, "Results: new/deep folder");
}

static void the_ceilings_can_be_left_out(void **state) {
    (void)state;
    expect_exit(0, "env", "KLAB_CEILINGS=0", in_build("tests/planted"), "run", "^sound$", BRIEFLY, "--out=run");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(results.rows, 3);
    assert_int_equal(count_rows(&results, "status", "ok"), 3);
    assert_int_equal(count_rows(&results, "limit_pct", ""), 3);
    assert_int_equal(count_rows(&results, "limit_by", ""), 3);
    assert_int_equal(count_rows(&results, "median_ns", ""), 0);
}

static pid_t start_until_rows(const char *const *arguments, const char *words) {
    const pid_t child = start_program(arguments, NULL);
    for (int tries = 0; tries < 6000; tries++, usleep(20000))
        if (klab_is_file("run/results.csv") && strstr(read_file("run/results.csv", NULL), words))
            return child;
    kill(child, SIGKILL);
    fail_at(__FILE__, __LINE__, "the run never reached %s", words);
}

static void a_stopped_run_resumes_with_each_point_once(void **state) {
    (void)state;
#define LONG_RUN in_build("tests/planted"), "run", "^sound$", BRIEFLY, "--out", "run", "-an=1..12"
    /* Sampling for so long that the run cannot end before it is stopped. */
    pid_t child = start_until_rows((const char *const[]){LONG_RUN, "--benchmark_min_time=0.15s", NULL}, "n=1,128");
    kill(child, SIGTERM);
    assert_contains(check_exit_at(__FILE__, __LINE__, finish_program(child), 128 + SIGTERM).err, "--resume --out run");
    KLAB_LOCAL_JSON(stopped, read_json("run/run.json"));
    KLAB_LOCAL_JSON(partial, read_json("run/benchmark.json"));
    assert_true(json_array_size(json_object_get(partial, "benchmarks")) > 0);
    assert_true(json_is_false(json_object_get(stopped, "complete")));
    const char *before = read_file("run/results.csv", NULL);

    assert_contains(expect_exit(2, LONG_RUN).err, "already holds a run");
    assert_contains(expect_exit(2, in_build("klab"), "run", "bitround", BRIEFLY, "--out", "run", "--resume").err,
                    "another build");
    assert_string_equal(read_file("run/results.csv", NULL), before);

    child =
        start_until_rows((const char *const[]){LONG_RUN, "--resume", "--benchmark_min_time=0.15s", NULL}, "n=3,128");
    kill(child, SIGKILL);
    finish_program(child);
    assert_ok(klab_file_append("run/results.csv", &(GString){.str = "sound,\"half a\nrow", .len = 17}));

    expect_exit(0, LONG_RUN, "--resume");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_memory_equal(read_file("run/results.csv", NULL), before, strlen(before));
    assert_int_equal(count_rows(&results, "case", "sound"), 12 * 3);
    assert_int_equal(count_rows(&results, "case", "ceiling_fp64"), test_backend() == KLAB_CUDA ? 1 : 2);
    for (int n = 1; n <= 12; n++)
        assert_int_equal(count_rows(&results, "params", test_format("n=%d", n)), 3 + (n == 1));
    assert_true(klab_table_number(&results, results.rows - 1, "limit_pct") > 0);
}

static void a_users_file_runs_the_tuned_path(void **state) {
    (void)state;
    const double values[] = {1.0 / 3, -2.75, NAN, INFINITY, 5e-324};
    write_file("my data,1.f64", values, sizeof values);
    expect_exit(0, "env", "KLAB_CEILINGS=0", in_build("klab"), "run", "bitround", BRIEFLY, "--out", "run", "--cache",
                "hot", "--in-process", "-a", "data=./my data,1.f64", "-a", "n=400003,3");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    const size_t row = row_of(&results, "bitround", "auto", NULL);
    assert_string_equal(klab_table_text(&results, row, "params"),
                        "bits=12 data=my%20data%2C1.f64 mode=truncate n=400003");
    assert_string_equal(klab_table_text(&results, row, "series"), "bits=12 data=my%20data%2C1.f64 mode=truncate");
    assert_string_equal(klab_table_text(&results, row, "cache"), "hot");
    assert_contains(klab_table_text(&results, row, "chosen"), test_backend() == KLAB_CUDA ? "pairs" : "vectors");
    assert_int_equal(count_rows(&results, "status", "ok"), results.rows);
}

static void the_examples_pass_their_checks(void **state) {
    (void)state;
    assert_contains(expect_exit(0, in_build("examples/dot"), "check", "-an=1..20,1e5").out, "\n42 points: 42 ok\n");
#if KLAB_HAVE_CUDA
    const finished saxpy = expect_exit(0, in_build("klab"), "check", in_build("examples/saxpy.so"), "-an=1,1025",
                                       "--backend", klab_backend_name(test_backend()));
    assert_contains(saxpy.out, test_backend() == KLAB_CUDA ? "\n6 points: 6 ok\n" : "\n2 points: 2 ok\n");
    if (test_backend() == KLAB_CUDA)
        assert_contains(
            expect_exit(0, in_build("klab"), "check", in_build("examples/rmsnorm.so"), "-an=1,257,2^18+1,3e6").out,
            "\n12 points: 12 ok\n");
#endif
}

/* In the working folder, for PATH=. */
static void stand_in_for_gnuplot(const char *commands) {
    const char *script = test_format("#!/bin/sh\n[ \"$1\" = --version ] && exit\n%s\n", commands);
    write_file("gnuplot", script, strlen(script));
    assert_int_equal(chmod("gnuplot", 0700), 0);
}

static void a_closed_pipe_costs_no_file(void **state) {
    (void)state;
    /* The pipe's only reader is closed before klab starts. With --benchmark_format, the table is not buffered. */
    const finished run =
        run_program("sh", "-c", "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; exec \"$@\" 2>&4", "sh",
                    in_build("tests/planted"), "run", "ceiling_fp32", BRIEFLY, "--out=run", "--benchmark_format=csv");
    assert_true(run.status == 128 + SIGPIPE || run.status == 0); /* 0 where the signal is ignored. */
    KLAB_LOCAL_JSON(manifest, read_json("run/run.json"));
    assert_true(json_is_true(json_object_get(manifest, "complete")));
    assert_contains(read_file("run/benchmark.json", NULL), "ceiling_fp32");
}

static void overwriting_a_run_removes_its_plots(void **state) {
    (void)state;
    assert_ok(klab_make_folder("run/plots"));
    assert_ok(klab_gallery_add("run/plots", "old.svg", &(GString){.str = "old", .len = 3}));
    write_file("run/plots/mine.svg", "mine", 4);
    expect_exit(0, in_build("tests/planted"), "run", "ceiling_fp32", BRIEFLY, "--out=run", "--overwrite");
    assert_false(klab_is_file("run/plots/old.svg"));
    assert_true(klab_is_file("run/plots/mine.svg"));
}

static void an_interrupt_stops_the_plots(void **state) {
    (void)state;
    stand_in_for_gnuplot("echo drawing >>log; kill -INT $PPID; exit 1");
    const finished run = expect_exit(128 + SIGINT, "env", "PATH=.", in_build("klab"), "report",
                                     in_source("tests/report/results.csv"), "--out=plots");
    assert_contains(run.err, "interrupted");
    assert_string_equal(read_file("log", NULL), "drawing\n");
}

static void a_failed_plot_does_not_hide_a_wrong_result(void **state) {
    (void)state;
    stand_in_for_gnuplot("echo out of ink; exit 1");
    const finished run = expect_exit(1, "env", "PATH=.", in_build("tests/planted"), "run", "planted",
                                     "--variant=nan,last", BRIEFLY, "--report");
    assert_contains(run.err, "out of ink\n");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(the_files_agree_with_each_other),  scratch_test(a_stopped_run_resumes_with_each_point_once),
        scratch_test(a_closed_pipe_costs_no_file),      scratch_test(overwriting_a_run_removes_its_plots),
        scratch_test(an_interrupt_stops_the_plots),     scratch_test(a_failed_plot_does_not_hide_a_wrong_result),
        scratch_test(a_users_file_runs_the_tuned_path), scratch_test(the_examples_pass_their_checks),
        scratch_test(the_ceilings_can_be_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
