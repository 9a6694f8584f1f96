#include "harness/cli/ab/kept.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/compare/output.h"

const char *const KLAB_SIDE_NAMES[] = {"base", "new"};

static const char PAIR_PREFIX[] = "pair-";
static const char RUNNING[] = ".running"; /* Hidden, so that a comparison never reads half a pair. */

static const char *path_in(const klab_kept_runs *runs, int side, const char *name, GString *path) {
    klab_path_join(path, runs->folder.path->str, KLAB_SIDE_NAMES[side]);
    g_string_append_printf(path, "/%s", name);
    return path->str;
}

static bool is_ours(const char *name) {
    return g_str_has_prefix(name, PAIR_PREFIX);
}

static klab_status require_unused(const klab_kept_runs *runs, int side, bool overwrites) {
    KLAB_LOCAL_TEXT(path);
    g_autoptr(GDir) folder = g_dir_open(path_in(runs, side, "", path), 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        if (*name != '.' && strcmp(name, KLAB_PAIRING_FILE) != 0 && !(overwrites && is_ours(name)))
            return KLAB_FAIL(KLAB_INVALID, "%s is in the way; choose another folder%s", path_in(runs, side, name, path),
                             is_ours(name) ? ", or --overwrite replaces it" : "");
    return klab_ok();
}

/* An older verdict must not outlive its rounds. It goes once the first pair has shown that both builds run. */
static void remove_older(const klab_kept_runs *runs) {
    KLAB_LOCAL_TEXT(path);
    klab_remove_verdict(runs->folder.path->str);
    for (int side = 0; side < KLAB_SIDES; side++) {
        g_autoptr(GDir) folder = g_dir_open(path_in(runs, side, "", path), 0, NULL);
        for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
            if (is_ours(name))
                klab_remove_run(path_in(runs, side, name, path));
    }
}

klab_status klab_kept_runs_open(klab_kept_runs *runs, const char *folder, bool overwrites) {
    runs->made_folder = !folder || access(folder, F_OK) != 0;
    KLAB_TRY(klab_folder_claim(&runs->folder, folder, "-ab"));
    runs->owns_folder = true;
    KLAB_TRY(require_unused(runs, KLAB_BASE, overwrites));
    return require_unused(runs, KLAB_NEW, overwrites);
}

void klab_kept_runs_close(klab_kept_runs *runs) {
    KLAB_LOCAL_TEXT(path);
    for (int side = 0; side < KLAB_SIDES; side++) {
        klab_side_free(&runs->sides[side]);
        if (runs->owns_folder) {
            klab_remove_run(path_in(runs, side, RUNNING, path));
            rmdir(path_in(runs, side, "", path)); /* Only if nothing was kept. */
        }
    }
    const bool may_remove = runs->owns_folder && runs->made_folder;
    if (may_remove)
        g_string_assign(path, runs->folder.path->str);
    klab_folder_close(&runs->folder);
    if (may_remove)
        rmdir(path->str);
}

char *klab_kept_runs_next(const klab_kept_runs *runs, int side) {
    GString *path = g_string_new(NULL);
    klab_remove_run(path_in(runs, side, RUNNING, path));
    return g_string_free(path, false);
}

static klab_status describe_side(klab_kept_runs *runs, int side, json_t *description) {
    KLAB_LOCAL_TEXT(text);
    KLAB_LOCAL_TEXT(path);
    json_t **pairing = &runs->sides[side].pairing;
    if (json_equal(*pairing, description))
        return klab_ok();
    json_decref(*pairing);
    *pairing = json_incref(description);
    KLAB_TRY(klab_json_format(description, text));
    return klab_file_write(path_in(runs, side, KLAB_PAIRING_FILE, path), text);
}

static klab_status keep_run(klab_kept_runs *runs, int side) {
    KLAB_LOCAL_TEXT(from);
    KLAB_LOCAL_TEXT(to);
    path_in(runs, side, PAIR_PREFIX, to);
    g_string_append_printf(to, "%04zu", runs->count + 1);
    if (rename(path_in(runs, side, RUNNING, from), to->str) != 0)
        return klab_file_error("write", to->str);
    return klab_side_add(&runs->sides[side], to->str);
}

klab_status klab_kept_runs_add(klab_kept_runs *runs, json_t *const *descriptions) {
    if (runs->count == 0)
        remove_older(runs);
    for (int side = 0; side < KLAB_SIDES; side++) {
        KLAB_TRY(describe_side(runs, side, descriptions[side]));
        KLAB_TRY(keep_run(runs, side));
    }
    runs->count++;
    return klab_ok();
}
