/* Reading the rows below a table's header. */
#ifndef KLAB_SMLM_ROWS_H
#define KLAB_SMLM_ROWS_H

#include <math.h>

#include "apps/drift/tables/fields.h"
#include "apps/drift/tables/table.h"

typedef struct klab_smlm_row {
    size_t start;
    double value[KLAB_SMLM_ROLES]; /* In the file's units. NaN where it is missing. */
} klab_smlm_row;

typedef struct klab_smlm_rows {
    klab_smlm_row *at;
    size_t count;
} klab_smlm_rows;

static inline void klab_smlm_rows_free(klab_smlm_rows *rows) {
    g_clear_pointer(&rows->at, free);
}

#define KLAB_LOCAL_SMLM_ROWS(name) KLAB_SCOPED(klab_smlm_rows_free) klab_smlm_rows name = {0}

/* Also sets the table's decimal mark, and counts its totals. Free the rows even if this fails. */
klab_status klab_read_rows(klab_smlm_table *table, klab_smlm_rows *rows);

/* Up to 1e13, a double holds a mean frame to a small fraction. A missing frame passes. */
static inline bool klab_is_frame(double value) {
    return isnan(value) || (fabs(value) <= 1e13 && value == (double)(int64_t)value);
}

/* read.c. Sets the table's units and points from its layout and these rows. */
klab_status klab_take_rows(klab_smlm_table *table, const klab_smlm_rows *rows, const klab_smlm_hints *hints);

/* A cursor at that place in the table's text. */
static inline klab_row klab_row_at(const klab_smlm_table *table, size_t start) {
    const GString *text = table->text;
    return (klab_row){.at = text->str + start, .end = text->str + text->len, .separator = table->layout.separator};
}

#endif
