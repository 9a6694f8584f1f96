#include "harness/report/drawing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/gnuplot.h"
#include "base/io/program.h"
#include "base/io/scripts.h"
#include "harness/report/excerpt.h"
#include "harness/report/gallery.h"
#include "harness/results/folder.h"
#include "harness/sweep/key.h"

void klab_plotter_close(klab_plotter *d) {
    if (d->scratch && d->scratch->len)
        klab_remove_folder(d->scratch->str);
    klab_text_free(&d->scratch);
}

static klab_status make_scratch(klab_plotter *d) {
    KLAB_LOCAL_TEXT(path);
    klab_path_join(path, d->folder, ".drawing-XXXXXX");
    if (!mkdtemp(path->str))
        return klab_file_error("write in", d->folder);
    /* "./" keeps gnuplot from taking the script's path for an option or a command. */
    g_string_append_printf(d->scratch, "%s%s", path->str[0] == '/' ? "" : "./", path->str);
    return klab_ok();
}

/* A script that is already in the folder is the user's, and stays. */
static klab_status write_scripts(const klab_plotter *d) {
    for (const klab_script *script = KLAB_SCRIPTS; script->name; script++) {
        KLAB_LOCAL_TEXT(text);
        KLAB_LOCAL_TEXT(path);
        g_string_append(text, (const char *)script->text);
        if (d->scratch->len)
            KLAB_TRY(klab_file_write(klab_path_join(path, d->scratch->str, script->name), text));
        if (access(klab_path_join(path, d->folder, script->name), F_OK) != 0)
            KLAB_TRY(klab_gallery_add(d->folder, script->name, text));
    }
    return klab_ok();
}

klab_status klab_plotter_open(klab_plotter *d) {
    KLAB_LOCAL_TEXT(version);
    d->scratch = g_string_new(NULL);
    d->has_gnuplot =
        klab_program_run((const char *const[]){"gnuplot", "--version", NULL}, version).code != KLAB_REFUSED;
    d->suits_gnuplot = klab_suits_gnuplot(&d->run->results);
    KLAB_TRY(klab_make_folder(d->folder));
    if (d->has_gnuplot) {
        KLAB_TRY(make_scratch(d));
        KLAB_TRY(klab_gallery_clear(d->folder));
    }
    return write_scripts(d);
}

/* Draws into the scratch folder. An empty `ending` asks for both SVG and PNG. */
static klab_status run_script(const klab_plotter *d, const klab_figure *figure, const char *ending) {
    KLAB_LOCAL_TEXT(script);
    KLAB_LOCAL_TEXT(out);
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(output);
    g_string_append_printf(script, "%s/%s.gp", d->scratch->str, figure->script);
    g_string_append_printf(out, "%s/%s%s", d->scratch->str, figure->name->str, ending);
    enum { CSV_AT = 4, CHOICES_AT = 6 };
    const char *arguments[CHOICES_AT + 5] = {"gnuplot", "-d", "-c", script->str, d->run->csv->str, out->str};
    if (d->suits_gnuplot && !figure->is_page) {
        static const char *const CHOICES[] = {"case", "backend", "cache", "series"};
        for (size_t i = 0; i < (figure->detail ? 4 : 3); i++)
            arguments[CHOICES_AT + i] = klab_table_text(figure->table, figure->row, CHOICES[i]);
    } else {
        KLAB_LOCAL_TEXT(excerpt);
        klab_figure_excerpt(figure, excerpt);
        arguments[CSV_AT] = klab_path_join(path, d->scratch->str, KLAB_RESULTS_FILE);
        KLAB_TRY(klab_file_write(arguments[CSV_AT], excerpt));
        const char *case_name = klab_table_text(figure->table, figure->row, "case");
        /* No script picks a ceiling unasked, and one that draws a sweep is told along what. */
        arguments[CHOICES_AT] = klab_is_ceiling(case_name) ? case_name : figure->along;
    }
    return klab_program_run(arguments, output);
}

/* gnuplot copies two things from a name into the SVG that are not XML there: "&#x" and "]]>". */
static void mend_svg(const char *svg, GString *mended) {
    for (const char *at = svg; *at; at++) {
        if (strncmp(at, "&#x", 3) == 0)
            g_string_append(mended, "&amp;");
        else if (at >= svg + 2 && strncmp(at - 2, "]]>", 3) == 0)
            g_string_append(mended, "&gt;");
        else
            g_string_append_len(mended, at, 1);
    }
}

static klab_status collect(const klab_plotter *d, klab_figure *figure, const char *ending) {
    KLAB_LOCAL_TEXT(name);
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(picture);
    g_string_append_printf(name, "%s%s", figure->name->str, ending);
    KLAB_TRY(klab_file_read(klab_path_join(path, d->scratch->str, name->str), picture));
    unlink(path->str);
    KLAB_TRY(klab_picture_check(picture, ending + 1));
    const bool is_svg = strcmp(ending, ".svg") == 0;
    if (is_svg)
        mend_svg(picture->str, figure->svg);
    return klab_gallery_add(d->folder, name->str, is_svg ? figure->svg : picture);
}

/* The PNG needs cairo and a font, and the SVG neither. So a PNG that was never begun is no failure. */
static klab_status draw_figure(klab_plotter *d, klab_figure *figure) {
    KLAB_LOCAL_TEXT(png);
    struct stat facts;
    const bool drew_both = !klab_failed(run_script(d, figure, ""));
    if (!drew_both && !*d->interrupt)
        KLAB_TRY(run_script(d, figure, ".svg"));
    KLAB_TRY(collect(d, figure, ".svg"));
    g_string_append_printf(png, "%s/%s.png", d->scratch->str, figure->name->str);
    if (stat(png->str, &facts) == 0 && (drew_both || facts.st_size > 0))
        return collect(d, figure, ".png");
    d->without_png++;
    return klab_ok();
}

klab_status klab_plotter_draw(klab_plotter *d, klab_figures *figures) {
    klab_status first = klab_ok();
    size_t failures = 0;
    for (size_t i = 0; i < figures->all->len; i++) {
        klab_figure *figure = figures->all->pdata[i];
        const klab_status status = draw_figure(d, figure);
        if (*d->interrupt)
            return KLAB_FAIL(KLAB_FAULT, "interrupted while drawing the plots");
        if (klab_failed(status) && failures++ == 0)
            first = KLAB_FAIL(KLAB_IO_ERROR, "cannot draw %s: %s", figure->name->str, status.message);
    }
    if (failures > 1)
        return KLAB_FAIL(first.code, "%zu of %u plots failed; %s", failures, figures->all->len, first.message);
    return first;
}
