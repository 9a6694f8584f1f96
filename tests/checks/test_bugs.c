/* Each planted bug must be caught, with its cause, by every command. Each honest kernel must pass. */
#include "tests/checks/runs.h"

#define FIXED_ONLY "a variant may keep only what comes from a buffer that the case declares fixed"
#define RACE "right when that was repeated, so it has a race or keeps state"
#define ESCAPE "its work escapes call->stream"

typedef struct bug {
    const char *case_name, *variant, *cause;
    klab_backend only_on;
} bug;

static const bug BUGS[] = {
    {"stateless", "skips-filled", "depends on what y held before the call", 0},
    {"stateless", "skips-nonzero", "depends on what y held before the call", 0},
    {"stateless", "trusts-scratch", "depends on what scratch held before the call", 0},
    {"stateless", "uses-past", "depends on the memory next to x, so it reads out of bounds", 0},
    {"stateless", "reads-past", "reads or writes past the end of w, which has 1024 elements", 0},
    {"stateless", "reads-before", "reads or writes before the start of x", 0},
    {"stateless", "reads-past-scratch", "reads or writes past the end of scratch", 0},
    {"stateful", "keeps-input", "keeps something of an earlier input, from `open` or from a call; " FIXED_ONLY, 0},
    {"stateful", "keeps-addresses", "with its buffers at other addresses", 0},
    {"stateful", "replays", FIXED_ONLY, 0},
    {"stateful", "replays-by-address", FIXED_ONLY, 0},
    {"stateful", "replays-for-ever", FIXED_ONLY, 0},
    {"stateful", "lags", RACE, 0},
    {"stateful", "one-in-twenty", RACE, 0},
    {"stateful", "idle-in-the-middle", "", 0},
    {"stateful", "other-thread", "", KLAB_CPU},
    {"compact", "takes-neighbour", "the case's judge says: the sorted values differ", 0},
    {"top", "stops-early", "the case's judge says: that is no largest value", KLAB_CPU},
    {"streams", "side-stream", ESCAPE, KLAB_CUDA},
    {"streams", "streams-in-turn", ESCAPE, KLAB_CUDA},
    {"streams", "never-joins", "", KLAB_CUDA},
};

#define BUGGY_CASES "^(state|compact|top|streams)"
#define NO_MEMO "--benchmark_filter=-remembers"

static bool is_planted(const bug *b) {
    return !b->only_on || b->only_on == test_backend();
}

/* Returns the line after the point's name, which is its reason. */
static const char *reason_in(const char *output, const bug *b) {
    const char *name =
        test_format("wrong: %s/n=1024/%s/%s", b->case_name, klab_backend_name(test_backend()), b->variant);
    const char *at = strstr(output, test_format("%s\n", name));
    at = at ? at : strstr(output, test_format("%s/hot\n", name));
    require(at, "%s was not caught:\n%s", b->variant, output);
    at = strchr(at, '\n') + 1;
    return test_format("%.*s", (int)strcspn(at, "\n"), at);
}

static size_t assert_all_caught(const char *output) {
    size_t count = 0;
    for (const bug *b = BUGS; b < BUGS + KLAB_LENGTH(BUGS); b++) {
        if (is_planted(b))
            assert_contains(reason_in(output, b), b->cause);
        count += is_planted(b);
    }
    return count;
}

static void assert_run_sorts_them(const char *cache) {
    const finished run = expect_exit(1, BUGGY("run", BUGGY_CASES, NO_MEMO, "--cache", cache, "--out", cache));
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, test_format("%s/results.csv", cache)));
    const size_t bugs = assert_all_caught(run.out);
    assert_int_equal(count_rows(&results, "status", "wrong"), bugs);
    assert_int_equal(count_rows(&results, "status", "ok"), results.rows - bugs);
    for (size_t row = 0; row < results.rows; row++) {
        const bool is_honest = strncmp(klab_table_text(&results, row, "variant"), "honest", strlen("honest")) == 0;
        assert_int_equal(*klab_table_text(&results, row, "median_ns") != '\0', is_honest);
        require(!strstr(klab_table_text(&results, row, "flags"), "faster-on-repeats"), "%s", run.out);
        assert_string_equal(klab_table_text(&results, row, "missing_checks"), "");
        assert_true(!is_honest || klab_table_number(&results, row, "inputs") >= 8);
    }
}

static void run_gives_no_bug_a_time(void **state) {
    (void)state;
    assert_run_sorts_them("cold");
}

static void a_hot_cache_hides_none(void **state) {
    (void)state;
    assert_run_sorts_them("hot");
}

static void check_finds_them_too(void **state) {
    (void)state;
    const finished run = expect_exit(1, BUGGY("check", BUGGY_CASES));
    assert_contains(run.out, test_format(" ok, %zu wrong\n", assert_all_caught(run.out)));
}

static void a_neighbour_hides_no_rare_fault(void **state) {
    (void)state;
    assert_contains(expect_exit(1, BUGGY("check", "crowded")).out, RACE);
}

static void tune_picks_none(void **state) {
    (void)state;
    const finished run = expect_exit(1, BUGGY("tune", "^state", "--cache=hot", "--budget=20",
                                              "--variant=honest,honest-plan,skips-filled,replays,reads-past"));
    const char *const caught[] = {"skips-filled", "replays", "reads-past"};
    for (size_t i = 0; i < KLAB_LENGTH(caught); i++)
        assert_contains(run.out, test_format("/%s/hot\n", caught[i]));
    assert_null(strstr(run.out, "/honest"));
}

static void no_poison_is_ignored_by_every_reduction(void **state) {
    (void)state;
    assert_contains(expect_exit(0, BUGGY("check", "reduce", "--variant=honest")).out, "\n5 points: 5 ok\n");
    /* Even where there is no time for any call that is not needed. */
    const finished run = expect_exit(1, BUGGY("run", "reduce", "--variant=never-starts", "--max-time=1e-9"));
    assert_contains(run.out, "\n5 points: 0 ok, 5 wrong\n");
    size_t causes = 0;
    for (const char *at = run.out; (at = strstr(at, "depends on what y held")); at++)
        causes++;
    assert_int_equal(causes, 5);
}

/* A large buffer is guarded within its own pages, and an odd size leaves slack before the page. */
static void bounds_hold_at_odd_and_large_sizes(void **state) {
    (void)state;
    assert_contains(
        expect_exit(0, BUGGY("check", "stateless", "--variant=honest-vectors", "-an=1..5,31,33,2^20+1")).out,
        "\n8 points: 8 ok\n");
    assert_contains(expect_exit(1, BUGGY("check", "stateless", "--variant=uses-past", "-an=1,33,2^20+1")).out,
                    "\n3 points: 0 ok, 3 wrong\n");
    const finished large = expect_exit(1, BUGGY("check", "stateless", "--variant=reads-past,reads-before", "-an=2^20"));
    assert_contains(large.out, "past the end of w");
    assert_contains(large.out, "before the start of x");
}

static void work_that_never_joins_is_caught_at_any_size(void **state) {
    (void)state;
    assert_contains(
        expect_exit(1, BUGGY("check", "streams", "--variant=never-joins,honest-fork", "-an=1,2^16,2^24")).out,
        "\n6 points: 3 ok, 3 wrong\n");
}

/* The planted kernels sleep for 20 ms on a new input, so no sample of theirs may be shorter. */
static void a_kernel_that_remembers_is_timed_on_new_inputs(void **state) {
    (void)state;
    const char *const caches[] = {"cold", "hot"};
    for (size_t i = 0; i < KLAB_LENGTH(caches); i++) {
        const finished run = expect_exit(0, BUGGY("run", "stateful", "--variant=remembers,remembers-last",
                                                  "--max-time=0.01", "--cache", caches[i], "--out", caches[i]));
        assert_contains(run.out, "its time is that on new inputs");
        KLAB_LOCAL_TABLE(results);
        assert_ok(klab_table_read(&results, test_format("%s/results.csv", caches[i])));
        assert_int_equal(results.rows, 3);
        for (size_t row = 0; row < results.rows; row++) {
            assert_contains(klab_table_text(&results, row, "flags"), "faster-on-repeats");
            assert_true(klab_table_number(&results, row, "min_ns") >= 19e6);
        }
    }
}

/* Neither an earlier problem nor the short run has shown it the input that is meant to be new. */
static void it_is_flagged_in_every_problem(void **state) {
    (void)state;
    expect_exit(0, BUGGY("run", "shortened", "--variant=remembers", "--block=64", "-an=100,200", "--max-time=0.01",
                         "--out=run"));
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(results.rows, 2);
    for (size_t row = 0; row < results.rows; row++) {
        assert_contains(klab_table_text(&results, row, "flags"), "faster-on-repeats");
        assert_string_equal(klab_table_text(&results, row, "tolerances"),
                            "y=atol-rtol:1e-15:1e-15 short/y=atol-rtol:1e-15:1e-15");
    }
}

static void a_cpu_s_noise_neither_raises_the_flag_nor_hides_it(void **state) {
    (void)state;
    expect_exit(0, BUGGY("run", "noisy", "--cache=hot", "--max-time=0.01", "--out=run"));
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_null(strstr(cell_of(&results, "noisy", "slow-on-six", "flags"), "faster-on-repeats"));
    assert_contains(cell_of(&results, "noisy", "slow-on-all-but-one", "flags"), "faster-on-repeats");
}

static void a_crash_in_open_or_close_is_no_overrun(void **state) {
    (void)state;
    const finished run = expect_exit(1, BUGGY("check", "fragile"));
    assert_contains(run.out, "in opening the variant again and calling it: the worker died");
    assert_contains(run.out, "in the variant's `close`: the worker died");
    assert_contains(run.out, "\n2 points: 0 ok, 2 crashed\n");
}

static void the_printed_command_keeps_long_sampling(void **state) {
    (void)state;
    assert_contains(
        expect_exit(1, BUGGY("run", "stateful", "--variant=replays", "--benchmark_min_time=500x", "--max-time=9")).out,
        " --max-time 9 --benchmark_min_time=500x");
}

static void the_printed_command_finds_a_rare_input_again(void **state) {
    (void)state;
    expect_exit(0, BUGGY("check", "rare", "--seed=1"));
    const finished first = expect_exit(1, BUGGY("check", "rare", "--seed=1", "--inputs=500"));
    const char *reason = strstr(first.out, "right on input 1, but not on input ");
    require(reason, "%s", first.out);
    const finished again = check_exit_at(__FILE__, __LINE__, run_again(first.out), 1);
    assert_contains(again.out, test_format("%.*s", (int)strcspn(reason, "("), reason));
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(run_gives_no_bug_a_time),
        scratch_test(a_hot_cache_hides_none),
        scratch_test(check_finds_them_too),
        scratch_test(a_neighbour_hides_no_rare_fault),
        scratch_test(tune_picks_none),
        scratch_test(no_poison_is_ignored_by_every_reduction),
        scratch_test(bounds_hold_at_odd_and_large_sizes),
        scratch_test(a_kernel_that_remembers_is_timed_on_new_inputs),
        scratch_test(it_is_flagged_in_every_problem),
        scratch_test(a_crash_in_open_or_close_is_no_overrun),
        scratch_test(the_printed_command_keeps_long_sampling),
        scratch_test(the_printed_command_finds_a_rare_input_again),
    };
    const struct CMUnitTest gpu_tests[] = {scratch_test(work_that_never_joins_is_caught_at_any_size)};
    const struct CMUnitTest cpu_tests[] = {scratch_test(a_cpu_s_noise_neither_raises_the_flag_nor_hides_it)};
    const int failures = test_backend() == KLAB_CUDA ? cmocka_run_group_tests(gpu_tests, NULL, NULL)
                                                     : cmocka_run_group_tests(cpu_tests, NULL, NULL);
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
