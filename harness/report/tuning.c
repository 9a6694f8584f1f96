#include "harness/report/tuning.h"

#include <string.h>

#include "base/io/files.h"
#include "harness/report/chooser.h"
#include "harness/report/drawing.h"
#include "harness/report/duration.h"
#include "harness/report/gallery.h"
#include "harness/report/page.h"
#include "harness/results/folder.h"

static const char *const NEEDED[] = {"case",   "variant",    "backend",   "params",    "cache", "settings",
                                     "status", "is_default", "is_winner", "median_ns", NULL};

static bool is_tuning_file(const char *path) {
    return strcmp(klab_base_name(path), KLAB_TUNING_FILE) == 0 && klab_is_file(path);
}

bool klab_holds_tuning(const char *path) {
    KLAB_LOCAL_TEXT(within);
    return is_tuning_file(path) || klab_is_file(klab_path_join(within, path, KLAB_TUNING_FILE));
}

static bool was_tried(const klab_table *table, size_t row) {
    return strcmp(klab_table_text(table, row, "status"), "untried") != 0;
}

static bool has_time(const klab_table *table, size_t row) {
    return klab_table_number(table, row, "median_ns") > 0;
}

static int fastest_first(const void *a, const void *b, void *table) {
    const double one = fmin(klab_table_number(table, *(const size_t *)a, "median_ns"), INFINITY);
    const double other = fmin(klab_table_number(table, *(const size_t *)b, "median_ns"), INFINITY);
    return (one > other) - (one < other);
}

static void add_candidate(klab_html_table *cells, const klab_table *table, size_t row) {
    const bool is_default = klab_table_number(table, row, "is_default") == 1;
    const bool is_winner = klab_table_number(table, row, "is_winner") == 1;
    KLAB_LOCAL_TEXT(time);
    klab_add_duration(time, klab_table_number(table, row, "median_ns"), 4);
    klab_html_cell_text(cells, klab_table_text(table, row, "settings"));
    klab_html_cell_text(cells, is_winner ? (is_default ? "default, kept" : "winner") : is_default ? "default" : "");
    klab_html_cell_number(cells, time, klab_table_number(table, row, "median_ns"));
    klab_html_cell_text(cells, klab_table_text(table, row, "stage"));
    klab_html_cell_text(cells, klab_table_text(table, row, "status"));
    klab_html_cell_text(cells, klab_table_text(table, row, "reason"));
}

static void add_problem(const klab_table *table, const GArray *rows, const klab_figures *figures, GString *html) {
    const size_t first = klab_row_at(rows, 0);
    g_autofree char *title =
        g_strdup_printf("%s %s (%s)", klab_table_text(table, first, "case"), klab_table_text(table, first, "params"),
                        klab_table_text(table, first, "backend"));
    klab_html_element(html, "h2", title);
    for (size_t i = 0; i < figures->all->len; i++) {
        const klab_figure *figure = figures->all->pdata[i];
        if (figure->row == first && figure->svg->len)
            klab_html_figure(html, figure->svg->str, figure->name->str);
    }
    KLAB_LOCAL_HTML_TABLE(cells, "Candidate", "Outcome", "Time", "Last stage", "Status", "Reason");
    g_autoptr(GArray) tried = klab_rows_where(table, rows, was_tried);
    g_array_sort_with_data(tried, fastest_first, (void *)table);
    for (size_t i = 0; i < tried->len; i++)
        add_candidate(&cells, table, klab_row_at(tried, i));
    klab_page_add_folded(&cells, "Candidates that were tried", tried->len, html);
}

static klab_status write_page(const klab_plotter *drawing, const GPtrArray *problems, const klab_figures *figures) {
    const klab_table *table = &drawing->run->results;
    KLAB_LOCAL_TEXT(html);
    g_autofree char *title = g_strconcat("klab tune: ", klab_table_text(table, 0, "device"), NULL);
    klab_page_begin(title, html);
    for (size_t i = 0; i < problems->len; i++)
        add_problem(table, problems->pdata[i], figures, html);
    klab_page_end(html);
    return klab_gallery_add(drawing->folder, KLAB_PAGE_FILE, html);
}

static klab_status read_tuning(klab_reported_run *run, const char *path) {
    run->csv = g_string_new(is_tuning_file(path) ? path : "");
    if (run->csv->len == 0)
        klab_path_join(run->csv, path, KLAB_TUNING_FILE);
    KLAB_TRY(klab_table_read(&run->results, run->csv->str));
    KLAB_TRY(klab_table_require(&run->results, NEEDED, run->csv->str));
    return run->results.rows ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "%s has no candidates", run->csv->str);
}

/* A report clears its folder of the last one's files, and a run's plots are to stay. */
static void choose_folder(const klab_reported_run *run, const char *out, GString *folder) {
    KLAB_LOCAL_TEXT(results);
    if (out)
        g_string_append(folder, out);
    else
        klab_reported_run_beside(run, KLAB_PLOTS_FOLDER, folder);
    if (klab_is_file(klab_reported_run_beside(run, KLAB_RESULTS_FILE, results)))
        g_string_append(folder, "/tuning");
}

klab_status klab_report_tuning(const klab_report_request *request, GString *message) {
    KLAB_SCOPED(klab_reported_run_free) klab_reported_run run = {0};
    KLAB_TRY(read_tuning(&run, request->runs[0]));
    const klab_table *table = &run.results;
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(table, NULL, "case", "params", "backend", "cache");
    KLAB_SCOPED(klab_figures_free) klab_figures figures = {.all = g_ptr_array_new(), .wants_all = request->all_plots};
    KLAB_SCOPED(klab_chooser_free) klab_chooser chooser = klab_chooser_for(table, &figures);
    for (size_t i = 0; i < problems->len; i++)
        if (klab_any_row(table, problems->pdata[i], has_time))
            klab_chooser_add(&chooser, (klab_figure){.script = "tuning", .detail = "params", .is_page = true},
                             problems->pdata[i]);

    KLAB_LOCAL_TEXT(folder);
    choose_folder(&run, request->out, folder);
    KLAB_SCOPED(klab_plotter_close)
    klab_plotter drawing = {.interrupt = request->interrupt, .run = &run, .folder = folder->str};
    KLAB_TRY(klab_plotter_open(&drawing));
    const klab_status drawn = drawing.has_gnuplot ? klab_plotter_draw(&drawing, &figures) : klab_ok();
    KLAB_TRY(write_page(&drawing, problems, &figures));
    KLAB_TRY(drawn);
    if (figures.all->len == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has no timed candidate to draw", run.csv->str);
    klab_tell_of_plots(request, &drawing, &figures, message);
    klab_tell_of_left_out(&figures, message);
    klab_tell_of_page(&drawing, message);
    return klab_ok();
}
