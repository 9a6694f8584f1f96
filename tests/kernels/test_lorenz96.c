/* The Lorenz-96 family, through its public interface, against things that do not depend on the reference. */
#include <math.h>

#include <klab/bitround.h>
#include <klab/klab.h>
#include <klab/lorenz96.h>

#include "tests/support/families.h"

static void run_in_place(klab_lorenz96 *model, double *x, size_t count) {
    double *out = misaligned(NULL, count);
    assert_ok(klab_lorenz96_run(model, misaligned(x, count), out, NULL));
    fetch(x, out, count * sizeof *x);
    klab_lorenz96_close(model);
}

static void advance(klab_lorenz96_problem problem, const klab_options *options, double *x) {
    klab_lorenz96 *model = NULL;
    assert_ok(klab_lorenz96_step_open(&model, &problem, options));
    run_in_place(model, x, problem.k * klab_max(problem.members, 1));
}

static void work_by_hand(const klab_options *options) {
    double x[] = {1, 2, 3, 4, 5, 8, 8, 8, 8, 8};
    const double f[] = {(2 - 4) * 5 - 1 + 8,
                        (3 - 5) * 1 - 2 + 8,
                        (4 - 1) * 2 - 3 + 8,
                        (5 - 2) * 3 - 4 + 8,
                        (1 - 3) * 4 - 5 + 8,
                        0,
                        0,
                        0,
                        0,
                        0};
    klab_lorenz96 *model = NULL;
    assert_ok(
        klab_lorenz96_tendency_open(&model, &(klab_lorenz96_problem){.k = 5, .members = 2, .forcing = 8}, options));
    run_in_place(model, x, KLAB_LENGTH(x));
    assert_all_near(x, f, KLAB_LENGTH(x), 0);
}

static void the_tendency_wraps_within_each_member(void **state) {
    (void)state;
    for_each_variant(klab_lorenz96_tendency_variants, work_by_hand);
}

static const double *golden_member(const char *run, int member, size_t values) {
    size_t bytes = 0;
    const void *rows = read_file(in_source(test_format("tests/golden/lorenz96/%s/state_%d", run, member)), &bytes);
    assert_int_equal(bytes, values * sizeof(double));
    return rows;
}

static void follow_the_original(const klab_options *options) {
    enum { K = 36, MEMBERS = 3, ROWS = 50 };
    for (size_t steps = 1; steps < ROWS; steps += 16) {
        double x[MEMBERS][K];
        for (int member = 0; member < MEMBERS; member++)
            memcpy(x[member], golden_member("plain", member, ROWS * K), sizeof x[member]);
        advance((klab_lorenz96_problem){.k = K, .members = MEMBERS, .steps = steps, .forcing = 8}, options, x[0]);
        for (int member = 0; member < MEMBERS; member++)
            assert_all_near(x[member], golden_member("plain", member, ROWS * K) + steps * K, K, 1e-12);
    }
}

static void trajectories_match_the_original_program(void **state) {
    (void)state;
    for_each_variant(klab_lorenz96_step_variants, follow_the_original);
}

static void online_bitround_matches_the_original_program(void **state) {
    (void)state;
    enum { K = 10, ROWS = 30 };
    const klab_options options = {.backend = test_backend(), .variant = "baseline"};
    const double *golden = golden_member("bitround-online", 1, ROWS * K);
    double x[K];
    klab_bitround *rounder = NULL;
    memcpy(x, golden, sizeof x);
    assert_ok(klab_bitround_open(&rounder, &(klab_bitround_problem){.n = K, .bits = 12}, &options));
    for (size_t row = 2; row < ROWS; row += 2) {
        advance((klab_lorenz96_problem){.k = K, .steps = 2, .forcing = 8}, &options, x);
        double *rounded = on_backend(x, sizeof x);
        assert_ok(klab_bitround_run(rounder, rounded, rounded, NULL));
        fetch(x, rounded, sizeof x);
        assert_all_near(x, golden + row * K, K, 0);
    }
    klab_bitround_close(rounder);
}

/* The largest change in the state at time 0.25 when `steps` is doubled. */
static double change_on_refining(klab_lorenz96_scheme scheme, size_t steps) {
    enum { K = 12 };
    double x[2][K];
    for (size_t fine = 0; fine < 2; fine++) {
        klab_fill_uniform(KLAB_F64, x[fine], K, -4, 8, 1);
        advance(
            (klab_lorenz96_problem){
                .k = K, .steps = steps << fine, .forcing = 8, .dt = 0.25 / (double)(steps << fine), .scheme = scheme},
            &(klab_options){.backend = test_backend(), .variant = "baseline"}, x[fine]);
    }
    double change = 0;
    for (size_t i = 0; i < K; i++)
        change = fmax(change, fabs(x[0][i] - x[1][i]));
    return change;
}

static void each_scheme_has_its_order(void **state) {
    (void)state;
    const double orders[] = {[KLAB_LORENZ96_RK4] = 4, [KLAB_LORENZ96_EULER] = 1, [KLAB_LORENZ96_SMOOTHED] = 2};
    for (klab_lorenz96_scheme scheme = 0; scheme < KLAB_LENGTH(orders); scheme++)
        assert_near(log2(change_on_refining(scheme, 100) / change_on_refining(scheme, 200)), orders[scheme], 0.1);
}

static void the_climate_is_the_known_one(void **state) {
    (void)state;
    enum { K = 40, MEMBERS = 2000, VALUES = K * MEMBERS };
    double *x = test_memory(VALUES * sizeof *x);
    klab_fill_uniform(KLAB_F64, x, VALUES, -4, 8, 2);
    advance((klab_lorenz96_problem){.k = K, .members = MEMBERS, .steps = 1000, .forcing = 8},
            &(klab_options){.backend = test_backend(), .variant = test_backend() == KLAB_CPU ? "baseline" : "auto"}, x);
    double mean = 0;
    double square = 0;
    for (size_t i = 0; i < VALUES; i++) {
        mean += x[i] / VALUES;
        square += x[i] * x[i] / VALUES;
    }
    assert_near(mean, 2.341, 0.03);
    assert_near(sqrt(square - mean * mean), 3.640, 0.02);
    assert_near(square / (8 * mean), 1, 0.01); /* The forcing's work balances the damping. */
}

/* Two members a hair apart, pulled back together after each unit of time. */
static void nearby_states_part_at_the_known_rate(void **state) {
    (void)state;
    enum { K = 40, SETTLING = 20, UNITS = 600 };
    const double hair = 1e-8;
    double x[2][K];
    double growth = 0;
    klab_fill_uniform(KLAB_F64, x, 2 * K, -4, 8, 3);
    for (int unit = -SETTLING; unit < UNITS; unit++) {
        advance((klab_lorenz96_problem){.k = K, .members = 2, .steps = 100, .forcing = 8},
                &(klab_options){.backend = test_backend()}, x[0]);
        double distance = 0;
        for (size_t i = 0; i < K; i++)
            distance = hypot(distance, x[1][i] - x[0][i]);
        for (size_t i = 0; i < K; i++)
            x[1][i] = x[0][i] + (x[1][i] - x[0][i]) * hair / distance;
        growth += unit >= 0 ? log(distance / hair) : 0;
    }
    assert_near(growth / UNITS, 1.68, 0.1);
}

static void bad_problems_are_refused(void **state) {
    (void)state;
    klab_lorenz96 *model = NULL;
    assert_fails(klab_lorenz96_step_open(&model, &(klab_lorenz96_problem){.k = 3}, NULL), KLAB_INVALID, "at least 4");
    assert_fails(klab_lorenz96_step_open(&model, &(klab_lorenz96_problem){.k = 4, .dt = -1}, NULL), KLAB_INVALID, "dt");
    assert_fails(klab_lorenz96_step_open(&model, &(klab_lorenz96_problem){.k = 4, .scheme = 3}, NULL), KLAB_INVALID,
                 "scheme");
    assert_fails(klab_lorenz96_step_open(&model, &(klab_lorenz96_problem){.k = SIZE_MAX / 2, .members = 3}, NULL),
                 KLAB_NO_MEMORY, "address");
    assert_fails(klab_lorenz96_run(model, &(double){0}, &(double){0}, NULL), KLAB_INVALID, "not open");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(the_tendency_wraps_within_each_member),
        scratch_test(trajectories_match_the_original_program),
        scratch_test(online_bitround_matches_the_original_program),
        scratch_test(each_scheme_has_its_order),
        scratch_test(the_climate_is_the_known_one),
        scratch_test(nearby_states_part_at_the_known_rate),
        scratch_test(bad_problems_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
