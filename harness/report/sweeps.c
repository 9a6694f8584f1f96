#include "harness/report/sweeps.h"

#include <string.h>

#include "harness/report/pairs.h"

enum { FEWEST_AXIS_VALUES = 3, FEWEST_KNOB_VALUES = 2 };

static klab_varied *sweep_new(const char *along, const char *others) {
    const klab_varied empty = {g_strdup(along), g_strdup(others), klab_rows_new(), 0};
    return g_memdup2(&empty, sizeof empty);
}

static void sweep_free(void *pointer) {
    klab_varied *sweep = pointer;
    g_free(sweep->along);
    g_free(sweep->others);
    g_array_unref(sweep->rows);
    g_free(sweep);
}

static void add_problem(klab_varied *sweep, const GArray *rows) {
    klab_rows_add_all(sweep->rows, rows);
    sweep->problems++;
}

/* The pairs of a column, for the first row of each list. */
static GPtrArray *read_pairs(const klab_table *results, const GPtrArray *lists, const char *column) {
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)klab_name_map_free);
    for (size_t i = 0; i < lists->len; i++)
        g_ptr_array_add(all, klab_pairs_read(klab_table_text(results, klab_row_at(lists->pdata[i], 0), column)));
    return all;
}

/* The names that have a number somewhere, as a map without values. */
static klab_name_map *find_numeric_names(const GPtrArray *all_pairs) {
    klab_name_map *names = klab_name_map_new(NULL);
    for (size_t i = 0; i < all_pairs->len; i++) {
        const klab_name_map *pairs = all_pairs->pdata[i];
        for (size_t j = 0; j < pairs->names->len; j++)
            if (klab_pairs_have_number(pairs, klab_word(pairs->names, j)))
                klab_name_map_put(names, klab_word(pairs->names, j), NULL);
    }
    return names;
}

/* ---- Axes ---- */

static bool are_always_equal(const GPtrArray *params, const char *one, const char *other) {
    for (size_t i = 0; i < params->len; i++)
        if (strcmp(klab_pairs_text(params->pdata[i], one), klab_pairs_text(params->pdata[i], other)) != 0)
            return false;
    return true;
}

/* `tied` is an axis, and those that always equal it. */
static void add_axis_sweeps(const GPtrArray *problems, const GPtrArray *params, const GPtrArray *tied,
                            GPtrArray *sweeps) {
    KLAB_LOCAL_TEXT(along);
    for (size_t i = 0; i < tied->len; i++)
        g_string_append_printf(along, "%s%s", i ? "=" : "", klab_word(tied, i));
    g_autoptr(klab_name_map) by_others = klab_name_map_new(NULL);
    for (size_t i = 0; i < problems->len; i++) {
        const klab_name_map *pairs = params->pdata[i];
        if (!klab_pairs_have_number(pairs, klab_word(tied, 0)))
            continue;
        KLAB_LOCAL_TEXT(others);
        for (size_t j = 0; j < pairs->names->len; j++)
            if (klab_words_find(tied, klab_word(pairs->names, j)) < 0)
                klab_add_pair(others, pairs, klab_word(pairs->names, j));
        if (!klab_name_map_has(by_others, others->str))
            klab_name_map_put(by_others, others->str, sweep_new(along->str, others->str));
        add_problem(klab_name_map_get(by_others, others->str), problems->pdata[i]);
    }
    for (size_t i = 0; i < by_others->names->len; i++) {
        klab_varied *sweep = klab_name_map_at(by_others, i);
        if (sweep->problems >= FEWEST_AXIS_VALUES)
            g_ptr_array_add(sweeps, sweep);
        else
            sweep_free(sweep);
    }
}

static int longest_first(const void *a, const void *b) {
    const size_t one = (*(klab_varied *const *)a)->problems, other = (*(klab_varied *const *)b)->problems;
    return (one < other) - (one > other);
}

GPtrArray *klab_find_axis_sweeps(const klab_table *results, const GArray *rows) {
    GPtrArray *sweeps = g_ptr_array_new_with_free_func(sweep_free);
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(results, rows, "params");
    g_autoptr(GPtrArray) params = read_pairs(results, problems, "params");
    g_autoptr(klab_name_map) axes = find_numeric_names(params);
    for (size_t i = 0; i < axes->names->len; i++) {
        const char *axis = klab_word(axes->names, i);
        KLAB_LOCAL_WORDS(tied);
        for (size_t j = 0; j < axes->names->len; j++)
            if (are_always_equal(params, axis, klab_word(axes->names, j)))
                klab_words_add(tied, klab_word(axes->names, j));
        if (strcmp(klab_word(tied, 0), axis) == 0) /* The first of them stands for all. */
            add_axis_sweeps(problems, params, tied, sweeps);
    }
    g_ptr_array_sort(sweeps, longest_first); /* So the limit on a case's plots costs only the shortest. */
    return sweeps;
}

/* ---- Knobs ---- */

/* A knob at its default is left out of `knobs`, and has its value in `chosen`. */
static size_t count_values(const GPtrArray *given, const GPtrArray *chosen, const char *knob) {
    g_autoptr(GHashTable) values = klab_name_set_new();
    for (size_t i = 0; i < given->len; i++) {
        const klab_name_map *pairs = klab_name_map_has(given->pdata[i], knob) ? given->pdata[i] : chosen->pdata[i];
        if (klab_pairs_have_number(pairs, knob))
            klab_name_set_add(values, klab_pairs_text(pairs, knob));
    }
    return g_hash_table_size(values);
}

static void note_swept_knobs(const klab_table *results, const GArray *rows_of_variant, klab_name_map *swept) {
    g_autoptr(GPtrArray) settings = KLAB_GROUP_BY(results, rows_of_variant, "knobs", "chosen");
    g_autoptr(GPtrArray) given = read_pairs(results, settings, "knobs");
    g_autoptr(GPtrArray) chosen = read_pairs(results, settings, "chosen");
    g_autoptr(klab_name_map) knobs = find_numeric_names(given);
    for (size_t i = 0; i < knobs->names->len; i++)
        if (count_values(given, chosen, klab_word(knobs->names, i)) >= FEWEST_KNOB_VALUES)
            klab_name_map_put(swept, klab_word(knobs->names, i), NULL);
}

GPtrArray *klab_find_knob_sweeps(const klab_table *results, const GArray *rows) {
    GPtrArray *sweeps = g_ptr_array_new_with_free_func(sweep_free);
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(results, rows, "params");
    for (size_t i = 0; i < problems->len; i++) {
        const GArray *problem = problems->pdata[i];
        g_autoptr(GPtrArray) variants = KLAB_GROUP_BY(results, problem, "variant");
        g_autoptr(klab_name_map) swept = klab_name_map_new(NULL);
        for (size_t j = 0; j < variants->len; j++)
            note_swept_knobs(results, variants->pdata[j], swept);
        for (size_t j = 0; j < swept->names->len; j++) {
            klab_varied *sweep =
                sweep_new(klab_word(swept->names, j), klab_table_text(results, klab_row_at(problem, 0), "params"));
            add_problem(sweep, problem);
            g_ptr_array_add(sweeps, sweep);
        }
    }
    return sweeps;
}
