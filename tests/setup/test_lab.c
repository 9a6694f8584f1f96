/* ./lab and `ninja bench`, with stand-ins for the programs that they call. Nothing is installed or built. */
#include <string.h>
#include <sys/stat.h>

#include "tests/support/support.h"

/* A program that logs its name and each argument in brackets, and then runs `then`. */
static void stand_in(const char *name, const char *then) {
    const char *path = test_format("bin/%s", name);
    const char *script = test_format("#!/bin/sh\n{ printf %s; printf ' [%%s]' \"$@\"; echo; } >>log\n%s\n", name, then);
    assert_ok(klab_make_folder("bin"));
    write_file(path, script, strlen(script));
    assert_int_equal(chmod(path, 0755), 0);
}

/* A machine that lacks Jansson, where the user has the given id and no right to sudo. */
static void set_up_machine(const char *user) {
    const char *const silent[] = {"apt-get", "meson", "cc", "c++", "gnuplot", "mpicc", "mpirun"};
    for (size_t i = 0; i < KLAB_LENGTH(silent); i++)
        stand_in(silent[i], "");
    stand_in("pkg-config", "test \"$2\" != jansson");
    stand_in("id", test_format("echo %s", user));
    stand_in("sudo", "exit 1");
    stand_in("klab", "");
    stand_in("ninja", test_format("exec '%s' \"$PWD/bin/klab\" build .", in_source("bench/ninja-bench")));
}

#define LAB(status, ...)                                                                                               \
    expect_exit(status, "sh", "-c", "PATH=$PWD/bin:$PATH KLAB_BUILD_DIR=build exec \"$@\"", "sh", in_source("lab"),    \
                __VA_ARGS__)

static void it_says_what_is_missing_then_installs_and_runs(void **state) {
    (void)state;
    set_up_machine("0");
    assert_contains(LAB(0, "bench", "wave|bit", "-a", "data=it's $(touch x) *").out, "Missing: libjansson-dev\n");
    const char *log = read_file("log", NULL);
    assert_contains(log, "[--no-install-recommends] [libjansson-dev]\nmeson [setup] [build]");
    assert_contains(log,
                    "ninja [-C] [build] [bench]\nklab [run] [--report] [wave|bit] [-a] [data=it's $(touch x) *]\n");
    assert_false(klab_is_file("x"));
}

static void without_leave_or_rights_it_prints_the_command(void **state) {
    (void)state;
    set_up_machine("0");
    assert_contains(LAB(2, "bench", "--no-install").err, "sudo apt-get install libjansson-dev");
    set_up_machine("1000");
    assert_contains(LAB(2, "test").err, "sudo apt-get install libjansson-dev");
    assert_null(strstr(read_file("log", NULL), "apt-get"));
    assert_null(strstr(read_file("log", NULL), "meson"));
    assert_contains(LAB(2, "bnch").err, "Usage");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(it_says_what_is_missing_then_installs_and_runs),
                                       scratch_test(without_leave_or_rights_it_prints_the_command)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
