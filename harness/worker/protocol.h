/* What the supervisor asks of its worker. Both are the same executable, so structs cross the socket as they are. */
#ifndef KLAB_HARNESS_PROTOCOL_H
#define KLAB_HARNESS_PROTOCOL_H

#include <limits.h>

#include "base/io/text.h"
#include "harness/cases/rebuild.h"
#include "harness/check/phase.h"
#include "harness/timing/outcome.h"

typedef enum klab_task {
    KLAB_DESCRIBE_DEVICE,
    KLAB_CHECK_POINT,
    KLAB_MEASURE_POINT,
    KLAB_FIND_OVERRUN, /* After a fault against the guard pages: one buffer's at a time. */

    /* A point that takes turns with another stays open between requests. Each of its samples is checked, but it does
     * not get the further checks of the tasks above. */
    KLAB_OPEN_POINT,
    KLAB_TAKE_SAMPLE,
    KLAB_CLOSE_POINT
} klab_task;

enum { KLAB_MAX_PARAMS = 16 << 10, KLAB_MAX_POINT_NAME = 8 << 10 };

/* A worker holds up to two modules, and two open points. */
enum { KLAB_PAIR = 2 };

typedef struct klab_request {
    klab_task task;
    size_t place;    /* Of an open point. The one at 1 is opened later, and is lost if the one at 0 ends. */
    uint64_t number; /* Of a sample. */

    /* The rest is not sent with a task on an open point. */
    klab_backend backend;
    int device;
    unsigned own_workers; /* The others of this command that use the device. */

    size_t module;
    char directory[PATH_MAX]; /* Where the module's code runs; empty to stay where the worker is. */
    size_t entry, variant;    /* Places in the catalog. */
    klab_shape block;
    int64_t knobs[KLAB_MAX_KNOBS];
    klab_rebuild rebuild;
    bool hot;
    bool uses_cupti, measures_energy; /* With KLAB_DESCRIBE_DEVICE, the reply fails if the device cannot. */
    uint64_t seed;
    size_t inputs;           /* To check at least. */
    size_t most_inputs;      /* To make for a problem that is not yet in hand, or 0. */
    size_t barred_stand_ins; /* Set after a stand-in has crashed. */
    klab_budget budget;
    char name[KLAB_MAX_POINT_NAME];
    char params[KLAB_MAX_PARAMS]; /* KLAB_PARAMS_FULL. */
} klab_request;

typedef struct klab_reply {
    bool is_brief;  /* Only these three fields are set: it is a sample that passed, or the point is not open. */
    double ns;      /* Of that sample, or else NaN. */
    unsigned flags; /* The point's so far. */

    klab_status status; /* Of opening the device, and of keeping two modules apart. */
    klab_device device;
    char driver[64];
    klab_outcome outcome;

    size_t warm_ups;     /* Calls before the first sample. */
    uint64_t launches;   /* Of one call, by its plan; 0 for a variant that has none. */
    bool repeats_kernel; /* The plan launches some kernel more than once. */
    size_t rebuilds;     /* That the worker has loaded. */
} klab_reply;

/* Samples are many, so only the start of their structs crosses the socket. */
#define KLAB_BRIEF_REQUEST offsetof(klab_request, backend)
#define KLAB_BRIEF_REPLY offsetof(klab_reply, status)

static inline bool klab_is_on_open_point(const klab_request *request) {
    return request->task == KLAB_TAKE_SAMPLE || request->task == KLAB_CLOSE_POINT;
}

static inline void klab_reply_not_open(klab_reply *reply) {
    reply->is_brief = true;
    reply->ns = NAN;
    reply->flags = 0;
}

/* Fails if either does not fit. */
klab_status klab_request_set_text(klab_request *request, const char *name, const char *params);

/* The same for all requests that one set of inputs serves. */
void klab_add_problem_key(GString *key, const klab_request *request);
bool klab_same_problem(const klab_request *a, const klab_request *b);

/* Gives a crashed outcome its reason: `what` happened in that phase. */
void klab_blame_phase(const klab_phase *phase, const char *what, klab_outcome *outcome);

#endif
