/* klab-lorenz96's flags and outputs: bad usage, failed writes, signals and plots. */
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lorenz96/runs.h"

#define on_cpu(status, flags) run_on(status, "cpu", flags)
#define assert_refused(words, flags) assert_contains(on_cpu(2, flags).err, words)
#define assert_files(names) assert_string_equal(expect_exit(0, "ls", "-A").out, names)

static void bad_usage_touches_no_file(void **state) {
    (void)state;
    assert_contains(on_cpu(0, "--help").out, "--output-every N");
    assert_refused("--max-time", "");
    assert_refused("--max-time must be", "-t inf");
    assert_refused("--dt must be", "-t 1 -d 0");
    assert_refused("stop growing", "-t 1 -d 1e-17");
    assert_refused("--warmup-time", "-t 0 -w 1e15");
    assert_refused("--forcing must be", "-t 1 -f -1");
    assert_refused("-k must be", "-t 1 -k3");
    assert_refused("must be odd", "-t 1 -e 4");
    assert_refused("--seed must be", "-t 1 -s -1");
    assert_refused("--zfp-fixed-rate must be", "-t 1 -r 0");
    assert_refused("--bitround-bits must be", "-t 1 -b 53");
    assert_refused("zfp or bitround", "-t 1 -a gzip");
    assert_refused("rk4, euler or smoothed", "-t 1 --scheme heun");
    assert_refused("--output-every must be", "-t 1 --output-every 0");
    assert_refused(".png, .svg or .pdf", "-t 1 --plot a.jpg");
    assert_refused("is empty", "-t 1 -o ''");
    assert_refused("are the same file", "-t 1 -j a -m ./a");
    assert_refused("one of the members' files", "-t 1 -m state_10");
    assert_refused("memory", "-t 1 -k 1e12 -e 1000001");
    assert_refused("needs --study", "-t 1 --starts 4");
    assert_refused("is for one run", "--study out -o a");
    assert_refused("needs a spread", "--study out -e 1");
    assert_contains(on_cpu(1, "-t 1 -w 100 -d 0.5").err, "of the warm-up");
    assert_files("");
}

static void two_names_for_one_file_are_refused(void **state) {
    (void)state;
    write_file("state_2", "old", 3);
    assert_int_equal(symlink("state_2", "link"), 0);
    assert_int_equal(link("state_2", "twin"), 0);
    assert_refused("--config link is one of the members' files", "-t 1 -j link");
    assert_refused("one of the members' files", "-t 1 -o new/state -m new/../new/state_3");
    assert_refused("are the same file", "-t 1 -o other -j link -m twin");
    assert_string_equal(read_file("state_2", NULL), "old");
    on_cpu(0, "-t 0 -q -j state_11 -m state_03 --overwrite");
}

static void a_device_is_no_prefix(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(symlink("/dev/full", "full"), 0);
    assert_int_equal(symlink("/proc/self/fd/1", "stdout"), 0);
    assert_refused("pipe is a device or a pipe", "-t 1 -o pipe");
    assert_refused("full is a device or a pipe", "-t 1 -o full");
    assert_refused("stdout is a device or a pipe", "-t 1 -o stdout >printed");
    assert_files("full\npipe\nprinted\nstdout\n");
}

static void dev_null_turns_an_output_off(void **state) {
    (void)state;
    assert_string_equal(on_cpu(0, "-t 1 -c 1 -o /dev/null -j /dev/null -m /dev/null --quiet").out, "");
    assert_contains(on_cpu(1, "-t 1000 -d 0.5 -o /dev/null -j /dev/null -m /dev/null --quiet").err, "blew up");
    assert_files("");
    on_cpu(0, "-t -1 -e 1");
    read_rows("state_0", 36, 1);
    assert_string_equal(read_file("performance", NULL), "");
}

static void the_config_is_exact_json(void **state) {
    (void)state;
    const char *name = "new/a \"b\" \\ $(c)\n\xc3\xa9";
    expect_exit(0, in_build("klab-lorenz96"), "--backend=cpu", "--max-time=0.1", "-o", name, "--dt",
                "0.012345678901234567", "-p", "1e-300", "-r", "200", "-c", "1");
    json_t *config = json_load_file("config.json", 0, NULL);
    assert_string_equal(json_string_value(json_object_get(config, "output")), name);
    assert_near(json_number_value(json_object_get(config, "dt")), 0.012345678901234567, 0);
    assert_near(json_number_value(json_object_get(config, "ensemble_perturbation")), 1e-300, 0);
    json_decref(config);
    read_rows(test_format("%s_10", name), 36, 9);
}

static void a_failed_write_is_an_error(void **state) {
    (void)state;
    on_cpu(0, "-t 1 -q");
    assert_refused("cannot write /dev/full: No space left", "-t 1 -j /dev/full --overwrite");
    assert_refused("cannot write standard output: No space left", "-t 1 >/dev/full");
    assert_refused("cannot write standard output", "-t 1 >&-");
    read_rows("state_0", 36, 100);
    assert_refused("cannot write /dev/full: No space left", "-t 1e6 -m /dev/full --overwrite");
    assert_int_equal(symlink("/dev/full", "full_3"), 0);
    assert_refused("cannot write full_3: No space left", "-t 1 -o full");
    assert_contains(run_shell(2, "cpu", "rm state_*; ulimit -f 64; \"$0\" -t 1e6 -q --backend $1").err,
                    "File too large");
    assert_string_equal(expect_exit(0, "sh", "-c", "stat -c %s state_* | uniq | wc -l").out, "1\n");
    assert_contains(run_shell(0, "cpu", "(\"$0\" -t 1e6 --backend $1; echo status $? >&2) | head -1").err,
                    "Broken pipe\nstatus 2");
}

/* With few descriptors most files are opened again for each flush, and an earlier, longer run must not show. */
static void files_that_cannot_stay_open_get_the_same_rows(void **state) {
    (void)state;
    on_cpu(0, "-t 2 -e 41 -q -o few");
    run_shell(0, "cpu", "ulimit -n 32; \"$0\" -t 1 -e 41 -q -o few --backend $1");
    on_cpu(0, "-t 1 -e 41 -q -o many");
    for (int member = 0; member < 41; member++)
        assert_all_near(read_rows(test_format("few_%d", member), 36, 100),
                        read_rows(test_format("many_%d", member), 36, 100), 3600, 0);
}

static void the_threads_change_no_output(void **state) {
    (void)state;
    const char *const runs[] = {"-t 8", "-t 1 -e 111", "-t 30 -e 43 --output-every 700", "-t 0.03 -e 3 -k 50000",
                                "-t 9 -d 0.25 -e 3 -k 50000"};
    for (size_t i = 0; i < KLAB_LENGTH(runs); i++)
        run_shell(0, "cpu",
                  test_format("for n in 1 5 16; do rm -rf $n; mkdir $n; (cd $n; OMP_WAIT_POLICY=passive "
                              "OMP_NUM_THREADS=$n \"$0\" --backend $1 -m /dev/null %s >printed 2>&1); done; "
                              "test -s 1/state_2 && diff -r 1 5 && diff -r 1 16",
                              runs[i]));
}

static void one_writers_failure_takes_back_the_others_rows(void **state) {
    (void)state;
    assert_int_equal(symlink("/dev/full", "state_4"), 0);
    assert_int_equal(symlink("/dev/full", "state_9"), 0);
    assert_contains(run_shell(2, "cpu", "OMP_NUM_THREADS=16 \"$0\" -t 1 -q --backend $1").err,
                    "cannot write state_4: No space left");
    assert_string_equal(expect_exit(0, "sh", "-c", "stat -L -c %s state_* | uniq").out, "0\n");
}

static bool picks_the_cpu(const char *flags) {
    const finished run = run_shell(0, "", test_format("\"$0\" -t 0.1 --overwrite %s", flags));
    return strstr(run.err, "the CPU's rounding and transfer times; --backend cuda") != NULL;
}

static void a_short_run_takes_the_cpu_unless_it_measures(void **state) {
    (void)state;
    assert_true(picks_the_cpu(""));
    assert_true(picks_the_cpu("-c -1 -m /dev/null"));
    assert_string_equal(run_shell(0, "", "\"$0\" -t 0.1 --overwrite -q").err, "");
    const char *const others[] = {"--backend cpu", "--device 0",     "-c 0",
                                  "-c 1",          "-m performance", "--study out -w 1 --starts 1 --largest 1"};
    for (size_t i = 0; i < KLAB_LENGTH(others); i++)
        assert_false(picks_the_cpu(others[i]));
    /* It blows up at once, and so is long only by the estimate. */
    const finished run = run_shell(1, "", "\"$0\" -t 1e9 -d 0.5 -e 1001 --output-every 1000 -o /dev/null --overwrite");
    assert_null(strstr(run.err, "--backend cuda"));
}

static void a_signal_keeps_the_same_rows_in_every_file(void **state) {
    (void)state;
    const pid_t child = start_program((const char *const[]){"env", "OMP_NUM_THREADS=16", in_build("klab-lorenz96"),
                                                            "--backend", "cpu", "-t", "1e5", "-e", "3", "-q", NULL},
                                      NULL);
    struct stat facts;
    for (int tries = 0; tries < 60000 && (stat("state_2", &facts) != 0 || facts.st_size == 0); tries++)
        usleep(1000);
    kill(child, SIGTERM);
    assert_int_equal(finish_program(child).status, 128 + SIGTERM);
    assert_files("config.json\nperformance\nstate_0\nstate_1\nstate_2\n");
    const size_t steps = count_of(read_file("performance", NULL), "\n");
    read_rows("state_0", 36, steps + 1);
    read_rows("state_2", 36, steps + 1);
}

/* The writer is stuck behind a pipe that nobody reads, with rows that it has not flushed. */
static void a_signal_does_not_wait_for_a_reader(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int pipe = open("pipe", O_RDWR | O_CLOEXEC);
    const pid_t child = start_program((const char *const[]){"sh", "-c", "exec \"$0\" --backend cpu -t 1e5 -e 1 >pipe",
                                                            in_build("klab-lorenz96"), NULL},
                                      NULL);
    for (int tries = 0; tries < 60000 && poll(&(struct pollfd){.fd = pipe, .events = POLLOUT}, 1, 0) > 0; tries++)
        usleep(1000);
    kill(child, SIGTERM);
    assert_int_equal(finish_program(child).status, 128 + SIGTERM);
    close(pipe);
    assert_files("config.json\nperformance\npipe\nstate_0\n");
    const size_t steps = count_of(read_file("performance", NULL), "\n");
    assert_true(steps > 1000);
    read_rows("state_0", 36, steps + 1);
}

static void it_draws_the_ensemble_and_the_study(void **state) {
    (void)state;
    on_cpu(0, "-t 2 -q --plot '`a`.svg'");
    assert_contains(read_file("`a`.svg", NULL), "spread of all variables");
    on_cpu(0, "-t 0 -e 1 -q --plot one.svg --overwrite");
    assert_contains(read_file("one.svg", NULL), "member 0");
    on_cpu(0, "--study 'a b' -t 1 --starts 1 -r 12.5 -b 52 --largest 1000 -q");
    assert_contains(read_file("a b/growth.svg", NULL), "zfp-12.5");
    assert_contains(read_file("a b/transfer.svg", NULL), "plain transfer");
    assert_contains(read_file("a b/transfer.png", NULL), "PNG");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(bad_usage_touches_no_file),
        scratch_test(two_names_for_one_file_are_refused),
        scratch_test(a_device_is_no_prefix),
        scratch_test(dev_null_turns_an_output_off),
        scratch_test(the_config_is_exact_json),
        scratch_test(a_failed_write_is_an_error),
        scratch_test(files_that_cannot_stay_open_get_the_same_rows),
        scratch_test(the_threads_change_no_output),
        scratch_test(one_writers_failure_takes_back_the_others_rows),
        scratch_test(a_short_run_takes_the_cpu_unless_it_measures),
        scratch_test(a_signal_keeps_the_same_rows_in_every_file),
        scratch_test(a_signal_does_not_wait_for_a_reader),
        scratch_test(it_draws_the_ensemble_and_the_study),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
