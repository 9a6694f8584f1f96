#include "harness/report/page.h"

#include <string.h>

#include "base/io/scripts.h"
#include "harness/report/summary.h"
#include "harness/results/names.h"
#include "harness/sweep/key.h"

/* page.css and page.js. */
extern const klab_script KLAB_PAGE_FILES[];
enum { STYLE, SCRIPT };

/* A browser lays out nothing of a folded table, which keeps a page of many thousand points quick to open. */
enum { MOST_UNFOLDED_ROWS = 1000 };

/* A section is a case, or all the ceilings. It borrows what it shows. */
typedef struct section {
    size_t number;       /* From 1. */
    GPtrArray *problems; /* Each a list of rows, which so stand together even if a resumed run added one later. */
    GPtrArray *figures;
} section;

static void section_free(void *pointer) {
    section *s = pointer;
    g_ptr_array_unref(s->problems);
    g_ptr_array_unref(s->figures);
    g_free(s);
}

typedef struct layout {
    const klab_page *page;
    const klab_table *results;
    const GPtrArray *problems;
    klab_name_map *sections;
} layout;

static section *section_of(const layout *l, const klab_table *table, size_t row) {
    const char *name = klab_table_text(table, row, "case");
    const char *key = klab_is_ceiling(name) ? KLAB_CEILING_PREFIX : name;
    if (!klab_name_map_has(l->sections, key)) {
        const section empty = {l->sections->names->len + 1, g_ptr_array_new(), g_ptr_array_new()};
        klab_name_map_put(l->sections, key, g_memdup2(&empty, sizeof empty));
    }
    return klab_name_map_get(l->sections, key);
}

static size_t link_to(const layout *l, size_t row) {
    return section_of(l, l->results, row)->number;
}

static int ceilings_last(const void *a, const void *b) {
    return klab_is_ceiling(*(char *const *)a) - klab_is_ceiling(*(char *const *)b);
}

static void lay_out(const layout *l) {
    const GPtrArray *figures = l->page->figures->all;
    for (size_t i = 0; i < l->problems->len; i++) {
        GArray *rows = l->problems->pdata[i];
        g_ptr_array_add(section_of(l, l->results, klab_row_at(rows, 0))->problems, rows);
    }
    for (size_t i = 0; i < figures->len; i++) {
        klab_figure *figure = figures->pdata[i];
        if (figure->svg->len)
            g_ptr_array_add(section_of(l, figure->table, figure->row)->figures, figure);
    }
    g_ptr_array_sort(l->sections->names, ceilings_last); /* The sort is stable. */
}

void klab_page_begin(const char *title, GString *html) {
    g_string_append(html, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    klab_html_element(html, "title", title);
    g_string_append_printf(html, "<style>\n%s</style>\n</head>\n<body>\n", (const char *)KLAB_PAGE_FILES[STYLE].text);
    klab_html_element(html, "h1", title);
}

void klab_page_end(GString *html) {
    g_string_append_printf(html, "<script>\n%s</script>\n</body>\n</html>\n",
                           (const char *)KLAB_PAGE_FILES[SCRIPT].text);
}

static void add_head(const layout *l, GString *html) {
    const bool has_rows = l->results->rows > 0;
    const char *commit = has_rows ? klab_table_text(l->results, 0, "commit") : "", *date = l->page->run->date;
    KLAB_LOCAL_TEXT(title);
    KLAB_LOCAL_TEXT(line);
    g_string_append_printf(title, "klab%s%s", has_rows ? ": " : "",
                           has_rows ? klab_table_text(l->results, 0, "device") : "");
    klab_page_begin(title->str, html);
    g_string_append_printf(line, "%s%s%s%s%s", *commit ? "Commit " : "", commit, *commit ? ". " : "", date,
                           *date ? ". " : "");
    klab_add_tally_of(l->results, line);
    g_string_append(line, ".");
    klab_html_element(html, "p", line->str);
}

static void add_notes(const klab_page *page, GString *html) {
    KLAB_LOCAL_WORDS(notes);
    klab_words_split(notes, page->notes, '\n');
    for (size_t i = 0; i < notes->len; i++)
        if (*klab_word(notes, i))
            klab_html_element(html, "aside", klab_word(notes, i));
}

static const char *section_title(const char *key) {
    return klab_is_ceiling(key) ? "Ceilings" : key;
}

static void add_contents(const layout *l, GString *html) {
    g_string_append(html, "<nav>\n<a href=\"#summary\">Summary</a>\n");
    for (size_t i = 0; i < l->sections->names->len; i++) {
        const section *s = klab_name_map_at(l->sections, i);
        g_string_append_printf(html, "<a href=\"#case-%zu\">", s->number);
        klab_html_text(html, section_title(klab_word(l->sections->names, i)));
        g_string_append(html, "</a>\n");
    }
    g_string_append_printf(html, "%s<a href=\"#machine\">Machine</a>\n</nav>\n",
                           l->page->runs ? "<a href=\"#runs\">Runs</a>\n" : "");
}

void klab_page_add_folded(const klab_html_table *table, const char *title, size_t rows, GString *html) {
    if (rows == 0)
        return;
    g_string_append_printf(html, "<details%s><summary>%s (%zu)</summary>\n", rows <= MOST_UNFOLDED_ROWS ? " open" : "",
                           title, rows);
    klab_html_table_format(table, title, html);
    g_string_append(html, "</details>\n");
}

static void add_failures(const layout *l, GString *html) {
    KLAB_LOCAL_HTML_TABLE(table, KLAB_FAILURE_TITLES);
    for (size_t row = 0; row < l->results->rows; row++)
        if (klab_row_has_failed(l->results, row))
            klab_page_add_failure(&table, l->results, row, link_to(l, row));
    g_string_append(html, "<div class=\"failures\">\n");
    klab_page_add_folded(&table, "Failures", klab_count_failures(l->results), html);
    g_string_append(html, "</div>\n");
}

static void add_concerns(const layout *l, GString *html) {
    g_autoptr(GArray) concerns = klab_find_concerns(l->results);
    KLAB_LOCAL_HTML_TABLE(table, KLAB_CONCERN_TITLES);
    for (size_t i = 0; i < concerns->len; i++) {
        const klab_concern *concern = &g_array_index(concerns, klab_concern, i);
        klab_page_add_concern(&table, l->results, concern, link_to(l, concern->worst.first));
    }
    g_string_append(html, "<div class=\"concerns\">\n");
    klab_page_add_folded(&table, "Concerns", concerns->len, html);
    g_string_append(html, "</div>\n");
}

static double best_rate(const layout *l, const klab_headline *problem) {
    return problem->best == KLAB_NO_ROW ? 0 : klab_table_number(l->results, (size_t)problem->best, "items_per_s");
}

/* For each case, back end and cache, the problem with the highest rate: of the ceilings, or of all else. */
static void add_peaks(const layout *l, bool of_ceilings, GString *html) {
    g_autoptr(klab_name_map) peaks = klab_name_map_new(g_free);
    for (size_t i = 0; i < l->problems->len; i++) {
        const klab_headline problem = klab_headline_of(l->results, l->problems->pdata[i]);
        const klab_key key = klab_key_of_row(l->results, problem.first);
        KLAB_LOCAL_TEXT(name);
        klab_key_name((klab_key){key.case_name, "", key.backend, "", "", "", key.cache}, name);
        const klab_headline *peak = klab_name_map_get(peaks, name->str);
        if (klab_is_ceiling(key.case_name) == of_ceilings && (!peak || best_rate(l, &problem) > best_rate(l, peak)))
            klab_name_map_put(peaks, name->str, g_memdup2(&problem, sizeof problem));
    }
    KLAB_LOCAL_HTML_TABLE(table, KLAB_HEADLINE_TITLES);
    for (size_t i = 0; i < peaks->names->len; i++) {
        const klab_headline *peak = klab_name_map_at(peaks, i);
        klab_page_add_headline(&table, l->results, *peak, link_to(l, peak->first));
    }
    klab_page_add_folded(&table, of_ceilings ? "Measured ceilings" : "Each case at its highest rate", peaks->names->len,
                         html);
}

/* The first screen: what is wrong, then what is doubtful or slow, and only then what went well. */
static void add_summary(const layout *l, GString *html) {
    KLAB_LOCAL_TEXT(verdict);
    klab_add_verdict(l->results, verdict);
    g_string_append(html, "<section id=\"summary\">\n<h2>Summary</h2>\n");
    klab_html_element(html, "p", verdict->str);
    add_failures(l, html);
    add_concerns(l, html);
    add_peaks(l, false, html);
    g_string_append(html, "<p class=\"legend\">A ratio is the time of the fastest baseline or peer over this time, so "
                          "over 1x means faster. The limit is the least time that the measured ceilings allow, and "
                          "the ceiling that sets it is named. A flag stands under the figure that it weakens.</p>\n"
                          "</section>\n");
}

static void add_section(const layout *l, const char *key, GString *html) {
    const section *s = klab_name_map_get(l->sections, key);
    const size_t link = klab_is_ceiling(key) ? s->number : 0; /* Only there do the rows' cases differ. */
    g_string_append_printf(html, "<section id=\"case-%zu\">\n", s->number);
    klab_html_element(html, "h2", section_title(key));
    if (s->problems->len == 0)
        klab_html_element(html, "p", "The newest run does not have this case.");
    g_string_append(html, "<div class=\"figures\">\n");
    for (size_t i = 0; i < s->figures->len; i++) {
        const klab_figure *figure = s->figures->pdata[i];
        klab_html_figure(html, figure->svg->str, figure->name->str);
    }
    g_string_append(html, "</div>\n");

    size_t point_count = 0;
    KLAB_LOCAL_HTML_TABLE(best, KLAB_HEADLINE_TITLES);
    KLAB_LOCAL_HTML_TABLE(points, KLAB_POINT_TITLES);
    for (size_t i = 0; i < s->problems->len; i++) {
        const GArray *rows = s->problems->pdata[i];
        const klab_headline problem = klab_headline_of(l->results, rows);
        klab_page_add_headline(&best, l->results, problem, link);
        for (size_t j = 0; j < rows->len; j++)
            klab_page_add_point(&points, l->results, klab_row_at(rows, j), problem, link);
        point_count += rows->len;
    }
    klab_page_add_folded(&best, "The best point of each problem", s->problems->len, html);
    klab_page_add_folded(&points, "All points", point_count, html);
    g_string_append(html, "</section>\n");
}

void klab_page_format(const klab_page *page, GString *html) {
    g_autoptr(GPtrArray) problems = klab_group_by_problem(&page->run->results);
    g_autoptr(klab_name_map) sections = klab_name_map_new(section_free);
    const layout l = {page, &page->run->results, problems, sections};
    lay_out(&l);
    add_head(&l, html);
    add_notes(page, html);
    add_contents(&l, html);

    add_summary(&l, html);
    for (size_t i = 0; i < sections->names->len; i++)
        add_section(&l, klab_word(sections->names, i), html);
    if (page->runs) {
        g_string_append(html,
                        "<section id=\"runs\">\n<h2>Runs</h2>\n"
                        "<p>The history plots are of all these runs. The rest of the page is of the newest.</p>\n");
        klab_html_table_format(page->runs, "Runs", html);
        g_string_append(html, "</section>\n");
    }
    g_string_append(html, "<section id=\"machine\">\n<h2>Machine</h2>\n");
    add_peaks(&l, true, html);
    klab_page_machine(page, html);
    g_string_append(html, "</section>\n");
    klab_page_end(html);
}
