/* A point's change and its interval. Each round gives one figure, and the spread of those sets the interval. */
#include <math.h>

#include "base/device/numbers.h"
#include "harness/compare/allowance.h"
#include "harness/compare/student.h"

/* The chance that the truth lies above a point's `margin`, and beyond one end of any `reach` in a family. A point that
 * is judged after every round has many chances to be misjudged, so each of them is smaller. */
typedef struct tails {
    double point, family;
} tails;

static const tails JUDGED_ONCE = {0.025, 0.005}, JUDGED_EACH_ROUND = {0.005, 0.0005};

static const double WIDEST = 4.6; /* A factor of 100. With two rounds, Student's t would give astronomical ones. */

enum {
    /* Fewer rounds may agree by luck, where a process falls into one of two modes. */
    ROUNDS_TO_CONFIRM = 8,
    ALLOWANCE_FREEDOM = 10 /* What an assumed drift is worth, in degrees of freedom. */
};

double klab_default_threshold(klab_method method, bool is_gpu) {
    return method == KLAB_ONE_RUN ? 0.06 : method == KLAB_SEVERAL_RUNS ? 0.03 : is_gpu ? 0.01 : 0.02;
}

/* One figure from each round. */
typedef struct series {
    klab_moments times[KLAB_SIDES], changes;
    klab_moments
        by_order[2]; /* The changes of the odd rounds, and of the even ones, in which the other side went first. */
    double lowest;
    double least_squares; /* The sum of the changes' own squared errors, where those are known. */
} series;

static void add_round(series *s, size_t order, double base_time, double new_time, double change) {
    klab_moments_add(&s->times[KLAB_BASE], base_time);
    klab_moments_add(&s->times[KLAB_NEW], new_time);
    klab_moments_add(&s->by_order[order], change);
    s->lowest = s->changes.count ? fmin(s->lowest, change) : change;
    klab_moments_add(&s->changes, change);
}

/* The rounds that both sides have. */
typedef struct matched_rounds {
    series typical;          /* Of those whose samples were paired, */
    series mean, long_turns; /* and their means, by whether they had long turns. */
    series unpaired;
} matched_rounds;

static void match_rounds(const klab_evidence *point, matched_rounds *found) {
    const klab_round *a = point->rounds[KLAB_BASE];
    const klab_round *last = a + point->counts[KLAB_BASE] - 1;
    for (size_t i = 0; i < point->counts[KLAB_NEW]; i++) {
        const klab_round *b = &point->rounds[KLAB_NEW][i];
        while (a < last && a->number < b->number)
            a++;
        if (a->number != b->number)
            continue;
        if (a->pairs == 0 || a->pairs != b->pairs) {
            add_round(&found->unpaired, i % 2, a->time, b->time, b->time - a->time);
            continue;
        }
        add_round(&found->typical, i % 2, a->time, b->time, klab_typical_change(a->paired, b->paired, a->pairs));
        series *mean = a->has_long_turn && b->has_long_turn ? &found->long_turns : &found->mean;
        add_round(mean, i % 2, a->mean.value, b->mean.value, b->mean.value - a->mean.value);
        /* A neighbour's time slices are all alike, so rounds that each caught one can agree closely. */
        mean->least_squares += a->mean.error * a->mean.error + b->mean.error * b->mean.error;
    }
}

/* `rounds` is that of the side with fewer. With no `freedom`, the error is the allowance's. */
static klab_estimate with_interval(const klab_evidence *point, klab_estimate estimate, size_t rounds, size_t freedom) {
    const tails tail = point->took_turns ? JUDGED_EACH_ROUND : JUDGED_ONCE;
    const double family_tail = tail.family / (double)point->family;
    const double assumed_error = klab_drift_allowance(point) /
                                 klab_student_quantile(ALLOWANCE_FREEDOM, JUDGED_ONCE.point) / sqrt((double)rounds);
    estimate.rounds = rounds;
    estimate.error = freedom ? estimate.error : assumed_error;
    freedom = freedom ? freedom : ALLOWANCE_FREEDOM;
    estimate.margin = fmin(klab_student_quantile(freedom, tail.point) * estimate.error, WIDEST);
    estimate.reach = fmin(klab_student_quantile(freedom, family_tail) * estimate.error, WIDEST);
    if (rounds < ROUNDS_TO_CONFIRM)
        estimate.reach = fmax(estimate.reach, klab_student_quantile(ALLOWANCE_FREEDOM, family_tail) * assumed_error);
    return estimate;
}

/* Of the sum or the difference of two groups' means. */
static double pooled_error(klab_moments a, klab_moments b) {
    return sqrt((a.squares + b.squares) / (a.count + b.count - 2) * (1 / a.count + 1 / b.count));
}

/* Going first can be worth more than the threshold, the same in every process. Once each order has two rounds, the
 * orders count alike, and the spread is that within each. */
static klab_estimate of_matched_rounds(const klab_evidence *point, const series *s) {
    const size_t rounds = (size_t)s->changes.count;
    klab_estimate estimate = {.times = {s->times[KLAB_BASE].mean, s->times[KLAB_NEW].mean}, .lowest = s->lowest};
    const bool weighs_orders = s->by_order[0].count >= 2 && s->by_order[1].count >= 2;
    estimate.value = weighs_orders ? (s->by_order[0].mean + s->by_order[1].mean) / 2 : s->changes.mean;
    estimate.error = weighs_orders ? pooled_error(s->by_order[0], s->by_order[1]) / 2 : klab_moments_error(s->changes);
    estimate.error = fmax(estimate.error, sqrt(s->least_squares) / s->changes.count);
    return with_interval(point, estimate, rounds, rounds - 1 - weighs_orders);
}

static klab_estimate of_separate_runs(const klab_evidence *point) {
    klab_moments times[KLAB_SIDES] = {0};
    for (int side = 0; side < KLAB_SIDES; side++)
        for (size_t i = 0; i < point->counts[side]; i++)
            klab_moments_add(&times[side], point->rounds[side][i].time);
    const klab_moments base = times[KLAB_BASE];
    const klab_moments new = times[KLAB_NEW];
    const size_t freedom = point->counts[KLAB_BASE] + point->counts[KLAB_NEW] - 2;
    const klab_estimate estimate = {
        .times = {base.mean, new.mean}, .value = new.mean - base.mean, .error = pooled_error(base, new)};
    return with_interval(point, estimate, klab_min(point->counts[KLAB_BASE], point->counts[KLAB_NEW]), freedom);
}

klab_change klab_change_of(const klab_evidence *point, double threshold) {
    matched_rounds found = {0};
    if (point->took_turns)
        match_rounds(point, &found);
    klab_change change = {.method = KLAB_SEVERAL_RUNS};
    if (found.typical.changes.count > 0) {
        change.method = KLAB_PAIRED_SAMPLES;
        change.typical = of_matched_rounds(point, &found.typical);
        change.mean = of_matched_rounds(point, found.long_turns.changes.count ? &found.long_turns : &found.mean);
    } else if (found.unpaired.changes.count > 0) {
        change.typical = change.mean = of_matched_rounds(point, &found.unpaired);
    } else {
        change.method = point->counts[KLAB_BASE] + point->counts[KLAB_NEW] > 2 ? KLAB_SEVERAL_RUNS : KLAB_ONE_RUN;
        change.typical = change.mean = of_separate_runs(point);
    }
    change.threshold = threshold > 0 ? threshold : klab_default_threshold(change.method, point->is_gpu);
    if (change.method == KLAB_PAIRED_SAMPLES)
        change.threshold = fmax(change.threshold, KLAB_FLOOR_NS / exp(change.typical.times[KLAB_BASE]));
    return change;
}
