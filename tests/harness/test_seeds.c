/* --seed and --inputs: what is recorded, what may be mixed, and what the commands that klab prints carry. */
#include "tests/harness/runs.h"

#define RUN(status, ...) expect_exit(status, "env", SPARSE, "run", BRIEFLY, "--cache=hot", "even", __VA_ARGS__)
#define KLAB(status, ...) expect_exit(status, "env", SPARSE, __VA_ARGS__)

static void the_flags_have_their_bounds(void **state) {
    (void)state;
    const char *const commands[] = {"run", "check", "tune", "profile", "ab"};
    for (size_t i = 0; i < KLAB_LENGTH(commands); i++) {
        assert_contains(KLAB(2, commands[i], "--seed=-1").err, "--seed must be an integer from 0");
        assert_contains(KLAB(2, commands[i], "--inputs=10001").err, "--inputs must be an integer from 1 to 10000");
    }
    RUN(0, "--seed=9223372036854775807", "--out=run");
    assert_contains(read_file("run/run.json", NULL), "\"seed\": 9223372036854775807,");
}

static void seeds_do_not_mix(void **state) {
    (void)state;
    RUN(0, "-an=2", "--seed=7", "--out=seven");
    RUN(0, "-an=4", "--out=usual");
    assert_contains(RUN(2, "--out=seven", "--resume").err, "measured with --seed 7, not 96");
    assert_contains(KLAB(2, "merge", "usual", "seven", "--out=all").err, "measured with --seed 7, not 96");
    RUN(0, "--seed=7", "--out=seven", "--resume");
    expect_exit(0, "sed", "-i", "/\"seed\"/d", "usual/run.json");
    RUN(0, "--seed=96", "--out=usual", "--resume");
}

static void a_comparison_names_the_seed(void **state) {
    (void)state;
    RUN(0, "-an=2", "--out=usual");
    RUN(0, "-an=2", "--seed=7", "--inputs=2^2", "--out=seven");
    expect_exit(0, "sed", "-Ei", "s/,h[0-9a-f]{16},/,h7,/", "seven/results.csv");
    const char *out = KLAB(3, "compare", "usual", "seven").out;
    assert_contains(out, "the inputs differ because the runs had different values of --seed");
    assert_contains(out, "The seed changed: 96 -> 7.");
    expect_exit(0, "sed", "-i", "s/,ok,/,wrong,/", "seven/results.csv", "usual/results.csv");
    assert_contains(KLAB(1, "compare", "usual", "seven").out, " --cache hot --inputs '2^2' --seed 7\n");
    assert_contains(KLAB(1, "compare", "seven", "usual").out, " --cache hot\n");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(the_flags_have_their_bounds),
        scratch_test(seeds_do_not_mix),
        scratch_test(a_comparison_names_the_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
