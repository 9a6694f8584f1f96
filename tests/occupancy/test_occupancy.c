/* klab occupancy with no GPU. */
#include <math.h>
#include <stdlib.h>

#include "base/device/occupancy.h"
#include "harness/occupancy/cards.h"
#include "harness/occupancy/comparison.h"
#include "tests/occupancy/toolkit.h"
#include "tests/support/results.h"

static const bool MARKS_SPILLS = TEST_TOOLKIT >= 1300;

static klab_occupancy occupancy_on(const char *arch, int registers, size_t shared, unsigned threads) {
    klab_device device;
    klab_occupancy occupancy;
    assert_ok(klab_card_describe(arch, &device));
    assert_ok(klab_occupancy_of(&device, &(klab_kernel_figures){.registers = registers, .carveout = -1},
                                &(klab_launch){.block = {threads, 1, 1}, .shared_bytes = shared}, &occupancy));
    return occupancy;
}

static void the_limits_are_those_of_the_architecture(void **state) {
    (void)state;
    const struct {
        const char *arch;
        int by_warps, by_shared;
        int first_toolkit;
    } cards[] = {{"sm_75", 4, 3, 0},      {"80", 8, 7, 0},        {"8.6", 6, 4, 0},       {"sm87", 6, 7, 0},
                 {"sm_88", 6, 4, 0},      {"sm_89", 6, 4, 0},     {"sm_90a", 8, 10, 0},   {"sm_100", 8, 10, 1208},
                 {"sm_101", 6, 10, 1208}, {"sm_120", 6, 4, 1208}, {"sm_107", 4, 10, 1305}};
    for (size_t i = 0; i < KLAB_LENGTH(cards) && cards[i].first_toolkit <= TEST_TOOLKIT; i++) {
        assert_int_equal(occupancy_on(cards[i].arch, 16, 0, 256).blocks, cards[i].by_warps);
        assert_int_equal(occupancy_on(cards[i].arch, 16, 21000, 32).blocks, cards[i].by_shared);
    }
    assert_string_equal(occupancy_on("90", 16, 0, 32).limiter, "blocks");
    assert_string_equal(occupancy_on("90", 32, 0, 256).limiter, "warps+registers");
    assert_int_equal(occupancy_on("90", 16, 227 << 10, 32).blocks, 1);
    assert_int_equal(occupancy_on("90", 16, (size_t)1 << 32, 32).blocks, 0);
    assert_int_equal(occupancy_on("90", 72, 0, 1024).fewer_registers, 8);
}

/* 13.5 is the newest toolkit whose list the table has been held against. */
static void each_architecture_of_the_toolkit_has_a_card(void **state) {
    (void)state;
    if (TEST_TOOLKIT > 1305)
        skip();
    const char *listed = expect_exit(0, "env", TEST_NVCC, "--list-gpu-code").out;
    assert_contains(listed, "sm_90");
    for (const char *at = listed; (at = strstr(at, "sm_")); at++) {
        const long arch = strtol(at + strlen("sm_"), NULL, 10);
        assert_true(arch < 75 || occupancy_on(test_format("%ld", arch), 16, 0, 256).blocks > 0);
    }
}

static void a_saving_is_enough_and_no_more(void **state) {
    (void)state;
    const char *const archs[] = {"75", "86", "90"};
    for (size_t i = 0; i < KLAB_LENGTH(archs); i++) {
        for (int registers = 20; registers < 255; registers += 13) {
            for (size_t shared = 0; shared < 250000; shared = 2 * shared + 777) {
                const klab_occupancy now = occupancy_on(archs[i], registers, shared, 128);
                const int lean = registers - now.fewer_registers;
                const size_t small = shared - now.fewer_shared_bytes;
                if (lean == registers && small == shared)
                    assert_int_equal(occupancy_on(archs[i], 1, 0, 128).blocks, now.blocks);
                else
                    assert_true(occupancy_on(archs[i], lean, small, 128).blocks > now.blocks);
                if (lean < registers)
                    assert_int_equal(occupancy_on(archs[i], lean + 1, small, 128).blocks, now.blocks);
                if (small < shared)
                    assert_int_equal(occupancy_on(archs[i], lean, small + 1, 128).blocks, now.blocks);
            }
        }
    }
}

static finished survey(const char *out) {
    return expect_exit(0, in_build("tests/occupancy/hungry"), "occupancy", "--arch", TEST_ARCH, "--sms", "10", "--out",
                       out);
}

static double figure(const klab_table *report, const char *variant, const char *block, const char *column) {
    return klab_table_number(report, row_of(report, "hungry", variant, block), column);
}

static void a_users_executable_reports_every_kernel(void **state) {
    (void)state;
    const finished run = survey("a/b");
    KLAB_LOCAL_TABLE(report);
    assert_ok(klab_occupancy_read("a/b", &report));
    assert_true(figure(&report, "spills", NULL, MARKS_SPILLS ? "spill_store_bytes" : "local_bytes") > 0);
    const double array_spills = figure(&report, "array", NULL, "spill_store_bytes");
    assert_true(array_spills == 0 || (!MARKS_SPILLS && isnan(array_spills)));
    assert_near(figure(&report, "array", NULL, "local_bytes"), 512, 0);
    assert_near(figure(&report, "namesake", NULL, "local_bytes"), 0, 0);
    assert_near(figure(&report, "shared", NULL, "static_shared_bytes"), 800, 0);
    assert_near(figure(&report, "bounded", "288", "blocks_per_sm"), 0, 0);
    assert_contains(run.out, "no launch  launch-bounds");
    assert_true(isnan(figure(&report, "shapeless", NULL, "occupancy_pct")));
    assert_true(isnan(figure(&report, "shared", NULL, "waves")));
    assert_contains(run.out, "Not shown: hungry opaque: it names no kernel");

    const size_t pool = row_of(&report, "hungry", "pool", "128");
    const double blocks = klab_table_number(&report, pool, "blocks_per_sm");
    assert_string_equal(klab_table_text(&report, pool, "occupancy_limiter"), "shared");
    assert_near(klab_table_number(&report, pool, "dynamic_shared_bytes"), 20000, 0);
    assert_near(klab_table_number(&report, pool, "warps_per_sm"), 4 * blocks, 0);
    assert_near(klab_table_number(&report, pool, "waves"), 65536 / 128.0 / 10 / blocks, 1e-3);
    assert_string_equal(klab_table_text(&report, pool + 1, "kernel"), "sharing<100>");
    assert_string_equal(klab_table_text(&report, pool + 1, "launches"), "3");
    assert_contains(klab_table_text(&report, row_of(&report, "hungry", "pool", "7"), "reason"), "does not divide");

    /* The two problems differ only in their waves, and share a line. */
    const char *line = strstr(run.out, "0+20000");
    require(line && !strstr(line + 1, "0+20000"), "%s", run.out);
    assert_contains(line, "..");
}

static void a_hungrier_commit_fails_the_comparison(void **state) {
    (void)state;
    survey("before");
    setenv("HUNGRIER", "1", 1);
    survey("after");
    unsetenv("HUNGRIER");
    KLAB_LOCAL_TEXT(text);
    bool is_worse = true;
    assert_ok(klab_occupancy_compare("before", "before", NULL, NULL, text, &is_worse));
    assert_false(is_worse);
    assert_ok(klab_occupancy_compare("before", "after", NULL, NULL, text, &is_worse));
    assert_true(is_worse);
    assert_contains(text->str, MARKS_SPILLS ? "worse: new spills" : "worse: more local memory");
    assert_contains(text->str, "worse: lost occupancy");
    assert_contains(text->str, "sharing<100> -> sharing<5000>");
}

static void every_kernel_of_the_library_is_found(void **state) {
    (void)state;
    expect_exit(0, in_build("klab"), "occupancy", "--arch", TEST_ARCH, "--suite", "full,targets", "--out", "all");
    KLAB_LOCAL_TABLE(report);
    assert_ok(klab_occupancy_read("all", &report));
    assert_contains(klab_table_text(&report, row_of(&report, "wave_step", "auto", NULL), "kernel"), "wave_columns<");
    for (size_t row = 0; row < report.rows; row++)
        if (klab_row_has_kernel(&report, row))
            require(klab_table_number(&report, row, "blocks_per_sm") > 0 &&
                        (klab_row_spills(&report, row) >= 0 || !MARKS_SPILLS),
                    "%s cannot launch, or its spills are unknown", klab_table_text(&report, row, "kernel"));
}

static bool has_gpu(void) {
    klab_device device;
    return !klab_failed(klab_device_open(&device, KLAB_CUDA, 0));
}

static void a_source_file_reports_its_kernel(void **state) {
    (void)state;
    setenv("KLAB_CACHE", "cache", 1);
    const char *saxpy = in_source("examples/saxpy/saxpy.cu");
    expect_exit(0, in_build("klab"), "occupancy", saxpy, "--arch", "sm_90", "--out", "report");
    KLAB_LOCAL_TABLE(report);
    assert_ok(klab_occupancy_read("report", &report));
    assert_contains(klab_table_text(&report, 0, "kernel"), "saxpy");
    assert_true(klab_table_number(&report, 0, "registers") > 0 && klab_table_number(&report, 0, "occupancy_pct") > 0);
    assert_contains(expect_exit(2, in_build("klab"), "occupancy", saxpy, "--arch", "sm_80", "--", "-arch=sm_90a").err,
                    "only for sm_90a; for a source file, use `klab occupancy FILE -- -arch=sm_80`");
}

/* CUDA_VISIBLE_DEVICES hides the GPU where there is one. */
static void a_plan_that_needs_a_gpu_is_skipped_where_there_is_none(void **state) {
    (void)state;
    const char *hungry = in_build("tests/occupancy/hungry");
    const finished run = expect_exit(0, "env", "CUDA_VISIBLE_DEVICES=", "PLAN_FAILS=1", hungry, "occupancy", "--arch",
                                     TEST_ARCH, "--variant", "opaque", "--out", "report");
    assert_contains(run.out, "Not shown: hungry opaque: skipped, since its plan needs a GPU and there is none: ");
    assert_contains(run.out, "cudaErrorInvalidDevice");
    assert_contains(expect_exit(0, hungry, "compare", "report", "report").out, "passed");
    if (has_gpu())
        assert_contains(expect_exit(2, "env", "PLAN_FAILS=1", hungry, "occupancy", "--arch", TEST_ARCH).err,
                        "cudaErrorInvalidDevice");
}

static void bad_requests_are_explained(void **state) {
    (void)state;
    const char *hungry = in_build("tests/occupancy/hungry");
    assert_contains(expect_exit(2, hungry, "occupancy", "--arch", "sm_900").err, "one of sm_75, sm_80");
    assert_contains(expect_exit(2, hungry, "occupancy", "--arch", TEST_ARCH, "--sms", "0").err, "--sms");
    assert_contains(expect_exit(2, hungry, "occupancy", "--backend", "cpu").err, "only GPU kernels");
    assert_contains(expect_exit(2, hungry, "occupancy", "--device", "99").err, "with --arch");
    assert_contains(expect_exit(0, hungry, "occupancy", "--arch", TEST_ARCH, "--block", "64,2048").out,
                    "block=2048: a block of 2048 threads cannot launch");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limits_are_those_of_the_architecture),
        scratch_test(each_architecture_of_the_toolkit_has_a_card),
        cmocka_unit_test(a_saving_is_enough_and_no_more),
        scratch_test(a_users_executable_reports_every_kernel),
        scratch_test(a_hungrier_commit_fails_the_comparison),
        scratch_test(every_kernel_of_the_library_is_found),
        scratch_test(a_source_file_reports_its_kernel),
        scratch_test(a_plan_that_needs_a_gpu_is_skipped_where_there_is_none),
        scratch_test(bad_requests_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
