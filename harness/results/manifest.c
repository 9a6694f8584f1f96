#include "harness/results/manifest.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/program.h"
#include "config.h"

#pragma weak klab_build_commit

static const char DIRTY[] = "-dirty";

/* The executable's own word for it, or else that of the repository that it lies in. Empty if neither knows. */
static void find_commit(klab_text *commit) {
    const char *built_from = klab_build_commit;
    if (built_from) {
        klab_text_add(commit, "%s", built_from);
        return;
    }
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return;
    folder[klab_base_name(folder) - folder] = '\0';
    const char *const git[] = {"git",     "-C",          folder,        "describe", "--always",
                               "--dirty", "--abbrev=12", "--exclude=*", NULL};
    KLAB_LOCAL_TEXT(output);
    if (!klab_failed(klab_program_run(git, &output)))
        klab_text_add_bytes(commit, klab_text_get(&output), strcspn(klab_text_get(&output), "\n"));
}

static klab_status hash_executable(klab_text *identity) {
    KLAB_LOCAL_TEXT(bytes);
    KLAB_TRY(klab_file_read("/proc/self/exe", &bytes));
    uint64_t hash = bytes.length;
    for (size_t word = 0; word < bytes.length / 8; word++)
        hash += klab_random(klab_element_bits(KLAB_U64, bytes.data, word), word);
    klab_text_add(identity, "%016" PRIx64, hash);
    return klab_ok();
}

klab_status klab_manifest_create(char *const *argv, json_t **manifest) {
    KLAB_LOCAL_TEXT(command);
    KLAB_LOCAL_TEXT(commit);
    KLAB_LOCAL_TEXT(executable);
    for (char *const *word = argv; *word; word++) {
        klab_text_add(&command, "%s", word == argv ? "" : " ");
        klab_text_add_shell_word(&command, word == argv ? klab_base_name(*word) : *word);
    }
    find_commit(&commit);
    const bool dirty =
        commit.length >= strlen(DIRTY) && strcmp(commit.data + commit.length - strlen(DIRTY), DIRTY) == 0;
    if (dirty)
        commit.data[commit.length - strlen(DIRTY)] = '\0';
    KLAB_TRY(hash_executable(&executable));

    char date[32];
    struct tm fields;
    const time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &fields));
    *manifest =
        json_pack("{si ss so s[] so so sb s{ss ss ss ss ss ss ss} s{} s{}}", "format", KLAB_FORMAT_VERSION, "date",
                  date, "command", klab_json_string(klab_text_get(&command)), "resumed_by", "commit",
                  klab_json_string(klab_text_get(&commit)), "dirty", commit.length ? json_boolean(dirty) : json_null(),
                  "complete", false, "build", "klab", KLAB_VERSION, "executable", klab_text_get(&executable), "type",
                  KLAB_BUILD_TYPE, "c_compiler", KLAB_C_COMPILER, "c_flags", KLAB_C_FLAGS, "cuda_compiler",
                  KLAB_CUDA_COMPILER, "cuda_flags", KLAB_CUDA_FLAGS, "devices", "ceilings");
    return *manifest ? klab_ok() : KLAB_OUT_OF_MEMORY;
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

void klab_manifest_commit(const json_t *manifest, klab_text *commit) {
    klab_text_add(commit, "%s%s", klab_json_text(manifest, "commit"),
                  json_is_true(json_object_get(manifest, "dirty")) ? DIRTY : "");
}

klab_status klab_manifest_read(const char *path, json_t **manifest) {
    KLAB_LOCAL_TEXT(contents);
    json_error_t error;
    KLAB_TRY(klab_file_read(path, &contents));
    *manifest = json_loadb(klab_text_get(&contents), contents.length, 0, &error);
    if (!*manifest)
        return KLAB_FAIL(KLAB_INVALID, "%s, line %d: %s", path, error.line, error.text);
    const json_int_t format = json_integer_value(json_object_get(*manifest, "format"));
    if (format < 1 || format > KLAB_FORMAT_VERSION)
        return KLAB_FAIL(KLAB_INVALID, "%s has format %lld, and this klab reads formats 1 to %d", path,
                         (long long)format, KLAB_FORMAT_VERSION);
    return klab_ok();
}

klab_status klab_manifest_check_same(const json_t *stored, const json_t *current) {
    if (strcmp(klab_json_text(json_object_get(stored, "build"), "executable"),
               klab_json_text(json_object_get(current, "build"), "executable")) != 0)
        return KLAB_FAIL(KLAB_INVALID, "it was made by another build of this program");
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++) {
        const json_t *then = json_object_get(json_object_get(stored, "devices"), klab_backend_name(backend));
        const json_t *now = json_object_get(json_object_get(current, "devices"), klab_backend_name(backend));
        if (!then != !now)
            return KLAB_FAIL(KLAB_INVALID, "it %s the %s back end, and this run %s", then ? "used" : "did not use",
                             klab_backend_name(backend), then ? "does not" : "does");
        const json_int_t processors_then = json_integer_value(json_object_get(then, "processors"));
        const json_int_t processors_now = json_integer_value(json_object_get(now, "processors"));
        if (strcmp(klab_json_text(then, "name"), klab_json_text(now, "name")) != 0 || processors_then != processors_now)
            return KLAB_FAIL(KLAB_INVALID, "it was measured on %s with %lld processors, and this is %s with %lld",
                             klab_json_text(then, "name"), (long long)processors_then, klab_json_text(now, "name"),
                             (long long)processors_now);
    }
    return klab_ok();
}
