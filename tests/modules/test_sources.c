/* Source files on the command line. */
#include "tests/modules/modules.h"

static void every_command_takes_a_source_file(void **state) {
    (void)state;
    write_case("fill.c", "");
    assert_contains(KLAB(0, "list", "fill.c").out, "fill: as written");
    assert_contains(KLAB(0, "check", "-an=1..3", "fill.c", "^fil").out, "3 ok");
    assert_contains(KLAB(0, "run", "fill.c", INTO_RUN).out, "1 ok");
    assert_contains(KLAB(0, "run", "fill.c", INTO_RUN, "--in-process").out, "1 ok");
    assert_contains(KLAB(0, "tune", "fill.c", "--cache=hot", "--budget=0.05").out, "loop");
    assert_contains(KLAB(2, "profile", "fill.c", "--backend=cpu").err, "only GPU kernels");
}

static void a_source_with_a_main_runs_through_it(void **state) {
    (void)state;
    write_case("program.c", "#define WITH_MAIN");
    assert_contains(KLAB(0, "list", "program.c").out, "fill: set by main");
    assert_contains(KLAB(0, "run", "program.c", INTO_RUN, "--", "-O1").out, "1 ok");
    assert_contains(recorded("build", "c_flags"), "-O1");
    assert_contains(KLAB(1, "check", "program.c", "--", "-DVALUE=2").out, "wrong");
}

static void a_file_without_cases_is_not_run(void **state) {
    (void)state;
    write_text("other.c", "#include <stdio.h>\nint main(void) { return !fopen(\"ran\", \"w\"); }\n");
    assert_contains(KLAB(2, "run", "other.c").err, "other.c has no cases");
    assert_false(klab_is_file("ran"));
}

static void the_compilers_own_words_are_shown(void **state) {
    (void)state;
    write_case("broken.c", "int x = undeclared_name;");
    const finished broken = KLAB(2, "run", "broken.c", INTO_RUN);
    assert_contains(broken.err, "broken.c:1:9: error:");
    assert_contains(broken.err, "klab: broken.c did not compile");
    assert_false(klab_is_file("run/run.json"));

    write_case("unlinked.c", "int missing_function(void);\n#define VALUE missing_function()");
    assert_contains(KLAB(2, "list", "unlinked.c").err, "missing_function");
    write_case("warned.c", "#warning take care");
    assert_contains(KLAB(0, "list", "warned.c").err, "take care");
    assert_contains(expect_exit(2, "env", "CC=no-such-cc", in_build("klab"), "list", "warned.c").err,
                    "there is no no-such-cc");
}

static void a_name_that_is_no_file_is_a_pattern(void **state) {
    (void)state;
    assert_contains(KLAB(2, "check", "slip.cu").err, "there is no file slip.cu");
    assert_contains(KLAB(2, "check", "slip.cu", "--", "-O2").err, "there is no file slip.cu");
    write_case("fill.c", "");
    assert_contains(KLAB(0, "list", "--", "-|bitround").out, "bitround");
    assert_contains(KLAB(0, "list", "fill.c", "--", "-O0", "--", "-|fill").out, "fill");
}

static void several_files_make_one_module(void **state) {
    (void)state;
    write_case("fill.c", "int one(void);\n#define VALUE one()");
    write_text("one.cpp", "#include <string>\nextern \"C\" int one() { return std::stoi(\"1\"); }\n");
    assert_contains(KLAB(0, "check", "fill.c", "one.cpp").out, "1 ok");
    assert_contains(KLAB(0, "check", "fill.c", "--", "one.cpp").out, "1 ok");
    write_case("again.c", "");
    assert_contains(KLAB(2, "list", "fill.c", "again.c", "one.cpp").err, "klab_module_entry");
}

static void a_shared_library_is_found_again_with_no_setting(void **state) {
    (void)state;
    write_case("fill.c", "int one(void);\n#define VALUE one()");
    SHELL("mkdir 'my libs'; echo 'int one(void) { return 1; }' | cc -xc -shared -fPIC - -o 'my libs/libone.so'");
    assert_contains(KLAB(0, "check", "fill.c", "--", "-L", "my libs", "-lone").out, "1 ok");
    assert_contains(KLAB(0, "check", "fill.c", "--", "my libs/libone.so").out, "1 ok");
}

static void a_run_records_the_modules_own_build(void **state) {
    (void)state;
    SHELL("git init -q project; git -C project -c user.name=Test -c user.email=test@example.invalid "
          "commit -q --allow-empty -m First");
    write_case("project/fill.c", "");
    KLAB(0, "run", "project/fill.c", INTO_RUN, "--", "-O0", "-DNAME=a b");
    assert_string_equal(recorded("build", "c_flags"), "-falign-functions=64 -fopenmp -O0 '-DNAME=a b'");
    assert_contains(expect_exit(0, "git", "-C", "project", "rev-parse", "HEAD").out, recorded(NULL, "commit"));
    assert_int_equal(strlen(recorded(NULL, "commit")), 12);
    assert_contains(read_file("run/run.json", NULL), "\"dirty\": true"); /* The commit lacks the file. */

    SHELL("git -C project add .; git -C project -c user.name=Test -c user.email=test@example.invalid commit -qm Next");
    KLAB(0, "run", "project/fill.c", INTO_RUN);
    assert_string_equal(recorded("build", "c_flags"), "-O3 -falign-functions=64 -fopenmp");
    assert_contains(read_file("run/run.json", NULL), "\"dirty\": false");

    write_text("project/new.h", "");
    KLAB(0, "run", "project/fill.c", INTO_RUN, "--", "-include", "project/new.h", "-Xassembler", "-O2");
    assert_contains(read_file("run/run.json", NULL), "\"dirty\": true");
    assert_contains(recorded("build", "c_flags"), "-O3");
}

static void printed_commands_name_the_file_and_its_flags(void **state) {
    (void)state;
    write_case("my fill.c", "");
    KLAB(0, "run", "my fill.c", INTO_RUN);
    SHELL("mv run good");
    const char *const outputs[] = {KLAB(1, "run", "my fill.c", INTO_RUN, "--", "-DVALUE=(1 + 1)").out,
                                   KLAB(1, "compare", "good", "run").out};
    for (size_t i = 0; i < KLAB_LENGTH(outputs); i++) {
        const char *command = strstr(outputs[i], in_build("klab"));
        require(command, "no command in: %s", outputs[i]);
        const char *line = test_format("KLAB_CACHE=cache KLAB_CEILINGS=0 %.*s", (int)strcspn(command, "\n"), command);
        assert_contains(expect_exit(1, "sh", "-c", line).out, "wrong: fill/");
    }
}

static void a_run_is_not_resumed_with_an_edited_source(void **state) {
    (void)state;
    write_case("fill.c", "");
    KLAB(0, "run", "fill.c", INTO_RUN);
    KLAB(0, "run", "fill.c", "-an=9", "--cache=hot", "--max-time=0.002", "--out=run", "--resume");
    write_case("fill.c", "#define ABOUT \"edited\"");
    assert_contains(KLAB(2, "run", "fill.c", "--out=run", "--resume").err, "another build");
}

static void ab_takes_source_files(void **state) {
    (void)state;
    write_case("base.c", "#define VALUE ONE");
    write_case("new.c", "#define VALUE (ONE + 1)");
    const finished ab =
        KLAB(1, "ab", "base.c", "new.c", "--cache=hot", "--max-time=0.002", "--rounds=2", "--out=ab", "--", "-DONE=1");
    assert_contains(ab.out, "klab run new.c ");
    assert_contains(KLAB(2, "ab", "base.c", "gone.c").err, "there is no file gone.c");
    assert_contains(KLAB(2, "ab", "base.c", "new.c", "base.c").err, "one file for each side");
}

static void a_modules_own_libraries_are_not_replaced_by_klabs(void **state) {
    (void)state;
    write_case("fill.c", "int json_object(void);\n#define VALUE (json_object() == 5)");
    SHELL("echo 'int json_object(void) { return 5; }' >mine.c; cc -shared -fPIC mine.c -o libmine.so");
#ifndef __SANITIZE_ADDRESS__
    assert_contains(KLAB(0, "check", "fill.c", "--", "-L.", "-lmine").out, "1 ok");
#endif
    SHELL("cc -shared -fPIC mine.c -Wl,-soname,libjansson.so.4 -o libjansson.so.4");
    assert_contains(KLAB(2, "check", "fill.c", "--", "./libjansson.so.4").err, "but klab itself has loaded");
}

static void typed_cases_join_those_of_a_c_file(void **state) {
    (void)state;
    write_text("typed.cpp", "#include <klab/case.hpp>\nKLAB_CASE(typed, \"\") { c.cpu_variant(\"idle\", [] {}); }\n");
    expect_exit(0, "c++", "-std=c++17", "-fPIC", "-c", "-I", in_source("include"), "typed.cpp");
    const char *const forms[] = {"", "#define WITH_MAIN"};
    for (size_t i = 0; i < KLAB_LENGTH(forms); i++) {
        write_case("fill.c", forms[i]);
        const char *listing = KLAB(0, "list", "fill.c", "--", "typed.o", "-lstdc++").out;
        assert_contains(listing, "fill: ");
        assert_contains(listing, "idle");
    }
}

static void a_module_under_the_sanitizer_is_told_how_to_run(void **state) {
    (void)state;
    write_case("fill.c", "");
#ifdef __SANITIZE_ADDRESS__
    assert_contains(KLAB(0, "check", "fill.c", "--", "-fsanitize=address").out, "1 ok");
#else
    const char *advice = strstr(KLAB(2, "check", "fill.c", "--", "-fsanitize=address").err, "ASAN_OPTIONS");
    require(advice, "it gave no advice");
    const char *line = test_format("KLAB_CACHE=cache %.*s \"$0\" check fill.c -- -fsanitize=address",
                                   (int)strcspn(advice, "\n"), advice);
    assert_contains(expect_exit(0, "sh", "-c", line, in_build("klab")).out, "1 ok");
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_command_takes_a_source_file),
        scratch_test(a_source_with_a_main_runs_through_it),
        scratch_test(a_file_without_cases_is_not_run),
        scratch_test(the_compilers_own_words_are_shown),
        scratch_test(a_name_that_is_no_file_is_a_pattern),
        scratch_test(several_files_make_one_module),
        scratch_test(a_shared_library_is_found_again_with_no_setting),
        scratch_test(a_run_records_the_modules_own_build),
        scratch_test(printed_commands_name_the_file_and_its_flags),
        scratch_test(a_run_is_not_resumed_with_an_edited_source),
        scratch_test(ab_takes_source_files),
        scratch_test(a_modules_own_libraries_are_not_replaced_by_klabs),
        scratch_test(typed_cases_join_those_of_a_c_file),
        scratch_test(a_module_under_the_sanitizer_is_told_how_to_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
