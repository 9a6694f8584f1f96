#include "harness/report/plots.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/program.h"
#include "base/io/scripts.h"
#include "harness/report/figures.h"
#include "harness/report/gallery.h"
#include "harness/results/folder.h"
#include "harness/results/key.h"

typedef struct report {
    klab_text csv, folder;
    klab_text scratch; /* A private folder: the scripts that run are klab's own, and no half-drawn plot is left. */
    klab_table results;
    klab_figures figures;
    const volatile sig_atomic_t *interrupt;
    bool suits_gnuplot;
    size_t without_png;
} report;

static void remove_scratch(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

static void report_free(report *r) {
    if (r->scratch.length)
        remove_scratch(r->scratch.data);
    klab_text_free(&r->csv);
    klab_text_free(&r->folder);
    klab_text_free(&r->scratch);
    klab_table_free(&r->results);
    klab_figures_free(&r->figures);
}

static klab_status read_run(report *r, const char *run, const char *out) {
    if (access(run, F_OK) != 0)
        return klab_status_recode(KLAB_INVALID, klab_file_error("find the run", run));
    if (klab_is_file(run))
        klab_text_add(&r->csv, "%s", run);
    else if (!klab_is_file(klab_path_join(&r->csv, run, KLAB_RESULTS_FILE)))
        return KLAB_FAIL(KLAB_INVALID, "%s is not a run: it has no " KLAB_RESULTS_FILE, run);
    const char *csv = klab_text_get(&r->csv);
    klab_text_add(&r->folder, "%.*s%s", out ? 0 : (int)(klab_base_name(csv) - csv), csv, out ? out : KLAB_PLOTS_FOLDER);
    KLAB_TRY(klab_text_status(&r->folder));
    KLAB_TRY(klab_table_read(&r->results, csv));
    r->suits_gnuplot = klab_suits_gnuplot(&r->results);
    return klab_figures_choose(&r->results, csv, &r->figures);
}

static klab_status make_scratch(report *r) {
    KLAB_LOCAL_TEXT(path);
    klab_path_join(&path, r->folder.data, ".drawing-XXXXXX");
    KLAB_TRY(klab_text_status(&path));
    if (!mkdtemp(path.data))
        return klab_file_error("write in", r->folder.data);
    /* "./" keeps gnuplot from taking the script's path for an option or a command. */
    klab_text_add(&r->scratch, "%s%s", path.data[0] == '/' ? "" : "./", path.data);
    return klab_text_status(&r->scratch);
}

/* A script that is already in the folder is the user's, and stays. */
static klab_status write_scripts(const report *r) {
    for (const klab_script *script = KLAB_SCRIPTS; script->name; script++) {
        KLAB_LOCAL_TEXT(text);
        KLAB_LOCAL_TEXT(path);
        klab_text_add(&text, "%s", (const char *)script->text);
        if (r->scratch.length)
            KLAB_TRY(klab_file_write(klab_path_join(&path, r->scratch.data, script->name), &text));
        if (access(klab_path_join(&path, r->folder.data, script->name), F_OK) != 0)
            KLAB_TRY(klab_gallery_add(r->folder.data, script->name, &text));
    }
    return klab_ok();
}

/* Draws into the scratch folder. An empty `ending` asks for both SVG and PNG. */
static klab_status run_script(const report *r, const klab_figure *figure, const char *ending) {
    KLAB_LOCAL_TEXT(script);
    KLAB_LOCAL_TEXT(out);
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(output);
    klab_text_add(&script, "%s/%s.gp", r->scratch.data, figure->script);
    klab_text_add(&out, "%s/%s%s", r->scratch.data, figure->name.data, ending);
    KLAB_TRY(klab_text_status(&script));
    KLAB_TRY(klab_text_status(&out));
    enum { CSV_AT = 4, CHOICES_AT = 6 };
    const char *arguments[CHOICES_AT + 5] = {"gnuplot", "-d", "-c", script.data, r->csv.data, out.data};
    if (r->suits_gnuplot && !figure->is_page) {
        static const char *const CHOICES[] = {"case", "backend", "cache", "series"};
        for (size_t i = 0; i < (figure->is_of_series ? 4 : 3); i++)
            arguments[CHOICES_AT + i] = klab_table_text(&r->results, figure->row, CHOICES[i]);
    } else {
        KLAB_LOCAL_TEXT(excerpt);
        KLAB_TRY(klab_figure_excerpt(&r->results, figure, &excerpt));
        arguments[CSV_AT] = klab_path_join(&path, r->scratch.data, KLAB_RESULTS_FILE);
        KLAB_TRY(klab_file_write(arguments[CSV_AT], &excerpt));
        const char *case_name = klab_table_text(&r->results, figure->row, "case");
        arguments[CHOICES_AT] = klab_is_ceiling(case_name) ? case_name : NULL; /* No script picks a ceiling unasked. */
    }
    return klab_program_run(arguments, &output);
}

static klab_status collect(const report *r, const klab_figure *figure, const char *ending) {
    KLAB_LOCAL_TEXT(name);
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(picture);
    klab_text_add(&name, "%s%s", figure->name.data, ending);
    KLAB_TRY(klab_file_read(klab_path_join(&path, r->scratch.data, klab_text_get(&name)), &picture));
    unlink(path.data);
    if (picture.length == 0)
        return KLAB_FAIL(KLAB_FAULT, "gnuplot wrote an empty file");
    return klab_gallery_add(r->folder.data, klab_text_get(&name), &picture);
}

/* The PNG needs cairo and a font, and the SVG neither. */
static klab_status draw_figure(report *r, const klab_figure *figure) {
    const bool drew_both = !klab_failed(run_script(r, figure, ""));
    if (!drew_both && !*r->interrupt)
        KLAB_TRY(run_script(r, figure, ".svg"));
    KLAB_TRY(collect(r, figure, ".svg"));
    r->without_png += !drew_both || klab_failed(collect(r, figure, ".png"));
    return klab_ok();
}

/* One plot's failure does not cost the others. */
static klab_status draw_figures(report *r) {
    klab_status first = klab_ok();
    size_t failures = 0;
    for (size_t i = 0; i < r->figures.count; i++) {
        const klab_status status = draw_figure(r, &r->figures.at[i]);
        if (*r->interrupt)
            return KLAB_FAIL(KLAB_FAULT, "interrupted while drawing the plots");
        if (klab_failed(status) && failures++ == 0)
            first = KLAB_FAIL(KLAB_IO_ERROR, "cannot draw %s: %s", r->figures.at[i].name.data, status.message);
    }
    if (failures > 1)
        return KLAB_FAIL(first.code, "%zu of %zu plots failed; %s", failures, r->figures.count, first.message);
    return first;
}

static void tell_how_to_draw_later(const char *run, const char *out, const char *program, klab_text *message) {
    klab_text_add(message, "No plots: gnuplot is not installed. Install it (apt install gnuplot-nox), then:\n    ");
    klab_text_add_shell_word(message, program);
    klab_text_add(message, " report %s", out ? "--out " : "");
    if (out)
        klab_text_add_shell_word(message, out);
    klab_text_add(message, "%s%s", out ? " " : "", *run == '-' ? "./" : "");
    klab_text_add_shell_word(message, run);
    klab_text_add(message, "\n");
}

static void tell_what_was_drawn(const report *r, klab_text *message) {
    klab_text_add(message, "Plots: ");
    klab_text_add_printable(message, r->folder.data);
    klab_text_add(message, " (%zu, with the scripts that draw them)\n", r->figures.count);
    if (r->without_png)
        klab_text_add(message, "Only SVG for %zu: gnuplot's pngcairo terminal is missing or failed.\n", r->without_png);
    if (!r->figures.has_heat_map)
        klab_text_add(message, "No heat map: no variant was timed at several block shapes (CPU variants have none).\n");
    if (!r->figures.has_roofline)
        klab_text_add(message, "No roofline: the run lacks the ceilings of bandwidth or arithmetic.\n");
}

klab_status klab_draw_plots(const volatile sig_atomic_t *interrupt, const char *run, const char *out,
                            const char *program, klab_text *message) {
    KLAB_SCOPED(report_free) report r = {.interrupt = interrupt};
    KLAB_TRY(read_run(&r, run, out));
    KLAB_TRY(klab_make_folder(klab_text_get(&r.folder)));

    KLAB_LOCAL_TEXT(version);
    if (klab_program_run((const char *const[]){"gnuplot", "--version", NULL}, &version).code == KLAB_REFUSED) {
        KLAB_TRY(write_scripts(&r));
        tell_how_to_draw_later(run, out, program, message);
        return klab_text_status(message);
    }
    KLAB_TRY(make_scratch(&r));
    KLAB_TRY(klab_gallery_clear(r.folder.data));
    KLAB_TRY(write_scripts(&r));
    KLAB_TRY(draw_figures(&r));
    tell_what_was_drawn(&r, message);
    return klab_text_status(message);
}
