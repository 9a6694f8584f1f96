/* Each row stands under its own roofs, and one whose roof is missing under none. The figures are made up. */
#include "harness/report/summary.h"
#include "tests/report/rows.h"

static const char RESULTS[] =
    "case,variant,status,reason,median_ns,items,items_per_s,bytes,flops,limit_pct,limit_by,item,cache,"
    "backend,params,block,size,device,series,needs\r\n"
#define REST ",cuda,n=8,,8,Test GPU,,"
    "ceiling_copy,a,ok,,1,4e3,4e12,,,,,byte,cold" REST "\r\n"
    "ceiling_l2,a,ok,,1,8e3,8e12,,,,,byte,cold" REST "\r\n"
    "ceiling_fp32,a,ok,,1,6e4,6e13,,,,,flop,cold" REST "\r\n"
    "ceiling_tensor_bf16,a,ok,,1,9e5,9e14,,,,,flop,cold" REST "\r\n"
    "ceiling_tensor_fp8,a,skipped,the card is too old,,,,,,,,flop,cold" REST "\r\n"
    "gemm,a,ok,,2000,9e8,4.5e14,1e6,9e8,50,tensor_bf16,flop,cold" REST "copy=1e6 tensor_bf16=9e8 launch=1\r\n"
    "norm,a,ok,,2000,1e6,5e11,8e6,4e6,50,l2,cell,hot" REST "l2=8e6 fp32=4e6 launch=1\r\n"
    "narrow,a,ok,,2000,9e8,4.5e14,1e6,9e8,,,flop,cold" REST "copy=1e6 tensor_fp8=9e8 launch=1\r\n";

static const char NOTE[] = "No limit for 1 cuda point, for want of the ceiling tensor_fp8: the card is too old.";

static void a_roofline_has_only_the_roofs_that_its_rows_need(void **state) {
    (void)state;
    if (run_program("sh", "-c", "command -v gnuplot").status != 0)
        skip();
    write_file("results.csv", RESULTS, strlen(RESULTS));
    expect_exit(0, in_build("klab"), "report", ".");
    const char *gemm = read_file("plots/roofline-gemm-cuda-cold.svg", NULL);
    assert_contains(gemm, "tensor BF16 900 Tflop/s");
    assert_contains(gemm, "copy 4 TB/s");
    assert_lacks(gemm, "FP32");
    assert_lacks(gemm, "L2 8");
    const char *norm = read_file("plots/roofline-norm-cuda-hot.svg", NULL);
    assert_contains(norm, "L2 8 TB/s");
    assert_contains(norm, "FP32 60 Tflop/s");
    assert_lacks(norm, "BF16");
    assert_lacks(norm, "copy 4");
    assert_false(klab_is_file("plots/roofline-narrow-cuda-cold.svg"));
    assert_contains(read_file("plots/report.html", NULL), NOTE);
}

/* As after a merge with a run of klab 0.1.0. */
static void a_row_without_needs_gets_every_roof(void **state) {
    (void)state;
    if (run_program("sh", "-c", "command -v gnuplot").status != 0)
        skip();
    const char *csv = test_format("%sold,a,ok,,20,1,5,8,4,50,copy,c,cold" REST "\r\n", RESULTS);
    write_file("results.csv", csv, strlen(csv));
    expect_exit(0, in_build("klab"), "report", ".");
    assert_contains(read_file("plots/roofline-old-cuda-cold.svg", NULL), "FP32 60 Tflop/s");
    assert_contains(read_file("plots/roofline-old-cuda-cold.svg", NULL), "copy 4 TB/s");
}

static void the_terminal_names_the_roof_or_says_why_there_is_none(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_TEXT(text);
    write_file("results.csv", RESULTS, strlen(RESULTS));
    assert_ok(klab_table_read(&results, "results.csv"));
    klab_summary(&results, text);
    assert_contains(text->str, "50% tensor_bf16");
    assert_contains(text->str, "50% l2");
    assert_contains(text->str, NOTE);
    assert_lacks(text->str, "the ceiling copy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_roofline_has_only_the_roofs_that_its_rows_need),
        scratch_test(a_row_without_needs_gets_every_roof),
        scratch_test(the_terminal_names_the_roof_or_says_why_there_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
