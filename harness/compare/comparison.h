/* Two sides joined by key, with a verdict for each point and an exit status for all. */
#ifndef KLAB_HARNESS_COMPARISON_H
#define KLAB_HARNESS_COMPARISON_H

#include "harness/compare/gate.h"
#include "harness/compare/side.h"

/* From the most urgent to the least. */
typedef enum klab_verdict {
    KLAB_VERDICT_FAILED, /* Wrong, crashed, or no longer able to launch. */
    KLAB_VERDICT_SLOWER,
    KLAB_VERDICT_UNCHECKED, /* The base checked its answer, and the new side does not. */
    KLAB_VERDICT_LOOSER,
    KLAB_VERDICT_UNMEASURED,
    KLAB_VERDICT_ACCEPTED, /* Slower, within what the gate file accepts. */
    KLAB_VERDICT_FASTER,
    KLAB_VERDICT_UNSURE,
    KLAB_VERDICT_FIXED, /* Only the new side could time it. */
    KLAB_VERDICT_MISSING,
    KLAB_VERDICT_ADDED,
    KLAB_VERDICT_SAME,
    KLAB_VERDICT_SKIPPED, /* The variant declines it on both sides. */
    KLAB_VERDICT_COUNT
} klab_verdict;

typedef struct klab_compared {
    const char *name;
    klab_key key;
    const klab_side_point *sides[KLAB_SIDES]; /* NULL where it is absent. */
    klab_policy policy;
    klab_verdict verdict;
    const char *cause; /* Why it is unmeasured. */
    klab_loss loss;
    bool has_change;
    klab_change change;
    bool fails, is_undecided; /* Its say in the exit status. */
    size_t rank;
} klab_compared;

typedef struct klab_comparison_rules {
    const klab_gate_file *gate;
    bool gate_is_implicit; /* It was not asked for; so if it names none of the points, they all gate. */
    double threshold;      /* A fraction, or 0 for the default. */
    bool allows_other_devices;
    bool may_have_fallen_back; /* The runs were free to use the CPU for want of a GPU. */
} klab_comparison_rules;

/* Start from {0}. It points into the sides and the gate file. */
typedef struct klab_verdicts {
    const klab_side *sides;
    klab_comparison_rules rules;
    klab_compared *points;  /* In the order of the runs. */
    klab_compared **ranked; /* Those that set the status first, then by verdict, then the largest change first. */
    size_t count;
    size_t tally[KLAB_VERDICT_COUNT];
    size_t gating;  /* The gating points that have a change. */
    size_t excused; /* The gating points that have none for a change of method, which the gate file accepts. */
    size_t failing, undecided;
    GString *gaps[KLAB_SIDES]; /* What a side lacks, if anything. The missing rows could have been failures. */
    bool is_paired, gates_all_instead;
    bool lacks_gpu; /* The gate file is meant for CUDA points, and there are none. */
} klab_verdicts;

/* It is an error if the sides have no point in common, or were on different devices without leave. */
klab_status klab_compare_sides(klab_verdicts *comparison, const klab_side *sides, klab_comparison_rules rules);
void klab_verdicts_free(klab_verdicts *comparison);

static inline bool klab_comparison_is_undecided(const klab_verdicts *comparison) {
    return comparison->failing == 0 &&
           (comparison->undecided > 0 || comparison->gating + comparison->excused == 0 || comparison->lacks_gpu ||
            comparison->gaps[KLAB_BASE]->len > 0 || comparison->gaps[KLAB_NEW]->len > 0);
}

static inline bool klab_is_on_gpu(const klab_compared *point) {
    return strcmp(point->key.backend, "cpu") != 0;
}

/* The logarithm of the new time over the base's; 0 for a point that has no change. */
static inline double klab_point_change(const klab_compared *point) {
    return point->has_change ? klab_deciding_estimate(&point->change)->value : 0;
}

/* The point's loss, if it gates and the gate file does not accept that. */
static inline klab_loss klab_open_loss(const klab_compared *point) {
    return point->policy.gates && !point->policy.acceptances[point->loss] ? point->loss : KLAB_NO_LOSS;
}

/* Whether both sides timed the point, it gates, and more rounds could change its verdict. */
bool klab_deserves_round(const klab_compared *point);

/* The two methods, if both sides timed the point, and its rounds were not all by one. */
bool klab_methods_differ(const klab_compared *point, klab_timing *one, klab_timing *other);

/* The two devices' names, if the point's rounds were not all on one. */
bool klab_devices_differ(const klab_compared *point, const char **one, const char **other);

#endif
