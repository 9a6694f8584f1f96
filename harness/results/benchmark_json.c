#include "harness/results/benchmark_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <klab/gbench.h>

#include "base/device/numbers.h"
#include "harness/results/method.h"
#include "harness/results/rows.h"
#include "harness/sweep/key.h"
#include "harness/timing/stopping.h"

/* One point's entries in the making. */
typedef struct family {
    json_t *entries;
    const char *name;
    size_t index, repetitions;
    double items, bytes;
    klab_timing timing;
    klab_benchmark_style style;
} family;

double klab_time_unit_ns(const char *unit) {
    static const char *const UNITS[] = {"ns", "us", "ms", "s"};
    for (size_t i = 0; i < KLAB_LENGTH(UNITS); i++)
        if (strcmp(unit, UNITS[i]) == 0)
            return pow(1000, (double)i);
    return 0;
}

typedef struct repetition {
    double median_ns;
    json_int_t samples;
} repetition;

static repetition repetition_of(const char *sample_text) {
    double samples[KLAB_MAX_SAMPLES];
    size_t count = 0;
    for (char *end = NULL; count < KLAB_MAX_SAMPLES; sample_text = end, count++) {
        samples[count] = strtod(sample_text, &end);
        if (end == sample_text)
            break;
    }
    klab_sort(samples, count);
    return (repetition){count ? klab_quantile(samples, count, 0.5) : NAN, (json_int_t)count};
}

/* From each point's name to an array of its repetitions. A point that was measured again after a kill
 * starts again from repetition 0. */
static klab_status index_samples(const klab_table *samples, GHashTable *index) {
    for (size_t row = 0; row < samples->rows; row++) {
        const char *name = klab_table_text(samples, row, "point");
        if (klab_table_number(samples, row, "repetition") == 0)
            g_hash_table_insert(index, (char *)name, g_array_new(false, false, sizeof(repetition)));
        const repetition next = repetition_of(klab_table_text(samples, row, "samples_ns"));
        if (next.samples == 0)
            continue;
        GArray *repetitions = g_hash_table_lookup(index, name);
        if (!repetitions)
            return KLAB_FAIL(KLAB_INVALID, "the stored samples of %s are damaged", name);
        g_array_append_val(repetitions, next);
    }
    return klab_ok();
}

/* Takes `extra`. A time on the GPU has no separate CPU time, so both fields hold the measured one. */
static klab_status add_entry(const family *f, const char *suffix, json_int_t iterations, double time, json_t *extra) {
    KLAB_LOCAL_JSON(more, extra);
    KLAB_LOCAL_TEXT(name);
    g_string_append_printf(name, "%s%s%s", f->name, *suffix ? "_" : "", suffix);
    json_t *entry =
        json_pack("{ss sI si ss ss sI si sI sf sf ss}", "name", name->str, "family_index", (json_int_t)f->index,
                  "per_family_instance_index", 0, "run_name", f->name, "run_type", *suffix ? "aggregate" : "iteration",
                  "repetitions", (json_int_t)f->repetitions, "threads", 1, "iterations", iterations, "real_time", time,
                  "cpu_time", time, "time_unit", f->style.time_unit);
    if (json_array_append_new(f->entries, entry) != 0 || json_object_update(entry, more) != 0)
        return KLAB_OUT_OF_MEMORY;
    KLAB_TRY(klab_json_put(entry, "timer", klab_json_string(f->timing.timer)));
    return klab_json_put(entry, "flush", klab_json_string(f->timing.flush));
}

static klab_status add_aggregates(const family *f, double *times) {
    const double count = (double)f->repetitions;
    double mean = 0;
    double variance = 0;
    for (size_t i = 0; i < f->repetitions; i++)
        mean += times[i] / count;
    for (size_t i = 0; i < f->repetitions; i++)
        variance += (times[i] - mean) * (times[i] - mean) / (count - 1);
    klab_sort(times, f->repetitions);
    const struct {
        const char *name, *unit;
        double value;
    } aggregates[] = {{"mean", "time", mean},
                      {"median", "time", klab_quantile(times, f->repetitions, 0.5)},
                      {"stddev", "time", sqrt(variance)},
                      {"cv", "percentage", sqrt(variance) / mean}};
    for (size_t i = 0; i < KLAB_LENGTH(aggregates); i++)
        KLAB_TRY(add_entry(
            f, aggregates[i].name, (json_int_t)f->repetitions, aggregates[i].value,
            json_pack("{ss ss}", "aggregate_name", aggregates[i].name, "aggregate_unit", aggregates[i].unit)));
    return klab_ok();
}

static klab_status add_family(const family *f, const repetition *repetitions) {
    g_autofree double *times = g_new(double, f->repetitions);
    for (size_t i = 0; i < f->repetitions; i++) {
        const double ns = repetitions[i].median_ns;
        times[i] = ns / klab_time_unit_ns(f->style.time_unit);
        if (!f->style.aggregates_only || f->repetitions == 1)
            KLAB_TRY(add_entry(f, "", repetitions[i].samples, times[i],
                               json_pack("{sI so so}", "repetition_index", (json_int_t)i, "bytes_per_second",
                                         klab_json_number(1e9 * f->bytes / ns), "items_per_second",
                                         klab_json_number(1e9 * f->items / ns))));
    }
    return f->repetitions > 1 ? add_aggregates(f, times) : klab_ok();
}

static klab_status add_row(family f, const klab_table *results, size_t row, GHashTable *index) {
    g_autofree char *name = klab_row_name(results, row);
    const GArray *stored = g_hash_table_lookup(index, name);
    const double wanted = fmax(1, klab_table_number(results, row, "samples"));
    double found = 0;
    for (size_t i = 0; stored && i < stored->len; i++)
        found += (double)g_array_index(stored, repetition, i).samples;
    /* The row's own median stands in for samples that are lost. */
    const repetition whole_row = {klab_table_number(results, row, "median_ns"), (json_int_t)fmin(wanted, 0x1p53)};
    const bool has_samples = stored && found >= wanted;
    f.name = name;
    f.timing = klab_timing_of_row(results, row);
    f.repetitions = has_samples ? stored->len : 1;
    f.items = klab_table_number(results, row, "items");
    f.bytes = klab_table_number(results, row, "bytes");
    return add_family(&f, has_samples ? &g_array_index(stored, repetition, 0) : &whole_row);
}

static klab_status start_document(const json_t *manifest, const GPtrArray *extra, json_t **document) {
    char *machine = NULL;
    KLAB_TRY(klab_gbench_context(&machine));
    *document = json_loads(machine, 0, NULL);
    free(machine);
    if (!*document)
        *document = json_pack("{s{} s[]}", "context", "benchmarks");
    json_t *context = json_object_get(*document, "context");
    const json_t *devices = json_object_get(manifest, "devices");
    KLAB_TRY(klab_json_put(context, "date", json_string(klab_json_text(manifest, "date"))));
    KLAB_TRY(klab_json_put(context, "commit", json_string(klab_json_text(manifest, "commit"))));
    KLAB_TRY(klab_json_put(context, "gpu", json_string(klab_json_text(json_object_get(devices, "cuda"), "name"))));
    /* Google Benchmark does no timing here, so it is klab's build that matters. */
    KLAB_TRY(klab_json_put(context, "library_build_type",
                           json_string(klab_json_text(json_object_get(manifest, "build"), "type"))));
    for (size_t i = 0; extra && i < extra->len; i++) {
        KLAB_LOCAL_TEXT(pair);
        klab_text_add_printable(pair, klab_word(extra, i));
        char *equals = strchr(pair->str, '=');
        if (equals) {
            *equals = '\0';
            KLAB_TRY(klab_json_put(context, pair->str, json_string(equals + 1)));
        }
    }
    return klab_ok();
}

klab_status klab_benchmark_json(const klab_table *results, const klab_table *samples, const json_t *manifest,
                                klab_benchmark_style style, json_t **document) {
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    KLAB_TRY(index_samples(samples, index));
    KLAB_TRY(start_document(manifest, style.context, document));
    family f = {.entries = json_object_get(*document, "benchmarks"), .style = style};
    for (size_t row = 0; row < results->rows; row++) {
        if (isnan(klab_table_number(results, row, "median_ns")))
            continue;
        KLAB_TRY(add_row(f, results, row, index));
        f.index++;
    }
    return klab_ok();
}

void klab_benchmark_csv(const json_t *document, GString *text) {
    const json_t *entries = json_object_get(document, "benchmarks");
    g_string_append(text, "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
                          "error_occurred,error_message\r\n");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        klab_csv_text(text, klab_json_text(entry, "name"));
        klab_csv_number(text, klab_json_real(entry, "iterations"), 15);
        klab_csv_number(text, klab_json_real(entry, "real_time"), 15);
        klab_csv_number(text, klab_json_real(entry, "cpu_time"), 15);
        klab_csv_text(text, klab_json_text(entry, "time_unit"));
        klab_csv_number(text, klab_json_real(entry, "bytes_per_second"), 6);
        klab_csv_number(text, klab_json_real(entry, "items_per_second"), 6);
        g_string_append(text, ",,\r\n");
    }
}

void klab_benchmark_console(const json_t *document, GString *text) {
    const json_t *entries = json_object_get(document, "benchmarks");
    size_t width = strlen("Benchmark");
    for (size_t i = 0; i < json_array_size(entries); i++)
        width = klab_max(width, strlen(klab_json_text(json_array_get(entries, i), "name")));
    g_string_append_printf(text, "%-*s %18s %10s\n", (int)width, "Benchmark", "Time", "Iterations");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const bool is_share = strcmp(klab_json_text(entry, "aggregate_unit"), "percentage") == 0;
        g_string_append_printf(text, "%-*s %15.9g %-2s %10.0f\n", (int)width, klab_json_text(entry, "name"),
                               klab_json_real(entry, "real_time") * (is_share ? 100 : 1),
                               is_share ? "%" : klab_json_text(entry, "time_unit"),
                               klab_json_real(entry, "iterations"));
    }
}
