#include "harness/report/html.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct cell {
    size_t text; /* Where it starts in the table's `texts`. */
    double value;
    size_t link; /* 0 for none. */
    size_t note; /* Where it starts in `texts`, or 0 for none. */
} cell;

void klab_html_text(GString *html, const char *text) {
    KLAB_LOCAL_TEXT(printable);
    klab_text_add_printable(printable, text); /* GLib needs UTF-8. */
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    g_string_append(html, escaped);
}

void klab_html_element(GString *html, const char *tag, const char *text) {
    g_string_append_printf(html, "<%s>", tag);
    klab_html_text(html, text);
    g_string_append_printf(html, "</%s>\n", tag);
}

void klab_html_figure(GString *html, const char *svg, const char *description) {
    g_string_append(html, "<figure tabindex=\"0\"><img alt=\"");
    klab_html_text(html, description);
    g_string_append(html, "\" src=\"data:image/svg+xml,");
    g_string_append_uri_escaped(html, svg, " !$'()*+,/:;=?@[]", true);
    g_string_append(html, "\"></figure>\n");
}

klab_html_table klab_html_table_new(const char *const *titles) {
    return (klab_html_table){titles, g_array_new(false, false, sizeof(cell)), g_string_new(NULL)};
}

static void add_cell(klab_html_table *table, const char *text, double value, size_t link) {
    const cell added = {table->texts->len, value, link, 0};
    g_array_append_val(table->cells, added);
    g_string_append_len(table->texts, text, strlen(text) + 1);
}

void klab_html_cell_text(klab_html_table *table, const char *text) {
    add_cell(table, text, NAN, 0);
}

void klab_html_cell_number(klab_html_table *table, GString *text, double value) {
    add_cell(table, text->str, value, 0);
    g_string_truncate(text, 0);
}

void klab_html_cell_link(klab_html_table *table, const char *text, size_t number) {
    add_cell(table, text, NAN, number);
}

void klab_html_cell_note(klab_html_table *table, GString *note) {
    if (note->len == 0)
        return;
    g_array_index(table->cells, cell, table->cells->len - 1).note = table->texts->len;
    g_string_append_len(table->texts, note->str, note->len + 1);
    g_string_truncate(note, 0);
}

/* End tags of cells and rows are optional, and would be a fifth of a large page. */
static void format_cell(const klab_html_table *table, cell shown, GString *html) {
    if (isfinite(shown.value))
        g_string_append_printf(html, "<td data-n=\"%.9g\">", shown.value);
    else
        g_string_append(html, "<td>");
    if (shown.link)
        g_string_append_printf(html, "<a href=\"#case-%zu\">", shown.link);
    klab_html_text(html, table->texts->str + shown.text);
    if (shown.link)
        g_string_append(html, "</a>");
    if (shown.note) {
        g_string_append(html, " <small>");
        klab_html_text(html, table->texts->str + shown.note);
        g_string_append(html, "</small>");
    }
}

void klab_html_table_format(const klab_html_table *table, const char *label, GString *html) {
    size_t columns = 0;
    uint64_t used = 0, numeric = 0; /* A bit a column. */
    while (table->titles[columns])
        columns++;
    if (table->cells->len == 0 || columns == 0)
        return;
    for (size_t i = 0; i < table->cells->len; i++) {
        used |= (uint64_t)(table->texts->str[g_array_index(table->cells, cell, i).text] != '\0') << i % columns;
        numeric |= (uint64_t)(isfinite(g_array_index(table->cells, cell, i).value) != 0) << i % columns;
    }
    g_string_append(html, "<div class=\"table\" tabindex=\"0\" role=\"region\" aria-label=\"");
    klab_html_text(html, label);
    g_string_append(html, "\"><table>\n<thead><tr>");
    for (size_t i = 0; i < columns; i++)
        if (used >> i & 1)
            g_string_append_printf(html, "<th scope=\"col\"%s><button>%s</button>",
                                   numeric >> i & 1 ? " class=\"number\"" : "", table->titles[i]);
    g_string_append(html, "\n<tbody>");
    for (size_t i = 0; i < table->cells->len; i++) {
        if (i % columns == 0)
            g_string_append(html, "\n<tr>");
        if (used >> i % columns & 1)
            format_cell(table, g_array_index(table->cells, cell, i), html);
    }
    g_string_append(html, "\n</table></div>\n");
}

void klab_html_table_free(klab_html_table *table) {
    g_array_unref(table->cells);
    klab_text_free(&table->texts);
}
