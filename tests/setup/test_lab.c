/* ./lab and `ninja bench`, with stand-ins for the programs that they call. Nothing is installed or built. */
#include "tests/setup/stand_ins.h"

/* A machine that lacks Jansson, where the user has the given id and no right to sudo. */
static void set_up_machine(const char *user) {
    const char *const silent[] = {"apt-get", "cc", "c++", "gnuplot", "mpicc", "mpirun"};
    for (size_t i = 0; i < KLAB_LENGTH(silent); i++)
        stand_in(silent[i], "");
    stand_in("pkg-config", "test \"$2\" != jansson");
    stand_in("meson", "mkdir -p build && touch build/build.ninja");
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
    assert_contains(log, "[--no-install-recommends] [libjansson-dev]\n");
    assert_contains(log, "meson [setup] [build]");
    assert_contains(log,
                    "ninja [-C] [build] [bench]\nklab [run] [--report] [wave|bit] [-a] [data=it's $(touch x) *]\n");
    assert_false(klab_is_file("x"));
}

static void without_leave_or_rights_it_prints_the_command(void **state) {
    (void)state;
    set_up_machine("0");
    assert_contains(LAB(2, "bench", "--no-install").err, "sudo apt-get install libjansson-dev");
    set_up_machine("1000");
    const char *advice = LAB(2, "test").err;
    assert_contains(advice, "sudo apt-get install libjansson-dev");
    assert_contains(advice, "./lab test --conda");
    assert_null(strstr(read_file("log", NULL), "[install]"));
    assert_null(strstr(read_file("log", NULL), "meson"));
    assert_contains(LAB(2, "bnch").err, "Usage");
}

static const char *take_log(void) {
    const char *log = read_file("log", NULL);
    write_text("log", "");
    return log;
}

/* Like Ubuntu 22.04 it has no libzfp-dev, and its apt knows no package until it has been updated. */
static void an_extra_that_the_release_lacks_costs_only_itself(void **state) {
    (void)state;
    set_up_machine("0");
    stand_in("cc", "! grep zfp");
    stand_in("pkg-config", "test -e installed || test $2 != jansson -a $2 != libpng");
    stand_in("apt-cache", "test $2 = libzfp-dev || echo '  Candidate: 1:2.13'");
    stand_in("apt-get",
             "case $* in update*) touch lists ;; index*) ls lists ;; *zfp*) exit 100 ;; *) touch installed ;; "
             "esac");
    assert_contains(LAB(0, "bench").out, "no package libzfp-dev");
    assert_contains(take_log(), "[--no-install-recommends] [libjansson-dev] [libpng-dev]\n");
    assert_null(strstr(LAB(0, "bench").out, "Missing"));
    assert_null(strstr(take_log(), "[update]"));
}

static void an_extra_that_does_not_install_costs_only_itself(void **state) {
    (void)state;
    set_up_machine("0");
    stand_in("pkg-config", "test $2 != jansson -a $2 != libpng -a $2 != expat");
    stand_in("apt-get", "case $* in *libpng*) exit 100 ;; esac");
    assert_contains(LAB(0, "bench").err, "Going on without libpng-dev");
    const char *log = take_log();
    assert_contains(log, "[--no-install-recommends] [libjansson-dev]\n");
    assert_contains(log, "[--no-install-recommends] [libexpat1-dev]\n");
    stand_in("apt-get", "case $* in *jansson*) exit 100 ;; esac");
    assert_contains(LAB(2, "bench").err, "That failed");
}

static void what_is_installed_later_gets_into_the_build(void **state) {
    (void)state;
    set_up_machine("1000");
    stand_in("pkg-config", "test $2 != libpng");
    LAB(0, "bench");
    LAB(0, "bench");
    assert_null(strstr(take_log(), "--reconfigure"));
    stand_in("pkg-config", "");
    LAB(0, "bench");
    assert_contains(take_log(), "meson [configure] [--clearcache] [build]\nmeson [setup] [--reconfigure] [build]");
}

static void conda_takes_a_toolkit_for_the_driver_and_only_the_right_libcsv(void **state) {
    (void)state;
    set_up_machine("1000");
    unsetenv("KLAB_CUDA");
    stand_in("nvidia-smi", "echo '| NVIDIA-SMI 550.54   Driver Version: 550.54   CUDA Version: 12.4   |'");
    stand_in("curl", "echo another file >$3");
    stand_in("micromamba", "mkdir -p build/conda/bin build/conda/lib && cp bin/curl build/conda/bin");
    assert_contains(LAB(2, "bench", "--conda", "--no-install").err, "To install the environment");
    assert_contains(LAB(2, "bench", "--conda").err, "libcsv.tar.gz is not the file at https:");
    assert_contains(read_file("build/environment.yml", NULL), "- cuda-version>=12.0,<=12.4\n");
    assert_contains(take_log(), "micromamba [env] [create] [-p]");

    write_text("build/conda/lib/libcsv.so", "");
    stand_in("../build/conda/bin/meson", "");
    LAB(0, "bench");
    const char *log = take_log();
    assert_contains(log, "conda/bin/meson [setup]");
    assert_true(!strstr(log, "micromamba") && !strstr(log, "apt-get"));
}

static void a_build_does_not_change_its_compilers(void **state) {
    (void)state;
    set_up_machine("0");
    stand_in("micromamba", "");
    LAB(0, "bench");
    assert_contains(LAB(2, "bench", "--conda").err, "was configured without conda");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(it_says_what_is_missing_then_installs_and_runs),
                                       scratch_test(without_leave_or_rights_it_prints_the_command),
                                       scratch_test(an_extra_that_the_release_lacks_costs_only_itself),
                                       scratch_test(an_extra_that_does_not_install_costs_only_itself),
                                       scratch_test(what_is_installed_later_gets_into_the_build),
                                       scratch_test(conda_takes_a_toolkit_for_the_driver_and_only_the_right_libcsv),
                                       scratch_test(a_build_does_not_change_its_compilers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
