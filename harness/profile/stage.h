/* The stage: points set up side by side and warmed, so that a trace can hold their calls and nothing else.
 *
 * A trace has no room for the work around each of the harness's samples. So every point has outputs of its own, which
 * are poisoned before the trace and compared after it. A point whose calls each need a restore, for an `inout` buffer
 * or a `pack`, gets such a copy for each call. */
#ifndef KLAB_HARNESS_STAGE_H
#define KLAB_HARNESS_STAGE_H

#include "harness/check/attempt.h"
#include "harness/profile/job.h"

enum { KLAB_MAX_COPIES = 15 };

typedef struct klab_staged_copy {
    klab_guarded own[KLAB_MAX_BUFFERS]; /* In place of the trial's. */
    klab_attempt attempt;
} klab_staged_copy;

typedef struct klab_staged {
    klab_job_point *point;
    klab_trial *trial;
    bool owns_trial, needs_restore;
    klab_staged_copy *copies[KLAB_MAX_COPIES];
    size_t copy_count;
} klab_staged;

/* Start from {.catalog = ..., .rig = ...}. */
typedef struct klab_stage {
    const klab_catalog *catalog;
    klab_rig *rig;
    klab_staged *points;
    size_t count, capacity;
} klab_stage;

/* After a failure the stage is as it was. */
klab_status klab_stage_add(klab_stage *stage, klab_job_point *point);

/* Deals out further copies, in turn, until they fill a quarter of the device. */
klab_status klab_stage_add_copies(klab_stage *stage);

void klab_stage_close(klab_stage *stage);

/* Whether two requests are for one problem. */
bool klab_same_problem(const klab_request *a, const klab_request *b);

/* The problem with its first input alone. Close it if this fails. */
klab_status klab_trial_build_for(klab_trial *trial, klab_rig *rig, const klab_catalog *catalog,
                                 const klab_request *request);

klab_status klab_attempt_plan_for(klab_attempt *attempt, klab_trial *trial, const klab_request *request);

#endif
