/* What the page's first screen says. */
#include "tests/report/rows.h"

static const char *page_of(const GString *csv) {
    assert_ok(klab_file_write("results.csv", csv));
    expect_exit(0, "env", "PATH=nowhere", in_build("klab"), "report", ".");
    return read_file("plots/report.html", NULL);
}

static void assert_in_order(const char *text, const char *const *pieces) {
    for (; *pieces; pieces++) {
        assert_contains(text, *pieces);
        text = strstr(text, *pieces);
    }
}
#define ASSERT_IN_ORDER(text, ...) assert_in_order(text, (const char *const[]){__VA_ARGS__, NULL})

static void what_is_wrong_comes_first_and_the_machine_last(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    ADD_ROW(csv, .name = "fine", .variant = "a", .ns = 1e6, .limit_ns = 0.5e6);
    ADD_ROW(csv, .name = "fine", .variant = "peer-x", .ns = 0.97e6);
    ADD_ROW(csv, .name = "fine", .variant = "b", .status = "wrong");
    ADD_ROW(csv, .name = "slow", .variant = "a", .params = "n=1", .ns = 1e6, .limit_ns = 0.4e6);
    ADD_ROW(csv, .name = "slow", .variant = "a", .params = "n=2", .ns = 1e6, .limit_ns = 0.2e6, .flags = "throttled");
    ADD_ROW(csv, .name = "slow", .variant = "a", .params = "n=3", .ns = 1e6, .limit_ns = 0.9e6);
    ADD_ROW(csv, .name = "slower", .variant = "a", .ns = 1e6, .limit_ns = 0.1e6);
    ADD_ROW(csv, .name = "beaten", .variant = "a", .ns = 1e6, .limit_ns = 0.6e6);
    ADD_ROW(csv, .name = "beaten", .variant = "peer-x", .ns = 0.8e6);
    ADD_ROW(csv, .name = "over", .variant = "a", .ns = 1e6, .limit_ns = 2e6, .flags = "over-limit");
    ADD_ROW(csv, .name = "blind", .variant = "a", .ns = 1e6, .status = "unchecked");
    ASSERT_IN_ORDER(page_of(csv), "1 point failed. Under half of the limit: 3 of 8 problems. Without a limit: 1.",
                    "Flagged times: 1 throttled.", "Failures (1)", "Concerns (5)", "blind</a><td>unchecked",
                    "beaten</a><td>slower than a peer", ">0.80x", "slower</a><td>far from the limit",
                    "slow</a><td>far from the limit", ">20% copy", ">1.00 ms <small>throttled</small><td>n=2<",
                    ">2 of 3<", "over</a><td>over the limit", ">200% copy <small>over-limit</small>",
                    "Each case at its highest rate", "<h2>blind</h2>", "<h2>Machine</h2>");
}

static void a_tiny_problem_is_judged_like_any_other(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    ADD_ROW(csv, .variant = "a", .params = "n=1", .ns = 4e3, .limit_ns = 2.5e3);
    const char *page = page_of(csv);
    assert_contains(page, "No point failed. Under half of the limit: 0 of 1 problem.");
    assert_lacks(page, "Concerns (");
    ADD_ROW(csv, .variant = "a", .params = "n=2", .ns = 6e3, .limit_ns = 2.5e3);
    assert_contains(page_of(csv), "far from the limit");
}

static void a_run_without_limits_says_so(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    ADD_ROW(csv, .variant = "a", .ns = 1e6);
    assert_contains(page_of(csv), "No problem has a limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(what_is_wrong_comes_first_and_the_machine_last),
        scratch_test(a_tiny_problem_is_judged_like_any_other),
        scratch_test(a_run_without_limits_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
