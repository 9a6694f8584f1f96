#include "harness/report/plots.h"

#include <string.h>

#include "base/io/files.h"
#include "harness/report/drawing.h"
#include "harness/report/gallery.h"
#include "harness/report/history.h"
#include "harness/report/page.h"
#include "harness/report/summary.h"
#include "harness/results/folder.h"
#include "harness/results/import/import.h"

typedef struct report {
    const klab_report_request *request;
    klab_reported_run newest;
    json_t *manifest;
    GString *folder, *notes;
    klab_html_table runs;
    GString *history_csv;
    klab_table history;
    klab_figures figures;
    klab_plotter drawing;
    size_t imported_runs;
} report;

static void report_free(report *r) {
    klab_plotter_close(&r->drawing);
    klab_figures_free(&r->figures);
    klab_table_free(&r->history);
    klab_text_free(&r->history_csv);
    klab_html_table_free(&r->runs);
    klab_text_free(&r->folder);
    klab_text_free(&r->notes);
    json_decref(r->manifest);
    klab_reported_run_free(&r->newest);
}

static bool has_history(const report *r) {
    return r->request->run_count > 1;
}

/* At most two runs are in memory at a time. Of two with one date, the one named later is the newer. */
static klab_status read_runs(report *r) {
    KLAB_SCOPED(klab_history_free) klab_history history = klab_history_new();
    for (size_t i = 0; i < r->request->run_count; i++) {
        KLAB_SCOPED(klab_reported_run_free) klab_reported_run run = {0};
        KLAB_TRY(klab_reported_run_read(&run, r->request->runs[i]));
        r->imported_runs += run.results.rows > 0 && klab_row_is_imported(&run.results, 0);
        if (has_history(r)) {
            KLAB_TRY(klab_history_add(&history, &run));
            klab_page_add_run(&r->runs, &run);
        }
        if (i == 0 || strcmp(run.date, r->newest.date) >= 0) {
            const klab_reported_run older = r->newest;
            r->newest = run;
            run = older;
        }
    }
    klab_history_format(&history, r->history_csv);
    return klab_table_parse(&r->history, r->history_csv->str, r->history_csv->len, KLAB_HISTORY_FILE);
}

static void note_gaps(report *r) {
    KLAB_LOCAL_TEXT(gaps);
    const klab_status status = klab_reported_run_gaps(&r->newest, r->manifest, gaps);
    if (!klab_failed(status) && gaps->len == 0)
        return;
    g_string_append_printf(r->notes, "The run %s complete: ", klab_failed(status) ? "may not be" : "is not");
    klab_text_add_printable(r->notes, klab_failed(status) ? status.message : gaps->str);
    g_string_append(r->notes, ".\n");
}

static klab_status plan(report *r) {
    KLAB_TRY(read_runs(r));
    const klab_status read = klab_reported_run_manifest(&r->newest, &r->manifest);
    if (klab_failed(read)) {
        g_string_append(r->notes, "The machine is not described: ");
        klab_text_add_printable(r->notes, read.message);
        g_string_append(r->notes, "\n");
    }
    note_gaps(r);
    if (r->imported_runs)
        g_string_append_printf(r->notes,
                               "Unchecked: the times of %zu run%s are from JSON, which does not show that any answer "
                               "was right.\n",
                               r->imported_runs, r->imported_runs == 1 ? "" : "s");
    klab_figures_choose_history(&r->history, &r->figures);
    klab_figures_choose(&r->newest.results, &r->figures);
    klab_tell_of_left_out(&r->figures, r->notes);
    if (r->request->out)
        g_string_append(r->folder, r->request->out);
    else
        klab_reported_run_beside(&r->newest, KLAB_PLOTS_FOLDER, r->folder);
    r->drawing = (klab_plotter){.interrupt = r->request->interrupt, .run = &r->newest, .folder = r->folder->str};
    return klab_ok();
}

/* `drawn` is how the plots fared. */
static klab_status write_page(const report *r, klab_status drawn) {
    KLAB_LOCAL_TEXT(notes);
    KLAB_LOCAL_TEXT(html);
    g_string_append_printf(notes, "%s%s", r->notes->str,
                           r->drawing.has_gnuplot ? "" : "No plots: gnuplot was not installed.\n");
    if (klab_failed(drawn))
        g_string_append_printf(notes, "Plots are missing: %s\n", drawn.message);
    const klab_page page = {&r->newest, r->manifest, &r->figures, has_history(r) ? &r->runs : NULL, notes->str};
    klab_page_format(&page, html);
    if (has_history(r))
        KLAB_TRY(klab_gallery_add(r->drawing.folder, KLAB_HISTORY_FILE, r->history_csv));
    return klab_gallery_add(r->drawing.folder, KLAB_PAGE_FILE, html);
}

static void tell_how_to_draw_later(const klab_report_request *request, GString *message) {
    g_string_append(message, "No plots: gnuplot is not installed. Install it (apt install gnuplot-nox, or conda "
                             "install -c conda-forge gnuplot), then:\n    ");
    klab_text_add_shell_word(message, request->program);
    g_string_append_printf(message, " report%s%s", request->all_plots ? " --all-plots" : "",
                           request->out ? " --out " : "");
    if (request->out)
        klab_text_add_shell_word(message, request->out);
    for (size_t i = 0; i < request->run_count; i++) {
        g_string_append_printf(message, " %s", *request->runs[i] == '-' ? "./" : "");
        klab_text_add_shell_word(message, request->runs[i]);
    }
    g_string_append(message, "\n");
}

void klab_tell_of_plots(const klab_report_request *request, const klab_plotter *drawing, const klab_figures *figures,
                        GString *message) {
    if (!drawing->has_gnuplot) {
        tell_how_to_draw_later(request, message);
        return;
    }
    g_string_append(message, "Plots: ");
    klab_text_add_printable(message, drawing->folder);
    g_string_append_printf(message, " (%u, with the scripts that draw them)\n", figures->all->len);
    if (drawing->without_png)
        g_string_append_printf(message, "Only SVG for %zu: gnuplot's pngcairo terminal is missing or failed.\n",
                               drawing->without_png);
}

void klab_tell_of_left_out(const klab_figures *figures, GString *message) {
    if (figures->left_out)
        g_string_append_printf(message,
                               "Left out: %zu plots, beyond a case's first %d of a kind. --all-plots draws them.\n",
                               figures->left_out, KLAB_MOST_OF_A_KIND);
}

void klab_tell_of_page(const klab_plotter *drawing, GString *message) {
    KLAB_LOCAL_TEXT(page);
    g_string_append(message, "Page: ");
    klab_text_add_printable(message, klab_path_join(page, drawing->folder, KLAB_PAGE_FILE));
    g_string_append(message, "\n");
}

static void tell_what_is_missing(const report *r, GString *message) {
    if (!r->figures.has_heat_map)
        g_string_append(message,
                        "No heat map: no variant was timed at several block shapes (CPU variants have none).\n");
    if (!r->figures.has_roofline)
        g_string_append(message, "No roofline: no case counts flops, or the run lacks their ceilings.\n");
}

klab_status klab_write_report(const klab_report_request *request, GString *message) {
    KLAB_SCOPED(report_free)
    report r = {.request = request,
                .folder = g_string_new(NULL),
                .notes = g_string_new(NULL),
                .runs = klab_html_table_new((const char *const[]){KLAB_RUN_TITLES, NULL}),
                .history_csv = g_string_new(NULL),
                .figures = {.all = g_ptr_array_new(), .wants_all = request->all_plots}};
    KLAB_TRY(plan(&r));
    KLAB_TRY(klab_plotter_open(&r.drawing));
    const klab_status drawn = r.drawing.has_gnuplot ? klab_plotter_draw(&r.drawing, &r.figures) : klab_ok();
    if (*request->interrupt && klab_failed(drawn))
        return drawn;
    KLAB_TRY(write_page(&r, drawn));
    KLAB_TRY(drawn);

    KLAB_LOCAL_TEXT(page);
    klab_path_join(page, r.drawing.folder, KLAB_PAGE_FILE);
    if (!klab_has_timed_row(&r.newest.results) && !(has_history(&r) && r.figures.all->len > 0))
        return KLAB_FAIL(KLAB_INVALID, "%s has no timed rows to draw; %s lists its points", r.newest.csv->str,
                         page->str);
    klab_tell_of_plots(request, &r.drawing, &r.figures, message);
    if (r.drawing.has_gnuplot)
        tell_what_is_missing(&r, message);
    g_string_append(message, r.notes->str);
    klab_tell_of_page(&r.drawing, message);
    return klab_ok();
}

klab_status klab_draw_plots(const volatile sig_atomic_t *interrupt, const char *run, const char *out,
                            const char *program, GString *message) {
    const klab_report_request request = {
        .runs = &run, .run_count = 1, .out = out, .program = program, .interrupt = interrupt};
    return klab_write_report(&request, message);
}
