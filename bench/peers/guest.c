#include "bench/peers/guest.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/io/files.h"
#include "harness/results/benchmark_json.h"
#include "harness/results/columns.h"
#include "harness/results/folder.h"
#include "harness/results/manifest.h"
#include "harness/results/pending.h"
#include "harness/results/rows.h"
#include "harness/results/stored.h"
#include "harness/worker/worker.h"

extern const klab_case wave_step_case, lorenz96_step_case, elastic_step_case;

struct klab_guest {
    klab_guest_function function;
    klab_status given_up;
    klab_catalog catalog;
    klab_worker worker;
    klab_folder folder;
    json_t *manifest;
    klab_table results;
    klab_ceilings ceilings[KLAB_CPU + 1];
    size_t rows_at_first;
    const char *variant;
};

/* ---- The guest as a variant ---- */

static klab_status visit(klab_guest_stage stage, const klab_call *call) {
    klab_guest *guest = (klab_guest *)call->variant->context;
    klab_status status = klab_ok();
    guest->function(stage, (klab_call *)call, &status);
    if (status.code == KLAB_INVALID)
        guest->given_up = status;
    return status;
}

static klab_status open_variant(klab_call *call) {
    return visit(KLAB_GUEST_OPEN, call);
}

static klab_status run_variant(const klab_call *call) {
    return visit(KLAB_GUEST_RUN, call);
}

static void close_variant(klab_call *call) {
    visit(KLAB_GUEST_CLOSE, call);
}

/* The cases keep their own variants, which stand in where the reference is slow. The catalog copies all of this. */
static klab_status add_cases(klab_guest *guest) {
    const klab_variant on_gpu = {.name = guest->variant,
                                 .backend = KLAB_CUDA,
                                 .open = open_variant,
                                 .run = run_variant,
                                 .close = close_variant,
                                 .context = guest};
    klab_variant on_cpu = on_gpu;
    on_cpu.backend = KLAB_CPU;
    klab_case cases[] = {wave_step_case, lorenz96_step_case, elastic_step_case};
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++) {
        cases[i].peers = KLAB_VARIANTS(&on_gpu, &on_cpu);
        KLAB_TRY(klab_catalog_add(&guest->catalog, KLAB_CASES(&cases[i]), false));
    }
    guest->worker.modules[0].catalog = &guest->catalog;
    return klab_ok();
}

/* ---- From a stored row to a request ---- */

static klab_status find_variant(const klab_guest *guest, const char *case_name, klab_request *request) {
    for (request->entry = 0; request->entry < guest->catalog.count; request->entry++) {
        const klab_entry *entry = &guest->catalog.entries[request->entry];
        for (request->variant = 0; request->variant < entry->variant_count; request->variant++) {
            const klab_variant *variant = &entry->variants[request->variant];
            if (strcmp(entry->spec.name, case_name) == 0 && variant->context == guest &&
                variant->backend == request->backend)
                return klab_ok();
        }
    }
    return KLAB_FAIL(KLAB_INVALID, "there is no %s for %s", guest->variant, case_name);
}

/* NULL if `pairs` has none for the axis. */
static const char *value_in(const GPtrArray *pairs, const char *axis) {
    for (size_t i = 0; i < pairs->len; i++)
        if (strncmp(klab_word(pairs, i), axis, strlen(axis)) == 0 && klab_word(pairs, i)[strlen(axis)] == '=')
            return klab_word(pairs, i) + strlen(axis) + 1;
    return NULL;
}

/* A key has its axes in another order than a request, and lacks those that were added later. */
static klab_status spell_out(const klab_entry *entry, const char *params, GString *text) {
    KLAB_LOCAL_WORDS(pairs);
    KLAB_LOCAL_WORDS(values);
    klab_words_split(pairs, params, ' ');
    for (size_t i = 0; i < entry->axis_count; i++)
        KLAB_TRY(klab_axis_expand(&entry->axes[i], value_in(pairs, entry->axes[i].name), values));
    KLAB_TRY(klab_params_format(entry, (const char *const *)values->pdata, KLAB_PARAMS_KEY, text));
    if (strcmp(text->str, params) != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has no problem '%s'", entry->spec.name, params);
    g_string_truncate(text, 0);
    return klab_params_format(entry, (const char *const *)values->pdata, KLAB_PARAMS_FULL, text);
}

/* ---- Rows that compare ---- */

static klab_status require_same_device(klab_guest *guest, klab_request request, klab_reply *reply) {
    KLAB_LOCAL_JSON(here, json_pack("{s{}}", "devices"));
    request.task = KLAB_DESCRIBE_DEVICE;
    klab_worker_serve(&guest->worker, &request, reply);
    if (klab_failed(reply->status))
        return KLAB_FAIL(reply->status.code, "cannot use the run's device: %s", reply->status.message);
    KLAB_TRY(klab_manifest_add_device(here, &reply->device, reply->driver));
    const klab_status status = klab_manifest_check_devices(guest->manifest, here);
    return klab_failed(status) ? KLAB_FAIL(status.code, "the run is of another device: %s", status.message) : status;
}

static klab_status require_same_input(const char *stored_hash, const klab_outcome *outcome) {
    char hash[24];
    snprintf(hash, sizeof hash, KLAB_HASH_FORMAT, outcome->input_hash);
    if (outcome->has_input && *stored_hash && strcmp(stored_hash, hash) != 0)
        return KLAB_FAIL(KLAB_INVALID, "the run had another input (input_hash): use the build that made it");
    return klab_ok();
}

/* ---- The run ---- */

static klab_status read_results(klab_guest *guest) {
    KLAB_LOCAL_TEXT(path);
    klab_path_join(path, guest->folder.path->str, KLAB_RESULTS_FILE);
    klab_table_free(&guest->results);
    KLAB_TRY(klab_table_read(&guest->results, path->str));
    return klab_results_check(&guest->results, path->str);
}

static klab_status add_row(klab_guest *guest, size_t row, const klab_request *request, const klab_reply *reply) {
    const klab_table *results = &guest->results;
    const klab_entry *entry = &guest->catalog.entries[request->entry];
    const klab_point point = {.problem = {.entry = entry,
                                          .backend = request->backend,
                                          .hot = request->hot,
                                          .params = klab_table_text(results, row, "params"),
                                          .series = klab_table_text(results, row, "series")},
                              .variant = &entry->variants[request->variant],
                              .knob_text = "",
                              .name = request->name};
    const klab_provenance provenance = {reply->device.name, klab_table_text(results, row, "commit"),
                                        klab_table_text(results, row, "date")};
    KLAB_SCOPED(klab_record_free) klab_record record = {0};
    KLAB_LOCAL_TEXT(text);
    klab_record_add(&record, &point, &reply->outcome);
    klab_record_row(&record, &point, &guest->ceilings[request->backend], provenance, text);
    KLAB_TRY(klab_folder_add_point(&guest->folder, text, record.sample_rows));
    return read_results(guest);
}

klab_status klab_guest_open(klab_guest **opened, const char *folder, const char *variant,
                            klab_guest_function function) {
    klab_guest *guest = *opened = calloc(1, sizeof *guest);
    if (!guest)
        return KLAB_OUT_OF_MEMORY;
    guest->function = function;
    guest->variant = variant;
    KLAB_TRY(add_cases(guest));
    KLAB_TRY(klab_folder_reopen(&guest->folder, folder, &guest->manifest));
    KLAB_TRY(read_results(guest));
    guest->rows_at_first = guest->results.rows;
    klab_ceilings_note_rows(guest->ceilings, &guest->results);
    return klab_ok();
}

const char *klab_guest_cell(const klab_guest *guest, size_t row, const char *column) {
    return row < guest->results.rows ? klab_table_text(&guest->results, row, column) : NULL;
}

klab_status klab_guest_measure(klab_guest *guest, size_t row, int device, double max_time, const char *chosen) {
    const klab_key key = klab_key_of_row(&guest->results, row);
    klab_request request = {.task = KLAB_MEASURE_POINT,
                            .backend = strcmp(key.backend, "cpu") == 0 ? KLAB_CPU : KLAB_CUDA,
                            .device = device,
                            .hot = strcmp(key.cache, "hot") == 0,
                            .seed = klab_manifest_seed(guest->manifest),
                            .budget.max_time = max_time};
    KLAB_LOCAL_TEXT(name);
    KLAB_LOCAL_TEXT(params);
    klab_key_name((klab_key){key.case_name, guest->variant, key.backend, key.params, "", "", key.cache}, name);
    KLAB_TRY(find_variant(guest, key.case_name, &request));
    KLAB_TRY(spell_out(&guest->catalog.entries[request.entry], key.params, params));
    KLAB_TRY(klab_request_set_text(&request, name->str, params->str));

    klab_reply reply;
    KLAB_TRY(require_same_device(guest, request, &reply));
    guest->given_up = klab_ok();
    klab_worker_serve(&guest->worker, &request, &reply);
    KLAB_TRY(guest->given_up);
    KLAB_TRY(require_same_input(klab_table_text(&guest->results, row, "input_hash"), &reply.outcome));
    snprintf(reply.outcome.chosen, sizeof reply.outcome.chosen, "%s", chosen);
    return add_row(guest, row, &request, &reply);
}

klab_status klab_guest_finish(klab_guest *guest, const char *command) {
    if (guest->results.rows > guest->rows_at_first) {
        json_array_append_new(json_object_get(guest->manifest, "resumed_by"), klab_json_string(command));
        const bool lacked_rows = klab_pending_count(guest->manifest) > 0;
        KLAB_TRY(klab_pending_update(guest->manifest, &guest->results));
        if (lacked_rows)
            KLAB_TRY(
                klab_json_put(guest->manifest, "complete", json_boolean(klab_pending_count(guest->manifest) == 0)));
        KLAB_TRY(klab_folder_write_json(&guest->folder, KLAB_MANIFEST_FILE, guest->manifest));
    }
    const char *folder = guest->folder.path->str;
    KLAB_SCOPED(klab_stored_free) klab_stored stored = {0};
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(document, NULL);
    KLAB_LOCAL_JSON(earlier, json_load_file(klab_path_join(path, folder, KLAB_BENCHMARK_FILE), 0, NULL));
    KLAB_TRY(klab_stored_read(&stored, folder));
    KLAB_TRY(klab_benchmark_json(&stored.results, &stored.samples, guest->manifest,
                                 (klab_benchmark_style){.time_unit = "ns"}, &document));
    json_object_update(json_object_get(document, "context"), json_object_get(earlier, "context"));
    return klab_folder_write_json(&guest->folder, KLAB_BENCHMARK_FILE, document);
}

void klab_guest_close(klab_guest *guest) {
    if (!guest)
        return;
    klab_worker_close(&guest->worker);
    klab_catalog_free(&guest->catalog);
    klab_folder_close(&guest->folder);
    json_decref(guest->manifest);
    klab_table_free(&guest->results);
    free(guest);
}
