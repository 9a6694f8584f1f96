/* Several runs as one table: each variant's best rate at each problem, commit by commit. */
#ifndef KLAB_HARNESS_HISTORY_H
#define KLAB_HARNESS_HISTORY_H

#include "harness/report/runs.h"

#define KLAB_HISTORY_FILE "history.csv"

/* It keeps a few numbers for each row, and nothing of the runs that it is given. */
typedef struct klab_history {
    size_t runs;
    GHashTable *line_numbers, *place_numbers;
    GArray *lines;
    GHashTable *methods; /* From a problem to the method of its rows, or to "" if they have several. */
    struct klab_history_place *places;
    size_t place_count, place_capacity;
    struct klab_observation *observations;
    size_t observation_count, observation_capacity;
} klab_history;

klab_history klab_history_new(void);

/* In any order. */
klab_status klab_history_add(klab_history *history, const klab_reported_run *run);

/* Appends the table that docs/plots.md describes. No run may be added afterwards. */
void klab_history_format(klab_history *history, GString *csv);

void klab_history_free(klab_history *history);

#endif
