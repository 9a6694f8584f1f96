/* klab-wave's numbers and its report, on each back end. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <klab/wave.h>

#include "tests/wave/runs.h"

/* The run's snapshot `n * every` is golden snapshot n, for n below `count`. */
static void assert_golden(const char *folder, size_t every, size_t count) {
    for (size_t n = 0; n < count; n++)
        assert_all_near(read_snapshot(folder, n * every, SMALL_CELLS),
                        read_snapshot(in_source("tests/golden/wave"), n, SMALL_CELLS), SMALL_CELLS, 1e-10);
}

static void snapshots_match_the_golden_run(void **state) {
    (void)state;
    assert_string_equal(run_small(0, "--steps", "600", "--snapshot-every", "200", "--quiet").out, "");
    assert_files("data", "00000.dat\n00001.dat\n00002.dat\n00003.dat\n");
    assert_golden("data", 1, 4);
}

static void single_steps_match_it_too(void **state) {
    (void)state;
    run_small(0, "--steps", "200", "--snapshot-every", "1", "--out", "a/b");
    assert_int_equal(count_files("a/b"), 201);
    assert_golden("a/b", 200, 2);
}

static void steps_past_the_last_multiple_are_not_saved(void **state) {
    (void)state;
    assert_contains(run_small(0, "--steps", "599", "--snapshot-every", "200").out, "is of iteration 400");
    assert_int_equal(count_files("data"), 3);
    assert_golden("data", 1, 3);
}

static void no_steps_save_the_pulse(void **state) {
    (void)state;
    assert_contains(run_small(0, "--steps", "0").out, "no kernel runs");
    assert_files("data", "00000.dat\n");
    assert_golden("data", 1, 1);
}

/* An odd grid, and an interval that takes a long call and a single step. */
static void a_shorter_dt_follows_the_reference(void **state) {
    (void)state;
    enum { ROWS = 5, COLUMNS = 7, CELLS = ROWS * COLUMNS, STEPS = 250001 };
    run_wave(0, "--rows", "5", "--cols", "7", "--dt", "0.5", "--steps", "500002", "--snapshot-every", "250001");
    double fields[4][CELLS];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            fields[0][i * COLUMNS + j] = fields[1][i * COLUMNS + j] =
                exp(-4 * (pow(i - 2.5, 2) / ROWS + pow(j - 3.5, 2) / COLUMNS));
    const klab_wave_problem problem = {.nx = COLUMNS, .ny = ROWS, .steps = 2 * STEPS, .dt = 0.5};
    assert_ok(klab_wave_reference(
        &(klab_call){.problem = &problem, .buffers = {fields[0], fields[1], fields[2], fields[3]}}));
    /* The mean has no restoring force, so its rounding errors add up as the steps to the power of 1.5. */
    assert_all_near(read_snapshot("data", 2, CELLS), fields[3], CELLS, 1e-6);
}

static double figure_after(const char *report, const char *label) {
    assert_contains(report, label);
    return strtod(strstr(report, label) + strlen(label), NULL);
}

/* Against the library's own plan for the problem, and the device's limits. */
static void assert_occupancy(const char *report, const klab_launch *launch) {
    const klab_device *gpu = test_device();
    const double threads = figure_after(report, "threads per block");
    const double blocks = figure_after(report, "blocks per SM");
    const double active = figure_after(report, "active warps per SM");
    const double most = figure_after(report, "maximum warps per SM");
    const double registers = figure_after(report, "\n  registers");
    assert_contains(report, launch->name);
    assert_contains(report, "limited by");
    assert_near(threads, launch->block.x * launch->block.y, 0);
    assert_near(figure_after(report, "\n  grid"), launch->grid.x * launch->grid.y, 0);
    assert_near(active, blocks * threads / 32, 0);
    assert_near(most, gpu->threads_per_processor / 32.0, 0);
    assert_near(figure_after(report, "\n  occupancy"), 100 * active / most, 0.051);
    assert_true(blocks >= 1 && registers >= 16 && blocks * threads * registers <= gpu->registers_per_processor);
    assert_true(blocks * figure_after(report, "\n  shared memory") <= (double)gpu->shared_per_processor);
}

static void assert_report(const char *report) {
    const klab_wave_problem problem = {.nx = 128, .ny = 128, .steps = 1000};
    klab_wave *wave = NULL;
    assert_ok(klab_wave_open(&wave, &problem, &(klab_options){.backend = test_backend()}));
    const klab_plan plan = *klab_wave_plan(wave);
    klab_wave_close(wave);
    assert_contains(report, test_device()->name);
    assert_contains(report, test_format(" %s, 1000 steps a call", plan.chosen));
    assert_true(figure_after(report, "Elapsed time") > 0);
    if (test_backend() == KLAB_CUDA)
        assert_occupancy(report, &plan.launches[0]);
    else
        assert_contains(report, "a CPU has no occupancy");
}

enum { SIDE = 128, COURSE_CELLS = SIDE * SIDE };

/* With half weights on the walls, the scheme keeps it. */
static double mean_level(const double *u) {
    double sum = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            sum += u[i * SIDE + j] * (i % (SIDE - 1) ? 1 : 0.5) * (j % (SIDE - 1) ? 1 : 0.5);
    return sum / ((SIDE - 1) * (SIDE - 1));
}

/* The pulse is half a cell off centre, so its one symmetry is about the diagonal. */
static void assert_sound(const double *u, double level) {
    double peak = 0;
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            assert_near(u[i * SIDE + j], u[j * SIDE + i], 1e-8);
            peak = fmax(peak, fabs(u[i * SIDE + j]));
        }
    }
    require(peak > 0.02 && peak <= 1, "the highest wave is %g", peak);
    /* Nothing restores the level, so at worst an ulp of it a step adds up to 1e-18 x steps^2 / 2. */
    assert_near(mean_level(u), level, 5e-6);
}

/* A GPU runs the course problem in full, and a CPU a tenth of it. */
static void a_long_run_stays_bounded_and_symmetric(void **state) {
    (void)state;
    const size_t last = test_backend() == KLAB_CUDA ? 1000 : 100;
    const finished run = last == 1000 ? expect_exit(0, in_build("klab-wave")) : run_wave(0, "--steps", "1e5");
    assert_int_equal(count_files("data"), last + 1);
    const double level = mean_level(read_snapshot("data", 0, COURSE_CELLS));
    for (size_t number = 0; number <= last; number += 10)
        assert_sound(read_snapshot("data", number, COURSE_CELLS), level);
    assert_report(run.out);
}

/* On both sides of the size from which the default is the limit itself. */
static void the_default_dt_keeps_small_grids_bounded(void **state) {
    (void)state;
    const size_t grids[][2] = {{2, 2}, {3, 2}, {4, 4}, {8, 8}, {5, 9}, {2, 62}, {60, 4}};
    for (size_t i = 0; i < KLAB_LENGTH(grids); i++) {
        const size_t cells = grids[i][0] * grids[i][1];
        run_wave(0, "--rows", test_format("%zu", grids[i][0]), "--cols", test_format("%zu", grids[i][1]), "--steps",
                 "2e5", "--snapshot-every", "9999", "--overwrite");
        for (size_t number = 0; number <= 20; number++)
            assert_all_near(read_snapshot("data", number, cells), test_memory(cells * sizeof(double)), cells, 2.6);
    }
}

static void a_grid_beyond_memory_is_refused(void **state) {
    (void)state;
    assert_contains(run_wave(2, "--rows", "2e9", "--cols", "2e9").err, "does not fit: it needs at least 1.28e+11 GB");
    assert_files(".", "");
}

static void only_a_short_run_takes_the_cpu_by_default(void **state) {
    (void)state;
    assert_contains(expect_exit(0, in_build("klab-wave"), "--steps", "10").out, "cpu");
    if (test_backend() != KLAB_CUDA)
        return;
    assert_contains(expect_exit(0, in_build("klab-wave"), "--steps", "10", "--device", "0").out, test_device()->name);
    assert_contains(expect_exit(0, in_build("klab-wave"), "--snapshot-every", "1000000").out, test_device()->name);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(snapshots_match_the_golden_run),
        scratch_test(single_steps_match_it_too),
        scratch_test(steps_past_the_last_multiple_are_not_saved),
        scratch_test(no_steps_save_the_pulse),
        scratch_test(a_shorter_dt_follows_the_reference),
        scratch_test(a_long_run_stays_bounded_and_symmetric),
        scratch_test(the_default_dt_keeps_small_grids_bounded),
        scratch_test(a_grid_beyond_memory_is_refused),
        scratch_test(only_a_short_run_takes_the_cpu_by_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
