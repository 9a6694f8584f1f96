#include "harness/module/module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/device/runtimes.h"
#include "base/io/files.h"
#include "config.h"
#include "harness/module/cache.h"
#include "harness/module/dependencies.h"
#include "harness/module/fit.h"

static char *ticket_for(const char *path) {
    GString *ticket = g_string_new(NULL);
    klab_file_add_stamp(klab_library_path(), ticket);
    klab_file_add_stamp(path, ticket);
    g_string_append_printf(ticket, " %s", path);
    return g_string_free(ticket, false);
}

static void add_cases(GPtrArray *all, const klab_case *const *cases) {
    const guint earlier = all->len;
    for (guint place = 0; cases && *cases; cases++)
        if (!g_ptr_array_find(all, *cases, &place) || place >= earlier)
            g_ptr_array_add(all, (void *)*cases);
}

klab_status klab_module_adopt(klab_loaded *loaded, const klab_module *program, const klab_case *const *cases) {
    KLAB_TRY(klab_abi_check(program->abi, loaded->path ? loaded->path : "this program"));
    loaded->module = program;
    loaded->cases = g_ptr_array_new();
    add_cases(loaded->cases, cases);
    add_cases(loaded->cases, program->typed_cases ? program->typed_cases() : NULL);
    g_ptr_array_add(loaded->cases, NULL);
    loaded->ticket = loaded->ticket ? loaded->ticket : ticket_for("");
#if KLAB_HAVE_CUDA
    if (!loaded->is_rebuild)
        klab_runtime_adopt(&program->runtime);
#endif
    return klab_ok();
}

bool klab_module_is_python(const klab_loaded *loaded) {
    return loaded->path && klab_file_kind_of(loaded->path) == KLAB_PYTHON_FILE;
}

klab_status klab_module_load(klab_loaded *loaded) {
    const char *name = loaded->name ? loaded->name : loaded->path;
    KLAB_SCOPED(klab_shared_object_free) klab_shared_object object = {0};
    loaded->ticket = ticket_for(loaded->path);
    if (klab_module_is_python(loaded))
        return klab_ok();
    KLAB_TRY(klab_shared_object_read(&object, loaded->path));
    KLAB_TRY(klab_fit_check(&object, name));
    /* As in a program, a function of the module's own libraries comes before one of that name in klab's, such as zlib's
     * crc32. AddressSanitizer does not allow that. */
    const int order = klab_has_address_sanitizer() ? 0 : RTLD_DEEPBIND;
    void *library = dlopen(loaded->path, RTLD_NOW | RTLD_LOCAL | order);
    if (!library)
        return KLAB_FAIL(KLAB_INVALID, "cannot load %s: %s", name, dlerror());
    if (object.is_program) {
        loaded->main = (int (*)(int, char **))dlsym(library, "main");
        return klab_ok();
    }
    const klab_module *module = dlsym(library, "klab_module_entry");
    return klab_module_adopt(loaded, module, module->cases ? module->cases() : NULL);
}

static klab_status compile(klab_loaded *loaded, const klab_module_request *request,
                           const klab_installation *installation) {
    KLAB_SCOPED(klab_compiler_free) klab_compiler compiler = {0};
    KLAB_LOCAL_TEXT(flags);
    KLAB_TRY(klab_compiler_choose(&compiler, request->origin, request->archs));
    klab_compiler_add_flags(&compiler, flags);
    loaded->flags = g_strchug(g_strdup(flags->str));
    loaded->sources = g_ptr_array_ref(compiler.sources);
    loaded->dependencies = klab_words_new();
    const klab_compilation job = {&compiler, installation, request->interrupt, request->is_quiet, NULL};
    return klab_cache_module(&job, &loaded->path, loaded->dependencies);
}

/* Someone who keeps a copy of `klab` to compare a later build with would otherwise compare that build with itself. */
static klab_status require_original(const klab_installation *installation) {
    struct stat running;
    struct stat original;
    if (stat("/proc/self/exe", &running) != 0 || stat(installation->command, &original) != 0 ||
        (running.st_dev == original.st_dev && running.st_ino == original.st_ino))
        return klab_ok();
    return KLAB_FAIL(KLAB_INVALID,
                     "this is a copy of %s, and a copy holds no cases; to keep a build's cases, copy %s, and name "
                     "that as the module",
                     installation->command, installation->cases);
}

klab_status klab_module_find(klab_loaded *loaded, const klab_module_request *request) {
    const GPtrArray *files = request->origin->files;
    loaded->name = files->len ? g_strdup(klab_word(files, 0)) : NULL;
    for (guint i = 0; i < files->len; i++) {
        const klab_file_kind kind = klab_file_kind_of(klab_word(files, i));
        if (kind != KLAB_BUILT_MODULE && kind != KLAB_PYTHON_FILE)
            continue;
        if (files->len > 1)
            return KLAB_FAIL(KLAB_INVALID, "%s is a module of its own, and a command takes one; %s",
                             klab_word(files, i),
                             kind == KLAB_PYTHON_FILE ? "it gets the cases of the files that it imports"
                                                      : "a library to link follows --");
        loaded->path = g_canonicalize_filename(klab_word(files, 0), NULL);
        return klab_ok();
    }
    KLAB_SCOPED(klab_installation_free) klab_installation installation = {0};
    KLAB_TRY(klab_installation_read(&installation));
    if (files->len)
        return compile(loaded, request, &installation);
    if (!installation.cases)
        return KLAB_FAIL(KLAB_INVALID, "this klab was built without cases of its own; name a source file or a module, "
                                       "or start one with `klab new NAME`");
    KLAB_TRY(require_original(&installation));
    loaded->path = g_steal_pointer(&installation.cases);
    return klab_ok();
}

static const char *path_in(const char *ticket) {
    const char *space = strchr(ticket, ' ');
    return space ? space + 1 : "";
}

klab_status klab_ticket_check(const char *ticket) {
    const char *path = path_in(ticket);
    g_autofree char *now = ticket_for(path);
    if (strcmp(now, ticket) == 0)
        return klab_ok();
    return KLAB_FAIL(KLAB_INVALID, "%s%slibklab was rebuilt while it was in use", path, *path ? " or " : "");
}

klab_status klab_module_inherit(klab_loaded *loaded, const char *ticket) {
    KLAB_TRY(klab_ticket_check(ticket));
    if (!*path_in(ticket))
        return klab_ok();
    loaded->path = g_strdup(path_in(ticket));
    return klab_module_load(loaded);
}

void klab_module_close(klab_loaded *loaded) {
    g_free(loaded->path);
    g_free(loaded->name);
    g_clear_pointer(&loaded->sources, g_ptr_array_unref);
    g_clear_pointer(&loaded->dependencies, g_ptr_array_unref);
    g_clear_pointer(&loaded->cases, g_ptr_array_unref);
    g_free(loaded->flags);
    g_free(loaded->ticket);
}

const char *klab_module_file(const klab_loaded *loaded) {
    return loaded->extended ? loaded->extended : loaded->path ? loaded->path : "/proc/self/exe";
}

static const char *first_of(const char *a, const char *b) {
    return a ? a : b ? b : "";
}

klab_build klab_module_build(const klab_loaded *loaded) {
    const klab_build *seen = &loaded->module->predefined;
    klab_build told = loaded->module->settings ? *loaded->module->settings : (klab_build){0};
    if (loaded->flags) {
        told.c_flags = loaded->flags;
        told.cuda_flags = seen->cuda_compiler ? loaded->flags : NULL;
    }
    return (klab_build){first_of(told.type, NULL), first_of(told.c_compiler, seen->c_compiler),
                        first_of(told.c_flags, seen->c_flags), first_of(told.cuda_compiler, seen->cuda_compiler),
                        first_of(told.cuda_flags, seen->cuda_flags)};
}
