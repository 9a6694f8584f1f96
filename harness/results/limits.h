/* A device's measured ceilings, and the limit that they set for a problem. */
#ifndef KLAB_HARNESS_LIMITS_H
#define KLAB_HARNESS_LIMITS_H

#include "base/io/table.h"
#include "harness/cases/needs.h"

/* Zero until measured. */
typedef struct klab_ceilings {
    double rates[KLAB_CEILING_COUNT]; /* Bytes, flops or launches a second. */
    double shortest_ns;               /* The fastest sample of the launch ceiling: no call can be timed below it. */
} klab_ceilings;

/* Takes in a point of the case `case_name`, if that is a ceiling and the point has a time. */
void klab_ceilings_note(klab_ceilings *ceilings, const char *case_name, double items, double median_ns, double min_ns);

/* The same for each row of a results table. `by_backend` is indexed by klab_backend. */
void klab_ceilings_note_rows(klab_ceilings *by_backend, const klab_table *results);

typedef struct klab_limit {
    double ns; /* NaN if a ceiling that it needs was not measured. */
    const char *set_by;
} klab_limit;

/* The largest quotient of a need and its ceiling, where a launch takes the shortest time. */
klab_limit klab_limit_of(const klab_ceilings *ceilings, const klab_needs *needs);

/* The `needs` column: "copy=32000 fp64=3000 launch=1". */
void klab_add_needs(GString *text, const klab_needs *needs);

/* Whether a row's `needs` name the ceiling. */
bool klab_row_needs(const klab_table *results, size_t row, klab_ceiling ceiling);

#endif
