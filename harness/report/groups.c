#include "harness/report/groups.h"

GArray *klab_rows_where(const klab_table *table, const GArray *rows, klab_row_test *passes) {
    GArray *passed = klab_rows_new();
    for (size_t i = 0; i < (rows ? rows->len : table->rows); i++) {
        const size_t row = rows ? klab_row_at(rows, i) : i;
        if (passes(table, row))
            klab_rows_add(passed, row);
    }
    return passed;
}

bool klab_any_row(const klab_table *table, const GArray *rows, klab_row_test *passes) {
    g_autoptr(GArray) passed = klab_rows_where(table, rows, passes);
    return passed->len > 0;
}

GPtrArray *klab_group_rows(const klab_table *table, const GArray *rows, const char *const *columns) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_cells = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < (rows ? rows->len : table->rows); i++) {
        const size_t row = rows ? klab_row_at(rows, i) : i;
        KLAB_LOCAL_TEXT(cells);
        for (const char *const *column = columns; *column; column++)
            klab_csv_text(cells, klab_table_text(table, row, *column));
        GArray *group = g_hash_table_lookup(by_cells, cells->str);
        if (!group) {
            group = klab_rows_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_cells, g_strdup(cells->str), group);
        }
        klab_rows_add(group, row);
    }
    return groups;
}
