/* The rows of the page's tables. */
#include <math.h>
#include <string.h>

#include "harness/report/page.h"
#include "harness/report/summary.h"
#include "harness/results/rows.h"

typedef struct source {
    const klab_table *results;
    size_t row;
} source;

static const char *text_of(source from, const char *column) {
    return klab_table_text(from.results, from.row, column);
}

static double number_of(source from, const char *column) {
    return klab_table_number(from.results, from.row, column);
}

static void add_texts(klab_html_table *table, source from, const char *const *columns) {
    for (; *columns; columns++)
        klab_html_cell_text(table, text_of(from, *columns));
}
#define ADD_TEXTS(table, from, ...) add_texts(table, from, (const char *const[]){__VA_ARGS__, NULL})

static void add_case(klab_html_table *table, source from, size_t link) {
    klab_html_cell_link(table, link ? text_of(from, "case") : "", link);
}

static void add_number(klab_html_table *table, double value, int decimals, const char *unit) {
    KLAB_LOCAL_TEXT(text);
    if (isfinite(value))
        g_string_append_printf(text, "%.*f%s", decimals, value, unit);
    klab_html_cell_number(table, text, value);
}

static void add_time(klab_html_table *table, source from) {
    KLAB_LOCAL_TEXT(text);
    const double time = number_of(from, "median_ns");
    klab_add_time(text, time);
    klab_html_cell_number(table, text, time);
    klab_add_time_flags(text, from.results, (ptrdiff_t)from.row);
    klab_html_cell_note(table, text);
}

/* `other` is the baseline's row or the peer's. Its flags weaken the ratio, and are shown unless it has a line too. */
static void add_speed_up(klab_html_table *table, source from, ptrdiff_t other, bool shows_flags) {
    KLAB_LOCAL_TEXT(text);
    const double speed_up = klab_speed_up(from.results, (ptrdiff_t)from.row, other);
    klab_add_speed_up(text, speed_up);
    klab_html_cell_number(table, text, speed_up);
    if (shows_flags && other != (ptrdiff_t)from.row)
        klab_add_time_flags(text, from.results, other);
    klab_html_cell_note(table, text);
}

static void add_rates(klab_html_table *table, source from) {
    KLAB_LOCAL_TEXT(text);
    const double items = number_of(from, "items_per_s");
    const double bytes = klab_per_second(from.results, from.row, "bytes");
    const double flops = klab_per_second(from.results, from.row, "flops");
    klab_add_rate(text, items, text_of(from, "item"));
    klab_html_cell_number(table, text, items);
    klab_add_gigabytes(text, bytes);
    klab_html_cell_number(table, text, bytes);
    klab_add_prefixed(text, flops);
    klab_html_cell_number(table, text, flops);
}

static void add_share(klab_html_table *table, source from) {
    KLAB_LOCAL_TEXT(text);
    klab_add_share(text, from.results, from.row);
    klab_html_cell_number(table, text, number_of(from, "limit_pct"));
    klab_add_share_flags(text, from.results, (ptrdiff_t)from.row);
    klab_html_cell_note(table, text);
}

/* The cells of KLAB_FIGURE_TITLES. */
static void add_figures(klab_html_table *table, source from, klab_headline problem, bool stands_for_problem) {
    add_time(table, from);
    add_speed_up(table, from, problem.baseline, stands_for_problem);
    add_speed_up(table, from, problem.peer, stands_for_problem);
    add_share(table, from);
    add_rates(table, from);
}

static void add_occupancy(klab_html_table *table, source from) {
    KLAB_LOCAL_TEXT(text);
    const double occupancy = number_of(from, "occupancy_pct");
    if (!isnan(occupancy))
        g_string_append_printf(text, "%.0f%% %s", occupancy, text_of(from, "occupancy_limiter"));
    klab_html_cell_number(table, text, occupancy);
}

void klab_page_add_failure(klab_html_table *table, const klab_table *results, size_t row, size_t link) {
    const source from = {results, row};
    add_case(table, from, link);
    ADD_TEXTS(table, from, "status", "variant", "params", "backend", "block", "knobs", "cache", "reason");
}

/* The problem, and the name of its best point. */
static void add_best(klab_html_table *table, const klab_table *results, klab_headline problem) {
    KLAB_LOCAL_TEXT(text);
    klab_html_cell_text(table, klab_table_text(results, problem.first, "params"));
    if (problem.best != KLAB_NO_ROW)
        klab_add_point_name(text, results, (size_t)problem.best);
    else
        g_string_append_printf(text, "(%s)", klab_grade_name(problem.worst));
    klab_html_cell_text(table, text->str);
}

void klab_page_add_headline(klab_html_table *table, const klab_table *results, klab_headline problem, size_t link) {
    const source from = {results, problem.best != KLAB_NO_ROW ? (size_t)problem.best : problem.first};
    add_case(table, from, link);
    add_best(table, results, problem);
    add_figures(table, from, problem, true);
    ADD_TEXTS(table, from, "backend", "cache");
}

/* The figures that a concern is about come first, so that a narrow screen has them. */
void klab_page_add_concern(klab_html_table *table, const klab_table *results, const klab_concern *concern,
                           size_t link) {
    const source from = {results, (size_t)concern->worst.best};
    KLAB_LOCAL_TEXT(text);
    add_case(table, from, link);
    klab_html_cell_text(table, concern->title);
    add_share(table, from);
    add_speed_up(table, from, concern->worst.peer, true);
    add_time(table, from);
    add_best(table, results, concern->worst);
    g_string_append_printf(text, "%zu of %zu", concern->count, concern->problems);
    klab_html_cell_number(table, text, (double)concern->count);
    ADD_TEXTS(table, from, "backend", "cache");
}

void klab_page_add_point(klab_html_table *table, const klab_table *results, size_t row, klab_headline problem,
                         size_t link) {
    const source from = {results, row};
    KLAB_LOCAL_TEXT(note);
    add_case(table, from, link);
    ADD_TEXTS(table, from, "params", "variant", "block", "knobs", "status");
    g_string_append(note, strstr(text_of(from, "flags"), "self-checked") ? "self-checked" : "");
    klab_html_cell_note(table, note);
    add_figures(table, from, problem, false);
    add_number(table, 100 * (number_of(from, "q3_ns") - number_of(from, "q1_ns")) / number_of(from, "median_ns"), 1,
               "%");
    add_number(table, number_of(from, "ratio"), 3, "");
    add_occupancy(table, from);
    add_number(table, number_of(from, "registers"), 0, "");
    add_number(table, number_of(from, "shared_bytes"), 0, "");
    add_number(table, number_of(from, "local_bytes"), 0, "");
    ADD_TEXTS(table, from, "backend", "cache", "chosen", "reason");
}

void klab_page_add_run(klab_html_table *table, const klab_reported_run *run) {
    const klab_table *results = &run->results;
    klab_html_cell_text(table, run->date);
    klab_html_cell_text(table, results->rows ? klab_table_text(results, 0, "commit") : "");
    klab_html_cell_text(table, results->rows ? klab_table_text(results, 0, "device") : "");
    add_number(table, (double)results->rows, 0, "");
    add_number(table, (double)klab_count_failures(results), 0, "");
    klab_html_cell_text(table, run->csv->str);
}
