/* A comparison for a terminal, and as CSV. */
#include "base/device/numbers.h"
#include "base/io/columns.h"
#include "harness/compare/output.h"
#include "harness/results/rows.h"

enum { MOST_QUIET_ROWS = 40, DIGITS = 6 };

static bool is_quiet(const klab_compared *point) {
    return point->verdict == KLAB_VERDICT_SAME || point->verdict == KLAB_VERDICT_SKIPPED;
}

static void add_indented(GString *text, const GString *line) {
    if (line->len)
        g_string_append_printf(text, "      %s\n", line->str);
}

static void add_rows(const klab_verdicts *comparison, const char *program, bool folds, GString *text) {
    KLAB_LOCAL_WORDS(cells);
    KLAB_LOCAL_TEXT(grid);
    for (size_t i = 0; i < KLAB_POINT_CELLS; i++)
        klab_words_add(cells, KLAB_POINT_HEADINGS[i]);
    for (size_t i = 0; i < comparison->count; i++)
        if (!folds || !is_quiet(comparison->ranked[i]))
            klab_point_cells(comparison->ranked[i], cells);
    if (cells->len == KLAB_POINT_CELLS)
        return;
    klab_columns_format(cells, "llrrrrr", grid);

    const char *line = grid->str;
    for (size_t i = 0; i <= comparison->count; i++) {
        const klab_compared *point = i ? comparison->ranked[i - 1] : NULL;
        if (point && folds && is_quiet(point))
            continue;
        const size_t length = strcspn(line, "\n") + 1;
        g_string_append_len(text, line, length);
        line += length;
        if (!point)
            continue;
        KLAB_LOCAL_TEXT(note);
        KLAB_LOCAL_TEXT(rerun);
        klab_point_note(comparison, point, note);
        klab_point_rerun(comparison, point, program, rerun);
        add_indented(text, note);
        add_indented(text, rerun);
    }
    g_string_append(text, "\n");
}

void klab_comparison_table(const klab_verdicts *comparison, const char *program, GString *text) {
    const size_t quiet = comparison->tally[KLAB_VERDICT_SAME] + comparison->tally[KLAB_VERDICT_SKIPPED];
    add_rows(comparison, program, quiet > MOST_QUIET_ROWS, text);
    if (quiet > MOST_QUIET_ROWS)
        g_string_append_printf(
            text, "%zu unchanged points are not shown; " KLAB_COMPARISON_FILE " in --out has them.\n", quiet);
    KLAB_LOCAL_WORDS(remarks);
    klab_list_remarks(comparison, remarks);
    for (size_t i = 0; i < remarks->len; i++)
        g_string_append_printf(text, "%s\n", klab_word(remarks, i));
    klab_add_synopsis(comparison, text);
    klab_add_headline(comparison, klab_text_add_printable, text);
    g_string_append(text, ".\n");
}

/* What the plot reads comes first: gnuplot loses count of the columns after a cell that has a quote in it. */
static const char HEADER[] = "verdict,gates,rank,change_pct,low_pct,high_pct,threshold_pct,point,effect,"
                             "base_ns,new_ns,base_rounds,new_rounds,smallest_seen_pct,base_status,new_status,"
                             "case,variant,backend,params,block,knobs,cache,note,rerun\r\n";

static void add_csv_row(const klab_verdicts *comparison, const klab_compared *point, const char *program,
                        GString *csv) {
    const klab_change *change = &point->change;
    const double percent = point->has_change ? 100 : NAN;
    KLAB_LOCAL_TEXT(name);
    KLAB_LOCAL_TEXT(note);
    KLAB_LOCAL_TEXT(rerun);
    klab_text_add_printable(name, point->name);
    klab_point_note(comparison, point, note);
    klab_point_rerun(comparison, point, program, rerun);

    g_string_append_printf(csv, "%s,%s,%zu,", klab_verdict_name(point->verdict), point->policy.gates ? "yes" : "no",
                           point->rank);
    klab_csv_number(csv, percent * expm1(klab_point_change(point)), DIGITS);
    klab_csv_number(csv, percent * expm1(klab_interval_low(change)), DIGITS);
    klab_csv_number(csv, percent * expm1(klab_interval_high(change)), DIGITS);
    klab_csv_number(csv, percent * change->threshold, DIGITS);
    klab_csv_text(csv, name->str);
    klab_csv_text(csv, point->fails ? "fails" : point->is_undecided ? "undecided" : "passes");
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_csv_number(csv, klab_point_time(point, side), 2 * DIGITS);
    for (int side = 0; side < KLAB_SIDES; side++)
        g_string_append_printf(csv, "%zu,", point->sides[side] ? point->sides[side]->round_count : 0);
    klab_csv_number(csv, percent * klab_smallest_seen(change), DIGITS);
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_csv_text(csv, point->sides[side] ? klab_grade_name(point->sides[side]->grade) : "");
    const klab_key key = point->key;
    const char *const texts[] = {key.case_name, key.variant, key.backend, key.params, key.block,
                                 key.knobs,     key.cache,   note->str,   rerun->str};
    for (size_t i = 0; i < KLAB_LENGTH(texts); i++)
        klab_csv_text(csv, texts[i]);
    klab_csv_end_row(csv);
}

void klab_comparison_csv(const klab_verdicts *comparison, const char *program, GString *csv) {
    g_string_append(csv, HEADER);
    for (size_t i = 0; i < comparison->count; i++)
        add_csv_row(comparison, &comparison->points[i], program, csv);
}
