#include "harness/module/sharing.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "harness/module/origin.h"
#include "harness/module/shared_object.h"

static bool is_same_file(const char *path, const char *other_path) {
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* Each side's own libklab does not count: both are meant to get the one that is loaded. Nor does the module itself. */
static bool holds_libraries(const char *folder, const char *module) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_regex_match_simple("\\.so(\\.[0-9]+)*$", name, G_REGEX_RAW, 0) &&
            !g_str_has_prefix(name, KLAB_LIBRARY_PREFIX) && !is_same_file(path, module))
            return true;
    }
    return false;
}

static bool is_own_library(const char *library) {
    return !klab_is_language_runtime(library) && !g_str_has_prefix(library, KLAB_LIBRARY_PREFIX);
}

/* The loader takes a library that is loaded for any other of the same name. That does no harm if both modules need the
 * same names and look for them in the same folders, which also covers the libraries of those, and what they
 * `dlopen`. */
static char *describe_libraries(const klab_shared_object *object, const char *path) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < object->libraries->len; i++)
        if (is_own_library(klab_word(object->libraries, i)))
            g_string_append_printf(text, "needs %s\n", klab_word(object->libraries, i));
    for (guint i = 0; i < object->folders->len; i++) {
        g_autofree char *folder = realpath(klab_word(object->folders, i), NULL);
        if (folder && holds_libraries(folder, path))
            g_string_append_printf(text, "searches %s\n", folder);
    }
    return g_string_free(text, false);
}

/* A library that both use would call what the first of them exports. */
static bool may_serve_library(const klab_shared_object *object) {
    for (guint i = 0; i < object->libraries->len; i++)
        if (object->exports_more && is_own_library(klab_word(object->libraries, i)))
            return true;
    return false;
}

const char *klab_why_not_shared(const char *path, const char *other_path) {
    KLAB_SCOPED(klab_shared_object_free) klab_shared_object one = {0};
    KLAB_SCOPED(klab_shared_object_free) klab_shared_object other = {0};
    if (klab_file_kind_of(path) == KLAB_PYTHON_FILE || klab_file_kind_of(other_path) == KLAB_PYTHON_FILE)
        return "an interpreter holds only one version of a module";
    if (klab_failed(klab_shared_object_read(&one, path)) || klab_failed(klab_shared_object_read(&other, other_path)))
        return "one of them cannot be read";
    if (one.is_program || other.is_program)
        return "one of them has a `main`";
    if (is_same_file(path, other_path))
        return "they are the same file";
    g_autofree char *libraries = describe_libraries(&one, path);
    g_autofree char *other_libraries = describe_libraries(&other, other_path);
    if (strcmp(libraries, other_libraries) != 0)
        return "they have shared libraries of their own";
    if ((one.exports_unique && other.exports_unique) || may_serve_library(&one) || may_serve_library(&other))
        return "they export symbols that one process would mix up, which -fvisibility=hidden avoids";
    return NULL;
}
