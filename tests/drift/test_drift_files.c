/* klab-drift's flags and outputs: bad usage, and that nothing is lost. */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/drift/movies.h"

#define on_cpu(status, ...) run_drift(status, "--backend", "cpu", __VA_ARGS__)
#define assert_refused(words, ...) assert_contains(on_cpu(2, __VA_ARGS__).err, words)
#define assert_files(names) assert_string_equal(expect_exit(0, "ls", "-A").out, names)

static void bad_usage_names_the_flag(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    assert_contains(run_drift(0, "--help").out, "--frames-per-segment N");
    assert_refused("name a table", "-o", "out");
    assert_refused("with -o", "in");
    assert_refused("one table too many", "in", "out");
    assert_refused("cannot read absent", "absent", "-o", "out");
    assert_refused("--segments", "in", "-o", "out", "--segments", "1");
    assert_refused("not both", "in", "-o", "out", "--segments", "5", "--locs-per-segment", "9");
    assert_refused("--locs-per-segment 5000 makes one segment", "in", "-o", "out", "--locs-per-segment", "5000");
    assert_refused("--max-drift must be", "in", "-o", "out", "--max-drift", "nan");
    assert_refused("--max-uncertainty must be", "in", "-o", "out", "--max-uncertainty", "0");
    assert_refused("is text, like the input", "in", "-o", "out.hdf5");
    assert_refused("--units must be", "in", "-o", "out", "--units", "feet");
    assert_refused(".png, .svg or .pdf", "in", "--plot", "out.jpg");
    assert_files("in\n");
}

static void a_rerun_replaces_only_its_own_files(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    on_cpu(0, "in", "-o", "out", "--drift-out", "drift", "--plot", "a.svg");
    on_cpu(0, "in", "-o", "out", "--drift-out", "drift", "--plot", "a.svg", "--segments", "3");
    assert_refused("in exists", "out", "-o", "in");
    expect_exit(0, "sh", "-c", "sed '$s/^999/note/' out >edited; sed '2s/,0,[^,]*/,0,5.000/' out >other");
    assert_refused("edited exists", "in", "-o", "edited");
    assert_refused("other exists", "in", "-o", "other");
    const char *table = "frame,x,y\n0,120.5,33.1\n";
    write_file("b.svg", table, strlen(table));
    assert_refused("--overwrite", "in", "-o", "b.svg");
    assert_refused("--overwrite", "in", "--drift-out", "b.svg");
    assert_refused("--overwrite", "in", "--plot", "b.svg");
    assert_string_equal(read_file("b.svg", NULL), table);
    on_cpu(0, "in", "--drift-out", "b.svg", "--overwrite");
    assert_contains(read_file("b.svg", NULL), "frame,x,y\n0,0.000,0.000\n");
    assert_refused("is the input table", "in", "-o", "in", "--overwrite");
}

/* The file has no blocks beyond its start. Were it read to its end, its zero bytes would be the complaint. */
static void a_table_beyond_memory_is_refused_by_its_start(void **state) {
    (void)state;
    write_movie("in", (movie){.dims = 2, .sites = 20, .frames = 10000, .per_frame = 5});
    assert_int_equal(truncate("in", (off_t)1 << 40), 0);
    assert_refused("in has about 3.", "in", "-o", "out");
    assert_refused("GB of host memory", "in", "-o", "out");
    assert_files("in\n");
}

static void one_frame_has_no_drift(void **state) {
    (void)state;
    const char *text = "x,y,frame\n1,2,7\n3000,2,7\n";
    write_file("in", text, strlen(text));
    const finished run = on_cpu(0, "in", "-o", "out", "--drift-out", "-", "--plot", "flat.svg");
    assert_contains(run.err, "in one frame");
    assert_string_equal(run.out, "frame,x,y\n7,0.000,0.000\n");
    assert_string_equal(read_file("out", NULL), text);
}

static void outputs_never_replace_the_input_or_each_other(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    const char *raw = read_file("in", NULL);
    assert_int_equal(symlink("in", "link"), 0);
    assert_refused("is the input table", "in", "-o", "./in");
    assert_refused("--drift-out link is the input table", "in", "-o", "out", "--drift-out", "link");
    assert_refused("are the same file", "in", "-o", "out", "--drift-out", "./out");
    assert_refused("are the same file", "in", "-o", "-", "--drift-out", "-");
    assert_refused("cannot create the folder in", "in", "-o", "in/out");
    assert_files("in\nlink\n");
    assert_refused("is the input table", "in", "-o", "new/../in");
    assert_string_equal(read_file("in", NULL), raw);
}

static void a_failed_write_leaves_the_old_files(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    write_file("out", "old", 3);
    assert_refused("No space left", "in", "-o", "out", "--drift-out", "/dev/full", "--overwrite");
    assert_string_equal(read_file("out", NULL), "old");
    const char *text = "x [nm],y [nm],frame\n0,0,0\n1,0,2000000000\n900,0,0\n";
    write_file("in", text, strlen(text));
    assert_refused("a row for each", "in", "-o", "out", "--drift-out", "drift");
    assert_files("in\nout\n");
}

/* The program cannot get past opening a pipe that nobody reads, and has its first output open by then. */
static void a_signal_leaves_no_half_file(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const pid_t child = start_program(
        (const char *const[]){in_build("klab-drift"), "in", "-o", "out", "--drift-out", "pipe", "--backend=cpu", NULL},
        NULL);
    const char *partial = test_format("klab-%ld-0.part", (long)child);
    for (siginfo_t ending = {0}; !klab_is_file(partial) && ending.si_pid == 0; usleep(1000))
        assert_int_equal(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT), 0);
    kill(child, SIGTERM);
    assert_int_equal(finish_program(child).status, 128 + SIGTERM);
    assert_files("in\npipe\n");
}

static void pipes_and_new_folders_work(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    on_cpu(0, "in", "-o", "a/b/out");
    const finished piped = expect_exit(0, "sh", "-c", "cat in | \"$0\" - -o - --backend cpu", in_build("klab-drift"));
    assert_string_equal(piped.out, read_file("a/b/out", NULL));
}

/* It has enough rows for every loop that the threads share. */
static void the_threads_do_not_change_the_result(void **state) {
    (void)state;
    write_movie("in", (movie){.dims = 2, .sites = 200, .frames = 1300, .per_frame = 40});
    const char *command = "OMP_WAIT_POLICY=passive OMP_NUM_THREADS=$1 \"$0\" in -o $2 --backend cpu";
    expect_exit(0, "sh", "-c", command, in_build("klab-drift"), "1", "one");
    expect_exit(0, "sh", "-c", command, in_build("klab-drift"), "5", "five");
    expect_exit(0, "cmp", "one", "five");
    assert_contains(expect_exit(2, "sh", "-c", command, in_build("klab-drift"), "5", "/dev/full").err, "No space left");
}

static void a_small_table_stays_on_the_cpu_unless_a_gpu_is_named(void **state) {
    (void)state;
    write_movie("in", SMALL_MOVIE);
    run_drift(2, "in", "-o", "new/out", "--device", "999");
    assert_files("in\n");
    assert_contains(run_drift(0, "in", "-o", "out").err, "evaluations on cpu");
}

static void plots_come_in_three_formats(void **state) {
    (void)state;
    write_movie("in", (movie){.dims = 3, .sites = 20, .frames = 200, .per_frame = 5});
    on_cpu(0, "in", "--plot", "|it's `a` $(b).svg");
    assert_contains(read_file("|it's `a` $(b).svg", NULL), "z of a half");
    on_cpu(0, "in", "--plot", "a.PNG");
    assert_memory_equal(read_file("a.PNG", NULL), "\x89PNG", 4);
    on_cpu(0, "in", "--plot", "a.pdf", "--drift-out", "drift");
    assert_memory_equal(read_file("a.pdf", NULL), "%PDF", 4);
    expect_exit(0, "gnuplot", "-c", in_source("plots/drift.gp"), "drift", "by-hand.svg");
    assert_contains(read_file("by-hand.svg", NULL), "drift (nm)");
    assert_contains(expect_exit(2, "env", "PATH=.", in_build("klab-drift"), "in", "--plot", "b.png").err,
                    "--plot needs gnuplot");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(bad_usage_names_the_flag),
        scratch_test(a_rerun_replaces_only_its_own_files),
        scratch_test(a_table_beyond_memory_is_refused_by_its_start),
        scratch_test(one_frame_has_no_drift),
        scratch_test(outputs_never_replace_the_input_or_each_other),
        scratch_test(a_failed_write_leaves_the_old_files),
        scratch_test(a_signal_leaves_no_half_file),
        scratch_test(pipes_and_new_folders_work),
        scratch_test(the_threads_do_not_change_the_result),
        scratch_test(a_small_table_stays_on_the_cpu_unless_a_gpu_is_named),
        scratch_test(plots_come_in_three_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
