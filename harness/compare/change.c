#include "harness/compare/change.h"

#include <math.h>

static const double NINE_IN_TEN = 1.28; /* Standard errors. */
static const double ROUNDING = 1e-12;   /* So that exactly 1% counts as 1%. */

/* A mean that is over the threshold in every round, and by this many standard errors, keeps a point from passing. */
static const double LIKELY_ERRORS = 3;

static bool reaches(double value, double threshold) {
    return value + ROUNDING >= log1p(threshold);
}

static bool has_risen(const klab_estimate *estimate, double threshold) {
    return reaches(estimate->value, threshold) && estimate->value > estimate->reach;
}

const klab_estimate *klab_deciding_estimate(const klab_change *change) {
    const klab_estimate *typical = &change->typical;
    const klab_estimate *mean = &change->mean;
    const double threshold = change->threshold;
    const bool is_far_above = reaches(mean->value - typical->value, threshold);
    if (has_risen(mean, threshold))
        return is_far_above || !has_risen(typical, threshold) ? mean : typical;
    const bool has_likely_risen = reaches(fmin(mean->lowest, mean->value - LIKELY_ERRORS * mean->error), threshold);
    return has_likely_risen && (is_far_above || !reaches(typical->value, threshold)) ? mean : typical;
}

klab_trend klab_trend_of(const klab_change *change) {
    const klab_estimate *estimate = klab_deciding_estimate(change);
    const double size = fabs(estimate->value);
    if (reaches(size, change->threshold))
        return size <= estimate->reach ? KLAB_UNSURE : estimate->value > 0 ? KLAB_SLOWER : KLAB_FASTER;
    return klab_leaves_room(change, 0) ? KLAB_UNSURE : KLAB_SAME;
}

double klab_interval_low(const klab_change *change) {
    const klab_estimate *estimate = klab_deciding_estimate(change);
    return estimate->value - (reaches(estimate->value, change->threshold) ? estimate->reach : estimate->margin);
}

double klab_interval_high(const klab_change *change) {
    const klab_estimate *estimate = klab_deciding_estimate(change);
    return estimate->value + (reaches(-estimate->value, change->threshold) ? estimate->reach : estimate->margin);
}

bool klab_leaves_room(const klab_change *change, double accepted) {
    const klab_estimate *estimate = klab_deciding_estimate(change);
    return reaches(estimate->value + estimate->margin, accepted + change->threshold);
}

bool klab_rose_in_every_round(const klab_change *change) {
    return reaches(fmax(change->typical.lowest, change->mean.lowest), change->threshold);
}

bool klab_is_open(const klab_change *change, double accepted) {
    const klab_trend trend = klab_trend_of(change);
    if (trend == KLAB_SLOWER && expm1(klab_deciding_estimate(change)->value) > accepted)
        return false;
    /* One slow sample lifts the mean of its round, and of all rounds by just one standard error. */
    const double doubt = change->mean.rounds > 1 ? change->mean.error : 0;
    const bool mean_may_rise = reaches(change->mean.value - doubt, accepted + change->threshold);
    return trend == KLAB_UNSURE || klab_leaves_room(change, accepted) || mean_may_rise;
}

double klab_smallest_seen(const klab_change *change) {
    return expm1(fmax(log1p(change->threshold), change->typical.margin) + NINE_IN_TEN * change->typical.error);
}
