/* What the worker finds out about one repetition of a point. Numbers that it could not measure are NaN. */
#ifndef KLAB_HARNESS_OUTCOME_H
#define KLAB_HARNESS_OUTCOME_H

#include "harness/cases/needs.h"
#include "harness/platform/platform.h"
#include "harness/timing/stopping.h"

/* From best to worst. */
typedef enum klab_grade {
    KLAB_PASSED,
    KLAB_UNCHECKED,
    KLAB_SKIPPED,
    KLAB_WRONG,
    KLAB_CRASHED,
    KLAB_GRADE_COUNT
} klab_grade;

/* Bits of the `flags` column. */
enum {
    KLAB_FLAG_NOT_CONVERGED = 1 << 0,
    KLAB_FLAG_UNGATED = 1 << 1,
    KLAB_FLAG_THROTTLED = 1 << 2,
    KLAB_FLAG_SHARED_GPU = 1 << 3,
    KLAB_FLAG_PROFILED = 1 << 4,
    KLAB_FLAG_SELF_CHECKED = 1 << 5,
    KLAB_FLAG_OVER_LIMIT = 1 << 6,
    KLAB_FLAG_FASTER_ON_REPEATS = 1 << 7,
    KLAB_FLAG_PAIRED = 1 << 8,
    KLAB_FLAG_CUPTI_TIMED = 1 << 9,
};

/* Bits of the `missing_checks` column. */
enum {
    KLAB_MISSING_ANSWER = 1 << 0,
    KLAB_MISSING_FULL_LENGTH = 1 << 1,
    KLAB_MISSING_INPUTS = 1 << 2,
    KLAB_MISSING_NEW_INPUTS = 1 << 3,
    KLAB_MISSING_GUARD_PAGES = 1 << 4,
    KLAB_MISSING_REFERENCE = 1 << 5,
    KLAB_MISSING_KINDS = 6
};

typedef struct klab_outcome {
    klab_grade grade;
    unsigned flags, missing_checks;
    char reason[512], checked_by[96];
    char chosen[64 * KLAB_MAX_KNOBS], tolerances[64 * KLAB_MAX_BUFFERS]; /* A point fails if either would be cut off. */

    bool lacked_memory, lacked_answer; /* Why it was skipped. */
    bool is_too_loose;                 /* Why it is unchecked. */
    bool has_input;
    size_t inputs; /* On which it was checked. After a failure, the seed's inputs up to the one at fault. */
    uint64_t input_hash;
    double scale, items, bytes, flops, ratio;
    klab_needs needs;

    double error, tolerance;
    double setup_ns, sm_clock_mhz;
    double joules, watts;
    klab_resources resources;

    size_t sample_count;
    double samples[KLAB_MAX_SAMPLES]; /* Nanoseconds, in the order taken. */
} klab_outcome;

static inline void klab_outcome_clear(klab_outcome *outcome) {
    memset(outcome, 0, sizeof *outcome);
    outcome->scale = outcome->items = outcome->bytes = outcome->flops = outcome->ratio = NAN;
    outcome->error = outcome->tolerance = outcome->setup_ns = outcome->sm_clock_mhz = NAN;
    outcome->joules = outcome->watts = NAN;
    outcome->resources = (klab_resources){NAN, NAN, NAN, NAN, ""};
}

static inline bool klab_has_time(klab_grade grade) {
    return grade <= KLAB_UNCHECKED;
}

#endif
