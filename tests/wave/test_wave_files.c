/* klab-wave's flags and its folder: bad usage, failed writes and signals. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/wave/runs.h"

#define assert_refused(words, ...) assert_contains(run_wave(2, __VA_ARGS__).err, words)
#define run_steps(status, steps) run_small(status, "--steps", steps, "--snapshot-every", "1")

static void bad_usage_names_the_flag_and_touches_nothing(void **state) {
    (void)state;
    assert_contains(run_wave(0, "--help").out, "--snapshot-every N");
    assert_refused("--rows must be", "--rows", "1");
    assert_refused("--cols must be", "--cols", "12.5");
    assert_refused("--steps must be", "--steps", "-1");
    assert_refused("--snapshot-every must be", "--snapshot-every", "0");
    assert_refused("--dt must be", "--dt", "0");
    assert_refused("--dt must be", "--dt", "nan");
    assert_refused("--out needs", "--out", "");
    assert_refused("--backend must be", "--backend", "gpu");
    assert_refused("did you mean --rows", "--row", "5");
    assert_refused("is not a flag", "folder");
    assert_refused(".png, .svg, .pdf or .gif", "--plot", "wave.jpg");
    assert_files(".", "");
}

static void an_unstable_dt_is_refused_and_the_limit_accepted(void **state) {
    (void)state;
    const char *error = run_wave(2, "--dt", "0.70711").err;
    assert_contains(error, "unstable: the limit is 0.707106781");
    assert_files(".", "");
    const char *limit = strstr(error, "limit is ") + strlen("limit is ");
    run_small(0, "--steps", "9", "--snapshot-every", "9", "--dt",
              test_format("%.*s", (int)strcspn(limit, "\n"), limit));
    run_small(0, "--steps", "9", "--snapshot-every", "9", "--out", "default");
    assert_all_near(read_snapshot("data", 1, SMALL_CELLS), read_snapshot("default", 1, SMALL_CELLS), SMALL_CELLS, 0);
}

static void a_refused_run_keeps_the_earlier_one(void **state) {
    (void)state;
    run_steps(0, "1");
    assert_contains(run_steps(2, "1e15").err, "has room for");
    assert_refused("cannot create the folder data/00000.dat", "--plot", "data/00000.dat/wave.png");
    assert_files("data", "00000.dat\n00001.dat\n");
}

static void a_failed_write_is_an_error(void **state) {
    (void)state;
    const finished limited =
        expect_exit(2, "sh", "-c", "ulimit -f 64; exec \"$0\" --backend cpu -q", in_build("klab-wave"));
    assert_contains(limited.err, "cannot write data/00000.dat: File too large");
    assert_files("data", "");
    const finished full =
        expect_exit(2, "sh", "-c", "exec \"$0\" --backend cpu --steps 0 >/dev/full", in_build("klab-wave"));
    assert_contains(full.err, "cannot write standard output");
}

static void an_interrupt_leaves_only_whole_snapshots(void **state) {
    (void)state;
    signal(SIGINT, SIG_DFL); /* A background job inherits it ignored. */
    const pid_t child =
        start_program((const char *const[]){in_build("klab-wave"), "--backend", "cpu", "--steps", "1e15",
                                            "--snapshot-every", "1e14", "--plot", "wave.gif", NULL},
                      NULL);
    siginfo_t ended = {0};
    while (!klab_is_file("data/00000.dat") && !ended.si_pid) {
        assert_int_equal(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT), 0);
        usleep(1000);
    }
    kill(child, SIGINT);
    assert_int_equal(finish_program(child).status, 128 + SIGINT);
    assert_files(".", "data\n");
    assert_files("data", "00000.dat\n");
    read_snapshot("data", 0, 128 * 128);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(bad_usage_names_the_flag_and_touches_nothing),
        scratch_test(an_unstable_dt_is_refused_and_the_limit_accepted),
        scratch_test(a_refused_run_keeps_the_earlier_one),
        scratch_test(a_failed_write_is_an_error),
        scratch_test(an_interrupt_leaves_only_whole_snapshots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
