/* The tables that a run prints: one for each case, in as much detail as the run's length allows. */
#ifndef KLAB_HARNESS_REPORT_TERMINAL_H
#define KLAB_HARNESS_REPORT_TERMINAL_H

#include "harness/report/headlines.h"

void klab_terminal_tables(const klab_table *results, GString *text);

/* ---- Its parts ---- */

/* What gets a line: each point, each variant at its best point, or each problem at its best point. */
typedef enum klab_detail { KLAB_EACH_POINT, KLAB_EACH_VARIANT, KLAB_EACH_PROBLEM } klab_detail;

/* A figure's flags stand in the column after it. */
typedef enum klab_cell {
    KLAB_CELL_PROBLEM,
    KLAB_CELL_VARIANT,
    KLAB_CELL_TIME,
    KLAB_CELL_TIME_FLAGS,
    KLAB_CELL_BASELINE,
    KLAB_CELL_BASELINE_FLAGS,
    KLAB_CELL_PEER,
    KLAB_CELL_PEER_FLAGS,
    KLAB_CELL_ITEMS,
    KLAB_CELL_BYTES,
    KLAB_CELL_FLOPS,
    KLAB_CELL_JOULES,
    KLAB_CELL_WATTS,
    KLAB_CELL_SHARE,
    KLAB_CELL_SHARE_FLAGS,
    KLAB_CELL_COUNT
} klab_cell;

static inline bool klab_cell_holds_flags(klab_cell cell) {
    return cell == KLAB_CELL_TIME_FLAGS || cell == KLAB_CELL_BASELINE_FLAGS || cell == KLAB_CELL_PEER_FLAGS ||
           cell == KLAB_CELL_SHARE_FLAGS;
}

/* The table of one case, back end and cache, before it is fitted to a width. */
typedef struct klab_case_table {
    size_t first;     /* A row of it. */
    GString *heading; /* The case, and the axes that have one value throughout. */
    GPtrArray *cells; /* KLAB_CELL_COUNT words a line. The first line has the titles. */
    klab_detail detail;
    bool marks_fastest;
} klab_case_table;

klab_case_table *klab_case_table_new(const klab_table *results, const GArray *rows, klab_detail detail);
void klab_case_table_free(void *table);

/* Whether any line below the titles has text in the column. */
bool klab_case_table_uses(const klab_case_table *table, klab_cell column);

/* Whether it fits the width with every column, and its flags in full. */
bool klab_case_table_fits(const klab_case_table *table, size_t width);

/* Appends the table in the fullest form that fits. Unless `spells_flags`, a flag is its first letter. */
void klab_case_table_format(const klab_case_table *table, size_t width, bool spells_flags, GString *text);

#endif
