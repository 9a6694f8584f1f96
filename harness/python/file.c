#include "harness/python/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/program.h"
#include "config.h"
#include "harness/python/interpreter.h"
#include "harness/results/identity.h"

#if KLAB_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#define CATALOGS_VARIABLE "KLAB_PYTHON_CATALOGS" /* A JSON object, by path. */

enum { LONGEST_VARIABLE = 120 << 10 }; /* Linux starts no program with one of 128 KiB. */

/* Its output is shown only if it holds a traceback: a worker prints the rest again. */
static klab_status import_file(const char *path, klab_python_request request, const char *out, json_t **catalog) {
    KLAB_LOCAL_WORDS(words);
    KLAB_LOCAL_TEXT(output);
    int ending = 0;
    KLAB_TRY(klab_python_command(words));
    klab_words_add(words, "--catalog");
    klab_words_add(words, path);
    klab_words_add(words, out);
    g_ptr_array_add(words, g_strdup_printf("%g", request.timeout));
    g_ptr_array_add(words, NULL);
    KLAB_TRY(klab_program_await(
        (klab_program){.arguments = (const char *const *)words->pdata, .interrupt = request.interrupt}, output,
        &ending));
    if (*request.interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    *catalog = json_load_file(out, 0, NULL);
    if (!*catalog || json_is_true(json_object_get(*catalog, "has_traceback")))
        fputs(output->str, stderr);
    if (*catalog)
        return klab_ok();
    return KLAB_FAIL(KLAB_INVALID, "%s cannot load the cases of %s%s%s", klab_word(words, 0), path,
                     WIFSIGNALED(ending) ? ": " : "", WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "");
}

static klab_status make_catalog(const char *path, klab_python_request request, json_t **catalog) {
    g_autofree char *out = NULL;
    g_autoptr(GError) error = NULL;
    const int file = g_file_open_tmp("klab-catalog-XXXXXX", &out, &error);
    if (file < 0)
        return KLAB_FAIL(KLAB_IO_ERROR, "%s", error->message);
    close(file);
    const klab_status status = import_file(path, request, out, catalog);
    unlink(out);
    return status;
}

/* The catalog holds paths percent-escaped, since they need not be UTF-8. */
static GPtrArray *words_of(const json_t *list) {
    GPtrArray *paths = klab_words_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        klab_words_add(paths, json_string_value(json_array_get(list, i)));
        klab_unescape(klab_word(paths, i));
    }
    return paths;
}

/* It is compiled once, and every process that gets the catalog loads that very file. */
static klab_status find_extended(json_t *catalog, klab_python_request request) {
    const json_t *named = json_object_get(catalog, "extends");
    if (!json_is_object(named))
        return klab_ok();
    g_autoptr(GPtrArray) files = words_of(json_object_get(named, "files"));
    g_autoptr(GPtrArray) flags = words_of(json_object_get(named, "flags"));
    for (guint i = 0; i < files->len; i++)
        if (!klab_names_module(klab_word(files, i)) || klab_file_kind_of(klab_word(files, i)) == KLAB_PYTHON_FILE)
            return KLAB_FAIL(KLAB_INVALID, "klab.extend finds no source file or module %s", klab_word(files, i));
    KLAB_SCOPED(klab_module_close) klab_loaded found = {0};
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(identity);
    KLAB_TRY(klab_module_find(&found, &(klab_module_request){&(klab_origin){files, flags}, request.archs,
                                                             request.interrupt, request.is_quiet}));
    KLAB_TRY(klab_file_identity(found.path, identity));
    klab_text_add_escaped(path, found.path);
    return klab_json_put(catalog, "extended",
                         json_pack("{ss ss so*}", "path", path->str, "identity", identity->str, "flags",
                                   found.flags ? klab_json_string(found.flags) : NULL));
}

static json_t *read_catalogs(const char *path, GString *key) {
    const char *inherited = getenv(CATALOGS_VARIABLE);
    klab_text_add_escaped(key, path);
    return json_loads(inherited ? inherited : "{}", 0, NULL);
}

json_t *klab_python_catalog(const char *path) {
    KLAB_LOCAL_TEXT(key);
    KLAB_LOCAL_JSON(catalogs, read_catalogs(path, key));
    return json_incref(json_object_get(catalogs, key->str));
}

klab_status klab_python_find(const char *path, klab_python_request request) {
    KLAB_LOCAL_TEXT(key);
    KLAB_LOCAL_JSON(catalogs, read_catalogs(path, key));
    KLAB_LOCAL_JSON(catalog, NULL);
    if (json_object_get(catalogs, key->str))
        return klab_ok();
    KLAB_TRY(make_catalog(path, request, &catalog));
    KLAB_TRY(find_extended(catalog, request));
    json_object_set(catalogs, key->str, catalog);
    g_autofree char *text = json_dumps(catalogs, JSON_COMPACT);
    if (!text || strlen(text) > LONGEST_VARIABLE)
        return KLAB_FAIL(KLAB_INVALID, "the cases of %s take over %d KiB to describe; split the file", path,
                         LONGEST_VARIABLE >> 10);
    setenv(CATALOGS_VARIABLE, text, true);
    return klab_ok();
}

static klab_status load_extended(klab_loaded *extended, const json_t *found) {
    KLAB_LOCAL_TEXT(identity);
    extended->path = g_strdup(klab_json_text(found, "path"));
    extended->flags = g_strdup(json_string_value(json_object_get(found, "flags")));
    klab_unescape(extended->path);
    KLAB_TRY(klab_file_identity(extended->path, identity));
    if (strcmp(identity->str, klab_json_text(found, "identity")) != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s was rebuilt while it was in use", extended->path);
    KLAB_TRY(klab_module_load(extended));
    return extended->main ? KLAB_FAIL(KLAB_INVALID, "klab.extend takes no source that has a `main`") : klab_ok();
}

klab_status klab_python_load(klab_loaded *loaded, klab_python_file *file) {
    KLAB_LOCAL_JSON(catalog, klab_python_catalog(loaded->path));
    if (!catalog)
        return KLAB_FAIL(KLAB_INVALID, "the variable " CATALOGS_VARIABLE " did not reach this process");
    const json_t *own = json_object_get(catalog, "file");
    const json_t *found = json_object_get(catalog, "extended");
    if (found)
        KLAB_TRY(load_extended(&file->extended, found));
    KLAB_TRY(klab_python_cases_read(&file->cases, catalog,
                                    found ? (const klab_case *const *)file->extended.cases->pdata : NULL));
    file->module = found ? *file->extended.module : (klab_module){.abi = KLAB_ABI};
    file->module.typed_cases = NULL;
    loaded->flags = g_strdup(file->extended.flags);
    loaded->sources = klab_words_new();
    klab_words_add(loaded->sources, loaded->path);
    loaded->dependencies = words_of(json_object_get(own, "sources"));
    loaded->identity = klab_json_text(own, "identity");
    loaded->python = klab_json_text(catalog, "versions");
    loaded->extended = file->extended.path;
    return klab_module_adopt(loaded, &file->module, (const klab_case *const *)file->cases.list->pdata);
}

void klab_python_file_close(klab_python_file *file) {
    klab_python_cases_free(&file->cases);
    klab_module_close(&file->extended);
}

bool klab_python_has_gpu(void) {
#if KLAB_HAVE_CUDA
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
#else
    return false;
#endif
}
