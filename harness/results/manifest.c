#include "harness/results/manifest.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "config.h"
#include "harness/results/identity.h"
#include "harness/results/method.h"

static const char DIRTY[] = "-dirty";

static json_t *list_of(const GPtrArray *words) {
    json_t *list = json_array();
    for (guint i = 0; i < words->len; i++)
        json_array_append_new(list, klab_json_string(klab_word(words, i)));
    return list;
}

static klab_status describe_build(const klab_loaded *module, json_t **description) {
    const klab_build build = klab_module_build(module);
    KLAB_LOCAL_TEXT(identity);
    if (module->identity && !module->extended)
        g_string_append(identity, module->identity);
    else
        KLAB_TRY(klab_file_identity(klab_module_file(module), identity));
    *description = json_pack("{ss ss so so so so so s{}}", "klab", KLAB_VERSION, "executable", identity->str, "type",
                             klab_json_string(build.type), "c_compiler", klab_json_string(build.c_compiler), "c_flags",
                             klab_json_string(build.c_flags), "cuda_compiler", klab_json_string(build.cuda_compiler),
                             "cuda_flags", klab_json_string(build.cuda_flags), "libraries");
    if (module->python)
        KLAB_TRY(klab_json_put(*description, "python", klab_json_string(module->python)));
    /* Python's variants may join a run of the compiled cases alone. */
    if (module->extended)
        KLAB_TRY(klab_json_put(json_object_get(*description, "libraries"), klab_base_name(module->path),
                               json_string(module->identity)));
    return *description ? klab_library_identities(json_object_get(*description, "libraries")) : KLAB_OUT_OF_MEMORY;
}

klab_status klab_manifest_create(const GPtrArray *words, const klab_loaded *module, const klab_origin *origin,
                                 uint64_t seed, json_t **manifest) {
    KLAB_LOCAL_TEXT(command);
    for (size_t i = 0; i < words->len; i++) {
        g_string_append(command, i ? " " : "");
        klab_text_add_shell_word(command, i ? klab_word(words, i) : klab_base_name(klab_word(words, i)));
    }
    g_autofree char *commit = klab_module_commit(module);
    const bool dirty = g_str_has_suffix(commit, DIRTY);
    if (dirty)
        commit[strlen(commit) - strlen(DIRTY)] = '\0';
    KLAB_LOCAL_JSON(build, NULL);
    KLAB_TRY(describe_build(module, &build));

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    *manifest = json_pack("{si ss so s[] so so sb sI sO s{} s{} s{} s[]}", "format", KLAB_FORMAT_VERSION, "date", date,
                          "command", klab_json_string(command->str), "resumed_by", "commit", klab_json_string(commit),
                          "dirty", *commit ? json_boolean(dirty) : json_null(), "complete", false, "seed",
                          (json_int_t)seed, "build", build, "devices", "ceilings", "inputs", "shards");
    if (origin->files->len == 0)
        return *manifest ? klab_ok() : KLAB_OUT_OF_MEMORY;
    return klab_json_put(*manifest, "module",
                         json_pack("{so so}", "files", list_of(origin->files), "flags", list_of(origin->flags)));
}

void klab_manifest_add_module_words(const json_t *manifest, const char *key, GPtrArray *words) {
    const json_t *list = json_object_get(json_object_get(manifest, "module"), key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            klab_words_add(words, json_string_value(json_array_get(list, i)));
}

uint64_t klab_manifest_seed(const json_t *manifest) {
    const json_t *seed = json_object_get(manifest, "seed");
    return json_is_integer(seed) ? (uint64_t)json_integer_value(seed) : KLAB_UNRECORDED_SEED;
}

klab_status klab_manifest_add_input(json_t *manifest, const char *path) {
    json_t *inputs = json_object_get(manifest, "inputs");
    KLAB_LOCAL_TEXT(name);
    KLAB_LOCAL_TEXT(identity);
    klab_text_add_escaped(name, klab_base_name(path));
    if (json_object_get(inputs, name->str))
        return klab_ok();
    KLAB_TRY(klab_file_identity(path, identity));
    return klab_json_put(inputs, name->str, json_string(identity->str));
}

bool klab_manifest_has_shard(const json_t *manifest, const char *shard) {
    const json_t *shards = json_object_get(manifest, "shards");
    for (size_t i = 0; i < json_array_size(shards); i++)
        if (json_is_string(json_array_get(shards, i)) &&
            strcmp(json_string_value(json_array_get(shards, i)), shard) == 0)
            return true;
    return false;
}

klab_status klab_manifest_add_shard(json_t *manifest, const char *shard) {
    return klab_manifest_has_shard(manifest, shard) ||
                   json_array_append_new(json_object_get(manifest, "shards"), json_string(shard)) == 0
               ? klab_ok()
               : KLAB_OUT_OF_MEMORY;
}

/* Takes `empty`, which stands in for a key that an earlier release did not write. */
static json_t *member(json_t *manifest, const char *key, json_t *empty) {
    const json_t *present = json_object_get(manifest, key);
    if (present && empty && json_typeof(present) == json_typeof(empty))
        json_decref(empty);
    else
        json_object_set_new(manifest, key, empty);
    return json_object_get(manifest, key);
}

klab_status klab_manifest_absorb(json_t *manifest, const json_t *other) {
    const char *const tables[] = {"devices", "inputs"};
    for (size_t i = 0; i < KLAB_LENGTH(tables); i++) {
        json_t *ours = member(manifest, tables[i], json_object());
        json_t *theirs = json_object_get(other, tables[i]);
        if (json_is_object(theirs) && json_object_update_missing(ours, theirs) != 0)
            return KLAB_OUT_OF_MEMORY;
    }
    json_t *build = member(manifest, "build", json_object());
    json_object_update_missing(build, json_object_get(other, "build"));
    json_object_update_missing(member(build, "libraries", json_object()),
                               json_object_get(json_object_get(other, "build"), "libraries"));
    member(manifest, "shards", json_array());
    const json_t *shards = json_object_get(other, "shards");
    for (size_t i = 0; i < json_array_size(shards); i++)
        if (json_is_string(json_array_get(shards, i)))
            KLAB_TRY(klab_manifest_add_shard(manifest, json_string_value(json_array_get(shards, i))));
    return klab_ok();
}

klab_status klab_manifest_add_device(json_t *manifest, const klab_device *device, const char *driver) {
    json_t *entry =
        json_pack("{so si sI sI}", "name", klab_json_string(device->name), "processors", device->processors,
                  "memory_bytes", (json_int_t)device->memory_bytes, "cache_bytes", (json_int_t)device->cache_bytes);
    KLAB_TRY(klab_json_put(json_object_get(manifest, "devices"), klab_backend_name(device->backend), entry));
    if (device->backend != KLAB_CUDA)
        return klab_ok();
    KLAB_TRY(klab_json_put(entry, "index", json_integer(device->index)));
    KLAB_TRY(klab_json_put(entry, "arch", json_integer(device->arch)));
    return klab_json_put(entry, "driver", klab_json_string(driver));
}

klab_status klab_manifest_set_ceilings(json_t *manifest, klab_backend backend, const klab_ceilings *ceilings) {
    KLAB_LOCAL_JSON(rates, json_object());
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++)
        if (ceilings->rates[ceiling] > 0)
            KLAB_TRY(klab_json_put(rates, klab_ceiling_name(ceiling), json_real(round(ceilings->rates[ceiling]))));
    if (json_object_size(rates) == 0)
        return klab_ok();
    return klab_json_put(json_object_get(manifest, "ceilings"), klab_backend_name(backend), json_incref(rates));
}

void klab_manifest_commit(const json_t *manifest, GString *commit) {
    g_string_append_printf(commit, "%s%s", klab_json_text(manifest, "commit"),
                           json_is_true(json_object_get(manifest, "dirty")) ? DIRTY : "");
}

klab_status klab_manifest_read(const char *path, json_t **manifest) {
    KLAB_LOCAL_TEXT(contents);
    json_error_t error;
    KLAB_TRY(klab_file_read(path, contents));
    *manifest = json_loadb(contents->str, contents->len, 0, &error);
    if (!*manifest)
        return KLAB_FAIL(KLAB_INVALID, "%s, line %d: %s", path, error.line, error.text);
    const json_int_t format = json_integer_value(json_object_get(*manifest, "format"));
    if (format < 1 || format > KLAB_FORMAT_VERSION)
        return KLAB_FAIL(KLAB_INVALID, "%s has format %lld, and this klab reads formats 1 to %d", path,
                         (long long)format, KLAB_FORMAT_VERSION);
    return klab_ok();
}

klab_status klab_manifest_check_build(const json_t *stored, const json_t *other) {
    const json_t *then = json_object_get(stored, "build");
    const json_t *now = json_object_get(other, "build");
    if (strcmp(klab_json_text(then, "executable"), klab_json_text(now, "executable")) != 0)
        return KLAB_FAIL(KLAB_INVALID, "it was made by another build of these cases");
    const char *library = klab_changed_identity(json_object_get(then, "libraries"), json_object_get(now, "libraries"));
    return library ? KLAB_FAIL(KLAB_INVALID, "it was made with another build of %s", library) : klab_ok();
}

static const json_t *device_of(const json_t *manifest, klab_backend backend) {
    return json_object_get(json_object_get(manifest, "devices"), klab_backend_name(backend));
}

klab_status klab_manifest_check_devices(const json_t *stored, const json_t *other) {
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++) {
        const json_t *then = device_of(stored, backend);
        const json_t *now = device_of(other, backend);
        const json_int_t processors_then = json_integer_value(json_object_get(then, "processors"));
        const json_int_t processors_now = json_integer_value(json_object_get(now, "processors"));
        if (then && now &&
            (strcmp(klab_json_text(then, "name"), klab_json_text(now, "name")) != 0 ||
             processors_then != processors_now))
            return KLAB_FAIL(KLAB_INVALID, "it was measured on %s with %lld processors, not on %s with %lld",
                             klab_json_text(then, "name"), (long long)processors_then, klab_json_text(now, "name"),
                             (long long)processors_now);
    }
    return klab_ok();
}

klab_status klab_manifest_check_inputs(const json_t *stored, const json_t *other) {
    if (klab_manifest_seed(stored) != klab_manifest_seed(other))
        return KLAB_FAIL(KLAB_INVALID, "it was measured with --seed %" PRIu64 ", not %" PRIu64,
                         klab_manifest_seed(stored), klab_manifest_seed(other));
    const char *name = klab_changed_identity(json_object_get(stored, "inputs"), json_object_get(other, "inputs"));
    return name ? KLAB_FAIL(KLAB_INVALID, "it was measured when the file %s had other contents", name) : klab_ok();
}

klab_status klab_manifest_check_same(const json_t *stored, const json_t *current) {
    KLAB_TRY(klab_manifest_check_build(stored, current));
    /* A shard that was assigned no point has no device. */
    const bool used_one = json_object_size(json_object_get(stored, "devices")) > 0;
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU && used_one; backend++)
        if (device_of(current, backend) && !device_of(stored, backend))
            return KLAB_FAIL(KLAB_INVALID, "it did not use the %s back end, and this run does",
                             klab_backend_name(backend));
    KLAB_TRY(klab_manifest_check_devices(stored, current));
    KLAB_TRY(klab_manifest_check_timing(stored, current));
    return klab_manifest_check_inputs(stored, current);
}
