/* The report as one HTML page that needs no other file. */
#ifndef KLAB_HARNESS_PAGE_H
#define KLAB_HARNESS_PAGE_H

#include "harness/report/concerns.h"
#include "harness/report/figures.h"
#include "harness/report/html.h"
#include "harness/report/runs.h"

#define KLAB_PAGE_FILE "report.html"

typedef struct klab_page {
    const klab_reported_run *run;
    const json_t *manifest;      /* Or NULL. */
    const klab_figures *figures; /* Those that were drawn are shown. */
    const klab_html_table *runs; /* Of a history, or NULL. */
    const char *notes;           /* A line each: what the page lacks. */
} klab_page;

void klab_page_format(const klab_page *page, GString *html);

/* ---- Its parts ---- */

/* What any page of klab's has around its contents. */
void klab_page_begin(const char *title, GString *html);
void klab_page_end(GString *html);

/* A table of `rows` rows under a title that folds it. Nothing if it has none. */
void klab_page_add_folded(const klab_html_table *table, const char *title, size_t rows, GString *html);

void klab_page_machine(const klab_page *page, GString *html);

/* Each adds one row to a table with these titles. `link` is the number of the case's section, or 0 to name no case. */
#define KLAB_FAILURE_TITLES "Case", "Status", "Variant", "Problem", "Back end", "Block", "Knobs", "Cache", "Reason"
void klab_page_add_failure(klab_html_table *table, const klab_table *results, size_t row, size_t link);

#define KLAB_FIGURE_TITLES "Time", "vs base", "vs peer", "Of limit", "Rate", "GB/s", "flop/s"

#define KLAB_HEADLINE_TITLES "Case", "Problem", "Best", KLAB_FIGURE_TITLES, "Back end", "Cache"
void klab_page_add_headline(klab_html_table *table, const klab_table *results, klab_headline problem, size_t link);

#define KLAB_CONCERN_TITLES                                                                                            \
    "Case", "Concern", "Of limit", "vs peer", "Time", "Worst problem", "Best point", "Problems", "Back end", "Cache"
void klab_page_add_concern(klab_html_table *table, const klab_table *results, const klab_concern *concern, size_t link);

#define KLAB_POINT_TITLES                                                                                              \
    "Case", "Problem", "Variant", "Block", "Knobs", "Status", KLAB_FIGURE_TITLES, "Spread", "Ratio", "Occupancy",      \
        "Registers", "Shared bytes", "Local bytes", "Back end", "Cache", "Chosen", "Reason"
void klab_page_add_point(klab_html_table *table, const klab_table *results, size_t row, klab_headline problem,
                         size_t link);

#define KLAB_RUN_TITLES "Date", "Commit", "Device", "Points", "Failures", "Run"
void klab_page_add_run(klab_html_table *table, const klab_reported_run *run);

#endif
