/* Two points that take turns, one checked sample each, in random order. `klab ab` and `klab tune` compare by this. */
#ifndef KLAB_HARNESS_TURNS_H
#define KLAB_HARNESS_TURNS_H

#include "harness/supervisor/supervisor.h"

typedef enum klab_step {
    KLAB_STEP_OPEN,
    KLAB_STEP_SAMPLE,
    KLAB_STEP_CLOSE,

    /* Only a run takes these. */
    KLAB_STEP_STORE,  /* Write the row. With no samples, a point that has not ended is first measured alone. */
    KLAB_STEP_RELEASE /* Stop the worker, to free its memory. */
} klab_step;

typedef struct klab_instruction {
    klab_step step;
    size_t place;       /* 0 for the point that is opened first. */
    uint64_t number;    /* Of a sample. */
    const char *name;   /* Of the point, for opening and storing. */
    bool checks_fully;  /* Open it with all its inputs, and make all of `klab check`'s checks before storing it. */
    bool was_throttled; /* In an earlier round. A cap that comes and goes may not show in this one. */

    /* To store. The first `pair_count` were paired, and the rest are from a long turn. */
    const double *samples;
    size_t sample_count, pair_count;
} klab_instruction;

typedef enum klab_point_state {
    KLAB_POINT_NOT_OPEN, /* It was never opened, or was lost along with the other. */
    KLAB_POINT_PASSING,
    KLAB_POINT_ENDED, /* Wrong, crashed or skipped. */
    KLAB_POINT_LACKED_MEMORY
} klab_point_state;

typedef struct klab_response {
    klab_point_state state;
    double ns;
    unsigned flags;
    bool is_gpu;
} klab_response;

/* Whoever has a point: this process, or another. A failed status ends the comparison. */
typedef struct klab_partner {
    klab_status (*ask)(void *context, const klab_instruction *instruction, klab_response *response);
    void *context;
} klab_partner;

typedef struct klab_pairs {
    klab_point_state states[KLAB_PAIR];
    size_t count;             /* 0 unless both are passing. */
    size_t totals[KLAB_PAIR]; /* With the samples of each side's long turn, which follow its paired ones. */
    double ns[KLAB_PAIR][KLAB_MAX_SAMPLES];
} klab_pairs;

/* Gives each partner the `opening` instruction, the first one first, samples the two points and closes them. The pairs
 * take the budget's `min_time`, and go on towards its `max_time` while they are few or if the opening was slow. */
klab_status klab_take_turns(const klab_partner *partners, klab_instruction opening, klab_budget budget,
                            klab_pairs *pairs);

/* A point of a supervisor in this process. Start with the first two fields. */
typedef struct klab_local_point {
    klab_supervisor *supervisor;
    const klab_point *point;
    klab_point_state state;
    klab_request request;
    klab_reply reply; /* Its outcome is the last that the worker reported. */
} klab_local_point;

/* A partner's `ask` for a klab_local_point, up to KLAB_STEP_CLOSE. */
klab_status klab_local_point_ask(void *local_point, const klab_instruction *instruction, klab_response *response);

#endif
