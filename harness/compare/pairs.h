/* What the samples of one round say. */
#ifndef KLAB_HARNESS_PAIRS_H
#define KLAB_HARNESS_PAIRS_H

#include <stddef.h>

/* The change of the typical call, as a logarithm: the 20% trimmed mean of the pairs' log ratios. A pair is left out if
 * either sample is over 1.5 times its side's median. */
double klab_typical_change(const double *before, const double *after, size_t pairs);

/* The logarithm of a mean, and its standard error. */
typedef struct klab_log_mean {
    double value, error;
} klab_log_mean;

klab_log_mean klab_log_mean_of(const double *samples, size_t count);

/* A running mean, and the sum of the squared deviations from it. Start from {0}. */
typedef struct klab_moments {
    double count, mean, squares;
} klab_moments;

void klab_moments_add(klab_moments *moments, double value);

/* The mean's standard error; NaN for one value. */
double klab_moments_error(klab_moments moments);

#endif
