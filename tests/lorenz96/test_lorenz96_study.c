/* The study's findings. Its times are only checked for being there. */
#include <math.h>

#include "base/io/table.h"
#include "tests/lorenz96/runs.h"

static double finding(const klab_table *summary, const char *codec, const char *column) {
    for (size_t row = 0; row < summary->rows; row++)
        if (strcmp(klab_table_text(summary, row, "codec"), codec) == 0)
            return klab_table_number(summary, row, column);
    fail_at(__FILE__, __LINE__, "there is no row for %s", codec);
}

static void check_growth(const klab_table *summary) {
    KLAB_LOCAL_TABLE(growth);
    assert_ok(klab_table_read(&growth, "out/growth.csv"));
    assert_near(klab_table_number(&growth, 0, "spread"), 0.001, 0.0002);
    assert_near(klab_table_number(&growth, growth.rows - 1, "spread"), 3.64, 0.4); /* The climate's. */
    assert_near(klab_table_number(&growth, growth.rows - 1, "bitround-52"), 0, 0);
    assert_true(isnan(finding(summary, "bitround-52", "passes_spread_at")));
    assert_true(finding(summary, "zfp-4", "blows_up_at") > 0);
    assert_true(isnan(finding(summary, "zfp-16", "blows_up_at")));
    /* ln 2 over the leading Lyapunov exponent, 1.68. */
    assert_near(finding(summary, "zfp-32", "doubling_time"), 0.41, 0.12);
    assert_near(finding(summary, "zfp-8", "passes_spread_at"), 0, 0);
    assert_true(finding(summary, "bitround-16", "passes_spread_at") > 0);
    assert_true(finding(summary, "bitround-16", "passes_spread_at") <
                finding(summary, "bitround-32", "passes_spread_at"));
}

static void check_transfers(void) {
    KLAB_LOCAL_TABLE(times);
    assert_ok(klab_table_read(&times, "out/transfer.csv"));
    assert_int_equal(times.rows, 12 * 3);
    assert_string_equal(klab_table_text(&times, 2, "codec"), "zfp-8");
    assert_near(klab_table_number(&times, 2, "bytes"), 4 * 288, 0);
    assert_near(klab_table_number(&times, 2, "compressed_bytes"), 4 * 40, 0);
    const char *const columns[] = {"compress_s", "transfer_s", "decompress_s", "total_s", "plain_s"};
    for (size_t row = 0; row < times.rows; row++)
        for (size_t i = 0; i < KLAB_LENGTH(columns); i++)
            assert_true(klab_table_number(&times, row, columns[i]) > 0);
}

static void it_answers_even_without_gnuplot(void **state) {
    (void)state;
    const finished run =
        run_shell(2, klab_backend_name(test_backend()),
                  "PATH=$PWD \"$0\" --backend $1 --study out --starts 6 -e 5 -r 4 -b 52 --largest 2000");
    assert_contains(run.err, "all but the plots is written");
    assert_string_equal(run.out, read_file("out/answer.txt", NULL));
    assert_contains(run.out, "Bitround never beats");
    assert_int_equal(count_of(run.out, "within host memory"), test_backend() == KLAB_CPU);
    KLAB_LOCAL_TABLE(summary);
    assert_ok(klab_table_read(&summary, "out/summary.csv"));
    assert_true(isnan(finding(&summary, "bitround-7", "wins_from_bytes")));
    check_growth(&summary);
    check_transfers();
}

/* In the climate, the spread grows some tenfold in the first unit of time. On the uniform state that the usual warm-up
 * leaves in most of a long ring, it grows 700-fold. */
static void a_long_ring_is_warmed_up_all_the_way_round(void **state) {
    (void)state;
    run_lorenz(0, "--study out -k 2000 -e 3 --starts 1 -t 1 -c 50 --largest 1 -q");
    KLAB_LOCAL_TABLE(growth);
    assert_ok(klab_table_read(&growth, "out/growth.csv"));
    assert_near(klab_table_number(&growth, growth.rows - 1, "spread"), 0.015, 0.015);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(it_answers_even_without_gnuplot),
        scratch_test(a_long_ring_is_warmed_up_all_the_way_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
