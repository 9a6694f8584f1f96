/* Lists of a table's rows, and grouping them by their cells. A list is a GArray of row numbers. */
#ifndef KLAB_HARNESS_REPORT_GROUPS_H
#define KLAB_HARNESS_REPORT_GROUPS_H

#include "base/io/table.h"

static inline GArray *klab_rows_new(void) {
    return g_array_new(false, false, sizeof(size_t));
}

static inline size_t klab_row_at(const GArray *rows, size_t index) {
    return g_array_index(rows, size_t, index);
}

static inline void klab_rows_add(GArray *rows, size_t row) {
    g_array_append_val(rows, row);
}

static inline void klab_rows_add_all(GArray *rows, const GArray *more) {
    g_array_append_vals(rows, more->data, more->len);
}

typedef bool klab_row_test(const klab_table *table, size_t row);

/* A new list of those of `rows` that pass. `rows` may be NULL for all of the table's, here and below. */
GArray *klab_rows_where(const klab_table *table, const GArray *rows, klab_row_test *passes);
bool klab_any_row(const klab_table *table, const GArray *rows, klab_row_test *passes);

/* A new array of lists, one for each set of cells that the rows have in `columns`, which ends with NULL. The lists are
 * in the order of their first rows, and none is empty. */
GPtrArray *klab_group_rows(const klab_table *table, const GArray *rows, const char *const *columns);
#define KLAB_GROUP_BY(table, rows, ...) klab_group_rows(table, rows, (const char *const[]){__VA_ARGS__, NULL})

#endif
