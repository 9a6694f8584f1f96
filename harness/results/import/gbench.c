/* Google Benchmark's JSON, which has an entry for each repetition and for each statistic over the repetitions. */
#include <math.h>
#include <string.h>

#include "base/io/order.h"
#include "base/io/values.h"
#include "harness/results/benchmark_json.h"
#include "harness/results/import/points.h"
#include "harness/results/names.h"

/* ---- Names ---- */

static bool is_number(const char *text) {
    double value = 0;
    return !klab_failed(klab_parse_real(text, &value));
}

static bool is_one_of(const char *word, const char *const *words) {
    return g_strv_contains(words, word);
}
#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

/* "BM_sort<int>/random/1024/depth:3/real_time" has the case BM_sort, the variant <int>/random, and the axes arg1 and
 * depth. How it was timed goes into the knobs, but for the count of repetitions, which does not change the point. */
static void parse_name(klab_imported_point *point) {
    g_auto(GStrv) parts = g_strsplit(point->name->str, "/", -1);
    const size_t length = strcspn(parts[0], "<");
    g_string_append_len(point->case_name, parts[0], length);
    g_string_append(point->variant, parts[0] + length);
    point->cache = "hot"; /* Nothing is flushed between iterations. */
    for (char **part = parts + 1; *part; part++) {
        char *colon = strrchr(*part, ':');
        if (is_number(*part)) {
            g_autofree char *axis = g_strdup_printf("arg%u", point->params->len + 1);
            klab_imported_add_pair(point->params, axis, *part);
        } else if (colon && colon > *part && is_number(colon + 1)) {
            *colon = '\0';
            if (strcmp(*part, "repeats") != 0)
                klab_imported_add_pair(IS_ONE_OF(*part, "min_time", "min_warmup_time") ? point->knobs : point->params,
                                       *part, colon + 1);
        } else if (IS_ONE_OF(*part, "real_time", "manual_time", "process_time")) {
            klab_imported_add_pair(point->knobs, "timer", *part);
        } else {
            g_string_append_printf(point->variant, "%s%s", point->variant->len ? "/" : "", *part);
        }
    }
}

/* Undoes klab_key_name. False, with nothing changed, for a name of another form. */
static bool parse_own_name(klab_imported_point *point) {
    g_auto(GStrv) parts = g_strsplit(point->name->str, "/", -1);
    char **backend = parts + 1;
    while (*backend && strchr(*backend, '='))
        backend++;
    if (!*backend || !IS_ONE_OF(*backend, "cpu", "cuda") || !backend[1])
        return false;
    klab_unescape(parts[0]);
    klab_unescape(backend[1]);
    g_string_append(point->case_name, parts[0]);
    g_string_append(point->variant, backend[1]);
    point->backend = strcmp(*backend, "cuda") == 0 ? "cuda" : "cpu";
    for (char **part = parts + 1; part < backend; part++)
        klab_words_add(point->params, *part);
    for (char **part = backend + 2; *part; part++) {
        if (strcmp(*part, "hot") == 0)
            point->cache = "hot";
        else if (g_str_has_prefix(*part, "block="))
            g_string_append(point->block, *part + strlen("block="));
        else
            klab_words_add(point->knobs, *part);
    }
    return true;
}

/* ---- The context ---- */

/* The file does not name the processor. The host's name and the clock change from run to run, and these do not. */
static void describe_cpu(const json_t *context, GString *device) {
    const json_t *caches = json_object_get(context, "caches");
    const double count = klab_json_real(context, "num_cpus");
    const double cache = klab_json_real(json_array_get(caches, json_array_size(caches) - 1), "size");
    if (count > 0)
        g_string_append_printf(device, "%.0f-thread CPU", count);
    if (count > 0 && cache > 0)
        g_string_append_printf(device, " with %.4g MiB of cache", cache / 0x1p20);
}

/* In UTC, so that dates sort as text. */
static void add_date(const json_t *context, GString *date) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) written = g_date_time_new_from_iso8601(klab_json_text(context, "date"), utc);
    g_autoptr(GDateTime) universal = written ? g_date_time_to_utc(written) : NULL;
    g_autofree char *text = universal ? g_date_time_format(universal, "%FT%TZ") : NULL;
    g_string_append(date, text ? text : "");
}

/* ---- The entries ---- */

/* Returns the statistic that the entry holds, or "" for a repetition, and sets the name of its benchmark. Files from
 * before `run_type` tell a statistic only by the name's ending. */
static const char *identify(const json_t *entry, GString *name) {
    const char *whole = klab_json_text(entry, "name");
    const char *ending = strrchr(whole, '_');
    const bool is_statistic = *klab_json_text(entry, "run_type")
                                  ? strcmp(klab_json_text(entry, "run_type"), "aggregate") == 0
                                  : ending && IS_ONE_OF(ending + 1, "mean", "median", "stddev", "BigO", "RMS");
    if (*klab_json_text(entry, "run_name"))
        g_string_append(name, klab_json_text(entry, "run_name"));
    else
        g_string_append_len(name, whole, is_statistic && ending ? ending - whole : -1);
    if (!is_statistic)
        return "";
    return *klab_json_text(entry, "aggregate_name") ? klab_json_text(entry, "aggregate_name")
           : ending                                 ? ending + 1
                                                    : "unknown";
}

/* One benchmark's entries. Random interleaving may have scattered them. */
typedef struct benchmark {
    klab_imported_point *point;
    bool is_own; /* klab wrote it. */
    double samples;
    double mean_ns, median_ns, deviation_ns, repetitions; /* From the statistics, or 0. */
} benchmark;

/* A rate is over the CPU time, unless the name asks for another. */
static void note_work(const json_t *entry, double unit_ns, klab_imported_point *point) {
    const bool is_over_real_time = strstr(point->name->str, "/real_time") || strstr(point->name->str, "/manual_time");
    const double seconds = 1e-9 * unit_ns * klab_json_real(entry, is_over_real_time ? "real_time" : "cpu_time");
    point->items = klab_json_real(entry, "items_per_second") * seconds;
    point->bytes = klab_json_real(entry, "bytes_per_second") * seconds;
}

static klab_status add_entry(const json_t *entry, const char *statistic, benchmark *b) {
    klab_imported_point *point = b->point;
    const bool has_failed = json_is_true(json_object_get(entry, "error_occurred"));
    if (has_failed || json_is_true(json_object_get(entry, "skipped"))) {
        if (point->grade != KLAB_CRASHED)
            g_string_assign(point->reason, klab_json_text(entry, has_failed ? "error_message" : "skip_message"));
        point->grade = has_failed || point->grade == KLAB_CRASHED ? KLAB_CRASHED : KLAB_SKIPPED;
        return klab_ok();
    }
    const char *unit = json_object_get(entry, "time_unit") ? klab_json_text(entry, "time_unit") : "ns";
    const double unit_ns = klab_time_unit_ns(unit);
    const double time = unit_ns * klab_json_real(entry, "real_time");
    if (unit_ns == 0)
        return KLAB_FAIL(KLAB_INVALID, "the time_unit of %s is '%s', not ns, us, ms or s", point->name->str, unit);
    if (strcmp(statistic, "stddev") == 0) {
        b->deviation_ns = time;
        return klab_ok();
    }
    if (!(time >= 0 && isfinite(time)))
        return KLAB_FAIL(KLAB_INVALID, "the real_time of %s is missing, negative or not a number", point->name->str);
    if (point->repetitions->len == 0)
        note_work(entry, unit_ns, point);
    if (*statistic) {
        *(strcmp(statistic, "mean") == 0 ? &b->mean_ns : &b->median_ns) = time;
        b->repetitions = klab_json_real(entry, "repetitions");
        return klab_ok();
    }
    g_array_append_val(point->repetitions, time);
    /* Google Benchmark times a whole loop, which gives one sample. klab times each iteration by itself. */
    b->samples += b->is_own ? fmax(1, klab_json_real(entry, "iterations")) : 1;
    return klab_ok();
}

static void summarise(const benchmark *b) {
    klab_imported_point *point = b->point;
    const size_t count = point->repetitions->len;
    if (count == 0) {
        point->time_ns = b->median_ns > 0 ? b->median_ns : b->mean_ns;
        point->samples = fmax(1, b->repetitions);
        if (b->deviation_ns > 0)
            klab_imported_set_deviation(point, b->deviation_ns / point->time_ns);
        return;
    }
    g_autofree double *sorted = g_memdup2(point->repetitions->data, count * sizeof(double));
    klab_sort(sorted, count);
    point->samples = b->samples;
    point->time_ns = klab_quantile(sorted, count, 0.5);
    if (count > 1) {
        point->min_ns = sorted[0];
        point->q1_ns = klab_quantile(sorted, count, 0.25);
        point->q3_ns = klab_quantile(sorted, count, 0.75);
    }
}

static benchmark *start_benchmark(const json_t *context, const json_t *entry, const char *name, klab_imported *file) {
    benchmark *b = g_new0(benchmark, 1);
    b->point = klab_imported_add(file);
    g_string_append(b->point->name, name);
    b->is_own = json_object_get(context, "gpu") && json_object_get(context, "commit") && parse_own_name(b->point);
    if (!b->is_own)
        parse_name(b->point);
    b->point->timer = b->is_own ? klab_json_text(entry, "timer") : "";
    b->point->flush = b->is_own ? klab_json_text(entry, "flush") : "";
    if (strcmp(b->point->backend, "cuda") == 0)
        g_string_append(b->point->device, klab_json_text(context, "gpu"));
    else
        describe_cpu(context, b->point->device);
    return b;
}

klab_status klab_import_gbench(const json_t *document, klab_imported *file) {
    const json_t *context = json_object_get(document, "context");
    const json_t *entries = json_object_get(document, "benchmarks");
    g_autoptr(klab_name_map) benchmarks = klab_name_map_new(g_free);
    file->tool = "Google Benchmark";
    g_string_append(file->commit, klab_json_text(context, "commit"));
    add_date(context, file->date);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        KLAB_LOCAL_TEXT(name);
        const char *statistic = identify(entry, name);
        if (strcspn(name->str, "</") == 0)
            return KLAB_FAIL(KLAB_INVALID, "entry %zu of \"benchmarks\" has no name", i + 1);
        if (!IS_ONE_OF(statistic, "", "mean", "median", "stddev"))
            continue;
        g_autofree char *key = g_strdup_printf("%g %g %s", klab_json_real(entry, "family_index"),
                                               klab_json_real(entry, "per_family_instance_index"), name->str);
        if (!klab_name_map_has(benchmarks, key))
            klab_name_map_put(benchmarks, key, start_benchmark(context, entry, name->str, file));
        KLAB_TRY(add_entry(entry, statistic, klab_name_map_get(benchmarks, key)));
    }
    for (size_t i = 0; i < benchmarks->names->len; i++)
        summarise(klab_name_map_at(benchmarks, i));
    return klab_ok();
}
