/* Knobs that klab sets by compiling a source again. */
#include <signal.h>

#include "tests/modules/modules.h"

#define TUNE "tune", "--quiet", "--backend=cpu"
#define CHECK "check", BRIEFLY

/* knobbed.c, after lines of the test's own. */
static void write_knobbed(const char *path, const char *first_lines) {
    write_text(path, test_format("%s\n%s", first_lines, read_file(in_source("tests/modules/knobbed.c"), NULL)));
}

/* ./cc, which logs its arguments, and runs `action` of the shell if they set a knob. */
static void write_compiler(const char *action) {
    write_text(
        "cc",
        test_format("#!/bin/sh\necho \"$@\" >>calls\ncase \"$*\" in *-DSTEP*) %s ;; esac\nexec cc \"$@\"\n", action));
    SHELL("chmod +x cc");
}

#define WITH_COMPILER "env", "CC=./cc", "KLAB_CACHE=cache", "KLAB_CEILINGS=0", "KLAB_JOBS=2", in_build("klab")

static const char *cell_at(const klab_table *results, const char *knobs, const char *column) {
    for (size_t row = 0; row < results->rows; row++)
        if (strcmp(klab_table_text(results, row, "knobs"), knobs) == 0)
            return klab_table_text(results, row, column);
    fail_at(__FILE__, __LINE__, "no row has the knobs '%s'", knobs);
}

static void tuning_finds_the_winner_and_drops_what_cannot_be_built(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    write_compiler(":");
    const char *out = expect_exit(0, WITH_COMPILER, TUNE, "k.c", "--out=tuned").out;
    assert_contains(out, "winner   steps slack=1 STEP=4 EXTRA=0");
    assert_contains(out, "flags    --variant steps --knob slack=1 --knob STEP=4 --knob EXTRA=0\n");
    assert_contains(out, "10 of 10 candidates, 2 skipped, 2 did not compile; 2 more break a constraint");
    assert_contains(out, "three is no step");
    assert_null(strstr(read_file("calls", NULL), "-DSTEP=7"));

    /* All candidates share the first build's inputs and answers. Only the last of the eight may be replaced, which
     * happens when noise makes a variant look faster on repeats. */
    SHELL("test \"$(cut -d ' ' -f 1 answers | sort -u)\" = STEP=1");
    SHELL("test \"$(head -n 7 answers | grep -c -x -F -f - answers)\" = 7");
    SHELL("rm answers calls");

    /* A check times nothing, so there more candidates must not cost one more answer. */
    KLAB(0, CHECK, "k.c");
    SHELL("mv answers alone");
    assert_contains(KLAB(0, CHECK, "k.c", "--knob=STEP=1,2,4").out, "3 ok");
    SHELL("cmp alone answers");

    /* The winner's flags find its build in the cache. */
    expect_exit(0, WITH_COMPILER, "run", "k.c", INTO_RUN, "--variant", "steps", "--knob", "slack=1", "--knob", "STEP=4",
                "--knob", "EXTRA=0");
    assert_false(klab_is_file("calls"));
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_string_equal(cell_at(&results, "EXTRA=0 STEP=4", "status"), "ok");

    /* Its plots do not take the place of a run's. */
    SHELL("cp tuned/tune.csv run");
    KLAB(0, "report", "run");
    assert_contains(read_file("run/plots/tuning/tuning-copy-cpu-cold-n-64.svg", NULL),
                    "10 candidates: 6 timed, 4 skipped");
    assert_contains(read_file("run/plots/tuning/report.html", NULL), "three is no step");
    assert_true(klab_is_file("run/plots/report.html"));
    assert_contains(KLAB(0, "report", "tuned/tune.csv").out, "Page: tuned/plots/report.html");
}

static void a_wrong_candidate_never_wins(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    const char *out = KLAB(1, TUNE, "k.c", "--knob=STEP=5", "--knob=EXTRA=0", "--out=tuned", "--report").out;
    assert_contains(out, "1 wrong");
    assert_contains(out, "--knob EXTRA=0 --knob STEP=5");
    assert_null(strstr(out, "winner"));
    assert_contains(read_file("tuned/plots/tuning-copy-cpu-cold-n-64.svg", NULL), "1 wrong or crashed");
}

static void a_run_sweeps_values_and_says_why_some_are_skipped(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    KLAB(1, "run", "k.c", INTO_RUN, "--knob=STEP=1..7", "--", "-D", "EXTRA=0");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_string_equal(cell_at(&results, "", "chosen"), "slack=1 STEP=1 EXTRA=0");
    assert_string_equal(cell_at(&results, "STEP=2", "chosen"), "slack=1 EXTRA=0");
    assert_contains(cell_at(&results, "STEP=3", "reason"), "it does not compile: k.c:");
    assert_string_equal(cell_at(&results, "STEP=4", "status"), "ok");
    assert_string_equal(cell_at(&results, "STEP=5", "status"), "wrong");
    assert_string_equal(cell_at(&results, "STEP=6", "reason"), "six cannot be planned");
    assert_string_equal(cell_at(&results, "STEP=7", "reason"), "seven is too many");
    assert_contains(KLAB(2, CHECK, "k.c", "--knob=STEP=3").err, "three is no step");
}

/* Left alone, EXTRA would follow STEP, and the row would not say so. */
static void a_knob_that_is_not_given_keeps_its_default(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    KLAB(0, "run", "k.c", INTO_RUN, "--knob=STEP=4", "--in-process");
    assert_contains(read_file("run/results.csv", NULL), "slack=1 EXTRA=1");
    KLAB(0, CHECK, "k.c", "--knob=STEP=4", "--", "-Werror", "-DSTEP=2");
}

static void a_source_that_misuses_a_knob_is_told_how(void **state) {
    (void)state;
    write_knobbed("deaf.c", "#undef STEP");
    assert_contains(KLAB(1, CHECK, "deaf.c", "--knob=STEP=2").out, "put its #define under #ifndef STEP");
    write_knobbed("padded.c", "#define PADDING STEP");
    assert_contains(KLAB(1, CHECK, "padded.c", "--knob=STEP=2").out, "changes the buffer x");
}

static void what_cannot_be_compiled_again_says_so(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    write_knobbed("main.c", "#define WITH_MAIN");
    build_module("k.c", "k.so", "-O1");
    assert_contains(KLAB(2, "run", "k.so", INTO_RUN, "--knob=STEP=2").err, "cannot compile a built module again");
    assert_false(klab_is_file("run/run.json"));
    assert_contains(KLAB(2, CHECK, "main.c", "--knob=EXTRA=0").err, "has a `main`");
    KLAB(0, CHECK, "k.so", "--knob=STEP=1");
    const char *out = KLAB(0, TUNE, "k.so", "--budget=0.1").out;
    assert_contains(out, "1 of 1 candidates");
    assert_contains(out, "Not tuned, since klab cannot compile a built module again: STEP EXTRA.");
}

static void candidates_compile_side_by_side(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    write_compiler(
        "touch began.$$; timeout 60 sh -c 'until [ $(ls began.* | wc -l) -ge 2 ]; do sleep 0.02; done' || exit");
    assert_contains(expect_exit(0, WITH_COMPILER, CHECK, "k.c", "--knob=STEP=2,4").out, "2 ok");
    SHELL("rm began.*");
    assert_contains(expect_exit(0, WITH_COMPILER, TUNE, "k.c", "--knob=STEP=2,4", "--knob=EXTRA=0").out,
                    "3 of 3 candidates\n");
}

static void an_edit_is_never_mixed_with_the_first_build(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    write_compiler("echo >>k.c");
    assert_contains(expect_exit(2, WITH_COMPILER, TUNE, "k.c").err, "k.c, or a file that it needs, changed");
}

static void an_interrupt_stops_the_compilers(void **state) {
    (void)state;
    write_knobbed("k.c", "");
    write_compiler("touch began; exec sleep 1000");
    const pid_t child = start_program((const char *const[]){WITH_COMPILER, TUNE, "k.c", NULL}, NULL);
    for (int waits = 0; waits < 6000 && !klab_is_file("began"); waits++)
        usleep(10000);
    kill(child, SIGTERM);
    assert_int_equal(finish_program(child).status, 128 + SIGTERM);
}

static void each_side_of_a_comparison_gets_its_own_rebuild(void **state) {
    (void)state;
    write_knobbed("old.c", "");
    write_knobbed("new.c", "#define WRONG_STEP 4");
    assert_contains(KLAB(1, "ab", "old.c", "new.c", BRIEFLY, "--knob=STEP=4", "--out=ab").out, "STEP=4");
    SHELL("grep -q ,ok, ab/base/*/results.csv; grep -q ,wrong, ab/new/*/results.csv");
}

static void a_template_argument_is_a_knob(void **state) {
    (void)state;
    const char *source = in_source("tests/modules/templated.cpp");
    const char *out =
        KLAB(0, TUNE, source, "--budget=0.5", "--knob=OFFSET=-2", "--knob=WIDTH=64,2048", "--", "-O0").out;
    assert_contains(out, "default  loop WIDTH=32 OFFSET=0");
    assert_contains(out, " loop WIDTH=64 OFFSET=-2");
    assert_contains(out, "2 of 2 candidates; 1 more breaks a constraint");
    assert_contains(KLAB(0, "list", source, "--", "-O0").out, "--knob WIDTH=64,2048: compiled in; default 32");
}

int main(void) {
    choose_backend(2, (char *[]){"", "cpu"});
    const struct CMUnitTest tests[] = {scratch_test(tuning_finds_the_winner_and_drops_what_cannot_be_built),
                                       scratch_test(a_wrong_candidate_never_wins),
                                       scratch_test(a_run_sweeps_values_and_says_why_some_are_skipped),
                                       scratch_test(a_knob_that_is_not_given_keeps_its_default),
                                       scratch_test(a_source_that_misuses_a_knob_is_told_how),
                                       scratch_test(what_cannot_be_compiled_again_says_so),
                                       scratch_test(candidates_compile_side_by_side),
                                       scratch_test(an_edit_is_never_mixed_with_the_first_build),
                                       scratch_test(an_interrupt_stops_the_compilers),
                                       scratch_test(each_side_of_a_comparison_gets_its_own_rebuild),
                                       scratch_test(a_template_argument_is_a_knob)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
