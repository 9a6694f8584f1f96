#include "harness/report/figures.h"

#include <math.h>
#include <string.h>

#include "harness/report/chooser.h"
#include "harness/report/runs.h"
#include "harness/report/sweeps.h"
#include "harness/results/names.h"
#include "harness/sweep/key.h"

static const double ONE_SIZE = 1.25; /* As in plots/bars.gp. */
enum { PROBLEMS_PER_PAGE = 8 };

static const char *cell(const klab_chooser *c, size_t row, const char *column) {
    return klab_table_text(c->results, row, column);
}

/* ---- Tests of a row ---- */

static bool is_of_a_case(const klab_table *results, size_t row) {
    return !klab_is_ceiling(klab_table_text(results, row, "case"));
}

static bool is_timed_ceiling(const klab_table *results, size_t row) {
    return !is_of_a_case(results, row) && klab_row_is_timed(results, row);
}

static bool can_be_drawn(const klab_table *results, size_t row) {
    return klab_row_is_timed(results, row) && klab_table_number(results, row, "size") > 0;
}

static bool has_block(const klab_table *results, size_t row) {
    return *klab_table_text(results, row, "block");
}

static bool has_occupancy(const klab_table *results, size_t row) {
    return klab_table_number(results, row, "occupancy_pct") > 0;
}

/* A row whose own roof was not measured is not drawn under another. */
static bool has_intensity(const klab_table *results, size_t row) {
    return klab_table_number(results, row, "flops") > 0 && klab_table_number(results, row, "bytes") > 0 &&
           (klab_table_number(results, row, "limit_pct") > 0 || !*klab_table_text(results, row, "needs"));
}

/* ---- The plots of a case ---- */

static bool has_one_size(const klab_chooser *c, const GArray *rows) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < rows->len; i++) {
        const double size = klab_table_number(c->results, klab_row_at(rows, i), "size");
        least = fmin(least, size);
        most = fmax(most, size);
    }
    return most < ONE_SIZE * least;
}

/* Whether some variant was timed at several shapes in one problem. */
static bool sweeps_shapes(const klab_chooser *c, const GArray *rows) {
    g_autoptr(GArray) shaped = klab_rows_where(c->results, rows, has_block);
    g_autoptr(GPtrArray) variants = KLAB_GROUP_BY(c->results, shaped, "params", "variant");
    g_autoptr(GPtrArray) shapes = KLAB_GROUP_BY(c->results, shaped, "params", "variant", "block");
    return shapes->len > variants->len;
}

static const char *params_of(const klab_chooser *c, const GArray *rows) {
    return cell(c, klab_row_at(rows, 0), "params");
}

/* Whether the plot against size is this same curve: the sweep is one whole series, and its sizes differ. */
static bool runs_along_size(const klab_chooser *c, const klab_varied *sweep, const klab_name_map *series_by_name) {
    g_autoptr(GPtrArray) in_series = KLAB_GROUP_BY(c->results, sweep->rows, "series");
    const GArray *series = klab_name_map_get(series_by_name, cell(c, klab_row_at(sweep->rows, 0), "series"));
    return in_series->len == 1 && series->len == sweep->rows->len && !has_one_size(c, series);
}

static void add_sweep(klab_chooser *c, const char *script, const klab_varied *sweep) {
    klab_chooser_add(c,
                     (klab_figure){.script = script, .along = sweep->along, .others = sweep->others, .is_page = true},
                     sweep->rows);
}

/* The sweeps of axes that no plot against size shows, the longest first. */
static GPtrArray *find_other_curves(const klab_chooser *c, const GArray *rows, const GPtrArray *all_series) {
    g_autoptr(klab_name_map) series_by_name = klab_name_map_new(NULL);
    for (size_t i = 0; i < all_series->len; i++)
        klab_name_map_put(series_by_name, cell(c, klab_row_at(all_series->pdata[i], 0), "series"),
                          all_series->pdata[i]);
    GPtrArray *sweeps = klab_find_axis_sweeps(c->results, rows);
    for (guint i = sweeps->len; i-- > 0;)
        if (runs_along_size(c, sweeps->pdata[i], series_by_name))
            g_ptr_array_remove_index(sweeps, i);
    return sweeps;
}

/* A set of their `params`. */
static GHashTable *problems_of_sweeps(const klab_chooser *c, const GPtrArray *sweeps) {
    GHashTable *problems = klab_name_set_new();
    for (size_t i = 0; i < sweeps->len; i++) {
        const klab_varied *sweep = sweeps->pdata[i];
        for (size_t j = 0; j < sweep->rows->len; j++)
            klab_name_set_add(problems, cell(c, klab_row_at(sweep->rows, j), "params"));
    }
    return problems;
}

static size_t count_problems_of_longest(const klab_chooser *c, const GPtrArray *all_series) {
    size_t most = 0;
    for (size_t i = 0; i < all_series->len; i++) {
        g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(c->results, all_series->pdata[i], "params");
        most = MAX(most, problems->len);
    }
    return most;
}

/* As in a run of many steps at two sizes, where each number of steps would get a plot of two points. */
static bool is_two_points_of_other_curves(const klab_chooser *c, const GArray *series, GHashTable *on_curves) {
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(c->results, series, "params");
    return problems->len == 2 && g_hash_table_contains(on_curves, params_of(c, problems->pdata[0])) &&
           g_hash_table_contains(on_curves, params_of(c, problems->pdata[1]));
}

/* Pages are counted in problems, since a run of tuples may have thousands, and gnuplot's time grows with the square of
 * a plot's bars. One page of exact figures is worth having beside a curve, and many are not. */
static void choose_bars(klab_chooser *c, const GArray *rows, GHashTable *on_curves) {
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(c->results, rows, "params");
    g_autoptr(GPtrArray) barred = g_ptr_array_new();
    const bool are_many = problems->len > PROBLEMS_PER_PAGE;
    for (size_t i = 0; i < problems->len; i++)
        if (!are_many || !g_hash_table_contains(on_curves, params_of(c, problems->pdata[i])))
            g_ptr_array_add(barred, problems->pdata[i]);
    klab_chooser_add_pages(c, (klab_figure){.script = "bars", .is_page = are_many}, barred, PROBLEMS_PER_PAGE);
}

/* `rows` are of one case, back end and cache. `roofs` is NULL if that back end has none. */
static void choose_for_cache(klab_chooser *c, const GArray *rows, const GArray *roofs) {
    g_autoptr(GPtrArray) all_series = KLAB_GROUP_BY(c->results, rows, "series");
    g_autoptr(GArray) of_one_size = klab_rows_new();
    g_autoptr(GArray) by_series = klab_rows_new();
    g_autoptr(GPtrArray) knobs = klab_find_knob_sweeps(c->results, rows);
    g_autoptr(GPtrArray) curves = find_other_curves(c, rows, all_series);
    g_autoptr(GHashTable) on_curves = problems_of_sweeps(c, curves);

    /* What the run varied most comes first: a knob, or an axis that has as many values as the size has. */
    const size_t most_sizes = count_problems_of_longest(c, all_series);
    size_t curve = 0;
    for (size_t i = 0; i < knobs->len; i++)
        add_sweep(c, "knob", knobs->pdata[i]);
    for (; curve < curves->len && ((klab_varied *)curves->pdata[curve])->problems >= most_sizes; curve++)
        add_sweep(c, "sweep", curves->pdata[curve]);
    for (size_t i = 0; i < all_series->len; i++) {
        GArray *series = all_series->pdata[i];
        klab_rows_add_all(by_series, series);
        if (has_one_size(c, series))
            klab_rows_add_all(of_one_size, series);
        else if (!is_two_points_of_other_curves(c, series, on_curves))
            klab_chooser_add(c, (klab_figure){.script = "rate", .detail = "series"}, series);
        if (sweeps_shapes(c, series)) {
            c->figures->has_heat_map = true;
            klab_chooser_add(c, (klab_figure){.script = "heatmap", .detail = "series"}, series);
        }
    }
    for (; curve < curves->len; curve++)
        add_sweep(c, "sweep", curves->pdata[curve]);
    choose_bars(c, of_one_size, on_curves);
    if (klab_any_row(c->results, rows, has_occupancy))
        klab_chooser_add(c, (klab_figure){.script = "occupancy"}, by_series);
    if (roofs && klab_any_row(c->results, rows, has_intensity)) {
        klab_rows_add_all(by_series, roofs);
        klab_chooser_add(c, (klab_figure){.script = "roofline"}, by_series);
    }
}

static bool has_roofs(const klab_chooser *c, const GArray *ceilings) {
    bool memory = false, arithmetic = false;
    for (size_t i = 0; i < ceilings->len; i++) {
        const klab_ceiling ceiling = klab_ceiling_of_case(cell(c, klab_row_at(ceilings, i), "case"));
        /* An imported row does not say what it counts. */
        memory |= strcmp(cell(c, klab_row_at(ceilings, i), "item"), "byte") == 0;
        arithmetic |= ceiling < KLAB_CEILING_COUNT && klab_kind_of_ceiling(ceiling) == KLAB_ARITHMETIC;
    }
    return memory && arithmetic;
}

/* From each back end that has them to the rows of its ceilings. */
static klab_name_map *find_roofs(const klab_chooser *c) {
    klab_name_map *roofs = klab_name_map_new((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) ceilings = klab_rows_where(c->results, NULL, is_timed_ceiling);
    g_autoptr(GPtrArray) backends = KLAB_GROUP_BY(c->results, ceilings, "backend");
    for (size_t i = 0; i < backends->len; i++)
        if (has_roofs(c, backends->pdata[i]))
            klab_name_map_put(roofs, cell(c, klab_row_at(backends->pdata[i], 0), "backend"),
                              g_array_ref(backends->pdata[i]));
    return roofs;
}

void klab_figures_choose(const klab_table *results, klab_figures *figures) {
    KLAB_SCOPED(klab_chooser_free) klab_chooser c = klab_chooser_for(results, figures);
    g_autoptr(klab_name_map) roofs = find_roofs(&c);
    g_autoptr(GHashTable) counting_flops = klab_name_set_new(); /* Back ends. */
    g_autoptr(GArray) rows = klab_rows_where(results, NULL, is_of_a_case);
    g_autoptr(GPtrArray) cases = KLAB_GROUP_BY(results, rows, "case", "backend");
    for (size_t i = 0; i < cases->len; i++) {
        const char *backend = cell(&c, klab_row_at(cases->pdata[i], 0), "backend");
        g_autoptr(GArray) drawn = klab_rows_where(results, cases->pdata[i], can_be_drawn);
        g_autoptr(GPtrArray) caches = KLAB_GROUP_BY(results, drawn, "cache");
        klab_chooser_set_family(&c, cases->pdata[i]);
        for (size_t j = 0; j < caches->len; j++)
            choose_for_cache(&c, caches->pdata[j], klab_name_map_get(roofs, backend));
        if (klab_any_row(results, drawn, has_intensity))
            klab_name_set_add(counting_flops, backend);
    }
    /* Where no case counts flops, the roofs are still worth seeing. */
    g_array_set_size(c.family, 0);
    for (size_t i = 0; i < roofs->names->len; i++)
        if (!g_hash_table_contains(counting_flops, klab_word(roofs->names, i)))
            klab_chooser_add(&c, (klab_figure){.script = "roofline"}, klab_name_map_at(roofs, i));
    figures->has_roofline = roofs->names->len > 0;
}
