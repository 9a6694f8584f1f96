/* klab ab must never compare a build with itself. In each test, the only difference between the folders base and new
 * is a nap of 2 ms, planted where one process might mix the two up. */
#include "tests/compare/fixtures.h"

/* Runs in both folders, with $NAP, and with `module` as a command that builds m.so from fill.c. */
static void build_both(const char *commands) {
    const char *fill = in_source("tests/modules/fill.c");
    expect_exit(0, "env", test_format("FILL=%s", fill), test_format("INCLUDE=%s", in_source("include")), "sh", "-ec",
                test_format("for side in base new; do mkdir $side; (cd $side; cp \"$FILL\" fill.c;"
                            "[ $side = new ] && NAP=2000 || NAP=0;"
                            "module() { cc -shared -fPIC -I\"$INCLUDE\" -o m.so fill.c \"$@\"; }; %s); done",
                            commands));
}

#define AB(...)                                                                                                        \
    expect_exit(1, "env", "KLAB_CACHE=cache", in_build("klab"), "ab", "--cache=hot", "--benchmark_min_time=6x",        \
                "--max-time=0.003", "--out=out", __VA_ARGS__)

static void assert_caught(finished done, const char *arrangement, const char *reason) {
    assert_verdict("fill", "slower");
    assert_contains(done.out, arrangement);
    assert_contains(done.err, reason);
}

#define LIBRARY                                                                                                        \
    "echo \"int usleep(unsigned); int one(void) { return $NAP ? usleep($NAP) + 1 : 1; }\" >one.c;"                     \
    "cc -shared -fPIC -Wl,-soname,libone.so -o libone.so one.c;"

static void a_nap_in_a_linked_library_is_seen(void **state) {
    (void)state;
    build_both(LIBRARY
               "echo 'int one(void);' >one.h; module -include one.h '-DVALUE=one()' -L. -lone '-Wl,-rpath,$ORIGIN'");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "with a worker each", "shared libraries of their own");
}

#ifndef __SANITIZE_ADDRESS__ /* Its dlopen does not search the caller's folders. */
static void a_nap_in_a_library_that_is_opened_later_is_seen(void **state) {
    (void)state;
    build_both(LIBRARY "module -include dlfcn.h '-DVALUE=((int (*)(void))dlsym(dlopen(\"libone.so\", 2), \"one\"))()' "
                       "'-Wl,-rpath,$ORIGIN'");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "with a worker each", "shared libraries of their own");
}
#endif

#define TEMPLATE                                                                                                       \
    "echo \"template <class T> T &nap() { static T microseconds = $NAP; return microseconds; }\" >nap.h;"              \
    "printf '%s\\n' '#include <unistd.h>' '#include \"nap.h\"' "                                                       \
    "'extern \"C\" int one() { return nap<int>() ? usleep(nap<int>()) + 1 : 1; }' >one.cpp;"                           \
    "sed -i '1i int one(void);\\n#define VALUE one()' fill.c;"

static void a_nap_in_a_templates_static_is_seen(void **state) {
    (void)state;
    build_both(TEMPLATE "module one.cpp");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "with a worker each", "-fvisibility=hidden");
}

static void hidden_symbols_let_the_sides_share_a_worker(void **state) {
    (void)state;
    build_both(TEMPLATE "module one.cpp -fvisibility=hidden");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "in one worker", "");
}

static void each_source_is_compiled_in_its_own_folder(void **state) {
    (void)state;
    build_both(TEMPLATE "true");
    const finished done = AB("base/fill.c", "new/fill.c", "-an=1", "--base-dir=base", "--new-dir=new", "--", "one.cpp");
    assert_caught(done, "in one worker", "");
    assert_contains(
        expect_exit(0, "env", "KLAB_CACHE=cache", "KLAB_CEILINGS=0", "sh", "-c", judged("fill", "rerun")).out, "1 ok");
}

static void each_side_reads_the_files_of_its_own_folder(void **state) {
    (void)state;
    build_both(
        "[ $NAP = 0 ] || touch naps; module -include unistd.h '-DVALUE=(access(\"naps\", 0) ? 1 : usleep(2000) + 1)'");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1", "--base-dir=base", "--new-dir=new"), "in one worker", "");
}

static void a_shared_library_does_not_call_the_other_side(void **state) {
    (void)state;
    write_text("one.c", "int hook(void); int one(void) { return hook(); }");
    expect_exit(0, "cc", "-shared", "-fPIC", "-o", "libone.so", "one.c");
    build_both("echo \"int usleep(unsigned); int hook(void) { return $NAP ? usleep($NAP) + 1 : 1; }\" >hook.c;"
               "echo 'int one(void);' >one.h; module hook.c -include one.h '-DVALUE=one()' -L.. -lone "
               "'-Wl,-rpath,$ORIGIN/..'");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "with a worker each", "export symbols");
}

static void a_library_that_is_named_by_a_relative_path_is_each_sides_own(void **state) {
    (void)state;
    build_both(LIBRARY
               "module -include dlfcn.h '-DVALUE=((int (*)(void))dlsym(dlopen(\"./libone.so\", 2), \"one\"))()'");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1", "--base-dir=base", "--new-dir=new"), "with a worker each",
                  "setting");
}

static void a_side_that_sets_the_count_of_threads_gets_its_own_process(void **state) {
    (void)state;
    build_both(
        "[ $NAP = 0 ] && SET=0 || SET='omp_set_num_threads(13)'; module -fopenmp -include omp.h -include unistd.h "
        "\"-DVALUE=($SET, omp_get_max_threads() == 13 ? usleep(2000) + 1 : 1)\"");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "with a worker each", "setting");
}

#ifdef __x86_64__
/* As some compilers do for -ffast-math. */
static void a_module_that_flushes_denormals_gets_its_own_process(void **state) {
    (void)state;
    build_both("[ $NAP = 0 ] && MODE=0x8040 || MODE=0; echo \"#include <unistd.h>\n#include <xmmintrin.h>\n"
               "__attribute__((constructor)) static void set(void) { _mm_setcsr(_mm_getcsr() | $MODE); }\" >mode.h;"
               "module -include mode.h '-DVALUE=(_mm_getcsr() & 0x8000 ? 1 : usleep(2000) + 1)'");
    assert_caught(AB("base/m.so", "new/m.so", "-an=1"), "with a worker each", "changes a setting of its whole process");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_nap_in_a_linked_library_is_seen),
#ifndef __SANITIZE_ADDRESS__
        scratch_test(a_nap_in_a_library_that_is_opened_later_is_seen),
#endif
        scratch_test(a_nap_in_a_templates_static_is_seen),
        scratch_test(hidden_symbols_let_the_sides_share_a_worker),
        scratch_test(each_source_is_compiled_in_its_own_folder),
        scratch_test(each_side_reads_the_files_of_its_own_folder),
        scratch_test(a_shared_library_does_not_call_the_other_side),
        scratch_test(a_library_that_is_named_by_a_relative_path_is_each_sides_own),
        scratch_test(a_side_that_sets_the_count_of_threads_gets_its_own_process),
#ifdef __x86_64__
        scratch_test(a_module_that_flushes_denormals_gets_its_own_process),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
