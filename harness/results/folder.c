#include "harness/results/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "harness/results/columns.h"
#include "harness/results/manifest.h"
#include "harness/results/method.h"
#include "harness/results/pending.h"
#include "harness/results/record.h"
#include "harness/results/rows.h"
#include "harness/results/stored.h"

static const char *const FILES[] = {KLAB_RESULTS_FILE, KLAB_SAMPLES_FILE, KLAB_MANIFEST_FILE, KLAB_BENCHMARK_FILE,
                                    KLAB_SHARDS_FILE};
static const char LOCK_FILE[] = ".klab-lock";

static const char *file_in(const klab_folder *folder, const char *name, GString *path) {
    return klab_path_join(path, folder->path->str, name);
}

const char *klab_runs_folder(void) {
    const char *given = getenv("KLAB_RUNS");
    return given && *given ? given : "klab-runs";
}

static klab_status make_dated_folder(GString *path, const char *suffix) {
    const char *parent = klab_runs_folder();
    KLAB_TRY(klab_make_folder(parent));
    char stamp[32];
    struct tm fields;
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &fields));
    for (int number = 1;; number++) {
        klab_path_join(path, parent, stamp);
        g_string_append(path, suffix);
        if (number > 1)
            g_string_append_printf(path, "-%d", number);
        if (mkdir(path->str, 0777) == 0)
            return klab_ok();
        if (errno != EEXIST)
            return klab_file_error("create the folder", path->str);
    }
}

/* A lock goes with its process, however that ends. A file system without locks is not refused. */
static bool is_taken(int file) {
    return flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* The last owner removes the file, perhaps between our opening and our locking it. */
static bool take_lock_file(klab_folder *folder) {
    KLAB_LOCAL_TEXT(path);
    struct stat held;
    struct stat named;
    const int file = open(file_in(folder, LOCK_FILE, path), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return true; /* The first real write will name the cause. */
    folder->has_lock_file =
        !is_taken(file) && fstat(file, &held) == 0 && stat(path->str, &named) == 0 && held.st_ino == named.st_ino;
    folder->lock_file = file;
    if (!folder->has_lock_file)
        close(file);
    return folder->has_lock_file;
}

/* Other nodes of a cluster do not see a lock on a folder, only one on a file. */
static klab_status lock_folder(klab_folder *folder) {
    const char *path = folder->path->str;
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return klab_file_error("open", path);
    folder->is_locked = true;
    if (is_taken(folder->lock) || !take_lock_file(folder))
        return KLAB_FAIL(KLAB_INVALID, "another run is writing to %s", path);
    return klab_ok();
}

bool klab_holds_run(const char *folder) {
    KLAB_LOCAL_TEXT(path);
    return klab_is_file(klab_path_join(path, folder, KLAB_RESULTS_FILE));
}

bool klab_holds_part_of_run(const char *folder) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(manifest, NULL);
    return klab_holds_run(folder) ||
           !klab_failed(klab_manifest_read(klab_path_join(path, folder, KLAB_MANIFEST_FILE), &manifest));
}

void klab_remove_run(const char *folder) {
    KLAB_LOCAL_TEXT(path);
    for (size_t i = 0; i < KLAB_LENGTH(FILES); i++)
        unlink(klab_path_join(path, folder, FILES[i]));
    unlink(klab_path_join(path, folder, LOCK_FILE));
    rmdir(folder);
}

bool klab_folder_is_open(const char *folder) {
    KLAB_LOCAL_TEXT(path);
    return klab_is_file(klab_path_join(path, folder, LOCK_FILE));
}

/* Writes the tables again with this release's columns, so that rows can be appended. Every finished row stays. The
 * samples of a point without a row go, once run.json has it as pending. */
static klab_status prepare_for_more(const klab_folder *folder, json_t *manifest) {
    KLAB_SCOPED(klab_stored_free) klab_stored stored = {0};
    KLAB_LOCAL_WORDS(columns);
    KLAB_LOCAL_TEXT(results);
    KLAB_LOCAL_TEXT(samples);
    KLAB_TRY(klab_stored_read(&stored, folder->path->str));
    klab_list_result_columns(columns);
    const size_t known = columns->len;
    klab_stored_add_columns(&stored, columns);
    if (columns->len > known)
        return KLAB_FAIL(KLAB_INVALID, "%s has a column '%s' that this klab does not write", KLAB_RESULTS_FILE,
                         klab_word(columns, known));
    klab_stored_start_copy(columns, results, samples);
    for (size_t row = 0; row < stored.results.rows; row++)
        if (!klab_row_lacked_answer(&stored.results, row))
            klab_stored_copy(&stored, row, columns, results, samples);

    KLAB_LOCAL_TABLE(kept);
    KLAB_TRY(klab_table_parse(&kept, results->str, results->len, KLAB_RESULTS_FILE));
    KLAB_TRY(klab_pending_add_sampled(manifest, &stored.samples));
    KLAB_TRY(klab_pending_update(manifest, &kept));
    if (klab_pending_count(manifest) > 0) {
        KLAB_TRY(klab_json_put(manifest, "complete", json_false()));
        KLAB_TRY(klab_folder_write_json(folder, KLAB_MANIFEST_FILE, manifest));
    }
    return klab_folder_write_points(folder, results, samples);
}

static klab_status resume(const klab_folder *folder, json_t **manifest) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(stored, NULL);
    KLAB_TRY(klab_manifest_read(file_in(folder, KLAB_MANIFEST_FILE, path), &stored));
    KLAB_TRY(klab_manifest_check_same(stored, *manifest));
    KLAB_TRY(prepare_for_more(folder, stored));
    if (json_array_append(json_object_get(stored, "resumed_by"), json_object_get(*manifest, "command")) != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has no list `resumed_by`", KLAB_MANIFEST_FILE);
    KLAB_TRY(klab_manifest_absorb(stored, *manifest));
    KLAB_TRY(klab_json_put(stored, "complete", json_false()));
    json_decref(*manifest);
    *manifest = json_incref(stored);
    return klab_folder_write_json(folder, KLAB_MANIFEST_FILE, stored);
}

/* results.csv goes first and comes last: where it exists, the rest is there, and is of the same run. */
static klab_status start_afresh(const klab_folder *folder, const json_t *manifest) {
    KLAB_LOCAL_TEXT(path);
    if (klab_is_file(file_in(folder, KLAB_RESULTS_FILE, path)))
        unlink(path->str);
    unlink(file_in(folder, KLAB_BENCHMARK_FILE, path));
    unlink(file_in(folder, KLAB_SHARDS_FILE, path));
    KLAB_TRY(klab_folder_write_json(folder, KLAB_MANIFEST_FILE, manifest));
    g_autoptr(GString) samples = g_string_new(KLAB_SAMPLES_HEADER);
    KLAB_LOCAL_TEXT(results);
    klab_add_results_header(results);
    return klab_folder_write_points(folder, results, samples);
}

static klab_status require_unused(const klab_folder *folder) {
    KLAB_LOCAL_TEXT(path);
    for (size_t i = 0; i < KLAB_LENGTH(FILES); i++)
        if (klab_is_file(file_in(folder, FILES[i], path)))
            return KLAB_FAIL(KLAB_INVALID, "%s is in the way; choose another folder, or --overwrite replaces it",
                             path->str);
    return klab_ok();
}

/* A run that has lost its results.csv begins again, and still owes the points that it had. */
static klab_status recall_points(const klab_folder *folder, json_t *manifest) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(stored, NULL);
    KLAB_LOCAL_TABLE(samples);
    if (klab_failed(klab_manifest_read(file_in(folder, KLAB_MANIFEST_FILE, path), &stored)))
        return klab_ok();
    KLAB_TRY(klab_pending_add_from(manifest, stored));
    KLAB_TRY(klab_samples_read(&samples, folder->path->str));
    return klab_pending_add_sampled(manifest, &samples);
}

klab_status klab_folder_claim(klab_folder *folder, const char *path, const char *suffix) {
    folder->path = g_string_new(path);
    KLAB_TRY(path ? klab_make_folder(path) : make_dated_folder(folder->path, suffix));
    return lock_folder(folder);
}

klab_status klab_folder_open(klab_folder *folder, const char *path, klab_folder_mode mode, json_t **manifest) {
    KLAB_TRY(klab_folder_claim(folder, path, ""));

    const bool holds_run = klab_holds_run(folder->path->str);
    if (!holds_run &&
        (mode == KLAB_FOLDER_NEW || (mode == KLAB_FOLDER_RESUME && !klab_holds_part_of_run(folder->path->str))))
        KLAB_TRY(require_unused(folder));
    if (mode == KLAB_FOLDER_RESUME && !holds_run)
        KLAB_TRY(recall_points(folder, *manifest));
    if (mode == KLAB_FOLDER_OVERWRITE || !holds_run)
        return start_afresh(folder, *manifest);
    if (mode == KLAB_FOLDER_NEW)
        return KLAB_FAIL(KLAB_INVALID, "%s already holds a run; --resume finishes it, and --overwrite replaces it",
                         folder->path->str);
    const klab_status status = resume(folder, manifest);
    return klab_failed(status) ? KLAB_FAIL(status.code, "cannot resume %s: %s", folder->path->str, status.message)
                               : status;
}

klab_status klab_folder_reopen(klab_folder *folder, const char *path, json_t **manifest) {
    KLAB_LOCAL_TEXT(file);
    if (!klab_holds_run(path))
        return KLAB_FAIL(KLAB_INVALID, "%s is not a folder that holds a %s", path, KLAB_RESULTS_FILE);
    KLAB_TRY(klab_folder_claim(folder, path, ""));
    KLAB_TRY(klab_manifest_read(file_in(folder, KLAB_MANIFEST_FILE, file), manifest));
    KLAB_LOCAL_JSON(by_default, json_pack("{s{s{}}}", "devices", klab_backend_name(KLAB_CUDA)));
    KLAB_TRY(klab_manifest_set_timing(by_default, false));
    const klab_status timing = klab_manifest_check_timing(*manifest, by_default);
    if (klab_failed(timing))
        return KLAB_FAIL(timing.code, "cannot add to %s: %s", path, timing.message);
    return prepare_for_more(folder, *manifest);
}

bool klab_folder_owns(const char *folder, const char *path) {
    KLAB_LOCAL_TEXT(parent);
    g_string_append_printf(parent, "%.*s.", (int)(klab_base_name(path) - path), path);
    struct stat ours;
    struct stat theirs;
    if (stat(folder, &ours) != 0 || stat(parent->str, &theirs) != 0 || ours.st_dev != theirs.st_dev ||
        ours.st_ino != theirs.st_ino)
        return false;
    for (size_t i = 0; i < KLAB_LENGTH(FILES); i++)
        if (strcmp(klab_base_name(path), FILES[i]) == 0)
            return strcmp(FILES[i], KLAB_BENCHMARK_FILE) != 0;
    return false;
}

void klab_folder_close(klab_folder *folder) {
    KLAB_LOCAL_TEXT(path);
    if (folder->has_lock_file) {
        unlink(file_in(folder, LOCK_FILE, path));
        close(folder->lock_file);
    }
    if (folder->is_locked)
        close(folder->lock);
    klab_text_free(&folder->path);
    *folder = (klab_folder){0};
}

klab_status klab_folder_write_points(const klab_folder *folder, const GString *results, const GString *samples) {
    KLAB_LOCAL_TEXT(path);
    KLAB_TRY(klab_file_write(file_in(folder, KLAB_SAMPLES_FILE, path), samples));
    return klab_file_write(file_in(folder, KLAB_RESULTS_FILE, path), results);
}

klab_status klab_folder_add_point(const klab_folder *folder, const GString *row, const GString *sample_rows) {
    KLAB_LOCAL_TEXT(path);
    KLAB_TRY(klab_file_append(file_in(folder, KLAB_SAMPLES_FILE, path), sample_rows));
    return klab_file_append(file_in(folder, KLAB_RESULTS_FILE, path), row);
}

klab_status klab_folder_write_json(const klab_folder *folder, const char *name, const json_t *value) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(contents);
    KLAB_TRY(klab_json_format(value, contents));
    return klab_file_write(file_in(folder, name, path), contents);
}

klab_status klab_folder_read_table(const klab_folder *folder, const char *name, klab_table *table) {
    KLAB_LOCAL_TEXT(path);
    return klab_table_read(table, file_in(folder, name, path));
}
