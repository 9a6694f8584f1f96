/* The command line: selecting points, help, and mistakes. */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "config.h"
#include "tests/support/results.h"

#define POINTS(...) expect_exit(0, in_build("klab"), "list", "--points", "--backend", "cpu", __VA_ARGS__).out

static size_t count_lines(const char *text) {
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

static void axes_replace_those_of_the_suite(void **state) {
    (void)state;
    assert_string_equal(POINTS("wave", "-a", "nx=ny=2^4..2^5", "-a", "steps=3", "--variant", "rows"),
                        "wave_step/nx=16/ny=16/steps=3/cpu/rows\nwave_step/nx=32/ny=32/steps=3/cpu/rows\n");
    assert_int_equal(count_lines(POINTS("wave", "-anx=4,5", "-any=6", "-any=7,6", "-asteps=1", "--variant=auto")), 4);
    /* An axis that only some of the cases have leaves the others alone. */
    const char *mixed = POINTS("--suite", "targets", "-a", "data=noisy", "--variant", "auto");
    assert_contains(mixed, "bitround/bits=12/data=noisy/");
    assert_contains(mixed, "wave_step/");
    assert_null(strstr(mixed, "smooth/"));
}

static void a_case_that_reads_other_data_is_left_out_and_named(void **state) {
    (void)state;
#define CHECK(status, ...)                                                                                             \
    expect_exit(status, in_build("klab"), "check", "bitround|drift", "--backend=cpu", "--suite=quick", "-an=9",        \
                __VA_ARGS__)
    write_file("field.f64", (double[]){0.5, 2}, 2 * sizeof(double));
    const char *printed = CHECK(0, "-adata=field.f64").out;
    assert_contains(printed, "bitround  cpu");
    assert_contains(printed, "Not run, for want of its own kind of data: drift_cost");
    assert_contains(CHECK(0, "-adata=sites", "-apairs=9").out, "Not run, for want of its own kind of data: bitround");
    assert_contains(CHECK(2, "-adata=nosy").err, "did you mean noisy?");
    assert_contains(CHECK(2, "-adata=noisy", "-adims=7").err, "drift_cost");
    assert_contains(CHECK(2, "-adata=sites", "-apairs=9", "-abits=53").err, "bitround");
}

static void knobs_at_their_default_are_left_out(void **state) {
    (void)state;
    assert_string_equal(POINTS("lorenz96_step", "-ak=8", "-amembers=1", "-ascheme=rk4", "--variant", "lanes,baseline",
                               "--knob", "length=64", "--knob", "depth=4,10", "--cache", "hot"),
                        "lorenz96_step/k=8/members=1/scheme=rk4/steps=100/cpu/baseline/hot\n"
                        "lorenz96_step/k=8/members=1/scheme=rk4/steps=100/cpu/lanes/depth=4/length=64/hot\n"
                        "lorenz96_step/k=8/members=1/scheme=rk4/steps=100/cpu/lanes/length=64/hot\n");
}

static void suites_add_up_and_shards_share_them_out(void **state) {
    (void)state;
    const size_t standard = count_lines(POINTS("--suite=default"));
    assert_true(count_lines(POINTS("--suite=quick")) < standard);
    assert_true(count_lines(POINTS("--suite=full")) > standard);
    assert_true(count_lines(POINTS("--suite=default,targets")) > standard);
    assert_int_equal(count_lines(POINTS("--shard=0/2")) + count_lines(POINTS("--shard=1/2")), standard);
    assert_int_equal(count_lines(POINTS("bitround", "-an=1..4", "-amode=nearest", "--shard=1/3")), 3);
}

static void mistakes_are_named_and_touch_nothing(void **state) {
    (void)state;
    write_file("odd.f64", "123456789", 9);
    write_file("empty.f64", "", 0);
    write_file("array.npy", "\x93NUMPY..", 8);
    assert_ok(klab_make_folder("a"));
    write_file("a/same", "12345678", 8);
    write_file("same", "12345678", 8);
    write_file("old.json", "old", 3);
    const char *const mistakes[][3] = {
        {"wav_step", "-q", "did you mean wave_step?"},
        {"wave(", "-q", "not a regular expression"},
        {"wave", "-anz=4", "did you mean nx or ny?"},
        {"wave", "-anx", "NAME=VALUES"},
        {"wave", "-anx=abc", "axis nx: 'abc' is not"},
        {"wave", "-anx=-4", "from 0 to"},
        {"wave", "-anx=1", "nx and ny must each be 2"},
        {"wave", "-asteps=0", "steps must be at least 1"},
        {"wave", "--variant=row", "did you mean rows?"},
        {"wave", "--knob=dept=3", "did you mean depth?"},
        {"wave", "--knob=depth=x", "knob depth"},
        {"lorenz96_step", "--knob=depth=0..2", "knob depth cannot be 0"},
        {"wave", "--block=32x", "block shapes"},
        {"wave", "--suite=quik", "did you mean quick?"},
        {"wave", "--cache=warm", "cold or hot"},
        {"wave", "--shard=2/2", "from 0 to 1"},
        {"wave", "--varaint=rows", "did you mean --variant?"},
        {"wave", "nx=4", "give axes with -a"},
        {"wave", "--benchmark_filter=nothing", "matches no point"},
        {"wave", "--benchmark_filter=(", "not a regular expression"},
        {"wave", "--benchmark_repetitions=0", "from 1 to"},
        {"wave", "-anx=2..90000", "more than 100000 points"},
        {"wave", "-anx=1..1e12", "more than 100000 values"},
        {"lorenz96_step", "-ak=3", "k must be at least 4"},
        {"lorenz96_step", "-ascheme=rk5", "did you mean rk4?"},
        {"bitround", "-abits=53", "bits must be 0 to 52"},
        {"bitround", "-adata=smoth", "did you mean smooth?"},
        {"bitround", "-adata=gone.f64", "cannot read gone.f64"},
        {"bitround", "-adata=a", "not a regular file"},
        {"bitround", "-adata=odd.f64", "has 9 bytes"},
        {"bitround", "-adata=empty.f64", "has 0 bytes"},
        {"bitround", "-adata=array.npy", "NumPy header"},
        {"bitround", "-adata=same,a/same", "different names"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(mistakes); i++) {
        const finished run = expect_exit(2, in_build("klab"), "run", mistakes[i][0], mistakes[i][1], "--backend=cpu",
                                         "--out=run", "--benchmark_out=old.json");
        assert_contains(run.err, mistakes[i][2]);
        assert_int_equal(access("run", F_OK), -1);
        assert_string_equal(read_file("old.json", NULL), "old");
    }
}

static void a_folder_that_cannot_be_used_is_refused_before_measuring(void **state) {
    (void)state;
    write_file("file", "", 0);
    assert_contains(expect_exit(2, in_build("klab"), "run", "--backend=cpu", "--out=file/run").err, "Not a directory");
    assert_contains(expect_exit(2, in_build("klab"), "run", "--backend=cpu", "--benchmark_out=.").err, "is a folder");
    assert_contains(expect_exit(2, in_build("klab"), "run", "--resume").err, "--resume needs --out");
    const int folder = open(".", O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(folder, LOCK_EX), 0);
    assert_contains(expect_exit(2, in_build("klab"), "run", "--backend=cpu", "--out=.").err, "another run is writing");
    close(folder);
    assert_string_equal(expect_exit(0, "ls").out, "file\n");
}

static void without_a_gpu_it_uses_the_cpu_and_says_so(void **state) {
    (void)state;
#define NO_GPU "env", "CUDA_VISIBLE_DEVICES=", in_build("klab"), "check", "bitround", "-an=5"
    const finished fallback = expect_exit(0, NO_GPU);
    assert_contains(fallback.err, "using the CPU variants");
    assert_contains(fallback.out, "vectors");
    assert_contains(expect_exit(2, NO_GPU, "--backend=cuda").err, "cannot use the GPU");
    assert_contains(expect_exit(2, NO_GPU, "--device=3").err, "cannot use the GPU");
}

static void help_and_lists_show_what_there_is(void **state) {
    (void)state;
    assert_contains(expect_exit(0, in_build("klab"), "--help").out, "report");
    assert_contains(expect_exit(2, in_build("klab")).err, "Usage");
    assert_contains(expect_exit(2, in_build("klab"), "rn").err, "did you mean run?");
    assert_contains(expect_exit(0, in_build("klab"), "run", "--help").out, "--benchmark_repetitions");
    assert_null(strstr(expect_exit(0, in_build("klab"), "check", "-h").out, "--resume"));
    const char *list = expect_exit(0, in_build("klab"), "list", "lorenz96_step").out;
    assert_contains(list, "one of rk4,euler,smoothed");
    assert_contains(list, "--knob depth=");
    assert_null(strstr(list, "wave_step"));
    assert_null(strstr(expect_exit(0, in_build("examples/dot"), "list").out, "ceiling_copy"));
    assert_contains(expect_exit(0, in_build("examples/dot"), "list", "ceiling").out, "ceiling_copy");
}

static void a_users_own_files_are_not_replaced_unasked(void **state) {
    (void)state;
    const char *const names[] = {"benchmark.json", "run.json", "samples.csv"};
    for (size_t i = 0; i < KLAB_LENGTH(names); i++) {
        write_file(names[i], "mine", 4);
        const finished run = expect_exit(2, in_build("klab"), "run", "ceiling_fp32", "--backend=cpu", "--out=.");
        assert_contains(run.err, test_format("%s is in the way", names[i]));
        assert_string_equal(read_file(names[i], NULL), "mine");
        assert_int_equal(unlink(names[i]), 0);
    }
}

static void the_extra_output_cannot_replace_the_results(void **state) {
    (void)state;
    const finished run = expect_exit(2, in_build("klab"), "run", "ceiling_fp32", "--backend=cpu", "--out=run",
                                     "--benchmark_out=./run/results.csv", "--benchmark_out_format=csv");
    assert_contains(run.err, "the run's own results.csv");
    assert_false(klab_is_file("run/results.csv"));
}

static void an_empty_shard_is_no_failure(void **state) {
    (void)state;
    const finished run =
        expect_exit(0, in_build("klab"), "run", "ceiling_fp32", "--backend=cpu", "--shard=8/9", "--report");
    assert_contains(run.out, "0 points");
}

static void an_empty_selection_names_its_cause(void **state) {
    (void)state;
    assert_contains(expect_exit(2, in_build("tests/planted"), "check", "choosy").err, "no problem in this suite");
    assert_contains(expect_exit(2, in_build("tests/planted"), "check", "gpu_only", "--backend=cpu").err,
                    "no chosen variant has .backend = KLAB_CPU");
#define HIDDEN_GPU "env", "CUDA_VISIBLE_DEVICES=", in_build("tests/planted"), "check"
    assert_contains(expect_exit(2, HIDDEN_GPU, "gpu_only").err, "cannot run gpu_only without a GPU");
    assert_contains(expect_exit(0, HIDDEN_GPU, "gpu_only|^sound$").out, "Not run, for want of a GPU: gpu_only\n");
}

/* NVTX comes with the toolkit, and needs no GPU. */
#if KLAB_HAVE_CUDA
static void a_profiler_sees_the_case_the_point_and_each_phase(void **state) {
    (void)state;
    const finished run =
        expect_exit(0, "env", test_format("NVTX_INJECTION64_PATH=%s", in_build("tests/libnvtx_logger.so")),
                    in_build("klab"), "run", "bitround", BRIEFLY, "-an=5", "-amode=nearest", "--variant=baseline");
    assert_contains(run.err, "range 0 bitround\n"
                             "range 1 bitround/bits=12/data=smooth/mode=nearest/n=5/cpu/baseline\n"
                             "range 2 input and answer\nrange 2 open\nrange 2 check\n"
                             "range 2 warm-up\nrange 2 new inputs\nrange 2 samples\n"
                             "range 2 check again\nrange 2 guard pages\n");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(axes_replace_those_of_the_suite),
        scratch_test(a_case_that_reads_other_data_is_left_out_and_named),
        scratch_test(knobs_at_their_default_are_left_out),
        scratch_test(suites_add_up_and_shards_share_them_out),
        scratch_test(an_empty_shard_is_no_failure),
        scratch_test(an_empty_selection_names_its_cause),
        scratch_test(mistakes_are_named_and_touch_nothing),
        scratch_test(a_folder_that_cannot_be_used_is_refused_before_measuring),
        scratch_test(a_users_own_files_are_not_replaced_unasked),
        scratch_test(the_extra_output_cannot_replace_the_results),
        scratch_test(without_a_gpu_it_uses_the_cpu_and_says_so),
        scratch_test(help_and_lists_show_what_there_is),
#if KLAB_HAVE_CUDA
        scratch_test(a_profiler_sees_the_case_the_point_and_each_phase),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
