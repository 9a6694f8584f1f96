/* The pieces of an HTML page. Whatever text they are given stays text. */
#ifndef KLAB_HARNESS_HTML_H
#define KLAB_HARNESS_HTML_H

#include "base/io/text.h"

/* Safe in an element and in a quoted attribute. */
void klab_html_text(GString *html, const char *text);

/* <tag>text</tag> */
void klab_html_element(GString *html, const char *tag, const char *text);

/* The SVG is an image with a data address: it can run nothing, and its ids cannot clash with another plot's. */
void klab_html_figure(GString *html, const char *svg, const char *description);

/* Cells are added row after row. */
typedef struct klab_html_table {
    const char *const *titles;
    GArray *cells;
    GString *texts; /* Of all cells, each ending in a zero. */
} klab_html_table;

/* `titles` ends with NULL. */
klab_html_table klab_html_table_new(const char *const *titles);

#define KLAB_LOCAL_HTML_TABLE(name, ...)                                                                               \
    KLAB_SCOPED(klab_html_table_free)                                                                                  \
    klab_html_table name = klab_html_table_new((const char *const[]){__VA_ARGS__, NULL})

void klab_html_cell_text(klab_html_table *table, const char *text);

/* A cell that shows `text`, which it clears, and sorts by `value` unless that is NaN. */
void klab_html_cell_number(klab_html_table *table, GString *text, double value);

/* A cell that links to the element with the id "case-NUMBER". */
void klab_html_cell_link(klab_html_table *table, const char *text, size_t number);

/* Puts a remark in small print under the text of the last cell, and clears `note`. */
void klab_html_cell_note(klab_html_table *table, GString *note);

/* Leaves out the columns that are empty throughout, and a table without rows. `label` names it for screen readers. */
void klab_html_table_format(const klab_html_table *table, const char *label, GString *html);
void klab_html_table_free(klab_html_table *table);

#endif
