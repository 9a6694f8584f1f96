/* klab-wave --plot, and its script by hand. */
#include <string.h>

#include "tests/wave/runs.h"

/* Each frame of a GIF begins with a graphic control block. Compressed bytes could look like its start, but hardly like
 * that with the script's delay too. */
static size_t count_frames(const char *path) {
    size_t bytes = 0;
    size_t frames = 0;
    const char *gif = read_file(path, &bytes);
    assert_memory_equal(gif, "GIF89a", 6);
    for (size_t at = 0; at + 6 <= bytes; at++)
        frames += memcmp(gif + at, "\x21\xf9\x04", 3) == 0 && memcmp(gif + at + 4, "\x0a\x00", 2) == 0;
    return frames;
}

static void a_picture_shows_the_last_snapshot(void **state) {
    (void)state;
    run_small(0, "--steps", "50", "--snapshot-every", "20", "--plot", "|`a` $(b)/it's.SVG");
    assert_contains(read_file("|`a` $(b)/it's.SVG", NULL), "Iteration 40");
    run_small(0, "--steps", "0", "--plot", "wave.pdf", "--overwrite");
    assert_memory_equal(read_file("wave.pdf", NULL), "%PDF", 4);
    run_wave(0, "--rows", "2", "--cols", "2", "--steps", "0", "--plot", "wave.png", "--overwrite");
    assert_memory_equal(read_file("wave.png", NULL), "\x89PNG", 4);
}

static void a_large_grid_is_thinned(void **state) {
    (void)state;
    size_t thinned = 0;
    size_t whole = 0;
    run_wave(0, "--rows", "8", "--cols", "128", "--steps", "0", "--plot", "whole.svg");
    run_wave(0, "--rows", "8", "--cols", "5001", "--steps", "0", "--plot", "thinned.svg", "--overwrite");
    read_file("whole.svg", &whole);
    assert_contains(read_file("thinned.svg", &thinned), " 5000<");
    assert_true(thinned < 2 * whole);
}

static void an_animation_has_at_most_101_frames(void **state) {
    (void)state;
    run_small(0, "--steps", "4", "--snapshot-every", "1", "--plot", "short.gif");
    assert_int_equal(count_frames("short.gif"), 5);
    run_wave(0, "--rows", "6", "--cols", "6", "--steps", "101", "--snapshot-every", "1", "--plot", "long.gif",
             "--overwrite");
    assert_int_equal(count_frames("long.gif"), 51);
}

static void the_script_runs_by_hand(void **state) {
    (void)state;
    const char *script = in_source("plots/wave.gp");
    run_small(0, "--steps", "2", "--snapshot-every", "1");
    expect_exit(0, "sh", "-c", "cat data/*.dat >all.dat");
    expect_exit(0, "gnuplot", "-d", "-e", "rows = 24; cols = 40", "-c", script, "all.dat", "all.gif");
    assert_int_equal(count_frames("all.gif"), 3);
    assert_contains(expect_exit(1, "gnuplot", "-d", "-c", script, "all.dat", "wrong.png").err, "set rows and cols");
}

static void a_missing_gnuplot_is_found_before_the_run(void **state) {
    (void)state;
    const finished run = expect_exit(2, "env", "PATH=.", in_build("klab-wave"), "--plot", "wave.png");
    assert_contains(run.err, "--plot needs gnuplot");
    assert_files(".", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_picture_shows_the_last_snapshot),         scratch_test(a_large_grid_is_thinned),
        scratch_test(an_animation_has_at_most_101_frames),       scratch_test(the_script_runs_by_hand),
        scratch_test(a_missing_gnuplot_is_found_before_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
