/* The folder of `klab ab`, which keeps each round's two runs in FOLDER/base and FOLDER/new. */
#ifndef KLAB_HARNESS_AB_KEPT_H
#define KLAB_HARNESS_AB_KEPT_H

#include "harness/compare/side.h"
#include "harness/results/folder.h"

extern const char *const KLAB_SIDE_NAMES[KLAB_SIDES];

/* Start from {0}. */
typedef struct klab_kept_runs {
    klab_folder folder;
    bool owns_folder, made_folder;
    klab_side sides[KLAB_SIDES];
    size_t count; /* Of each side. */
} klab_kept_runs;

/* With `folder` NULL, a new one under $KLAB_RUNS or ./klab-runs. One that holds rounds is refused, or emptied. */
klab_status klab_kept_runs_open(klab_kept_runs *runs, const char *folder, bool overwrites);
void klab_kept_runs_close(klab_kept_runs *runs);

/* Where a side's next run is to be written. It is emptied. The caller frees the path. */
char *klab_kept_runs_next(const klab_kept_runs *runs, int side);

/* Keeps those two runs, and adds them to the sides. `descriptions` are for each side's KLAB_PAIRING_FILE. */
klab_status klab_kept_runs_add(klab_kept_runs *runs, json_t *const *descriptions);

#endif
