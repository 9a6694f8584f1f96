/* A selection, spelt out: every problem and point of a run, in order. Building it touches no device and no file but
 * the user's inputs, so a mistake is found before anything is lost. */
#ifndef KLAB_HARNESS_SCHEDULE_H
#define KLAB_HARNESS_SCHEDULE_H

#include "harness/sweep/key.h"
#include "harness/sweep/selection.h"

typedef struct klab_scheduled_problem {
    const klab_entry *entry;
    klab_backend backend;
    bool hot;
    const char *full, *params, *series; /* The three forms of its parameters. */
    unsigned ceilings;                  /* A bit for each klab_ceiling that its limit may need. */
} klab_scheduled_problem;

typedef struct klab_point {
    klab_scheduled_problem problem;
    const klab_variant *variant;
    klab_shape block;
    const int64_t *knob_values; /* As many as the variant has, or NULL if all are zero: see klab_point_knobs. */
    char block_text[KLAB_SHAPE_TEXT];
    const char *knob_text, *name;

    /* NULL unless a compiled knob differs from the module's. They then have every one of the variant's, so that one
     * whose default follows from another still has the value that the point's name implies. */
    const int64_t *compiled_values;
    const char *macros; /* "TILE=64 STAGES=3" */
} klab_point;

/* A point of the whole sweep, and the shard that it was dealt to. */
typedef struct klab_dealt_point {
    const char *name;
    size_t shard;
} klab_dealt_point;

/* Start from {0}. The points of a problem are adjacent, and the ceilings come first. */
typedef struct klab_schedule {
    klab_point *points;
    size_t count, capacity;
    GPtrArray *owned;        /* The texts and knob values that the points refer to. NULL until there is one. */
    klab_dealt_point *dealt; /* Only under --shard. */
    size_t dealt_count;
    GString *needs_gpu;  /* The chosen cases that were left out for want of one: "a, b". */
    GString *other_data; /* A line for each that was left out because it cannot use the given data. */
} klab_schedule;

/* `with_ceilings` adds the ceilings that the points need, whatever the selection. */
klab_status klab_schedule_build(klab_schedule *schedule, const klab_catalog *catalog, const klab_selection *selection,
                                bool has_gpu, bool with_ceilings);
void klab_schedule_free(klab_schedule *schedule);

/* Appends lines that name the cases that were left out, and why. */
void klab_schedule_explain_omissions(const klab_schedule *schedule, GString *text);

/* Keeps the points for which keep[i] is set. */
void klab_schedule_keep(klab_schedule *schedule, const bool *keep);

/* Where the problem that begins at point `first` ends. */
size_t klab_schedule_problem_end(const klab_schedule *schedule, size_t first);

/* A mask of klab_backend. */
unsigned klab_schedule_backends(const klab_schedule *schedule);

klab_key klab_point_key(const klab_point *point);

/* Fills in the `knobs` of a call. One that is left to the variant is zero. */
void klab_point_knobs(const klab_point *point, int64_t knobs[KLAB_MAX_KNOBS]);

#endif
