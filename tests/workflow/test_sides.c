/* scripts/klab-against with the real klab, for projects whose cases are a source file or a module. A wrong answer,
 * which no busy machine can cause, shows which side's code ran. */
#include "tests/workflow/shell.h"

#define BRIEFLY " --rounds 2 --budget 0.01 --max-time 0.001 --cache hot --overwrite --out ../verdict"
#define AGAINST "../tools/scripts/klab-against HEAD" BRIEFLY
#define MAKE_IT_WRONG "echo '#define FACTOR 3' >'my include/factor.h';"

/* The scripts are copied out of klab's source, as installed ones are. */
static void enter_project_of_cases(void) {
    enter_project();
    set_variable("KLAB_BUILD_COMMAND", NULL);
    set_variable("BUILD", in_build(""));
    set_variable("SOURCE", in_source(""));
    shell("mkdir ../tools 'my include'; cp -r \"$SCRIPTS\" ../tools; echo '#define FACTOR 2' >'my include/factor.h';"
          "(echo '#include <factor.h>'; cat \"$SOURCE/tests/projects/mine/twice.c\") >twice.c; git add .; git commit "
          "-qm Two");
}

static void only_the_new_side_is_wrong(void) {
    assert_contains(read_file("../verdict/base/pair-0001/results.csv", NULL), ",ok,");
    assert_contains(read_file("../verdict/new/pair-0001/results.csv", NULL), ",wrong,");
}

static void a_source_file_has_the_headers_of_its_own_side(void **state) {
    (void)state;
    enter_project_of_cases();
    set_variable("KLAB_EXE", "twice.c");
    set_variable("PATH", test_format("%s:%s", in_build(""), getenv("PATH")));
    assert_contains(expect_shell(2, AGAINST).err, "factor.h");
    expect_shell(1, MAKE_IT_WRONG AGAINST " -- '-Imy include' >../printed");
    only_the_new_side_is_wrong();
    assert_contains(read_file("../verdict/new/ab.json", NULL), "\"workers\": 1");
    assert_contains(expect_shell(1, "eval \"$(grep -m 1 'env -C' ../printed)\"").out, "wrong");
    assert_contains(read_file("../verdict/base/pair-0001/run.json", NULL),
                    shell("printf '\"%s\"' $(git rev-parse --short=12 HEAD)"));
    assert_contains(expect_shell(2, "KLAB_EXE=twice.so " AGAINST " -- -O2").err, "need a source file");
}

/* As in the workflow. A small project stands in for klab's source. */
static void scripts_in_a_checkout_build_their_own_klab(void **state) {
    (void)state;
    enter_project_of_cases();
    shell("cd ../tools; mkdir harness; touch harness/meson.build;"
          "printf \"option('%s', type: 'feature')\\n\" kernels programs >meson_options.txt; cat >meson.build <<END\n"
          "project('klab')\n"
          "custom_target(output: 'klab', command: ['ln', '-s', '$BUILD/klab', '@OUTPUT@'], build_by_default: true)\n"
          "END\n");
    set_variable("KLAB_EXE", "twice.c");
    set_variable("KLAB_COMPILER_FLAGS", "-I 'my include'");
    set_variable("KLAB_ARGS", "--rounds 2 --budget 0.01 --max-time 0.001 --cache hot");
    const finished step =
        expect_shell(1, MAKE_IT_WRONG "git commit -qam Three; ../tools/scripts/ci/measure timing ../out");
    assert_contains(step.out, "Building klab in");
    assert_contains(read_file("../out/comment.md", NULL), "wrong");
    assert_contains(read_file("../out/report/report.html", NULL), "<h2>twice</h2>");
}

#ifdef __SANITIZE_ADDRESS__
#define LIKE_LIBKLAB "-fsanitize=address"
#else
#define LIKE_LIBKLAB ""
#endif

/* No klab is on PATH: the module is run by the one that it was linked with. */
static void a_program_may_become_a_module(void **state) {
    (void)state;
    enter_project_of_cases();
    shell("echo 'int main(int c, char **v) { return klab_main(c, v, KLAB_CASES(&twice)); }' >>twice.c;"
          "echo 'cc " LIKE_LIBKLAB " -o twice \"$@\"' >make.sh; git add .; git commit -qm Program");
    set_variable("KLAB_BUILD_COMMAND", "sh make.sh twice.c '-Imy include' -I\"$SOURCE/include\" -L\"$BUILD/harness\" "
                                       "-Wl,--no-as-needed,-rpath=\"$BUILD/harness\" -lklab");
    set_variable("KLAB_EXE", "twice");
    shell("../tools/scripts/klab-against --build-only HEAD");

    /* The working tree's copy still has the program, which was right. */
    expect_shell(1, MAKE_IT_WRONG "sed -i '$d' twice.c; echo 'cc -shared -fPIC -o twice.so \"$@\"' >make.sh;" AGAINST);
    only_the_new_side_is_wrong();
    expect_shell(1, "KLAB_EXE=twice.so " AGAINST);
    only_the_new_side_is_wrong();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_source_file_has_the_headers_of_its_own_side),
        scratch_test(scripts_in_a_checkout_build_their_own_klab),
        scratch_test(a_program_may_become_a_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
