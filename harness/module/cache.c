#include "harness/module/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/module/dependencies.h"

enum { NAME_DIGITS = 24, KEPT_SECONDS = 30 * 24 * 3600 };

static const char DEPENDENCIES[] = "dependencies";

/* The folder may be one that the user named, so only names of the cache's own making are ever removed. */
static bool is_cache_name(const char *name) {
    return g_regex_match_simple("^([0-9a-f]{24}(\\.so)?|dependencies)$", name, G_REGEX_RAW, 0);
}

static void remove_unused(const char *folder, bool is_root) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat facts;
        if (!is_cache_name(name) || lstat(path, &facts) != 0)
            continue;
        if (is_root && S_ISDIR(facts.st_mode)) {
            remove_unused(path, false);
            if (time(NULL) - facts.st_mtime > KEPT_SECONDS)
                rmdir(path);
        } else if (!is_root && time(NULL) - MAX(facts.st_atime, facts.st_mtime) > KEPT_SECONDS) {
            unlink(path);
        }
    }
}

static char *entry_of(const klab_compilation *job, const char *root) {
    KLAB_LOCAL_TEXT(command);
    klab_compiler_describe(job->compiler, command);
    g_string_append(command, job->installation->library);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, command->str, -1);
    return g_strdup_printf("%s/%.*s", root, NAME_DIGITS, hash);
}

static char *module_path(const klab_compilation *job, const char *entry, const GPtrArray *dependencies) {
    KLAB_LOCAL_WORDS(folders);
    KLAB_LOCAL_WORDS(files);
    klab_compiler_list_paths(job->compiler, files, folders);
    klab_words_add_all(files, dependencies);
    g_autofree char *hash = klab_dependencies_hash(files, folders);
    return g_strdup_printf("%s/%.*s.so", entry, NAME_DIGITS, hash);
}

/* NULL if there is none for the files as they are now. */
static char *find_module(const klab_compilation *job, const char *entry, GPtrArray *dependencies) {
    g_autofree char *list_path = g_build_filename(entry, DEPENDENCIES, NULL);
    g_autofree char *list = NULL;
    if (!g_file_get_contents(list_path, &list, NULL, NULL))
        return NULL;
    g_ptr_array_set_size(dependencies, 0);
    klab_words_split(dependencies, list, '\n');
    g_autofree char *path = module_path(job, entry, dependencies);
    return klab_is_file(path) ? g_steal_pointer(&path) : NULL;
}

static klab_status store_module(const char *built, const char *path, const char *entry, const GPtrArray *dependencies) {
    KLAB_LOCAL_TEXT(module);
    KLAB_TRY(klab_file_read(built, module));
    KLAB_TRY(klab_file_write(path, module));
    KLAB_LOCAL_TEXT(list);
    for (guint i = 0; i < dependencies->len; i++)
        g_string_append_printf(list, "%s%s", i ? "\n" : "", klab_word(dependencies, i));
    g_autofree char *list_path = g_build_filename(entry, DEPENDENCIES, NULL);
    return klab_file_write(list_path, list);
}

/* If a file was saved meanwhile, the module may be of either version. It then gets a name that no later run seeks. */
static klab_status compile_in(const klab_compilation *job, const char *scratch, const char *entry, char **path,
                              GPtrArray *dependencies) {
    g_autofree char *mark = g_build_filename(scratch, "started", NULL);
    g_autofree char *built = g_build_filename(scratch, "module.so", NULL);
    g_ptr_array_set_size(dependencies, 0);
    KLAB_LOCAL_TEXT(nothing);
    KLAB_TRY(klab_file_write(mark, nothing));
    KLAB_TRY(klab_compile(job, scratch, built, dependencies));
    *path = module_path(job, entry, dependencies);
    if (klab_dependencies_changed_since(dependencies, mark)) {
        g_free(*path);
        *path = g_strdup_printf("%s/%08x%08x%08x.so", entry, g_random_int(), g_random_int(), g_random_int());
    }
    return store_module(built, *path, entry, dependencies);
}

static klab_status compile_module(const klab_compilation *job, const char *entry, char **path,
                                  GPtrArray *dependencies) {
    g_autoptr(GError) error = NULL;
    g_autofree char *scratch = g_dir_make_tmp("klab-XXXXXX", &error);
    if (!scratch)
        return KLAB_FAIL(KLAB_IO_ERROR, "cannot make a folder to compile in: %s", error->message);
    const klab_status status = compile_in(job, scratch, entry, path, dependencies);
    klab_remove_folder(scratch);
    return status;
}

static char *cache_root(void) {
    const char *setting = g_getenv("KLAB_CACHE");
    return setting && *setting ? g_canonicalize_filename(setting, NULL)
                               : g_build_filename(g_get_user_cache_dir(), "klab", "modules", NULL);
}

bool klab_cache_is_current(const klab_compilation *job, const char *path) {
    g_autofree char *root = cache_root();
    g_autofree char *entry = entry_of(job, root);
    KLAB_LOCAL_WORDS(dependencies);
    g_autofree char *found = find_module(job, entry, dependencies);
    return g_strcmp0(found, path) == 0;
}

klab_status klab_cache_module(const klab_compilation *job, char **path, GPtrArray *dependencies) {
    g_autofree char *root = cache_root();
    g_autofree char *entry = entry_of(job, root);
    if ((*path = find_module(job, entry, dependencies)))
        return klab_ok();
    const klab_status made = klab_make_folder(entry);
    if (klab_failed(made))
        return KLAB_FAIL(made.code, "%s; KLAB_CACHE names another folder for compiled modules", made.message);

    /* The shards of a run start together, and must all measure one build. */
    const int lock = open(entry, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !*job->interrupt)
        g_usleep(G_USEC_PER_SEC / 20);
    *path = find_module(job, entry, dependencies);
    const klab_status status = *path ? klab_ok() : compile_module(job, entry, path, dependencies);
    close(lock);
    remove_unused(root, true);
    return status;
}
