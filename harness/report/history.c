#include "harness/report/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"
#include "harness/results/import/import.h"
#include "harness/results/method.h"
#include "harness/results/names.h"
#include "harness/sweep/key.h"
#include "harness/timing/stopping.h"

enum { RATE_DIGITS = 6, COUNT_DIGITS = 17 };

/* A variant at a problem, by one method. */
typedef struct history_line {
    char *problem;
    char *cells, *cells_with_method; /* The leading ones of its rows, as CSV. */
} history_line;

/* A place on the x axis: one commit, at the date of its first run. */
typedef struct klab_history_place {
    GString *commit, *date;
    size_t number; /* In the order of arrival. */
} place;

typedef struct klab_observation {
    size_t line, place, run;
    double rate; /* NaN for a point that failed. */
} observation;

klab_history klab_history_new(void) {
    return (klab_history){.line_numbers = klab_name_set_new(),
                          .place_numbers = klab_name_set_new(),
                          .lines = g_array_new(false, false, sizeof(history_line)),
                          .methods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

/* Keys are numbered from 0, in the order of their arrival. */
static size_t number_of(GHashTable *numbers, const char *key) {
    const size_t next = g_hash_table_size(numbers);
    void *known = NULL;
    if (g_hash_table_lookup_extended(numbers, key, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    g_hash_table_insert(numbers, g_strdup(key), GSIZE_TO_POINTER(next));
    return next;
}

static char *key_cells(const klab_table *results, size_t row, const char *variant, const char *params) {
    const klab_key key = klab_key_of_row(results, row);
    const char *const cells[] = {key.case_name, variant,   key.backend,
                                 params,        key.cache, klab_table_text(results, row, "device")};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++)
        klab_csv_text(text, cells[i]);
    return g_string_free(text, false);
}

static size_t find_line(klab_history *history, const klab_table *results, size_t row) {
    const klab_key key = klab_key_of_row(results, row);
    KLAB_LOCAL_TEXT(method);
    klab_add_timing(method, klab_timing_of_row(results, row));
    g_autofree char *params = g_strdup_printf("%s%s[%s]", key.params, *key.params ? " " : "", method->str);
    g_autofree char *with_method = key_cells(results, row, key.variant, params);
    const size_t number = number_of(history->line_numbers, with_method);
    if (number < history->lines->len)
        return number;
    g_autofree char *plain = key_cells(results, row, key.variant, key.params);
    KLAB_LOCAL_TEXT(item);
    klab_csv_text(item, klab_table_text(results, row, "item"));
    const history_line line = {key_cells(results, row, "", key.params), g_strconcat(plain, item->str, NULL),
                               g_strconcat(with_method, item->str, NULL)};
    g_array_append_val(history->lines, line);
    const char *known = g_hash_table_lookup(history->methods, line.problem);
    g_hash_table_insert(history->methods, g_strdup(line.problem),
                        g_strdup(!known || strcmp(known, method->str) == 0 ? method->str : ""));
    return number;
}

/* A problem with several methods is one for each, so that no line joins times that do not compare. */
static const char *cells_of_line(const klab_history *history, size_t number) {
    const history_line *line = &g_array_index(history->lines, history_line, number);
    return *(const char *)g_hash_table_lookup(history->methods, line->problem) ? line->cells : line->cells_with_method;
}

/* Two runs of an edited tree, or of no known commit, need not be of the same code, so each has its own place. */
static klab_status find_place(klab_history *history, const char *commit, const char *date, size_t *number) {
    KLAB_LOCAL_TEXT(key);
    const bool names_the_code = *commit && !strstr(commit, "-dirty");
    g_string_append_printf(key, "%zu %s", names_the_code ? 0 : history->runs, commit);
    *number = number_of(history->place_numbers, key->str);
    if (*number == history->place_count) {
        KLAB_TRY(klab_array_grow(&history->places, &history->place_capacity, *number, sizeof *history->places));
        history->places[history->place_count++] =
            (place){.number = *number, .commit = g_string_new(commit), .date = g_string_new(NULL)};
    }
    place *found = &history->places[*number];
    if (found->date->len == 0 || (*date && strcmp(date, found->date->str) < 0)) {
        g_string_assign(found->date, date);
    }
    return klab_ok();
}

klab_status klab_history_add(klab_history *history, const klab_reported_run *run) {
    const klab_table *results = &run->results;
    history->runs++;
    for (size_t row = 0; row < results->rows; row++) {
        const bool is_timed = klab_row_is_timed(results, row);
        if (klab_is_ceiling(klab_table_text(results, row, "case")) || !(is_timed || klab_row_has_failed(results, row)))
            continue;
        observation seen = {.run = history->runs,
                            .rate = is_timed ? klab_table_number(results, row, "items_per_s") : NAN};
        seen.line = find_line(history, results, row);
        const char *commit = klab_table_text(results, row, "commit");
        const bool goes_by_file = !*commit && klab_row_is_imported(results, row);
        KLAB_TRY(find_place(history, goes_by_file ? run->csv->str : commit, klab_table_text(results, row, "date"),
                            &seen.place));
        KLAB_TRY(klab_array_grow(&history->observations, &history->observation_capacity, history->observation_count,
                                 sizeof seen));
        history->observations[history->observation_count++] = seen;
    }
    return klab_ok();
}

static int order_of(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int by_date(const void *left, const void *right) {
    const place *a = left, *b = right;
    const int order = strcmp(a->date->str, b->date->str);
    return order ? order : order_of(a->number, b->number);
}

static int by_line_place_and_run(const void *left, const void *right) {
    const observation *a = left, *b = right;
    if (a->line != b->line)
        return order_of(a->line, b->line);
    return a->place != b->place ? order_of(a->place, b->place) : order_of(a->run, b->run);
}

static void put_in_order(klab_history *history) {
    g_autofree size_t *ranks = g_new(size_t, history->place_count);
    qsort(history->places, history->place_count, sizeof *history->places, by_date);
    for (size_t i = 0; i < history->place_count; i++)
        ranks[history->places[i].number] = i;
    for (size_t i = 0; i < history->observation_count; i++)
        history->observations[i].place = ranks[history->observations[i].place];
    qsort(history->observations, history->observation_count, sizeof *history->observations, by_line_place_and_run);
}

/* `rates` are sorted. None makes the row of a failure. */
static void add_row(const klab_history *history, observation at, const double *rates, size_t runs, GString *csv) {
    static const double FRACTIONS[] = {0.5, 0, 1};
    g_string_append_printf(csv, "%s%zu,", cells_of_line(history, at.line), at.place + 1);
    klab_csv_text(csv, history->places[at.place].commit->str);
    klab_csv_text(csv, history->places[at.place].date->str);
    klab_csv_number(csv, runs ? (double)runs : NAN, COUNT_DIGITS);
    for (size_t i = 0; i < KLAB_LENGTH(FRACTIONS); i++)
        klab_csv_number(csv, runs ? klab_quantile(rates, runs, FRACTIONS[i]) : NAN, RATE_DIGITS);
    klab_csv_text(csv, runs ? "ok" : "failed");
    klab_csv_end_row(csv);
}

/* Takes the observations of one line at one place, from `first` on, and returns where they end. */
static size_t add_rows_of_place(const klab_history *history, size_t first, double *rates, GString *csv) {
    const observation *all = history->observations;
    size_t end = first, runs = 0, last_run = 0;
    bool has_failed = false;
    for (; end < history->observation_count && all[end].line == all[first].line && all[end].place == all[first].place;
         end++) {
        if (isnan(all[end].rate)) {
            has_failed = true;
        } else if (runs > 0 && all[end].run == last_run) {
            rates[runs - 1] = fmax(rates[runs - 1], all[end].rate);
        } else {
            rates[runs++] = all[end].rate;
            last_run = all[end].run;
        }
    }
    klab_sort(rates, runs);
    if (runs)
        add_row(history, all[first], rates, runs, csv);
    if (has_failed)
        add_row(history, all[first], rates, 0, csv);
    return end;
}

void klab_history_format(klab_history *history, GString *csv) {
    g_string_append(csv, "case,variant,backend,params,cache,device,item,"
                         "place,commit,date,runs,items_per_s,lowest,highest,status\r\n");
    if (history->observation_count == 0)
        return;
    g_autofree double *rates = g_new(double, history->runs);
    put_in_order(history);
    for (size_t at = 0; at < history->observation_count;)
        at = add_rows_of_place(history, at, rates, csv);
}

void klab_history_free(klab_history *history) {
    for (size_t i = 0; i < history->place_count; i++) {
        klab_text_free(&history->places[i].commit);
        klab_text_free(&history->places[i].date);
    }
    g_hash_table_unref(history->line_numbers);
    g_hash_table_unref(history->place_numbers);
    g_hash_table_unref(history->methods);
    for (guint i = 0; i < history->lines->len; i++) {
        const history_line *line = &g_array_index(history->lines, history_line, i);
        g_free(line->problem);
        g_free(line->cells);
        g_free(line->cells_with_method);
    }
    g_array_unref(history->lines);
    free(history->places);
    free(history->observations);
    *history = (klab_history){0};
}
