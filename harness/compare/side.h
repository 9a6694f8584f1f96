/* One side of a comparison: the rows of one or more runs, gathered by point. */
#ifndef KLAB_HARNESS_SIDE_H
#define KLAB_HARNESS_SIDE_H

#include "harness/compare/change.h"
#include "harness/results/method.h"
#include "harness/shards/gaps.h"
#include "harness/sweep/key.h"
#include "harness/timing/outcome.h"

/* `klab ab` leaves this in both of its folders of runs: the same `id` and `workers`, and each side's
 * `executable`. */
#define KLAB_PAIRING_FILE "ab.json"

#define KLAB_COMPARISON_FILE "comparison.csv"

typedef struct klab_stored_run {
    klab_table results;
    json_t *manifest; /* NULL for a bare CSV. */
    size_t number;    /* Of the runs before it. */
    struct klab_stored_run *earlier;
} klab_stored_run;

typedef struct klab_side_point {
    char *name;
    /* The row that speaks for the point: its first failure, or else its least checked time, or else its first. */
    const klab_stored_run *run;
    size_t row;
    klab_grade grade;
    klab_round *rounds;
    size_t round_count, round_capacity;
    const char *input_hash; /* NULL unless a round has one that is whole. */
    bool mixes_inputs, has_rounded_hash;
    const char *other_device; /* If some round was on another device than that row. */
    klab_timing timing,
        other_timing; /* Of the first round, and of any that differs from it. NULL where there is none. */
} klab_side_point;

/* Start from {0}. */
typedef struct klab_side {
    klab_side_point *points;
    size_t count, capacity;
    GHashTable *places;     /* From a name to its index. */
    GHashTable *tolerances; /* A set, of each row's problem with its `tolerance`. */
    klab_stored_run *last_run;
    json_t *pairing;
    klab_gaps gaps;
} klab_side;

/* Adds a CSV, a run's folder, another tool's JSON, or a folder of such. Each row with a time is one more round of its
 * point. */
klab_status klab_side_add(klab_side *side, const char *path);
void klab_side_free(klab_side *side);

/* NULL if it is not there. */
const klab_side_point *klab_side_find(const klab_side *side, const char *name);

static inline const char *klab_side_text(const klab_side_point *point, const char *column) {
    return klab_table_text(&point->run->results, point->row, column);
}

/* The name to show. An imported point keeps the one that its own tool gave it. */
static inline const char *klab_side_label(const klab_side_point *point) {
    return *klab_side_text(point, "imported_name") ? klab_side_text(point, "imported_name") : point->name;
}

/* Whether some row of the side has the case, the parameters and the `tolerance` of `like`. */
bool klab_side_has_tolerance(const klab_side *side, const klab_side_point *like);

/* A hash that is NULL is unknown, and differs from none. */
bool klab_inputs_differ(const char *one_hash, const char *other_hash);

#endif
