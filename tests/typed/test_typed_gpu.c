/* <klab/case.hpp> on the GPU: see on_gpu.cu. */
#include "tests/typed/rows.h"

static void views_lambdas_and_graphs_work_on_the_device(void **state) {
    (void)state;
    RUN(1, "cuda", "gpu_transpose", "--quiet");
    expect_rows("views", "status", "ok", 2);
    expect_rows("device-lambda", "status", "ok", 1);
    expect_rows("graph", "status", "ok", 1);
    expect_rows("wrong-copy", "status", "wrong", 1);
    expect_rows("no-memory", "status", "skipped", 1);
    assert_true(*klab_table_text(&rows, row_of(&rows, "gpu_transpose", "views", "32x8"), "registers"));
}

static void each_type_has_its_own_kernel(void **state) {
    (void)state;
    RUN(0, "cuda", "gpu_negate", "--knob", "each=1,3");
    expect_rows("threads", "status", "ok", 6);
    expect_rows("through-scratch", "status", "ok", 3);
    const char *listed = expect_exit(0, TYPED, "occupancy", "gpu_negate", "--variant", "threads").out;
    assert_contains(listed, "negate<__half>");
    assert_contains(listed, "negate<float>");
}

static void fp8_is_rounded_as_cuda_rounds_it(void **state) {
    (void)state;
    RUN(0, "cuda", "gpu_to_fp8", "--quiet");
    expect_rows("threads", "status", "ok", 6);
    expect_rows("threads", "params", "dtype=e5m2", 3);
}

static void the_cub_pipeline_passes_its_checks(void **state) {
    (void)state;
    assert_contains(
        expect_exit(0, in_build("klab"), "check", in_build("examples/distinct.so"), "-an=1,257,1e6", "-abits=1,12,32")
            .out,
        "\n18 points: 18 ok\n");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(views_lambdas_and_graphs_work_on_the_device),
        scratch_test(each_type_has_its_own_kernel),
        scratch_test(fp8_is_rounded_as_cuda_rounds_it),
        scratch_test(the_cub_pipeline_passes_its_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
