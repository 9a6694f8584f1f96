/* Which ceilings a run measures, and the tensor cores' cases. */
#include "harness/ceilings/cases.h"
#include "harness/ceilings/tensor.h"
#include "tests/support/results.h"

#define SOUND in_build("tests/planted"), "run", "^sound$", BRIEFLY, "--out=run", "--overwrite"

/* The names of the last run's ceilings, each with a space after it. */
static const char *measured(void) {
    KLAB_LOCAL_TABLE(results);
    const char *names = "";
    assert_ok(klab_table_read(&results, "run/results.csv"));
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++)
        if (count_rows(&results, "case", test_format("ceiling_%s", klab_ceiling_name(ceiling))))
            names = test_format("%s%s ", names, klab_ceiling_name(ceiling));
    return names;
}

static void a_hot_run_adds_l2_and_is_held_against_it(void **state) {
    (void)state;
    expect_exit(0, SOUND, "--cache=hot");
    assert_string_equal(measured(), "copy l2 fp64 launch ");
    assert_contains(read_file("run/results.csv", NULL), ",l2=32000 fp64=3000 launch=1\r\n");
}

static void all_can_be_asked_for(void **state) {
    (void)state;
    expect_exit(0, "env", "KLAB_CEILINGS=all", SOUND);
    assert_string_equal(measured(), test_backend() == KLAB_CPU
                                        ? "copy read write l2 fp64 fp32 launch "
                                        : "copy read write l2 fp64 fp32 tensor_fp64 tensor_tf32 tensor_fp16 "
                                          "tensor_bf16 tensor_fp8 tensor_int8 launch transfer ");
}

static void check_reference(const klab_case *spec, size_t depth) {
    enum { ROWS = 32, COLUMNS = 48 };
    tensor_problem p = *(const tensor_problem *)spec->defaults;
    p.rows = ROWS;
    p.columns = COLUMNS;
    p.depth = depth;
    void *left = test_memory(depth * ROWS * 8), *right = test_memory(depth * COLUMNS * 8);
    void *product = test_memory(sizeof(double) * ROWS * COLUMNS);
    const klab_call call = {.problem = &p, .buffers = {left, right, product}};
    assert_ok(spec->fill(&call, 5));
    for (size_t k = 0; k < 40; k++) { /* One sum beyond those that the reference looks up. */
        klab_set(p.factor_type, left, k, 1);
        klab_set(p.factor_type, right, k, 1);
    }
    assert_ok(spec->reference(&call));
    size_t nonzeros = 0;
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
        double sum = 0;
        for (size_t k = 0; k < depth; k++)
            sum += klab_get(p.factor_type, left, i / COLUMNS * depth + k) *
                   klab_get(p.factor_type, right, i % COLUMNS * depth + k);
        assert_near(klab_get(p.product_type, product, i), sum, 0);
        nonzeros += sum != 0;
    }
    assert_true(nonzeros > ROWS * COLUMNS / 10);
}

static void the_tensor_reference_is_the_plain_product(void **state) {
    (void)state;
    const klab_case *const cases[] = {&ceiling_tensor_fp64_case, &ceiling_tensor_tf32_case, &ceiling_tensor_fp16_case,
                                      &ceiling_tensor_bf16_case, &ceiling_tensor_fp8_case,  &ceiling_tensor_int8_case};
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++)
        check_reference(cases[i], 1024);
}

static void cublas_agrees_with_it(void **state) {
    (void)state;
    if (test_backend() != KLAB_CUDA)
        skip();
    const finished run = run_program(in_build("klab"), "run", "ceiling_tensor", BRIEFLY, "--variant=first,half-sums",
                                     "-arows=256", "-acolumns=384", "-adepth=1024", "--out=run");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(results.rows, 7);
    for (size_t row = 0; row < results.rows; row++) {
        const char *reason = klab_table_text(&results, row, "reason");
        require(strcmp(klab_table_text(&results, row, "status"), "ok") == 0 || strstr(reason, "the card is sm_") ||
                    strstr(reason, "cannot load") || strstr(reason, "lacks cublasLt.h"),
                "%s: %s\n%s", klab_table_text(&results, row, "case"), reason, run.out);
    }
    assert_contains(expect_exit(2, in_build("klab"), "check", "ceiling_tensor", "-adepth=100").err, "depth of 64");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(a_hot_run_adds_l2_and_is_held_against_it),
        scratch_test(all_can_be_asked_for),
        scratch_test(the_tensor_reference_is_the_plain_product),
        scratch_test(cublas_agrees_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
