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
#include "harness/results/manifest.h"
#include "harness/results/record.h"

static const char *const FILES[] = {KLAB_RESULTS_FILE, KLAB_SAMPLES_FILE, KLAB_MANIFEST_FILE, KLAB_BENCHMARK_FILE};

static const char *file_in(const klab_folder *folder, const char *name, klab_text *path) {
    return klab_path_join(path, klab_text_get(&folder->path), name);
}

static klab_status make_dated_folder(klab_text *path) {
    const char *parent = getenv("KLAB_RUNS");
    parent = parent && *parent ? parent : "klab-runs";
    KLAB_TRY(klab_make_folder(parent));
    char stamp[32];
    struct tm fields;
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &fields));
    for (int attempt = 1;; attempt++) {
        klab_path_join(path, parent, stamp);
        if (attempt > 1)
            klab_text_add(path, "-%d", attempt);
        KLAB_TRY(klab_text_status(path));
        if (mkdir(klab_text_get(path), 0777) == 0)
            return klab_ok();
        if (errno != EEXIST)
            return klab_file_error("create the folder", klab_text_get(path));
    }
}

/* The lock goes with the process, however that ends. A file system without locks is not refused. */
static klab_status lock_folder(klab_folder *folder) {
    const char *path = klab_text_get(&folder->path);
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return klab_file_error("open", path);
    folder->is_locked = true;
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return KLAB_FAIL(KLAB_INVALID, "another run is writing to %s", path);
    return klab_ok();
}

static klab_status start_table(const klab_folder *folder, const char *name, const char *header) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(contents);
    klab_text_add(&contents, "%s", header);
    return klab_file_write(file_in(folder, name, &path), &contents);
}

/* A run that was killed while it wrote may have left half a row. */
static klab_status drop_partial_row(const klab_folder *folder, const char *name, const char *header) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(contents);
    KLAB_TRY(klab_file_read(file_in(folder, name, &path), &contents));
    if (strncmp(klab_text_get(&contents), header, strlen(header)) != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s no longer has the header that klab wrote", klab_text_get(&path));
    size_t whole = 0;
    bool quoted = false;
    for (size_t at = 0; at < contents.length; at++) {
        quoted ^= contents.data[at] == '"';
        whole = contents.data[at] == '\n' && !quoted ? at + 1 : whole;
    }
    if (whole < contents.length && truncate(klab_text_get(&path), (off_t)whole) != 0)
        return klab_file_error("repair", klab_text_get(&path));
    return klab_ok();
}

static klab_status resume(const klab_folder *folder, json_t **manifest) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(stored, NULL);
    KLAB_TRY(klab_manifest_read(file_in(folder, KLAB_MANIFEST_FILE, &path), &stored));
    KLAB_TRY(klab_manifest_check_same(stored, *manifest));
    KLAB_TRY(drop_partial_row(folder, KLAB_RESULTS_FILE, KLAB_RESULTS_HEADER));
    KLAB_TRY(drop_partial_row(folder, KLAB_SAMPLES_FILE, KLAB_SAMPLES_HEADER));
    if (json_array_append(json_object_get(stored, "resumed_by"), json_object_get(*manifest, "command")) != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has no list `resumed_by`", KLAB_MANIFEST_FILE);
    json_decref(*manifest);
    *manifest = json_incref(stored);
    return klab_ok();
}

/* results.csv comes last: where it exists, so does the rest. */
static klab_status start_afresh(const klab_folder *folder, const json_t *manifest) {
    KLAB_LOCAL_TEXT(path);
    unlink(file_in(folder, KLAB_BENCHMARK_FILE, &path));
    KLAB_TRY(klab_folder_write_json(folder, KLAB_MANIFEST_FILE, manifest));
    KLAB_TRY(start_table(folder, KLAB_SAMPLES_FILE, KLAB_SAMPLES_HEADER));
    return start_table(folder, KLAB_RESULTS_FILE, KLAB_RESULTS_HEADER);
}

static klab_status require_unused(const klab_folder *folder) {
    KLAB_LOCAL_TEXT(path);
    for (size_t i = 0; i < KLAB_LENGTH(FILES); i++)
        if (klab_is_file(file_in(folder, FILES[i], &path)))
            return KLAB_FAIL(KLAB_INVALID, "%s is in the way; choose another folder, or --overwrite replaces it",
                             klab_text_get(&path));
    return klab_ok();
}

klab_status klab_folder_open(klab_folder *folder, const char *path, klab_folder_mode mode, json_t **manifest) {
    if (path)
        klab_text_add(&folder->path, "%s", path);
    KLAB_TRY(path ? klab_make_folder(path) : make_dated_folder(&folder->path));
    KLAB_TRY(lock_folder(folder));

    KLAB_LOCAL_TEXT(results);
    const bool holds_run = klab_is_file(file_in(folder, KLAB_RESULTS_FILE, &results));
    if (mode == KLAB_FOLDER_NEW && !holds_run)
        KLAB_TRY(require_unused(folder));
    if (mode == KLAB_FOLDER_OVERWRITE || !holds_run)
        return start_afresh(folder, *manifest);
    if (mode == KLAB_FOLDER_NEW)
        return KLAB_FAIL(KLAB_INVALID, "%s already holds a run; --resume finishes it, and --overwrite replaces it",
                         klab_text_get(&folder->path));
    const klab_status status = resume(folder, manifest);
    return klab_failed(status)
               ? KLAB_FAIL(status.code, "cannot resume %s: %s", klab_text_get(&folder->path), status.message)
               : status;
}

bool klab_folder_owns(const char *folder, const char *path) {
    KLAB_LOCAL_TEXT(parent);
    klab_text_add(&parent, "%.*s.", (int)(klab_base_name(path) - path), path);
    struct stat ours;
    struct stat theirs;
    if (stat(folder, &ours) != 0 || stat(klab_text_get(&parent), &theirs) != 0 || ours.st_dev != theirs.st_dev ||
        ours.st_ino != theirs.st_ino)
        return false;
    for (size_t i = 0; i < KLAB_LENGTH(FILES); i++)
        if (strcmp(klab_base_name(path), FILES[i]) == 0)
            return strcmp(FILES[i], KLAB_BENCHMARK_FILE) != 0;
    return false;
}

void klab_folder_close(klab_folder *folder) {
    if (folder->is_locked)
        close(folder->lock);
    klab_text_free(&folder->path);
    folder->is_locked = false;
}

klab_status klab_folder_add_point(const klab_folder *folder, const klab_text *row, const klab_text *sample_rows) {
    KLAB_LOCAL_TEXT(path);
    KLAB_TRY(klab_file_append(file_in(folder, KLAB_SAMPLES_FILE, &path), sample_rows));
    return klab_file_append(file_in(folder, KLAB_RESULTS_FILE, &path), row);
}

klab_status klab_folder_write_json(const klab_folder *folder, const char *name, const json_t *value) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(contents);
    KLAB_TRY(klab_json_format(value, &contents));
    return klab_file_write(file_in(folder, name, &path), &contents);
}

klab_status klab_folder_read_table(const klab_folder *folder, const char *name, klab_table *table) {
    KLAB_LOCAL_TEXT(path);
    return klab_table_read(table, file_in(folder, name, &path));
}
