/* A run's folder. Rows are on disk as each point ends, and only one run writes a folder at a time. */
#ifndef KLAB_HARNESS_FOLDER_H
#define KLAB_HARNESS_FOLDER_H

#include "base/io/table.h"
#include "harness/results/json.h"

#define KLAB_RESULTS_FILE "results.csv"
#define KLAB_SAMPLES_FILE "samples.csv"
#define KLAB_MANIFEST_FILE "run.json"
#define KLAB_BENCHMARK_FILE "benchmark.json"
#define KLAB_SHARDS_FILE "shards.csv"
#define KLAB_PLOTS_FOLDER "plots"

typedef enum klab_folder_mode { KLAB_FOLDER_NEW, KLAB_FOLDER_OVERWRITE, KLAB_FOLDER_RESUME } klab_folder_mode;

/* Start from {0}. */
typedef struct klab_folder {
    GString *path;
    bool is_locked, has_lock_file;
    int lock, lock_file;
} klab_folder;

/* Where runs go that are given no folder. */
const char *klab_runs_folder(void);

/* Makes the folder and locks it, until `klab_folder_close`. With `path` NULL it is a new one under $KLAB_RUNS or
 * ./klab-runs, named for the time and then `suffix`. */
klab_status klab_folder_claim(klab_folder *folder, const char *path, const char *suffix);

/* Claims the folder for a run. On resuming, `*manifest` is replaced by the stored one, once that is known to come from
 * the same build, devices and data. */
klab_status klab_folder_open(klab_folder *folder, const char *path, klab_folder_mode mode, json_t **manifest);

/* Claims a folder that holds a run, whichever build made it, to add points to it by the default method. Reads its
 * manifest. Like resuming, it adds the columns that an earlier release did not write. */
klab_status klab_folder_reopen(klab_folder *folder, const char *path, json_t **manifest);

void klab_folder_close(klab_folder *folder);

bool klab_holds_run(const char *folder);

/* Whether it holds a run, or the run.json of one that has no results.csv. */
bool klab_holds_part_of_run(const char *folder);

/* Removes only the files that a run writes, and then the folder if that leaves it empty. */
void klab_remove_run(const char *folder);

/* Whether a run has opened the folder and not closed it: it is still at work, or was killed. */
bool klab_folder_is_open(const char *folder);

/* Whether `path` is one of the records of the run in `folder`. benchmark.json is not: it is made from them. */
bool klab_folder_owns(const char *folder, const char *path);

/* The samples go first, so that a row on disk always has its samples. */
klab_status klab_folder_add_point(const klab_folder *folder, const GString *row, const GString *sample_rows);

/* Replaces both tables. Each text begins with its header. */
klab_status klab_folder_write_points(const klab_folder *folder, const GString *results, const GString *samples);

klab_status klab_folder_write_json(const klab_folder *folder, const char *name, const json_t *value);
klab_status klab_folder_read_table(const klab_folder *folder, const char *name, klab_table *table);

#endif
