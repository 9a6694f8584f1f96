#include "harness/module/fit.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#include <klab/module.h>

bool klab_has_address_sanitizer(void) {
    return dlsym(RTLD_DEFAULT, "__asan_init");
}

klab_status klab_abi_check(int abi, const char *name) {
    if (abi == KLAB_ABI)
        return klab_ok();
    return KLAB_FAIL(KLAB_INVALID,
                     "%s was built for ABI %d of klab, and this klab has ABI %d; build it again with this one", name,
                     abi, KLAB_ABI);
}

/* NULL if no library of that name is loaded. */
static char *loaded_path(const char *library) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map = NULL;
    char *path = handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? realpath(map->l_name, NULL) : NULL;
    if (handle)
        dlclose(handle);
    return path;
}

/* The loader takes a library that is loaded for any other of the same name. Someone who times a build of their own of
 * LZ4 would get the figures of the one that klab uses. */
static klab_status require_own_copy(const char *library, const GPtrArray *folders, const char *name) {
    g_autofree char *loaded = loaded_path(library);
    for (guint i = 0; i < folders->len && loaded; i++) {
        g_autofree char *candidate = g_build_filename(klab_word(folders, i), library, NULL);
        g_autofree char *own = realpath(candidate, NULL);
        if (own && strcmp(own, loaded) != 0)
            return KLAB_FAIL(KLAB_INVALID,
                             "%s needs %s, but klab itself has loaded %s; link yours statically, or name it in "
                             "LD_PRELOAD",
                             name, own, loaded);
        if (own)
            break;
    }
    return klab_ok();
}

static klab_status check_libraries(const klab_shared_object *object, const char *name) {
    static const char LIBKLAB[] = KLAB_LIBRARY_PREFIX ".";
    for (guint i = 0; i < object->libraries->len; i++) {
        const char *library = klab_word(object->libraries, i);
        if (g_str_has_prefix(library, LIBKLAB))
            KLAB_TRY(klab_abi_check((int)strtol(library + strlen(LIBKLAB), NULL, 10), name));
        else if (g_str_has_prefix(library, "libasan.so") && !klab_has_address_sanitizer())
            return KLAB_FAIL(KLAB_INVALID,
                             "%s uses AddressSanitizer, which must be loaded first; put this before the command: "
                             "ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=%s",
                             name, library);
        else if (!klab_is_language_runtime(library))
            KLAB_TRY(require_own_copy(library, object->folders, name));
    }
    return klab_ok();
}

klab_status klab_fit_check(const klab_shared_object *object, const char *name) {
    if (!object->is_whole)
        return KLAB_FAIL(KLAB_INVALID, "%s is no shared object, or is cut short", name);
    if (!object->has_entry && !object->is_program)
        return KLAB_FAIL(KLAB_INVALID,
                         "%s has no cases: it needs a KLAB_CASE, a KLAB_MODULE, or an exported `main` that calls "
                         "klab_main. `klab new NAME` writes an example",
                         name);
    if (object->has_entry)
        KLAB_TRY(klab_abi_check(object->abi, name));
    return check_libraries(object, name);
}
