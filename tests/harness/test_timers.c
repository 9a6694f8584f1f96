/* The timers, the flush and the energy counter on a GPU. A kernel that waits for the GPU's clock has a least time. */
#include <math.h>

#include "tests/support/results.h"

static const double SPIN_NS = 198e3, HOST_DELAY_NS = 20e6; /* As in timed.cu, less two ticks of a coarse clock. */

#define KLAB(status, ...) expect_exit(status, "env", "KLAB_CEILINGS=0", in_build("klab"), __VA_ARGS__)
#define MODULE in_build("tests/harness/timed.so")
#define RUN(status, ...) KLAB(status, "run", MODULE, BRIEFLY, __VA_ARGS__)

static const char *text_of(const klab_table *results, const char *variant, const char *column) {
    return klab_table_text(results, row_of(results, "spins", variant, NULL), column);
}

static double number_of(const klab_table *results, const char *variant, const char *column) {
    return klab_table_number(results, row_of(results, "spins", variant, NULL), column);
}

static void assert_spans(const klab_table *results) {
    static const char *const OF_ONE_KERNEL[] = {"named", "found", "many-blocks", "late", "own-stream"};
    assert_int_equal(count_rows(results, "status", "ok"), results->rows - (test_device()->arch < 80));
    assert_int_equal(count_rows(results, "flush", "write-read"), results->rows);
    for (size_t i = 0; i < KLAB_LENGTH(OF_ONE_KERNEL); i++) {
        assert_true(number_of(results, OF_ONE_KERNEL[i], "min_ns") >= SPIN_NS);
        assert_true(number_of(results, OF_ONE_KERNEL[i], "min_ns") < HOST_DELAY_NS);
        assert_int_equal(strstr(text_of(results, OF_ONE_KERNEL[i], "flags"), "ungated") != NULL,
                         strcmp(OF_ONE_KERNEL[i], "own-stream") == 0);
    }
    assert_true(number_of(results, "in-two", "min_ns") >= 2 * SPIN_NS);
    assert_true(klab_table_number(results, row_of(results, "copies", "copy", NULL), "min_ns") > 0);

    assert_true(number_of(results, "found", "registers") >= number_of(results, "named", "registers"));
    assert_near(number_of(results, "found", "shared_bytes"), 4096, 0);
    assert_near(number_of(results, "found", "occupancy_pct"), number_of(results, "named", "occupancy_pct"), 0);
    assert_string_equal(text_of(results, "late", "registers"), "");
}

static void both_timers_span_a_call_and_do_not_mix(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(events);
    KLAB_LOCAL_TABLE(cupti);
    RUN(0, "--out=events");
    assert_ok(klab_table_read(&events, "events/results.csv"));
    assert_spans(&events);
    assert_int_equal(count_rows(&events, "timer", "cupti"), 1);
    assert_contains(text_of(&events, "own-stream", "flags"), "cupti-timed");

    assert_contains(RUN(0, "--out=cupti", "--timer=cupti").out, "timed by CUPTI");
    assert_ok(klab_table_read(&cupti, "cupti/results.csv"));
    assert_spans(&cupti);
    assert_int_equal(count_rows(&cupti, "timer", "cupti"), cupti.rows);

    assert_contains(RUN(2, "--out=cupti", "--resume").err, "with --timer cupti, not events");
    assert_contains(KLAB(2, "merge", "events", "cupti", "--out=all").err, "with --timer cupti, not events");
    assert_contains(KLAB(3, "compare", "events", "cupti", "--threshold=50").out, "another method");
}

static void paired_samples_can_be_traced(void **state) {
    (void)state;
    KLAB(0, "ab", MODULE, MODULE, "spins", "--variant=named,many-blocks,own-stream", "--timer=cupti", "--threshold=50",
         "--max-time=0.02", "--out=out");
    assert_contains(read_file("out/comment.md", NULL), "paired");
}

static void energy_is_that_of_a_board(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(results);
    assert_contains(RUN(0, "--out=run", "--variant=named,own-stream", "--energy").out, "power");
    assert_ok(klab_table_read(&results, "run/results.csv"));
    for (size_t row = 0; row < results.rows; row++) {
        const double watts = klab_table_number(&results, row, "watts");
        assert_true(watts > 1 && watts < 3000);
        assert_true(1e9 * klab_table_number(&results, row, "joules") / watts >= SPIN_NS);
    }
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {scratch_test(both_timers_span_a_call_and_do_not_mix),
                                       scratch_test(paired_samples_can_be_traced),
                                       scratch_test(energy_is_that_of_a_board)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
