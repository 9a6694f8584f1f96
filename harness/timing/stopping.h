/* When to stop warming up and when to stop sampling, as pure functions of the samples and the time spent. */
#ifndef KLAB_HARNESS_STOPPING_H
#define KLAB_HARNESS_STOPPING_H

#include <stdbool.h>
#include <stddef.h>

#include "base/io/order.h"

enum { KLAB_MAX_SAMPLES = 2000 };

/* In wall-clock seconds, restoring and flushing included. */
typedef struct klab_budget {
    double max_time; /* For sampling. Warming up may take a third as much again. */
    double min_time, min_warmup;
    size_t exact_samples; /* Not zero: take just so many. */
} klab_budget;

/* Of at most KLAB_MAX_SAMPLES, which stay in their order. */
double klab_median(const double *samples, size_t count);

/* Half the width of the median's 95% interval, over the median; infinite with fewer than 6 samples. It comes from order
 * statistics, so it assumes nothing about the shape of the distribution. */
double klab_median_uncertainty(const double *sorted, size_t count);

/* `samples` are in the order taken. */
bool klab_is_warm(const double *samples, size_t count, double elapsed, klab_budget budget);

bool klab_has_converged(const double *sorted, size_t count);
bool klab_has_enough(const double *sorted, size_t count, double elapsed, klab_budget budget);

enum { KLAB_MAX_TURNS = 8 };

/* The samples of inputs that take turns. Start from {.turns = ...}. Where the time depends on the data, the samples
 * fall into clusters, and their median is known as soon as each input's own is. */
typedef struct klab_series {
    size_t turns, count;
    double sorted[KLAB_MAX_SAMPLES];
    double sorted_by_turn[KLAB_MAX_SAMPLES + KLAB_MAX_TURNS];
} klab_series;

void klab_series_add(klab_series *series, double sample);
bool klab_series_has_converged(const klab_series *series);

/* It ends on a whole round, so that each input weighs the same, unless there is no time for two. */
bool klab_series_is_enough(const klab_series *series, double elapsed, klab_budget budget);

#endif
