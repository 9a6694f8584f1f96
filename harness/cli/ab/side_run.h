/* One side's run in a round: it measures and stores the points that it is told to, when it is told to. */
#ifndef KLAB_HARNESS_AB_SIDE_RUN_H
#define KLAB_HARNESS_AB_SIDE_RUN_H

#include "harness/cli/open_run.h"
#include "harness/supervisor/turns.h"

typedef struct klab_side_run {
    klab_run *run;
    GPtrArray *names; /* Of its points, in order. */
    GHashTable *points;
    klab_local_point local;
} klab_side_run;

/* `run` is open. */
klab_side_run *klab_side_run_new(klab_run *run);
void klab_side_run_free(klab_side_run *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(klab_side_run, klab_side_run_free)

/* A partner's `ask`, for every step. */
klab_status klab_side_run_ask(void *side_run, const klab_instruction *instruction, klab_response *response);

#endif
