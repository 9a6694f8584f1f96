/* The wave family, through its public interface, against things that do not depend on the reference. */
#include <math.h>

#include <klab/wave.h>

#include "tests/support/families.h"

typedef struct fields {
    double *previous, *current;
} fields;

static fields new_fields(size_t cells) {
    return (fields){test_memory(cells * sizeof(double)), test_memory(cells * sizeof(double))};
}

static void advance(klab_wave_problem problem, const klab_options *options, fields state) {
    const size_t cells = problem.nx * problem.ny;
    double *const current = misaligned(state.current, cells);
    const fields made = {problem.steps > 1 ? misaligned(NULL, cells) : NULL, misaligned(NULL, cells)};
    klab_wave *wave = NULL;
    assert_ok(klab_wave_open(&wave, &problem, options));
    assert_ok(klab_wave_run(wave, misaligned(state.previous, cells), current, made.previous, made.current, NULL));
    fetch(state.previous, made.previous ? made.previous : current, cells * sizeof(double));
    fetch(state.current, made.current, cells * sizeof(double));
    klab_wave_close(wave);
}

static void follow_the_original(const klab_options *options) {
    enum { ROWS = 24, COLUMNS = 40 };
    const fields state = new_fields(ROWS * COLUMNS);
    const double dt = klab_wave_stable_dt(&(klab_wave_problem){0});
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            state.previous[i * COLUMNS + j] = state.current[i * COLUMNS + j] =
                exp(-4 * (pow(i - ROWS / 2.0, 2) / ROWS + pow(j - COLUMNS / 2.0, 2) / COLUMNS));
    for (int snapshot = 0; snapshot <= 3; snapshot++) {
        size_t bytes = 0;
        const void *golden = read_file(in_source(test_format("tests/golden/wave/%05d.dat", snapshot)), &bytes);
        assert_int_equal(bytes, ROWS * COLUMNS * sizeof(double));
        assert_all_near(state.current, golden, ROWS * COLUMNS, 1e-10);
        advance((klab_wave_problem){.nx = COLUMNS, .ny = ROWS, .steps = 199, .dt = dt}, options, state);
        advance((klab_wave_problem){.nx = COLUMNS, .ny = ROWS, .dt = dt}, options, state);
    }
}

static void snapshots_match_the_original_program(void **state) {
    (void)state;
    for_each_variant(klab_wave_variants, follow_the_original);
}

/* Mode (p, q), times `amplitude`. */
static void set_mode(double *field, klab_wave_problem problem, double p, double q, double amplitude) {
    for (size_t i = 0; i < problem.ny; i++)
        for (size_t j = 0; j < problem.nx; j++)
            field[i * problem.nx + j] = amplitude * cos(p * M_PI * (double)i / (double)(problem.ny - 1)) *
                                        cos(q * M_PI * (double)j / (double)(problem.nx - 1));
}

static void swing_with_cells(double dy, const klab_options *options) {
    const klab_wave_problem problem = {.nx = 101, .ny = 37, .steps = 83, .c = 1.5, .dx = 0.7, .dy = dy, .dt = 0.3};
    const double p = 5;
    const double q = 31;
    /* The scheme's own dispersion relation. */
    const double along_y = problem.c * problem.dt / problem.dy * sin(p * M_PI / 2 / (double)(problem.ny - 1));
    const double along_x = problem.c * problem.dt / problem.dx * sin(q * M_PI / 2 / (double)(problem.nx - 1));
    const double turn = 2 * asin(hypot(along_x, along_y));

    const size_t cells = problem.nx * problem.ny;
    const fields state = new_fields(cells);
    const fields exact = new_fields(cells);
    set_mode(state.previous, problem, p, q, cos(-turn));
    set_mode(state.current, problem, p, q, 1);
    set_mode(exact.previous, problem, p, q, cos(82 * turn));
    set_mode(exact.current, problem, p, q, cos(83 * turn));
    advance(problem, options, state);
    assert_all_near(state.previous, exact.previous, cells, 1e-11);
    assert_all_near(state.current, exact.current, cells, 1e-11);
}

static void swing_as_a_mode(const klab_options *options) {
    swing_with_cells(1.1, options);
    swing_with_cells(0.7, options);
}

static void exact_modes_keep_their_shape_and_frequency(void **state) {
    (void)state;
    for_each_variant(klab_wave_variants, swing_as_a_mode);
}

/* The case has only square cells at the stability limit, for which `strips` and `relay` have kernels of their own. */
static void every_depth_takes_other_cells_and_steps(void **state) {
    (void)state;
    const char *const variant = test_backend() == KLAB_CUDA ? "relay" : "wavefront";
    for (int depth = 1; depth <= 24; depth++) {
        swing_as_a_mode(&(klab_options){.backend = test_backend(), .variant = variant, .knobs = {depth}});
        if (test_backend() == KLAB_CUDA && depth <= 16)
            swing_as_a_mode(&(klab_options){.backend = KLAB_CUDA, .variant = "strips", .knobs = {depth}});
    }
}

/* The checkerboard is the mode that grows at the limit. From rest it swings up to 1 / sqrt(1 - 0.99^2). */
static void the_default_dt_bounds_a_checkerboard(void **state) {
    (void)state;
    const klab_wave_problem problems[] = {{.nx = 4, .ny = 4, .steps = 1001},
                                          {.nx = 70, .ny = 33, .steps = 1001, .c = 3, .dx = 0.5, .dy = 2}};
    for (const klab_wave_problem *problem = problems; problem < problems + KLAB_LENGTH(problems); problem++) {
        const fields board = new_fields(problem->nx * problem->ny);
        set_mode(board.previous, *problem, (double)problem->ny - 1, (double)problem->nx - 1, 1);
        set_mode(board.current, *problem, (double)problem->ny - 1, (double)problem->nx - 1, 1);
        advance(*problem, &(klab_options){.backend = test_backend()}, board);
        const double half_turn = asin(0.99);
        assert_near(board.current[0], cos(2003 * half_turn) / cos(half_turn), 1e-8);
    }
}

/* Against the true wave on the unit square, at time 0.4, in the corner where the mode is largest. */
static double error_on_grid(size_t intervals) {
    const double h = 1 / (double)intervals;
    const klab_wave_problem problem = {
        .nx = intervals + 1, .ny = intervals + 1, .steps = intervals, .dx = h, .dy = h, .dt = 0.4 * h};
    const double frequency = M_PI * hypot(1, 2);
    const fields state = new_fields(problem.nx * problem.ny);
    set_mode(state.previous, problem, 1, 2, cos(frequency * problem.dt));
    set_mode(state.current, problem, 1, 2, 1);
    advance(problem, &(klab_options){.backend = test_backend(), .variant = "baseline"}, state);
    return fabs(state.current[0] - cos(frequency * 0.4));
}

static void the_scheme_is_of_second_order(void **state) {
    (void)state;
    assert_near(log2(error_on_grid(64) / error_on_grid(128)), 2, 0.05);
}

static void bad_problems_and_buffers_are_refused(void **state) {
    (void)state;
    const klab_options options = {.backend = test_backend()};
    klab_wave_problem problem = {.nx = 1, .ny = 4, .steps = 2};
    klab_wave *wave = NULL;
    assert_fails(klab_wave_open(&wave, &problem, &options), KLAB_INVALID, "nx and ny");
    problem.nx = 4;
    problem.dt = 0.71;
    assert_fails(klab_wave_open(&wave, &problem, &options), KLAB_INVALID, "unstable");
    problem.dt = NAN;
    assert_fails(klab_wave_open(&wave, &problem, &options), KLAB_INVALID, "dt must be");
    problem.dt = sqrt(0.5);
    assert_fails(klab_wave_open(&wave, &problem, &(klab_options){.backend = test_backend(), .variant = "best"}),
                 KLAB_INVALID, "'best'");
    assert_null(wave);

    assert_ok(klab_wave_open(&wave, &problem, &options));
    double *field = on_backend(NULL, 64 * sizeof *field);
    assert_fails(klab_wave_run(wave, field, field + 16, NULL, field + 48, NULL), KLAB_INVALID, "NULL");
    assert_fails(klab_wave_run(wave, field, field + 16, field + 32, field, NULL), KLAB_INVALID, "in place");
    klab_wave_close(wave);
}

/* The chooser, told that the GPU is a Turing. What it then picks must be among the kernels that such a card has. */
static void older_cards_fall_back(void **state) {
    (void)state;
    klab_device turing = *test_device();
    turing.arch = 75;
    size_t planned = 0;
    for (const klab_variant *const *variant = klab_wave_variants; *variant; variant++) {
        const klab_call call = {.variant = *variant,
                                .device = &turing,
                                .problem = &(klab_wave_problem){.nx = 128, .ny = 128, .steps = 1000}};
        klab_plan plan = {0};
        if ((*variant)->backend != test_backend() || strcmp((*variant)->name, "auto") != 0)
            continue;
        assert_ok((*variant)->plan(&call, &plan));
        assert_true(*plan.chosen);
        assert_null(strstr(plan.chosen, "cluster"));
        planned++;
    }
    assert_int_equal(planned, 1);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(snapshots_match_the_original_program),    scratch_test(exact_modes_keep_their_shape_and_frequency),
        scratch_test(the_default_dt_bounds_a_checkerboard),    scratch_test(the_scheme_is_of_second_order),
        scratch_test(bad_problems_and_buffers_are_refused),    scratch_test(older_cards_fall_back),
        scratch_test(every_depth_takes_other_cells_and_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
