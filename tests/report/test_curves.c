/* Plots along whichever axis or knob a run varied. */
#include "harness/report/figures.h"
#include "tests/report/rows.h"

/* The names of the plots that the rows call for, each followed by a space. */
static const char *plots_of(const GString *csv) {
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_TEXT(names);
    KLAB_SCOPED(klab_figures_free) klab_figures figures = {.all = g_ptr_array_new()};
    assert_ok(klab_table_parse(&results, csv->str, csv->len, "csv"));
    klab_figures_choose(&results, &figures);
    for (size_t i = 0; i < figures.all->len; i++)
        g_string_append_printf(names, "%s ", ((klab_figure *)figures.all->pdata[i])->name->str);
    g_string_replace(names, "-blur-cuda-cold", "", 0);
    return test_format("%s", names->str);
}

static const char *draw(const GString *csv, const char *plot) {
    if (run_program("env", "gnuplot", "--version").status != 0)
        skip();
    assert_ok(klab_file_write("results.csv", csv));
    expect_exit(0, in_build("klab"), "report", ".");
    return read_file(test_format("plots/%s.svg", plot), NULL);
}

/* `n` is the size. */
static void add_grid(GString *csv, int sizes, int steps) {
    for (int n = 1000; n <= 1000 * sizes; n += 1000)
        for (int step = 1; step <= steps; step++)
            ADD_ROW(csv, .variant = "tiled", .params = test_format("n=%d steps=%d", n, step),
                    .series = test_format("steps=%d", step), .size = n, .ns = n + step);
}

static const char *plots_of_grid(int sizes, int steps) {
    KLAB_LOCAL_TEXT(csv);
    add_grid(csv, sizes, steps);
    return plots_of(csv);
}

static void the_plots_follow_what_was_varied(void **state) {
    (void)state;
    assert_string_equal(plots_of_grid(5, 1), "rate-steps-1 ");
    assert_string_equal(plots_of_grid(1, 2), "bars ");
    assert_string_equal(plots_of_grid(1, 3), "sweep-steps-n-1000 bars ");
    assert_string_equal(plots_of_grid(1, 24), "sweep-steps-n-1000 ");
    assert_string_equal(plots_of_grid(2, 24), "sweep-steps-n-1000 sweep-steps-n-2000 ");
    assert_string_equal(plots_of_grid(4, 3), "rate-steps-1 rate-steps-2 rate-steps-3 sweep-steps-n-1000 "
                                             "sweep-steps-n-2000 sweep-steps-n-3000 sweep-steps-n-4000 ");
}

static void a_size_axis_that_barely_moves_the_size_gets_a_curve(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    for (int n = 1000; n < 1020; n++)
        ADD_ROW(csv, .variant = "tiled", .params = test_format("n=%d", n), .size = n, .ns = n);
    assert_string_equal(plots_of(csv), "sweep-n ");
    assert_contains(draw(csv, "sweep-blur-cuda-cold-n"), ">1015<");
}

static void words_make_no_curve(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    const char *const problems[] = {"mode=up", "mode=inf", "mode=0x10", "mode=e", "mode=1-2", "mode=1e999", "mode=1"};
    for (size_t i = 0; i < KLAB_LENGTH(problems); i++)
        ADD_ROW(csv, .variant = "tiled", .params = problems[i], .series = problems[i], .ns = 1000);
    assert_string_equal(plots_of(csv), "bars ");
}

static void real_values_and_equal_axes_are_drawn(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    const char *const values[] = {"1e-05", "-2.5", "0", "1.5"};
    for (size_t i = 0; i < KLAB_LENGTH(values); i++) {
        const char *params = test_format("a=%s ab=%s b=3", values[i], values[i]);
        ADD_ROW(csv, .variant = "tiled", .params = params, .series = params, .ns = 1000, .limit_ns = 800);
    }
    const char *plot = draw(csv, "sweep-blur-cuda-cold-a-ab-b-3");
    const char *const texts[] = {
        "rate against the axis a=ab<", "cold cache, b=3<", ">-2.5<", ">1e-05<", ">1.5<", ">limit<"};
    for (size_t i = 0; i < KLAB_LENGTH(texts); i++)
        assert_contains(plot, texts[i]);
    assert_lacks(plot, ">-2<");
}

static void a_knob_is_drawn_with_its_default(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    ADD_ROW(csv, .variant = "baseline", .ns = 9000);
    ADD_ROW(csv, .variant = "auto", .chosen = "tiled depth=77", .ns = 2000);
    ADD_ROW(csv, .variant = "tiled", .knobs = "depth=1 rows=4", .ns = 4000);
    assert_string_equal(plots_of(csv), "bars ");
    ADD_ROW(csv, .variant = "tiled", .knobs = "rows=4", .chosen = "depth=7", .ns = 1000);
    ADD_ROW(csv, .variant = "tiled", .knobs = "depth=13 rows=4", .ns = 3000);
    ADD_ROW(csv, .variant = "tiled", .knobs = "depth=19 rows=4", .status = "wrong");
    assert_string_equal(plots_of(csv), "knob-depth-n-1000 bars ");
    const char *plot = draw(csv, "knob-blur-cuda-cold-depth-n-1000");
    const char *const texts[] = {">tiled (best at 7)<", ">baseline<", ">auto<", ">13<"};
    for (size_t i = 0; i < KLAB_LENGTH(texts); i++)
        assert_contains(plot, texts[i]);
    assert_lacks(plot, ">77<");
    assert_lacks(plot, ">19<");
    expect_exit(0, "env", "gnuplot", "-d", "-c", "plots/knob.gp", "results.csv", "mine.svg", "depth");
    assert_string_equal(read_file("mine.svg", NULL), plot);
}

static void the_script_runs_by_hand(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    add_grid(csv, 2, 5);
    const char *plot = draw(csv, "sweep-blur-cuda-cold-steps-n-2000");
    expect_exit(0, "env", "gnuplot", "-d", "-c", "plots/sweep.gp", "results.csv", "mine.svg", "steps", "blur", "cuda",
                "cold", "n=2000");
    assert_string_equal(read_file("mine.svg", NULL), plot);
    assert_contains(
        expect_exit(1, "env", "gnuplot", "-d", "-c", "plots/sweep.gp", "results.csv", "mine.svg", "step").err,
        "no timed row of the case has that axis");
}

/* 27 stands for the default depth, which a row leaves out of its `knobs`. */
static void a_real_run_is_drawn_along_its_knob_and_axis(void **state) {
    (void)state;
    if (run_program("env", "gnuplot", "--version").status != 0)
        skip();
    expect_exit(0, "env", "KLAB_CEILINGS=0", in_build("klab"), "run", "wave_step", "--backend=cpu",
                "--variant=wavefront", "-anx=ny=16", "-asteps=1..3", "--knob=depth=2,27", "--benchmark_dry_run",
                "--out=run", "--report");
    assert_contains(read_file("run/plots/knob-wave_step-cpu-cold-depth-nx-16-ny-16-steps-3.svg", NULL), ">27<");
    assert_true(klab_is_file("run/plots/sweep-wave_step-cpu-cold-steps-nx-16-ny-16.svg"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_plots_follow_what_was_varied),
        scratch_test(a_size_axis_that_barely_moves_the_size_gets_a_curve),
        scratch_test(words_make_no_curve),
        scratch_test(real_values_and_equal_axes_are_drawn),
        scratch_test(a_knob_is_drawn_with_its_default),
        scratch_test(the_script_runs_by_hand),
        scratch_test(a_real_run_is_drawn_along_its_knob_and_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
