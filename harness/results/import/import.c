#include "harness/results/import/import.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/io/files.h"
#include "harness/results/import/points.h"
#include "harness/results/names.h"
#include "harness/results/record.h"
#include "harness/results/rows.h"

enum { DIGITS = 15, RATE_DIGITS = 6 };

bool klab_is_json_file(const char *path) {
    if (!klab_is_file(path))
        return false;
    FILE *file = fopen(path, "re");
    const bool has_brace = file && fgetc(file) == '{';
    if (file)
        fclose(file);
    return has_brace || klab_has_ending(path, "json");
}

/* ---- From the file to points ---- */

/* Google Benchmark writes a counter that is not finite as a bare word, and a label's control characters as they are.
 * JSON allows neither, so the word becomes null and the character a space. */
static void mend(const char *text, GString *json) {
    bool in_string = false;
    for (const char *at = text; *at; at++) {
        const char *word = at + (*at == '-');
        if (!in_string && (!g_ascii_strncasecmp(word, "nan", 3) || !g_ascii_strncasecmp(word, "inf", 3))) {
            g_string_append(json, "null");
            for (at = word; g_ascii_isalpha(at[1]);)
                at++;
            continue;
        }
        g_string_append_c(json, in_string && g_ascii_iscntrl(*at) ? ' ' : *at);
        if (*at == '\\' && at[1])
            g_string_append_c(json, *++at);
        else if (*at == '"')
            in_string = !in_string;
    }
}

static klab_status load(const char *path, json_t **document) {
    KLAB_LOCAL_TEXT(bytes);
    KLAB_LOCAL_TEXT(decoded);
    KLAB_LOCAL_TEXT(json);
    KLAB_TRY(klab_file_read(path, bytes));
    const bool is_wide = g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
    if (is_wide)
        KLAB_TRY(klab_text_convert(decoded, bytes, "UTF-16", "UTF-8", path));
    const GString *source = is_wide ? decoded : bytes;
    g_autofree char *text = g_utf8_make_valid(source->str, (gssize)source->len);
    KLAB_TRY(klab_text_reserve(json, source->len));
    mend(g_strchomp(text) + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), json);
    if (json->len == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s is empty", path);
    json_error_t error;
    *document = json_loads(json->str, JSON_DECODE_INT_AS_REAL, &error);
    if (*document)
        return klab_ok();
    const bool ends_within_word = (size_t)error.position >= json->len && json->str[json->len - 1] != '}';
    if (json->str[0] == '{' && (ends_within_word || json_error_code(&error) == json_error_premature_end_of_input))
        return KLAB_FAIL(KLAB_INVALID, "%s is cut off: its JSON breaks off at line %d, as when a run is stopped", path,
                         error.line);
    return KLAB_FAIL(KLAB_INVALID, "%s, line %d: not JSON: %s", path, error.line, error.text);
}

static klab_status read_points(const json_t *document, klab_imported *file) {
    const json_t *entries = json_object_get(document, "benchmarks");
    const json_t *first = json_array_get(entries, 0);
    if (json_object_get(first, "states"))
        KLAB_TRY(klab_import_nvbench(document, file));
    else if (json_object_get(first, "real_time") || json_object_get(first, "run_type"))
        KLAB_TRY(klab_import_gbench(document, file));
    else if (first || !entries)
        return KLAB_FAIL(KLAB_INVALID, "this JSON is neither Google Benchmark's nor nvbench's, which have a list "
                                       "\"benchmarks\" whose entries have \"real_time\" or \"states\"");
    return file->points->len ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "it holds no benchmarks");
}

/* ---- From points to rows ---- */

static void choose_sizes(const GPtrArray *points) {
    g_autoptr(klab_name_map) cases = klab_name_map_new((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < points->len; i++) {
        klab_imported_point *point = points->pdata[i];
        if (!klab_name_map_has(cases, point->case_name->str))
            klab_name_map_put(cases, point->case_name->str, g_ptr_array_new());
        g_ptr_array_add(klab_name_map_get(cases, point->case_name->str), point);
    }
    for (size_t i = 0; i < cases->names->len; i++)
        klab_imported_choose_sizes(klab_name_map_at(cases, i));
}

static int by_name(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    g_autofree char *one = g_strndup(a, strcspn(a, "=")), *other = g_strndup(b, strcspn(b, "="));
    return strcmp(one, other);
}

/* In the order of their names, as in a key. For g_free. */
static char *joined(GPtrArray *pairs) {
    GString *text = g_string_new(NULL);
    g_ptr_array_sort(pairs, by_name);
    for (size_t i = 0; i < pairs->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", klab_word(pairs, i));
    return g_string_free(text, false);
}

static void name_point(klab_imported_point *point, GString *name) {
    g_autofree char *params = joined(point->params), *knobs = joined(point->knobs);
    g_string_truncate(name, 0);
    klab_key_name((klab_key){point->case_name->str, point->variant->str, point->backend, params, point->block->str,
                             knobs, point->cache},
                  name);
}

/* Both tools allow one name twice. Two rows with one key would pass for two runs. */
static void name_uniquely(klab_imported_point *point, GHashTable *uses, GString *name) {
    name_point(point, name);
    const size_t copy = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, name->str)) + 1;
    g_hash_table_insert(uses, g_strdup(name->str), GSIZE_TO_POINTER(copy));
    if (copy == 1)
        return;
    g_ptr_array_add(point->knobs, g_strdup_printf("copy=%zu", copy));
    g_string_append_printf(point->name, " (copy %zu)", copy);
    name_point(point, name);
}

static const char HEADER[] = "case,variant,backend,params,block,knobs,cache,status,reason,device,commit,date,item,"
                             "series,imported_from,imported_name,timer,flush,"
                             "samples,median_ns,min_ns,q1_ns,q3_ns,size,items,bytes,items_per_s,flops,limit_pct\r\n";

static void add_row(const klab_imported *file, klab_imported_point *point, GString *csv) {
    g_autofree char *params = joined(point->params), *knobs = joined(point->knobs), *series = joined(point->series);
    const bool counts_bytes = !(point->items > 0) && point->bytes > 0;
    const double items = counts_bytes ? point->bytes : point->items;
    const char *const texts[] = {point->case_name->str,
                                 point->variant->str,
                                 point->backend,
                                 params,
                                 point->block->str,
                                 knobs,
                                 point->cache,
                                 klab_grade_name(point->grade),
                                 point->reason->str,
                                 point->device->str,
                                 file->commit->str,
                                 file->date->str,
                                 counts_bytes ? "byte" : "item",
                                 series,
                                 file->tool,
                                 point->name->str,
                                 point->timer,
                                 point->flush};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        klab_csv_text(csv, texts[i]);
    const double timing[] = {point->samples, point->time_ns, point->min_ns, point->q1_ns, point->q3_ns};
    const double scale = klab_has_time(point->grade) ? 1 : NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(timing); i++)
        klab_csv_number(csv, scale * timing[i], DIGITS);
    klab_csv_number(csv, point->size, DIGITS);
    klab_csv_number(csv, items, RATE_DIGITS);
    klab_csv_number(csv, point->bytes, RATE_DIGITS);
    klab_csv_number(csv, scale * 1e9 * items / point->time_ns, RATE_DIGITS);
    g_string_append(csv, ",\r\n");
}

static void format_tables(const klab_imported *file, GString *results, GString *samples) {
    g_autoptr(GHashTable) uses = klab_name_set_new();
    g_string_append(results, HEADER);
    g_string_append(samples, KLAB_SAMPLES_HEADER);
    for (size_t i = 0; i < file->points->len; i++) {
        klab_imported_point *point = file->points->pdata[i];
        KLAB_LOCAL_TEXT(name);
        if (point->variant->len == 0)
            g_string_append(point->variant, KLAB_UNNAMED_VARIANT);
        if (point->grade == KLAB_UNCHECKED && !(point->time_ns > 0)) {
            point->grade = KLAB_SKIPPED;
            g_string_assign(point->reason, "the file gives it no time above zero");
        } else if (point->grade == KLAB_UNCHECKED) {
            g_string_printf(point->reason, "from %s's JSON, which records no check", file->tool);
        }
        name_uniquely(point, uses, name);
        add_row(file, point, results);
        for (size_t repetition = 0; repetition < point->repetitions->len; repetition++) {
            klab_csv_text(samples, name->str);
            klab_csv_number(samples, (double)repetition, DIGITS);
            klab_csv_number(samples, g_array_index(point->repetitions, double, repetition), DIGITS);
            klab_csv_end_row(samples);
        }
    }
}

klab_status klab_import(const char *path, klab_table *results, klab_table *samples) {
    KLAB_LOCAL_JSON(document, NULL);
    KLAB_LOCAL_TEXT(commit);
    KLAB_LOCAL_TEXT(date);
    KLAB_LOCAL_TEXT(results_csv);
    KLAB_LOCAL_TEXT(samples_csv);
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func(klab_imported_point_free);
    klab_imported file = {.commit = commit, .date = date, .points = points};
    KLAB_TRY(load(path, &document));
    const klab_status status = read_points(document, &file);
    if (klab_failed(status))
        return KLAB_FAIL(status.code, "%s: %s", path, status.message);
    choose_sizes(points);
    format_tables(&file, results_csv, samples_csv);
    KLAB_TRY(klab_table_parse(results, results_csv->str, results_csv->len, path));
    results->is_reshaped = true; /* gnuplot cannot read the file itself. */
    return klab_table_parse(samples, samples_csv->str, samples_csv->len, path);
}
