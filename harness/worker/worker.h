/* The worker: the only part of a run that touches a device or calls a variant. */
#ifndef KLAB_HARNESS_WORKER_H
#define KLAB_HARNESS_WORKER_H

#include "harness/worker/point.h"

/* It keeps its last problem set up, for that problem's other points. */
typedef struct klab_worker_module {
    const klab_catalog *catalog;
    const klab_cuda_runtime *runtime; /* Needed only where there are two modules. */
    char *problem_key;                /* NULL while there is no problem in hand. */
    klab_status problem_status;
    klab_built_problem problem;
} klab_worker_module;

/* Start from {.modules[0].catalog = ...}. */
typedef struct klab_worker {
    klab_worker_module modules[KLAB_PAIR];
    klab_platform platforms[2];
    uint64_t settings[2]; /* Of the process, when each was opened. With two modules, a change fails the request. */
    klab_open_point *points[KLAB_PAIR]; /* By place. */
    bool follows_ceiling, stays_throttled;
} klab_worker;

void klab_worker_serve(klab_worker *worker, const klab_request *request, klab_reply *reply);
void klab_worker_close(klab_worker *worker);

/* The part of that which leaves the devices open. */
void klab_worker_drop_problems(klab_worker *worker);

#endif
