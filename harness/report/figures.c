#include "harness/report/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/results/key.h"

static const double ONE_SIZE = 1.25; /* As in plots/bars.gp. */
enum { PROBLEMS_PER_PAGE = 8, LONGEST_NAME = 120, MOST_SHARED_ROWS = 2000 };

/* The last is never empty, because gnuplot misreads an empty cell at the end of a row. */
static const char *const COLUMNS[] = {"case",   "variant", "backend", "params", "block",       "cache",
                                      "size",   "items",   "bytes",   "flops",  "items_per_s", "limit_pct",
                                      "device", "item",    "series",  "status", NULL};

/* Jansson's objects are the hash tables, and keep the rows' order. */
typedef struct chooser {
    const klab_table *results;
    klab_figures *figures;
    json_t *cases;    /* case, back end and cache -> series -> rows */
    json_t *families; /* case and back end -> variant -> its first row */
    json_t *ceilings; /* back end -> rows */
    json_t *names;    /* file name -> how often it was wanted */
} chooser;

static void chooser_free(chooser *c) {
    json_decref(c->cases);
    json_decref(c->families);
    json_decref(c->ceilings);
    json_decref(c->names);
}

static size_t row_at(const json_t *rows, size_t index) {
    return (size_t)json_integer_value(json_array_get(rows, index));
}

static const char *cell(const chooser *c, size_t row, const char *column) {
    return klab_table_text(c->results, row, column);
}

/* The member of `parent` for the row's cells in up to three columns, made if it is new. NULL without memory. */
static json_t *member(const chooser *c, json_t *parent, size_t row, const char *const columns[3], json_t *make(void)) {
    KLAB_LOCAL_TEXT(key);
    for (size_t i = 0; i < 3 && columns[i]; i++)
        klab_text_add(&key, "%zu:%s", strlen(cell(c, row, columns[i])), cell(c, row, columns[i]));
    if (!key.failed && !json_object_get(parent, key.data))
        json_object_set_new_nocheck(parent, key.data, make());
    return key.failed ? NULL : json_object_get(parent, key.data);
}
#define MEMBER(c, parent, row, make, ...) member(c, parent, row, (const char *const[3]){__VA_ARGS__}, make)

static klab_status add_row(json_t *rows, size_t row) {
    return json_array_append_new(rows, json_integer((json_int_t)row)) == 0 ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

static klab_status add_rows(json_t *rows, json_t *more) {
    return json_array_extend(rows, more) == 0 ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

static klab_status group_row(chooser *c, size_t row) {
    const char *status = cell(c, row, "status");
    const bool is_timed = (strcmp(status, "ok") == 0 || strcmp(status, "unchecked") == 0) &&
                          klab_table_number(c->results, row, "items_per_s") > 0;
    if (klab_is_ceiling(cell(c, row, "case")))
        return is_timed ? add_row(MEMBER(c, c->ceilings, row, json_array, "backend"), row) : klab_ok();
    json_t *first = MEMBER(c, MEMBER(c, c->families, row, json_object, "case", "backend"), row, json_array, "variant");
    if (json_array_size(first) == 0)
        KLAB_TRY(add_row(first, row));
    if (!is_timed || !(klab_table_number(c->results, row, "size") > 0))
        return klab_ok();
    json_t *all_series = MEMBER(c, c->cases, row, json_object, "case", "backend", "cache");
    return add_row(MEMBER(c, all_series, row, json_array, "series"), row);
}

/* Lower case only, since some file systems ignore case. A name has no '.', so the count after one is unambiguous. */
static klab_status name_figure(chooser *c, klab_figure *figure) {
    KLAB_LOCAL_TEXT(words);
    const bool is_of_case = !klab_is_ceiling(cell(c, figure->row, "case"));
    klab_text_add(&words, "%s %s %s %s %s", figure->script, is_of_case ? cell(c, figure->row, "case") : "",
                  cell(c, figure->row, "backend"), is_of_case ? cell(c, figure->row, "cache") : "",
                  figure->is_of_series ? cell(c, figure->row, "series") : "");
    bool in_gap = false;
    for (const char *at = klab_text_get(&words); *at && figure->name.length < LONGEST_NAME; at++) {
        const int letter = *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at;
        const bool is_safe = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_';
        if (is_safe)
            klab_text_add(&figure->name, "%s%c", in_gap ? "-" : "", letter);
        in_gap = !is_safe;
    }
    const json_int_t uses = json_integer_value(json_object_get(c->names, klab_text_get(&figure->name))) + 1;
    KLAB_TRY(klab_json_put(c->names, klab_text_get(&figure->name), json_integer(uses)));
    if (uses > 1)
        klab_text_add(&figure->name, ".%lld", (long long)uses);
    KLAB_TRY(klab_text_status(&words));
    return klab_text_status(&figure->name);
}

static klab_status add_figure(chooser *c, klab_figure wanted, json_t *rows) {
    klab_figures *figures = c->figures;
    KLAB_TRY(klab_array_grow(&figures->at, &figures->capacity, figures->count, sizeof *figures->at));
    klab_figure *figure = &figures->at[figures->count++];
    *figure = wanted;
    figure->row = row_at(rows, 0);
    figure->rows = json_copy(rows);
    figure->family = json_array();
    if (!figure->rows || !figure->family)
        return KLAB_OUT_OF_MEMORY;
    json_t *family = MEMBER(c, c->families, figure->row, json_object, "case", "backend");
    for (void *at = json_object_iter(family); at; at = json_object_iter_next(family, at))
        KLAB_TRY(add_rows(figure->family, json_object_iter_value(at)));
    return name_figure(c, figure);
}

static bool has_one_size(const chooser *c, const json_t *rows) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const double size = klab_table_number(c->results, row_at(rows, i), "size");
        least = fmin(least, size);
        most = fmax(most, size);
    }
    return most < ONE_SIZE * least;
}

static klab_status choose_heat_map(chooser *c, json_t *rows) {
    KLAB_LOCAL_JSON(seen, json_object());
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const size_t row = row_at(rows, i);
        if (*cell(c, row, "block") == '\0')
            continue;
        json_t *shapes = MEMBER(c, seen, row, json_object, "params", "variant");
        if (!MEMBER(c, shapes, row, json_true, "block"))
            return KLAB_OUT_OF_MEMORY;
        if (json_object_size(shapes) > 1) {
            c->figures->has_heat_map = true;
            return add_figure(c, (klab_figure){.script = "heatmap", .is_of_series = true}, rows);
        }
    }
    return klab_ok();
}

/* `singles` has the rows of each series of one size. */
static klab_status choose_bars(chooser *c, const json_t *singles) {
    const size_t count = json_array_size(singles);
    for (size_t first = 0; first < count; first += PROBLEMS_PER_PAGE) {
        KLAB_LOCAL_JSON(page, json_array());
        for (size_t i = first; i < count && i < first + PROBLEMS_PER_PAGE; i++)
            KLAB_TRY(add_rows(page, json_array_get(singles, i)));
        KLAB_TRY(add_figure(c, (klab_figure){.script = "bars", .is_page = count > PROBLEMS_PER_PAGE}, page));
    }
    return klab_ok();
}

static bool has_roofs(const chooser *c, const json_t *ceilings) {
    bool memory = false, arithmetic = false;
    for (size_t i = 0; i < json_array_size(ceilings); i++) {
        const char *name = cell(c, row_at(ceilings, i), "case") + strlen(KLAB_CEILING_PREFIX);
        memory |= strcmp(name, "copy") == 0 || strcmp(name, "read") == 0;
        arithmetic |= strcmp(name, "fp64") == 0 || strcmp(name, "fp32") == 0;
    }
    return memory && arithmetic;
}

/* Notes in `roofed` each back end that has a roofline. */
static klab_status choose_roofline(chooser *c, json_t *rows, json_t *roofed) {
    bool has_flops = false;
    for (size_t i = 0; i < json_array_size(rows) && !has_flops; i++)
        has_flops = klab_table_number(c->results, row_at(rows, i), "flops") > 0 &&
                    klab_table_number(c->results, row_at(rows, i), "bytes") > 0;
    json_t *ceilings = MEMBER(c, c->ceilings, row_at(rows, 0), json_array, "backend");
    if (!has_flops || !has_roofs(c, ceilings))
        return klab_ok();
    KLAB_TRY(add_rows(rows, ceilings));
    KLAB_TRY(klab_json_put(roofed, cell(c, row_at(rows, 0), "backend"), json_true()));
    c->figures->has_roofline = true;
    return add_figure(c, (klab_figure){.script = "roofline"}, rows);
}

static klab_status choose_for_case(chooser *c, json_t *all_series, json_t *roofed) {
    KLAB_LOCAL_JSON(singles, json_array());
    KLAB_LOCAL_JSON(all_rows, json_array());
    for (void *at = json_object_iter(all_series); at; at = json_object_iter_next(all_series, at)) {
        json_t *rows = json_object_iter_value(at);
        if (!has_one_size(c, rows))
            KLAB_TRY(add_figure(c, (klab_figure){.script = "rate", .is_of_series = true}, rows));
        else if (json_array_append(singles, rows) != 0)
            return KLAB_OUT_OF_MEMORY;
        KLAB_TRY(choose_heat_map(c, rows));
        KLAB_TRY(add_rows(all_rows, rows));
    }
    KLAB_TRY(choose_bars(c, singles));
    return choose_roofline(c, all_rows, roofed);
}

/* Where no case counts flops, the roofs are still worth seeing. */
static klab_status choose_bare_roofs(chooser *c, const json_t *roofed) {
    for (void *at = json_object_iter(c->ceilings); at; at = json_object_iter_next(c->ceilings, at)) {
        json_t *rows = json_object_iter_value(at);
        if (!has_roofs(c, rows) || json_object_get(roofed, cell(c, row_at(rows, 0), "backend")))
            continue;
        c->figures->has_roofline = true;
        KLAB_TRY(add_figure(c, (klab_figure){.script = "roofline"}, rows));
    }
    return klab_ok();
}

klab_status klab_figures_choose(const klab_table *results, const char *csv, klab_figures *figures) {
    KLAB_TRY(klab_table_require(results, COLUMNS, csv));
    KLAB_SCOPED(chooser_free)
    chooser c = {results, figures, json_object(), json_object(), json_object(), json_object()};
    KLAB_LOCAL_JSON(roofed, json_object());
    for (size_t row = 0; row < results->rows; row++)
        KLAB_TRY(group_row(&c, row));
    for (void *at = json_object_iter(c.cases); at; at = json_object_iter_next(c.cases, at))
        KLAB_TRY(choose_for_case(&c, json_object_iter_value(at), roofed));
    KLAB_TRY(choose_bare_roofs(&c, roofed));
    return figures->count ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "%s has no timed rows to draw", csv);
}

void klab_figures_free(klab_figures *figures) {
    for (size_t i = 0; i < figures->count; i++) {
        klab_text_free(&figures->at[i].name);
        json_decref(figures->at[i].rows);
        json_decref(figures->at[i].family);
    }
    free(figures->at);
    *figures = (klab_figures){0};
}

/* gnuplot ends a cell at a quote or a comma, drops blanks at its ends and expands backslashes, which gives a way out.
 */
static void add_readable(klab_text *text, const char *words) {
    KLAB_LOCAL_TEXT(printable);
    klab_text_add_printable(&printable, words);
    text->failed |= printable.failed;
    for (const char *at = klab_text_get(&printable); *at; at++) {
        const bool is_end = at == printable.data || at[1] == '\0';
        klab_text_add(text, strchr("\",\\", *at) || (*at == ' ' && is_end) ? "\\%03o" : "%c", *at);
    }
}

static bool reads_as_written(const char *words) {
    KLAB_LOCAL_TEXT(readable);
    add_readable(&readable, words);
    return strcmp(klab_text_get(&readable), words) == 0;
}

/* Were every plot to read all of a large run, the time would grow with the square of its rows. */
bool klab_suits_gnuplot(const klab_table *results) {
    bool suits = results->rows <= MOST_SHARED_ROWS;
    for (const char *const *column = COLUMNS; *column; column++) {
        /* The scripts can mend only a last `series`. */
        suits &= strcmp(*column, results->cells.at[results->columns - 1]) != 0 || strcmp(*column, "series") == 0;
        for (size_t row = 0; row < results->rows && suits; row++)
            suits = reads_as_written(klab_table_text(results, row, *column));
    }
    for (size_t i = 0; i < results->cells.count && suits; i++) /* These would shift the columns after them. */
        suits = !strpbrk(results->cells.at[i], "\"\r\n");
    return suits;
}

/* A `status` that is not NULL replaces the rows' own. */
static void add_excerpt_rows(const klab_table *results, const json_t *rows, const char *status, klab_text *csv) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *column = COLUMNS; *column; column++) {
            KLAB_LOCAL_TEXT(readable);
            const bool is_replaced = status && strcmp(*column, "status") == 0;
            add_readable(&readable, is_replaced ? status : klab_table_text(results, row_at(rows, i), *column));
            klab_csv_text(csv, klab_text_get(&readable));
            csv->failed |= readable.failed;
        }
        klab_csv_end_row(csv);
    }
}

klab_status klab_figure_excerpt(const klab_table *results, const klab_figure *figure, klab_text *csv) {
    for (const char *const *column = COLUMNS; *column; column++)
        klab_csv_text(csv, *column);
    klab_csv_end_row(csv);
    add_excerpt_rows(results, figure->family, "skipped", csv);
    add_excerpt_rows(results, figure->rows, NULL, csv);
    return klab_text_status(csv);
}
