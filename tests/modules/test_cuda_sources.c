/* .cu files on the command line. */
#include "tests/modules/modules.h"

static void copy_launches(void) {
    expect_exit(0, "cp", in_source("tests/modules/launches.cu"), "my launches.cu");
    write_text("device only.h", "");
}

static void a_kernels_figures_need_no_gpu(void **state) {
    (void)state;
    copy_launches();
    const finished first = KLAB(0, "occupancy", "my launches.cu", "--arch=sm_80", "--variant=sound");
    assert_contains(first.err, "Compiling");
    assert_contains(first.out, "fill_ones");
    assert_string_equal(KLAB(0, "occupancy", "my launches.cu", "--arch=sm_80", "--variant=sound").err, "");
    write_text("device only.h", "#error only the GPU's pass reads this\n");
    assert_contains(KLAB(2, "occupancy", "my launches.cu", "--arch=sm_80").err, "only the GPU's pass reads this");
}

/* Shards and resumed runs are matched by the module's bytes. */
static void an_unchanged_file_compiles_to_the_same_bytes(void **state) {
    (void)state;
    copy_launches();
    KLAB(0, "list", "my launches.cu");
    SHELL("mv cache earlier");
    KLAB(0, "list", "my launches.cu");
    SHELL("cmp earlier/*/*.so cache/*/*.so");
}

static void a_name_that_nvccs_shell_would_run_is_refused(void **state) {
    (void)state;
    write_text("$(touch ran).cu", "");
    assert_contains(KLAB(2, "list", "$(touch ran).cu").err, "rename it");
    assert_false(klab_is_file("ran"));
}

static void the_harness_sees_the_modules_kernels_and_errors(void **state) {
    (void)state;
    copy_launches();
    KLAB(0, "run", "my launches.cu", INTO_RUN);
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(results.rows, 3);
    for (size_t row = 0; row < results.rows; row++) {
        const bool is_sound = strcmp(klab_table_text(&results, row, "variant"), "sound") == 0;
        assert_string_equal(klab_table_text(&results, row, "status"), is_sound ? "ok" : "skipped");
        assert_true(!is_sound || klab_table_number(&results, row, "registers") > 0);
    }
    assert_contains(recorded("build", "cuda_flags"), test_format("code=sm_%d", test_device()->arch));
    assert_contains(recorded("build", "cuda_compiler"), "nvcc 1");
    assert_contains(KLAB(0, "occupancy", "my launches.cu", "--variant=sound").out, "figures from the runtime");
}

static void copy_templated(void) {
    expect_exit(0, "cp", in_source("tests/modules/templated.cpp"), "templated.cu");
}

static void each_value_of_a_compiled_knob_has_its_own_occupancy(void **state) {
    (void)state;
    copy_templated();
    const char *out = KLAB(0, "occupancy", "templated.cu", "--arch=sm_80", "--knob=WIDTH=32,128").out;
    assert_contains(out, "copy<32>");
    assert_contains(out, "copy<128>");
}

static void the_harness_sees_a_rebuilds_kernels_and_errors(void **state) {
    (void)state;
    copy_templated();
    KLAB(0, "run", "templated.cu", INTO_RUN, "--knob=WIDTH=32,64,128");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_string_equal(klab_table_text(&results, 0, "shared_bytes"), "128");
    assert_string_equal(klab_table_text(&results, 1, "status"), "skipped");
    assert_string_equal(klab_table_text(&results, 2, "shared_bytes"), "512");
    assert_contains(KLAB(0, "tune", "templated.cu", "--knob=WIDTH=64,128,256").out, "4 of 4 candidates, 1 skipped");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest on_cpu[] = {scratch_test(a_kernels_figures_need_no_gpu),
                                        scratch_test(an_unchanged_file_compiles_to_the_same_bytes),
                                        scratch_test(a_name_that_nvccs_shell_would_run_is_refused),
                                        scratch_test(each_value_of_a_compiled_knob_has_its_own_occupancy)};
    const struct CMUnitTest on_gpu[] = {scratch_test(the_harness_sees_the_modules_kernels_and_errors),
                                        scratch_test(the_harness_sees_a_rebuilds_kernels_and_errors)};
    return test_backend() == KLAB_CPU ? cmocka_run_group_tests(on_cpu, NULL, NULL)
                                      : cmocka_run_group_tests(on_gpu, NULL, NULL);
}
