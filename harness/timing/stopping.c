#include "harness/timing/stopping.h"

#include <math.h>
#include <string.h>

#include "base/device/numbers.h"

static const double TARGET_UNCERTAINTY = 0.005;
static const double STILL_FALLING = 0.99;

/* Seconds. Less than this could fall wholly inside one disturbance, or one step of a clock that is ramping up. */
static const double SHORTEST_PHASE = 0.01;

enum { FEWEST_SAMPLES = 3, FEWEST_FOR_INTERVAL = 6, FEWEST_CONVERGED = 10 };

double klab_median_uncertainty(const double *sorted, size_t count) {
    if (count < FEWEST_FOR_INTERVAL)
        return INFINITY;
    /* The count of samples below the true median is binomial, with a standard deviation of sqrt(n) / 2. */
    const size_t outside = (size_t)fmax(0, floor(((double)count - 1 - 1.96 * sqrt((double)count)) / 2));
    return (sorted[count - 1 - outside] - sorted[outside]) / 2 / klab_quantile(sorted, count, 0.5);
}

double klab_median(const double *samples, size_t count) {
    double sorted[KLAB_MAX_SAMPLES];
    memcpy(sorted, samples, count * sizeof *sorted);
    klab_sort(sorted, count);
    return klab_quantile(sorted, count, 0.5);
}

bool klab_is_warm(const double *samples, size_t count, double elapsed, klab_budget budget) {
    if (count == 0 || elapsed < budget.min_warmup)
        return false;
    if (elapsed >= budget.max_time / 3 || count >= KLAB_MAX_SAMPLES)
        return true;
    /* The last third against the one before it. Windows that grow with the count also see a slow ramp. */
    const size_t third = count / 3;
    return third > 0 && elapsed >= SHORTEST_PHASE &&
           klab_median(samples + count - third, third) >=
               STILL_FALLING * klab_median(samples + count - 2 * third, third);
}

bool klab_has_converged(const double *sorted, size_t count) {
    return klab_median_uncertainty(sorted, count) <= TARGET_UNCERTAINTY;
}

bool klab_has_enough(const double *sorted, size_t count, double elapsed, klab_budget budget) {
    if (budget.exact_samples)
        return count >= budget.exact_samples;
    if (count >= KLAB_MAX_SAMPLES)
        return true;
    if (count < FEWEST_SAMPLES || elapsed < budget.min_time)
        return false;
    return elapsed >= budget.max_time ||
           (count >= FEWEST_CONVERGED && elapsed >= SHORTEST_PHASE && klab_has_converged(sorted, count));
}

static void insert_sorted(double *sorted, size_t count, double value) {
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

static size_t start_of_turn(const klab_series *series, size_t turn) {
    return turn * (KLAB_MAX_SAMPLES / series->turns + 1);
}

void klab_series_add(klab_series *series, double sample) {
    insert_sorted(series->sorted_by_turn + start_of_turn(series, series->count % series->turns),
                  series->count / series->turns, sample);
    insert_sorted(series->sorted, series->count++, sample);
}

static bool each_turn_has_converged(const klab_series *series) {
    for (size_t turn = 0; turn < series->turns; turn++)
        if (!klab_has_converged(series->sorted_by_turn + start_of_turn(series, turn),
                                klab_share(series->count, series->turns, turn)))
            return false;
    return true;
}

bool klab_series_has_converged(const klab_series *series) {
    return klab_has_converged(series->sorted, series->count) || each_turn_has_converged(series);
}

bool klab_series_is_enough(const klab_series *series, double elapsed, klab_budget budget) {
    const size_t count = series->count;
    const bool is_enough = klab_has_enough(series->sorted, count, elapsed, budget);
    if (budget.exact_samples || count >= KLAB_MAX_SAMPLES)
        return is_enough;
    if (count % series->turns != 0)
        return is_enough && elapsed >= budget.max_time && count < 2 * series->turns;
    return is_enough || (count >= FEWEST_CONVERGED * series->turns &&
                         elapsed >= fmax(SHORTEST_PHASE, budget.min_time) && each_turn_has_converged(series));
}
