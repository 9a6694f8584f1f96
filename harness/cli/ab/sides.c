#include "harness/cli/ab/sides.h"

#include <unistd.h>

#include "base/io/files.h"
#include "harness/cli/host.h"
#include "harness/module/sharing.h"
#include "harness/python/file.h"
#include "harness/results/manifest.h"

/* A path is checked before anything runs, since the other side's first round may be long. */
static klab_status check_name(const char *name) {
    if (klab_file_kind_of(name) != KLAB_OTHER_FILE)
        return klab_is_file(name) ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "there is no file %s", name);
    if (!strchr(name, '/'))
        return klab_ok();
    if (access(name, X_OK) != 0)
        return klab_status_recode(KLAB_INVALID, klab_file_error("run", name));
    return klab_is_file(name) ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "%s is a folder, not an executable", name);
}

/* As the side sees it from its own folder. A bare name of a program is one on PATH. */
static char *path_for(const klab_build_side *side, const char *path) {
    const bool is_on_path = path == side->name && !strchr(path, '/') && !klab_names_module(path);
    return side->directory && !is_on_path ? g_canonicalize_filename(path, NULL) : g_strdup(path);
}

/* Both sides would get the one copy of a package that is installed, and so compare it with itself. */
static klab_status check_imports(const klab_build_side *side) {
    KLAB_LOCAL_JSON(catalog, klab_python_catalog(side->module.path));
    const char *shadowed = klab_json_text(catalog, "shadowed");
    return *shadowed ? KLAB_FAIL(KLAB_INVALID, "%s %s", side->name, shadowed) : klab_ok();
}

static klab_status find_module(klab_build_side *side, const klab_command_options *options, bool is_quiet,
                               const volatile sig_atomic_t *interrupt) {
    KLAB_LOCAL_WORDS(files);
    g_ptr_array_add(files, path_for(side, side->name));
    const klab_command_options of_side = {
        .origin = {files, options->origin.flags}, .quiet = is_quiet, .timeout = options->timeout};
    g_autofree char *here = g_get_current_dir();
    if (side->directory && chdir(side->directory) != 0)
        return klab_file_error("enter", side->directory);
    klab_status status = klab_host_find(&side->module, &of_side, interrupt);
    if (!klab_failed(status) && klab_module_is_python(&side->module))
        status = check_imports(side);
    return !side->directory || chdir(here) == 0 ? status : klab_file_error("return to", here);
}

klab_status klab_sides_open(klab_round_plan *plan, const klab_command_options *options, const char *const *directories,
                            bool is_quiet) {
    plan->output = g_string_new(NULL);
    for (int i = 0; i < KLAB_SIDES; i++) {
        klab_build_side *side = &plan->sides[i];
        side->name = klab_word(options->operands, i);
        KLAB_TRY(check_name(side->name));
        if (directories[i] && !g_file_test(directories[i], G_FILE_TEST_IS_DIR))
            return KLAB_FAIL(KLAB_INVALID, "there is no folder %s", directories[i]);
        if (directories[KLAB_BASE] || directories[KLAB_NEW])
            side->directory = g_canonicalize_filename(directories[i] ? directories[i] : ".", NULL);
    }
    for (klab_build_side *side = plan->sides; side < plan->sides + KLAB_SIDES; side++)
        if (klab_names_module(side->name))
            KLAB_TRY(find_module(side, options, is_quiet, plan->interrupt));
    const char *base = plan->sides[KLAB_BASE].module.path;
    const char *new = plan->sides[KLAB_NEW].module.path;
    plan->reason = base && new ? klab_why_not_shared(base, new) : NULL;
    plan->arrangement = base && new && !plan->reason ? KLAB_ONE_WORKER : KLAB_WORKER_EACH;
    return klab_ok();
}

static void forget_round(klab_build_side *side) {
    g_clear_pointer(&side->words, g_ptr_array_unref);
    g_clear_pointer(&side->out, g_free);
}

void klab_sides_close(klab_round_plan *plan) {
    for (klab_build_side *side = plan->sides; side < plan->sides + KLAB_SIDES; side++) {
        forget_round(side);
        klab_module_close(&side->module);
        g_free(side->directory);
    }
    klab_text_free(&plan->output);
}

void klab_side_prepare(klab_build_side *side, char *out, const GPtrArray *arguments, const GPtrArray *compiler_flags) {
    forget_round(side);
    side->out = out;
    GPtrArray *words = side->words = klab_words_new();
    g_ptr_array_add(words, side->module.path ? g_file_read_link("/proc/self/exe", NULL) : path_for(side, side->name));
    klab_words_add(words, "run");
    klab_words_add(words, "--out");
    g_ptr_array_add(words, path_for(side, out));
    klab_words_add(words, "-q");
    if (side->module.path)
        g_ptr_array_add(words, path_for(side, side->name));
    klab_words_add_all(words, arguments);
    if (klab_names_source(side->name)) {
        klab_words_add(words, "--");
        klab_words_add_all(words, compiler_flags);
    }
    g_ptr_array_add(words, NULL);
}

json_t *klab_side_describe(const klab_round_plan *plan, int side, const char *id) {
    const klab_build_side *build = &plan->sides[side];
    g_autofree char *path = path_for(build, build->name);
    return json_pack("{si ss so so* si}", "format", KLAB_FORMAT_VERSION, "id", id, "executable", klab_json_string(path),
                     "directory", build->directory ? klab_json_string(build->directory) : NULL, "workers",
                     plan->arrangement == KLAB_ONE_WORKER ? 1 : 2);
}
