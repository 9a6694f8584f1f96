#include "harness/python/rows.h"

#include <stdlib.h>

#include "base/io/files.h"
#include "base/io/plain_locale.h"
#include "harness/cases/inputs.h"
#include "harness/python/cases.h"
#include "harness/results/columns.h"
#include "harness/results/folder.h"
#include "harness/results/rows.h"
#include "harness/worker/worker.h"

void klab_python_free(char *json) {
    free(json);
}

static klab_status dump(const json_t *value, char **text) {
    *text = json_dumps(value, JSON_COMPACT);
    return *text ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

/* ---- Tables ---- */

static klab_status add_row(const klab_table *results, size_t row, const GPtrArray *numeric, json_t *rows) {
    json_t *cells = json_object();
    json_array_append_new(rows, cells);
    for (size_t i = 0; i < results->columns; i++) {
        g_autofree char *name = g_ascii_strdown(results->cells[i], -1);
        const char *text = klab_table_text(results, row, name);
        const bool is_numeric = klab_words_find(numeric, name) >= 0;
        const double number = is_numeric ? klab_table_number(results, row, name) : 0;
        if (isnan(number) && *text)
            return KLAB_FAIL(KLAB_INVALID, "line %zu: %s is '%s', which is not a number", results->lines[row], name,
                             text);
        KLAB_TRY(klab_json_put(cells, name, is_numeric ? klab_json_number(number) : klab_json_string(text)));
    }
    return klab_ok();
}

static klab_status add_rows(const klab_table *results, json_t *rows) {
    KLAB_LOCAL_WORDS(numeric);
    klab_list_numeric_columns(numeric);
    for (size_t row = 0; row < results->rows; row++)
        KLAB_TRY(add_row(results, row, numeric, rows));
    return klab_ok();
}

klab_status klab_python_read_rows(const char *path, char **rows) {
    KLAB_PLAIN_LOCALE;
    KLAB_LOCAL_TEXT(in_folder);
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_JSON(list, json_array());
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        path = klab_path_join(in_folder, path, KLAB_RESULTS_FILE);
    KLAB_TRY(klab_table_read(&results, path));
    KLAB_TRY(klab_results_check(&results, path));
    const klab_status status = add_rows(&results, list);
    return klab_failed(status) ? KLAB_FAIL(status.code, "%s, %s", path, status.message) : dump(list, rows);
}

/* ---- One point ---- */

/* Its platforms stay open, since a framework keeps memory and handles for each stream that it has worked on. */
static klab_worker worker;

static klab_status refuse_pages(const klab_platform *platform, size_t bytes, klab_pages *pages) {
    (void)platform, (void)bytes, (void)pages;
    return KLAB_FAIL(KLAB_REFUSED, "a guard page would end the caller's process");
}

static klab_status open_platform(klab_request request) {
    static klab_memory_calls without_pages[KLAB_LENGTH(worker.platforms)];
    const size_t place = request.backend == KLAB_CPU;
    klab_platform *platform = &worker.platforms[place];
    if (platform->calls && platform->device.index == request.device)
        return klab_device_select(&platform->device);
    klab_platform_close(platform);
    g_autofree klab_reply *reply = g_new0(klab_reply, 1);
    request.task = KLAB_DESCRIBE_DEVICE;
    klab_worker_serve(&worker, &request, reply);
    KLAB_TRY(reply->status);
    without_pages[place] = *platform->memory;
    without_pages[place].pages_open = refuse_pages;
    platform->memory = &without_pages[place];
    return klab_ok();
}

static klab_status describe_reply(const klab_point *point, const klab_reply *reply, char **row) {
    KLAB_SCOPED(klab_record_free) klab_record record = {0};
    KLAB_LOCAL_TEXT(csv);
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_JSON(rows, json_array());
    klab_record_add(&record, point, &reply->outcome);
    klab_add_results_header(csv);
    klab_record_row(&record, point, &(klab_ceilings){0}, (klab_provenance){reply->device.name, "", ""}, csv);
    KLAB_TRY(klab_table_parse(&results, csv->str, csv->len, "the result"));
    KLAB_TRY(add_rows(&results, rows));
    json_t *samples = json_array();
    for (size_t i = 0; i < record.samples->len; i++)
        json_array_append_new(samples, json_real(reply->outcome.samples[i]));
    KLAB_TRY(klab_json_put(json_array_get(rows, 0), "samples_ns", samples));
    return dump(json_array_get(rows, 0), row);
}

klab_status klab_python_bench(const char *catalog, int device, bool hot, double max_time, char **row) {
    KLAB_PLAIN_LOCALE;
    KLAB_LOCAL_JSON(given, json_loads(catalog, 0, NULL));
    KLAB_SCOPED(klab_python_cases_free) klab_python_cases cases = {0};
    KLAB_SCOPED(klab_catalog_free) klab_catalog entries = {0};
    KLAB_TRY(klab_python_cases_read(&cases, given, NULL));
    KLAB_TRY(klab_catalog_add(&entries, (const klab_case *const *)cases.list->pdata, false));
    const klab_entry *entry = entries.entries;
    const klab_point point = {
        .problem = {.entry = entry, .backend = entry->variants->backend, .hot = hot, .params = "", .series = ""},
        .variant = entry->variants,
        .knob_text = "",
        .name = entry->variants->name};
    klab_request request = {.task = KLAB_MEASURE_POINT,
                            .backend = point.problem.backend,
                            .device = device,
                            .hot = hot,
                            .seed = KLAB_DEFAULT_SEED,
                            .budget.max_time = max_time};
    KLAB_TRY(klab_request_set_text(&request, point.name, ""));
    KLAB_TRY(open_platform(request));

    g_autofree klab_reply *reply = g_new0(klab_reply, 1);
    worker.modules[0].catalog = &entries;
    klab_worker_serve(&worker, &request, reply);
    klab_worker_drop_problems(&worker);
    worker.modules[0].catalog = NULL;
    return describe_reply(&point, reply, row);
}
