#include "harness/report/excerpt.h"

#include <string.h>

#include "harness/sweep/key.h"

enum { MOST_SHARED_ROWS = 2000 };

/* All that any script reads. The last is never empty, because gnuplot misreads an empty cell at the end of a row. */
static const char *const COLUMNS[] = {"case",          "variant",   "backend", "params", "block",       "cache",
                                      "size",          "items",     "bytes",   "flops",  "items_per_s", "limit_pct",
                                      "occupancy_pct", "device",    "item",    "series", "place",       "commit",
                                      "lowest",        "highest",   "knobs",   "chosen", "settings",    "median_ns",
                                      "is_default",    "is_winner", "needs",   "status", NULL};

/* gnuplot ends a cell at a quote or a comma and drops blanks at its ends. It expands backslashes: the way out. */
void klab_add_readable(GString *text, const char *words) {
    KLAB_LOCAL_TEXT(printable);
    klab_text_add_printable(printable, words);
    for (const char *at = printable->str; *at; at++) {
        const bool is_end = at == printable->str || at[1] == '\0';
        g_string_append_printf(text, strchr("\",\\", *at) || (*at == ' ' && is_end) ? "\\%03o" : "%c", *at);
    }
}

static bool reads_as_written(const char *words) {
    KLAB_LOCAL_TEXT(readable);
    klab_add_readable(readable, words);
    return strcmp(readable->str, words) == 0;
}

/* The scripts can mend an empty last `series`, and read no ceiling's `needs`. */
static bool can_come_last(const klab_table *results, const char *column) {
    if (strcmp(column, "needs") != 0)
        return strcmp(column, "series") == 0;
    for (size_t row = 0; row < results->rows; row++)
        if (!*klab_table_text(results, row, column) && !klab_is_ceiling(klab_table_text(results, row, "case")))
            return false;
    return true;
}

/* Were every plot to read all of a large run, the time would grow with the square of its rows. */
bool klab_suits_gnuplot(const klab_table *results) {
    bool suits = results->rows <= MOST_SHARED_ROWS && !results->is_reshaped;
    for (const char *const *column = COLUMNS; *column; column++) {
        suits &= strcmp(*column, results->cells[results->columns - 1]) != 0 || can_come_last(results, *column);
        for (size_t row = 0; row < results->rows && suits; row++)
            suits = reads_as_written(klab_table_text(results, row, *column));
    }
    for (size_t i = 0; i < results->cell_count && suits; i++) /* These would shift the columns after them. */
        suits = !strpbrk(results->cells[i], "\"\r\n");
    return suits;
}

/* A `status` that is not NULL replaces the rows' own. */
static void add_excerpt_rows(const klab_table *results, const GArray *rows, const char *status, GString *csv) {
    for (size_t i = 0; i < rows->len; i++) {
        for (const char *const *column = COLUMNS; *column; column++) {
            KLAB_LOCAL_TEXT(readable);
            const bool is_replaced = status && strcmp(*column, "status") == 0;
            klab_add_readable(readable, is_replaced ? status : klab_table_text(results, klab_row_at(rows, i), *column));
            klab_csv_text(csv, readable->str);
        }
        klab_csv_end_row(csv);
    }
}

void klab_figure_excerpt(const klab_figure *figure, GString *csv) {
    for (const char *const *column = COLUMNS; *column; column++)
        klab_csv_text(csv, *column);
    klab_csv_end_row(csv);
    add_excerpt_rows(figure->table, figure->family, "skipped", csv);
    add_excerpt_rows(figure->table, figure->rows, NULL, csv);
}
