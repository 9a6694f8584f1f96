/* The stopping rules and the limit, on made-up numbers. */
#include <math.h>

#include <klab/klab.h>

#include "harness/timing/stopping.h"
#include "tests/support/support.h"

static const klab_budget BUDGET = {.max_time = 1};

static double unit(uint64_t seed, size_t index) {
    return (double)(klab_random(seed, index) >> 11) * 0x1p-53;
}

/* Skewed like real timings; the true median is 1 + spread ln 2. */
static void draw(double *samples, size_t count, double spread, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        samples[i] = 1 - spread * log(1 - unit(seed, i));
    klab_sort(samples, count);
}

static void quantiles_interpolate(void **state) {
    (void)state;
    const double sorted[] = {1, 2, 4, 8};
    assert_near(klab_quantile(sorted, 4, 0), 1, 0);
    assert_near(klab_quantile(sorted, 4, 0.5), 3, 0);
    assert_near(klab_quantile(sorted, 4, 0.75), 5, 0);
    assert_near(klab_quantile(sorted, 4, 1), 8, 0);
    assert_near(klab_quantile(sorted, 1, 0.5), 1, 0);
}

static void a_converged_median_is_within_half_a_percent(void **state) {
    (void)state;
    const double spread = 0.03;
    size_t close = 0;
    double samples[KLAB_MAX_SAMPLES];
    for (uint64_t seed = 0; seed < 200; seed++) {
        size_t count = 0;
        do
            draw(samples, ++count, spread, seed);
        while (!klab_has_enough(samples, count, 0.5, BUDGET));
        assert_true(klab_has_converged(samples, count));
        close += fabs(klab_quantile(samples, count, 0.5) / (1 + spread * log(2)) - 1) <= 0.005;
    }
    assert_in_range(close, 180, 200);
}

static void noise_stops_at_the_wall_cap(void **state) {
    (void)state;
    double samples[KLAB_MAX_SAMPLES];
    draw(samples, 50, 1, 1);
    assert_false(klab_has_enough(samples, 50, 0.99, BUDGET));
    assert_true(klab_has_enough(samples, 50, 1, BUDGET));
    assert_false(klab_has_converged(samples, 50));
    assert_false(klab_has_enough(samples, 2, 100, BUDGET));
    draw(samples, KLAB_MAX_SAMPLES, 1, 1);
    assert_true(klab_has_enough(samples, KLAB_MAX_SAMPLES, 0, BUDGET));
}

static void the_users_minimums_hold(void **state) {
    (void)state;
    double samples[20];
    draw(samples, 20, 0, 1);
    assert_false(klab_has_converged(samples, 5));
    assert_true(klab_has_enough(samples, 20, 0.1, BUDGET));
    assert_false(klab_has_enough(samples, 20, 1.5, (klab_budget){.max_time = 1, .min_time = 2}));
    assert_false(klab_has_enough(samples, 19, 9, (klab_budget){.max_time = 1, .exact_samples = 20}));
    assert_true(klab_has_enough(samples, 1, 0, (klab_budget){.max_time = 1, .exact_samples = 1}));
    assert_false(klab_is_warm(samples, 20, 0.5, (klab_budget){.max_time = 1, .min_warmup = 0.6}));
}

static void warming_up_lasts_while_the_times_fall(void **state) {
    (void)state;
    double samples[300];
    for (size_t i = 0; i < KLAB_LENGTH(samples); i++)
        samples[i] = i < 60 ? 2 - (double)i / 60 : 1;
    size_t count = 0;
    while (!klab_is_warm(samples, count, 0.001 * (double)count, BUDGET))
        count++;
    assert_in_range(count, 60, 150);
    assert_true(klab_is_warm(samples, 1, 0.4, BUDGET)); /* One slow run has used up the time for it. */
}

/* Each input takes `step` longer than the one before, and each sample 1 ms of the wall cap. */
static const klab_series *sample_in_turns(size_t turns, double step, double spread, klab_budget budget) {
    static klab_series series;
    series = (klab_series){.turns = turns};
    while (!klab_series_is_enough(&series, 1e-3 * (double)series.count, budget))
        klab_series_add(&series,
                        (1 + step * (double)(series.count % turns)) * (1 + spread * unit(turns, series.count)));
    return &series;
}

static void a_time_that_depends_on_the_input_still_converges(void **state) {
    (void)state;
    const klab_series *two = sample_in_turns(2, 4, 0.001, BUDGET);
    assert_int_equal(two->count, 20);
    assert_true(klab_series_has_converged(two));
    assert_near(klab_quantile(two->sorted, two->count, 0.5), 3, 0.01);
    const klab_series *seven = sample_in_turns(7, 1, 0.001, BUDGET);
    assert_int_equal(seven->count, 70);
    assert_near(klab_quantile(seven->sorted, seven->count, 0.5), 4, 0.01);
    assert_int_equal(sample_in_turns(7, 0, 0.001, BUDGET)->count, 14);

    const klab_series *noisy = sample_in_turns(7, 1, 1, BUDGET);
    assert_int_equal(noisy->count, 1001);
    assert_false(klab_series_has_converged(noisy));
    assert_int_equal(sample_in_turns(7, 1, 1, (klab_budget){.max_time = 1e-9})->count, 3);
    assert_int_equal(sample_in_turns(7, 1, 1, (klab_budget){.max_time = 1, .exact_samples = 100})->count, 100);
    assert_int_equal(sample_in_turns(7, 1, 1, (klab_budget){.max_time = 100})->count, KLAB_MAX_SAMPLES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_interpolate),
        cmocka_unit_test(a_converged_median_is_within_half_a_percent),
        cmocka_unit_test(noise_stops_at_the_wall_cap),
        cmocka_unit_test(the_users_minimums_hold),
        cmocka_unit_test(warming_up_lasts_while_the_times_fall),
        cmocka_unit_test(a_time_that_depends_on_the_input_still_converges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
