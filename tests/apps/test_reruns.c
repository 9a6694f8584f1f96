/* The programs' one rule for files that are already there: what a rerun replaces, and where it stops. */
#include <string.h>

#include "tests/support/elastic_runs.h"

#define PROGRAMS                                                                                                       \
    "wave() { \"$0\"wave --backend cpu -q --snapshot-every 1 \"$@\"; }; "                                              \
    "lorenz() { \"$0\"lorenz96 --backend cpu -q \"$@\"; }; "                                                           \
    "elastic() { \"$0\"elastic --backend cpu -q config.json \"$@\"; }; "                                               \
    "gfc() { \"$0\"gfc \"$@\"; }; "
#define shell(status, script) expect_exit(status, "bash", "-ec", test_format(PROGRAMS "%s", script), in_build("klab-"))
#define assert_files(folder, names) assert_string_equal(shell(0, "echo $(LC_ALL=C ls -A " folder ")").out, names "\n")

static const char *all_files(void) {
    return shell(0, "find . -type f | sort | xargs cksum").out;
}

/* It names the file and the flag, and changes nothing. With the flag it runs. */
static void assert_needs_overwrite(const char *command, const char *file) {
    const char *before = all_files();
    const char *error = shell(2, command).err;
    assert_contains(error, file);
    assert_contains(error, "--overwrite");
    assert_string_equal(all_files(), before);
    shell(0, test_format("%s --overwrite", command));
    shell(0, command);
}

static void require_lorenz(void) {
    if (!klab_is_file(in_build("klab-lorenz96")))
        skip();
}

static void wave_keeps_a_run_of_another_grid(void **state) {
    (void)state;
    shell(0, "wave --rows 6 --cols 8 --steps 3");
    assert_needs_overwrite("wave --rows 8 --cols 6 --steps 3", "data/00000.dat");
    assert_needs_overwrite("wave --rows 9 --cols 9 --steps 1", "data/00000.dat");
    assert_files("data", "00000.dat 00001.dat");
}

static void wave_replaces_its_run_but_leaves_no_tail(void **state) {
    (void)state;
    shell(0, "wave --steps 2; cp -r data copy; wave --steps 3 --dt 0.5 --out copy; wave --steps 3");
    shell(0, "cp data/00002.dat data/20240101.dat; echo mine > data/00009.dat; echo mine > data/1.dat");
    assert_needs_overwrite("wave --steps 1", "data/00002.dat");
    assert_files("data", "00000.dat 00001.dat 00009.dat 1.dat 20240101.dat");
    assert_needs_overwrite("wave --steps 9", "data/00009.dat");
    shell(0, "rm data/0000[01].dat");
    assert_needs_overwrite("wave --rows 4 --steps 1", "data/00002.dat");
    shell(0, "mkdir other; head -c 131072 /dev/zero > other/00000.dat");
    assert_needs_overwrite("wave --steps 0 --out other", "other/00000.dat");
}

static void only_a_picture_that_klab_drew_is_replaced(void **state) {
    (void)state;
    const char *const kinds[][2] = {{"png", "pngcairo"}, {"svg", "svg"}, {"pdf", "pdfcairo"}, {"gif", "gif"}};
    for (size_t i = 0; i < KLAB_LENGTH(kinds); i++) {
        shell(0, test_format("gnuplot -d -e 'set terminal %s; plot x' > mine.%s", kinds[i][1], kinds[i][0]));
        assert_needs_overwrite(test_format("wave --rows 4 --cols 4 --steps 0 --plot mine.%s", kinds[i][0]), "mine.");
    }
}

static void lorenz96_keeps_other_programs_files(void **state) {
    (void)state;
    require_lorenz();
    use_golden("converged");
    assert_needs_overwrite("lorenz -t 0.1", "config.json");
    shell(0, "echo 'It was fast.' > performance");
    assert_needs_overwrite("lorenz -t 0.1", "performance");
    shell(0, "head -c 288 K.dat > other_1");
    assert_needs_overwrite("lorenz -t 0.1 -o other", "other_1");
    shell(0, "mkdir study; echo a,b > study/summary.csv");
    assert_needs_overwrite("lorenz --study study -t 0.1 -w 1 --starts 1 --largest 300", "study/summary.csv");
}

static void lorenz96_replaces_its_run_but_mixes_none(void **state) {
    (void)state;
    require_lorenz();
    shell(0, "cp \"$KLAB_SOURCE\"/tests/golden/lorenz96/plain/[cps]* .; rm stdout; chmod u+w *");
    shell(0, "lorenz -t 1 -e 3; lorenz -t 0.1 -k 7 -e 5 -c 1; echo 'These are notes of mine, on it.' > state_2024");
    assert_needs_overwrite("lorenz -t 0.1 -e 3", "state_3");
    assert_files("", "config.json performance state_0 state_1 state_2 state_2024");
    assert_needs_overwrite("lorenz -t 0.2 -e 3 -m /dev/null", "performance");
    assert_needs_overwrite("lorenz -t 0.3 -e 3 -m /dev/null -j /dev/null", "config.json");
    assert_files("", "state_0 state_1 state_2 state_2024");
    shell(0, "for pass in 1 2; do for name in a b; do lorenz -t 0.1 -o $name -m $name.ms; done; done");
}

static void elastic_replaces_its_run_but_mixes_none(void **state) {
    (void)state;
    use_golden("pore-shear");
    configure("'eiter': 0, 'niter': 5");
    shell(0, "elastic --out out");
    configure("'devices': [0, 0]");
    shell(0, "elastic --out out --plot; elastic --out out --plot");
    assert_needs_overwrite("elastic --out out", "out/fields_48.png");
    configure("'devices': 0");
    assert_needs_overwrite("elastic --out out", "out/P_48_p1.dat");
    assert_files("out", "P_48_p0.dat Ux_48_p0.dat Uy_48_p0.dat tauXX_48_p0.dat tauXY_48_p0.dat tauYY_48_p0.dat");
    shell(0, "echo mine > out/Uy_48_p0.dat");
    assert_needs_overwrite("elastic --out out", "out/Uy_48_p0.dat");
}

static void gfc_replaces_a_stream_or_the_same_values(void **state) {
    (void)state;
    shell(0, "seq 1000000 1030000 > a; seq 1000001 1030001 > b; cp a mine; : > empty");
    shell(0, "gfc -c b -o a.gfc; gfc -c a -o a.gfc; gfc -d a.gfc -o a; gfc -d a.gfc -o empty; cmp empty mine");
    assert_needs_overwrite("gfc -c a -o mine", "mine");
    assert_needs_overwrite("gfc -d a.gfc -o mine", "mine");
    assert_needs_overwrite("gfc -d a.gfc -o b", "b exists");
    shell(0, "cmp a b; cmp a mine");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(wave_keeps_a_run_of_another_grid),          scratch_test(wave_replaces_its_run_but_leaves_no_tail),
        scratch_test(only_a_picture_that_klab_drew_is_replaced), scratch_test(lorenz96_keeps_other_programs_files),
        scratch_test(lorenz96_replaces_its_run_but_mixes_none),  scratch_test(elastic_replaces_its_run_but_mixes_none),
        scratch_test(gfc_replaces_a_stream_or_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
