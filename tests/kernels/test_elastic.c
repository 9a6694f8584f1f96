/* The elasticity library: ranges of rows, the reach of a cut, peaks, stability and bad problems. */
#include <math.h>

#include <klab/elastic.h>
#include <klab/klab.h>

#include "tests/support/families.h"

enum { NX = 75, NY = 29, CELLS = NX * NY, ROOM = (NX + 1) * (NY + 1), FIELDS = 4 };

static const klab_elastic_problem WHOLE = {
    .nx = NX, .ny = NY, .dx = 0.9, .dy = 1.1, .dt = 0.3, .dampx = 0.02, .dampy = 0.03};

/* Ux, Uy, Vx and Vy on the host. */
typedef struct motion {
    double at[FIELDS][ROOM];
} motion;

static size_t width_of(size_t field) {
    return NX + (field % 2 == 0);
}

static const double *noise(uint64_t seed) {
    double *values = test_memory(ROOM * sizeof *values);
    klab_fill_uniform(KLAB_F64, values, ROOM, -1, 1, seed);
    return values;
}

/* Steps a problem whose row 0 is row `skipped` of one seeded solid. What the step does not write is NaN. */
static const motion *step(klab_elastic_problem problem, const klab_options *options, size_t skipped) {
    int8_t mask[CELLS];
    float k[CELLS];
    for (size_t i = 0; i < CELLS; i++)
        mask[i] = (int8_t)(klab_random(7, i) % 5 != 0);
    klab_fill_uniform(KLAB_F32, k, CELLS, 0.2, 1, 8);
    const size_t cells = NX * problem.ny;
    const klab_elastic_material material = {on_backend(mask + skipped * NX, cells),
                                            on_backend(k + skipped * NX, cells * sizeof *k),
                                            on_backend(k + skipped * NX, cells * sizeof *k)};
    double *from[FIELDS];
    double *to[FIELDS];
    for (size_t f = 0; f < FIELDS; f++) {
        from[f] = misaligned(noise(f) + skipped * width_of(f), (problem.ny + f % 2) * width_of(f));
        to[f] = misaligned(NULL, ROOM);
    }
    klab_elastic_step *handle = NULL;
    assert_ok(klab_elastic_step_open(&handle, &problem, options));
    assert_ok(klab_elastic_step_run(handle, material, (klab_elastic_motion){from[0], from[1], from[2], from[3]},
                                    (klab_elastic_motion){to[0], to[1], to[2], to[3]}, NULL));
    motion *result = test_memory(sizeof *result);
    for (size_t f = 0; f < FIELDS; f++)
        fetch(result->at[f], to[f], sizeof result->at[f]);
    klab_elastic_step_close(handle);
    return result;
}

static void check_range(klab_elastic_problem problem, const klab_options *options, const motion *whole) {
    const motion *part = step(problem, options, 0);
    const size_t end_row = problem.first_row + problem.row_count;
    for (size_t f = 0; f < FIELDS; f++) {
        const size_t begin = problem.first_row * width_of(f);
        const size_t end = (end_row + (f % 2 && end_row == NY)) * width_of(f);
        assert_all_near(part->at[f] + begin, whole->at[f] + begin, end - begin, 1e-13);
        for (size_t i = 0; i < ROOM; i++)
            require((i >= begin && i < end) || isnan(part->at[f][i]), "field %zu was written at %zu", f, i);
    }
}

static void check_ranges(const klab_options *options) {
    if (options->backend == KLAB_CUDA && strcmp(options->variant, "baseline") == 0)
        return; /* It takes no range. */
    const size_t ranges[][2] = {{0, 1}, {0, 9}, {4, 4}, {3, 22}, {NY - 5, 4}, {NY - 1, 1}, {0, NY}};
    klab_elastic_problem problem = WHOLE;
    for (problem.steps = 1; problem.steps <= KLAB_ELASTIC_MAX_RANGE_STEPS; problem.steps++) {
        problem.first_row = problem.row_count = 0;
        const motion *whole = step(problem, options, 0);
        for (size_t i = 0; i < KLAB_LENGTH(ranges); i++) {
            problem.first_row = ranges[i][0];
            problem.row_count = ranges[i][1];
            check_range(problem, options, whole);
        }
    }
}

static void a_range_writes_its_rows_and_no_others(void **state) {
    (void)state;
    for_each_variant(klab_elastic_step_variants, check_ranges);
}

static void check_cut(const klab_options *options) {
    enum { SKIPPED = 6, ROWS = 17 };
    for (size_t steps = 1; steps <= 6; steps++) {
        klab_elastic_problem problem = WHOLE;
        problem.steps = steps;
        const motion *whole = step(problem, options, 0);
        problem.ny = ROWS;
        const motion *cut = step(problem, options, SKIPPED);
        for (size_t f = 0; f < FIELDS; f++)
            assert_all_near(cut->at[f] + steps * width_of(f), whole->at[f] + (SKIPPED + steps) * width_of(f),
                            (ROWS - 2 * steps) * width_of(f), 1e-13);
        /* No thinner halo would do. */
        double miss = 0;
        for (size_t i = (steps - 1) * (NX + 1); i < steps * (NX + 1); i++)
            miss = fmax(miss, fabs(cut->at[0][i] - whole->at[0][SKIPPED * (NX + 1) + i]));
        assert_true(miss > 1e-11);
    }
}

static void the_error_of_a_cut_travels_one_row_an_iteration(void **state) {
    (void)state;
    for_each_variant(klab_elastic_step_variants, check_cut);
}

/* Steps a seeded solid of any size. The velocities of its first rows, which are fixed and unused, are NaN. */
static void step_into(double *result, size_t room, const klab_elastic_problem *problem, const klab_options *options) {
    int8_t *mask = test_memory(room);
    float *moduli = test_memory(2 * room * sizeof *moduli);
    for (size_t i = 0; i < room; i++)
        mask[i] = (int8_t)(klab_random(7, i) % 5 != 0);
    klab_fill_uniform(KLAB_F32, moduli, 2 * room, 0.2, 1, 8);
    const float *both = on_backend(moduli, 2 * room * sizeof *moduli);
    const klab_elastic_material material = {on_backend(mask, room), both, both + room};
    klab_fill_uniform(KLAB_F64, result, FIELDS * room, -1, 1, 9);
    for (size_t i = 0; i < problem->nx; i++)
        result[2 * room + i] = result[3 * room + i] = NAN;
    double *from = misaligned(result, FIELDS * room);
    double *to = misaligned(NULL, FIELDS * room);

    klab_elastic_step *handle = NULL;
    assert_ok(klab_elastic_step_open(&handle, problem, options));
    for (int call = 0; call < 2; call++) /* The second meets the first one's scratch. */
        assert_ok(klab_elastic_step_run(handle, material,
                                        (klab_elastic_motion){from, from + room, from + 2 * room, from + 3 * room},
                                        (klab_elastic_motion){to, to + room, to + 2 * room, to + 3 * room}, NULL));
    fetch(result, to, FIELDS * room * sizeof *result);
    klab_elastic_step_close(handle);
}

/* A strip of `packed` keeps 104 columns, a lane has 4, and a pass is 12 iterations. */
static void packed_and_strips_agree_bit_for_bit(void **state) {
    (void)state;
    if (test_backend() != KLAB_CUDA || is_too_new("packed"))
        skip();
    const size_t sizes[][3] = {{2, 2, 13},    {5, 40, 24},   {103, 11, 1},  {104, 12, 12},
                               {105, 24, 11}, {206, 25, 41}, {313, 150, 62}};
    const int64_t knobs[][3] = {{0, 0, 0}, {12, 2, 0}, {50, 1, 4}, {1000, 1, 7}, {1000, 2, 20}};
    for (size_t i = 0; i < KLAB_LENGTH(sizes); i++) {
        klab_elastic_problem problem = WHOLE;
        problem.nx = sizes[i][0];
        problem.ny = sizes[i][1];
        problem.steps = sizes[i][2];
        problem.corner_mask = i % 2 ? KLAB_ELASTIC_CORNER_ANY : KLAB_ELASTIC_CORNER_ORIGINAL;
        const size_t room = (problem.nx + 1) * (problem.ny + 1);
        const size_t bytes = FIELDS * room * sizeof(double);
        double *want = test_memory(bytes);
        double *got = test_memory(bytes);
        step_into(want, room, &problem, &(klab_options){.backend = KLAB_CUDA, .variant = "strips"});
        for (size_t k = 0; k < KLAB_LENGTH(knobs); k++) {
            klab_options options = {.backend = KLAB_CUDA, .variant = "packed"};
            memcpy(options.knobs, knobs[k], sizeof knobs[k]);
            step_into(got, room, &problem, &options);
            require(memcmp(got, want, bytes) == 0, "size %zu differs with knobs %zu", i, k);
        }
    }
}

/* Plants `value` at the end of `row` in both fields of a grid large enough for threads, whose peak is otherwise 0.5. */
static void check_peak(const klab_options *options, size_t first_row, size_t rows, size_t row, double value,
                       double want_x, double want_y) {
    enum { SIDE = 301, COUNT = (SIDE + 1) * (SIDE + 1) };
    const klab_elastic_problem problem = {.nx = SIDE, .ny = SIDE, .first_row = first_row, .row_count = rows};
    const double *fields[2];
    for (size_t f = 0; f < 2; f++) {
        double *values = test_memory(COUNT * sizeof *values);
        for (size_t i = 0; i < COUNT; i++)
            values[i] = i % 3 ? -0.5 : 0.25;
        values[(row + 1) * (SIDE + 1 - f) - 1] = value;
        fields[f] = misaligned(values, COUNT);
    }
    klab_elastic_peaks *peaks = NULL;
    double found[2];
    double *out = on_backend(NULL, sizeof found);
    assert_ok(klab_elastic_peaks_open(&peaks, &problem, options));
    assert_ok(klab_elastic_peaks_run(peaks, fields[0], fields[1], out, NULL));
    fetch(found, out, sizeof found);
    klab_elastic_peaks_close(peaks);
    require((isnan(want_x) ? isnan(found[0]) : found[0] == want_x) &&
                (isnan(want_y) ? isnan(found[1]) : found[1] == want_y),
            "%s: peaks %g and %g, expected %g and %g", options->variant, found[0], found[1], want_x, want_y);
}

static void peaks_keep_to_their_range_and_keep_nan(void **state) {
    (void)state;
    for (const klab_variant *const *variant = klab_elastic_peaks_variants; *variant; variant++) {
        if ((*variant)->backend != test_backend())
            continue;
        const klab_options options = {.backend = test_backend(), .variant = (*variant)->name};
        check_peak(&options, 0, 0, 0, -3, 3, 3);
        check_peak(&options, 0, 0, 7, -NAN, NAN, NAN);
        check_peak(&options, 0, 0, 300, -INFINITY, INFINITY, INFINITY);
        check_peak(&options, 200, 101, 301, 3, 0.5, 3);
        check_peak(&options, 10, 200, 9, NAN, 0.5, 0.5);
        check_peak(&options, 10, 200, 209, 3, 3, 3);
        check_peak(&options, 10, 200, 210, NAN, 0.5, 0.5);
    }
}

/* Only a pore in the first of a corner's four cells tells the two rules apart. */
static void by_default_any_pore_masks_a_corner(void **state) {
    (void)state;
    int8_t mask[] = {0, 1, 1, 1};
    float moduli[] = {1, 1, 1, 1};
    double ux[] = {0, 0, 0, 1, 1, 1};
    double uy[6] = {0};
    double stresses[4][4];
    klab_elastic_problem problem = {.nx = 2, .ny = 2};
    const klab_call call = {
        .problem = &problem,
        .buffers = {mask, moduli, moduli, ux, uy, stresses[0], stresses[1], stresses[2], stresses[3]}};
    assert_ok(klab_elastic_stress_reference(&call));
    assert_near(stresses[3][0], 0, 0);
    problem.corner_mask = KLAB_ELASTIC_CORNER_ORIGINAL;
    assert_ok(klab_elastic_stress_reference(&call));
    assert_near(stresses[3][0], 1, 0);
}

static void the_stable_dt_is_the_root_of_its_condition(void **state) {
    (void)state;
    const klab_elastic_problem problem = {.dx = 0.5, .dy = 0.25, .rho0 = 2, .dampx = 0.3, .dampy = 1.7};
    const double dt = klab_elastic_stable_dt(&problem, 8);
    assert_near(dt, sqrt(1 - dt * 1.7 / 2) / (2 * sqrt(4 + 16)), 1e-15);
}

static void bad_problems_are_refused(void **state) {
    (void)state;
    typedef klab_elastic_problem problem;
    assert_fails(klab_elastic_step_validate(&(problem){.nx = 1, .ny = 5, .dt = 1}), KLAB_INVALID, "nx and ny");
    assert_fails(klab_elastic_step_validate(&(problem){.nx = 5, .ny = 5}), KLAB_INVALID, "dt");
    assert_fails(klab_elastic_stress_validate(&(problem){.nx = 5, .ny = 5, .dx = NAN}), KLAB_INVALID, "dx");
    assert_fails(klab_elastic_stress_validate(&(problem){.nx = 5, .ny = 5, .row_count = 2}), KLAB_INVALID, "range");
    assert_fails(klab_elastic_peaks_validate(&(problem){.nx = 5, .ny = 5, .first_row = 4, .row_count = 2}),
                 KLAB_INVALID, "fit");
    assert_fails(klab_elastic_step_validate(&(problem){.nx = 5, .ny = 5, .dt = 1, .steps = 5, .row_count = 2}),
                 KLAB_INVALID, "at most 4");

    klab_elastic_peaks *peaks = NULL;
    double *values = on_backend(NULL, ROOM * sizeof *values);
    assert_ok(klab_elastic_peaks_open(&peaks, &WHOLE, &(klab_options){.backend = test_backend()}));
    assert_fails(klab_elastic_peaks_run(peaks, values, values, NULL, NULL), KLAB_INVALID, "twice");
    klab_elastic_peaks_close(peaks);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(a_range_writes_its_rows_and_no_others),
        scratch_test(the_error_of_a_cut_travels_one_row_an_iteration),
        scratch_test(packed_and_strips_agree_bit_for_bit),
        scratch_test(peaks_keep_to_their_range_and_keep_nan),
        scratch_test(by_default_any_pore_masks_a_corner),
        scratch_test(the_stable_dt_is_the_root_of_its_condition),
        scratch_test(bad_problems_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
