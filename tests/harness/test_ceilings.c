/* Which ceilings a run measures, and the tensor cores' cases. */
#include <stdlib.h>

#include "harness/ceilings/cases.h"
#include "harness/ceilings/tensor.h"
#include "harness/sweep/schedule.h"
#include "tests/support/results.h"

static klab_status describe_product(const void *problem, klab_work *work) {
    (void)problem;
    klab_declare(work, "in", KLAB_IN, KLAB_BF16, 1000);
    klab_declare(work, "out", KLAB_OUT, KLAB_BF16, 10);
    work->flops = 1000;
    work->precision = KLAB_F32;
    work->needs[KLAB_TENSOR_BF16] = 1e6;
    return klab_ok();
}

static klab_status do_nothing(const klab_call *call) {
    (void)call;
    return klab_ok();
}

/* The ceilings of a run of that one case, each with a space after it. */
static const char *scheduled(const char *setting, bool hot) {
    const klab_variant variant = {.name = "idle", .backend = test_backend(), .run = do_nothing};
    const klab_case spec = {.name = "product", .describe = describe_product, .variants = KLAB_VARIANTS(&variant)};
    KLAB_SCOPED(klab_catalog_free) klab_catalog catalog = {0};
    KLAB_SCOPED(klab_selection_free) klab_selection selection = klab_selection_new();
    KLAB_SCOPED(klab_schedule_free) klab_schedule schedule = {0};
    selection.hot = hot;
    assert_ok(klab_catalog_add(&catalog, KLAB_CASES(&spec), false));
    assert_ok(klab_catalog_add(&catalog, klab_ceiling_cases, true));
    setenv("KLAB_CEILINGS", setting, true);
    assert_ok(klab_schedule_build(&schedule, &catalog, &selection, test_backend() == KLAB_CUDA, true));
    unsetenv("KLAB_CEILINGS");
    const char *names = "";
    for (const klab_point *point = schedule.points; point->problem.entry->is_ceiling; point++) {
        const klab_ceiling ceiling = klab_ceiling_of_case(point->problem.entry->spec.name);
        assert_int_equal(point->problem.hot, ceiling == KLAB_CEILING_LAUNCH);
        if (point[1].problem.entry != point->problem.entry)
            names = test_format("%s%s ", names, klab_ceiling_name(ceiling));
    }
    return names;
}

static void a_run_measures_only_the_ceilings_that_it_needs(void **state) {
    (void)state;
    const bool has_gpu = test_backend() == KLAB_CUDA;
    assert_string_equal(scheduled("", false), has_gpu ? "read fp32 tensor_bf16 launch " : "read fp32 launch ");
    assert_string_equal(scheduled("", true), has_gpu ? "read l2 fp32 tensor_bf16 launch " : "read l2 fp32 launch ");
    assert_string_equal(scheduled("0", false), "");
    assert_string_equal(scheduled("all", false),
                        has_gpu ? "copy read write l2 fp64 fp32 tensor_fp64 tensor_tf32 tensor_fp16 "
                                  "tensor_bf16 tensor_fp8 tensor_int8 launch transfer "
                                : "copy read write l2 fp64 fp32 launch ");
}

static void a_hot_row_that_fits_is_held_against_l2(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(results);
    expect_exit(0, in_build("tests/planted"), "run", "^sound$", BRIEFLY, "--out=run", "--cache=hot");
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_string_equal(klab_table_text(&results, results.rows - 1, "needs"), "l2=32000 fp64=3000 launch=1");
    assert_true(klab_table_number(&results, results.rows - 1, "limit_pct") > 0);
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
        scratch_test(a_run_measures_only_the_ceilings_that_it_needs),
        scratch_test(a_hot_row_that_fits_is_held_against_l2),
        scratch_test(the_tensor_reference_is_the_plain_product),
        scratch_test(cublas_agrees_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
