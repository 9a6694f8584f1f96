/* One round of `klab ab`: a run of each side, with fresh workers. */
#ifndef KLAB_HARNESS_AB_ROUND_H
#define KLAB_HARNESS_AB_ROUND_H

#include "harness/cli/ab/pairing.h"
#include "harness/compare/change.h"

/* From the most precise to the least. */
typedef enum klab_arrangement { KLAB_ONE_WORKER, KLAB_WORKER_EACH, KLAB_IN_SEQUENCE } klab_arrangement;

typedef struct klab_build_side {
    const char *name;   /* As the user gave it. */
    char *directory;    /* To work in, or NULL. */
    klab_loaded module; /* Found, and not loaded. It has no path if the side is a program. */
    GPtrArray *words;   /* The command of its run in this round, */
    char *out;          /* and the run's folder. */
} klab_build_side;

typedef struct klab_round_plan {
    klab_build_side sides[KLAB_SIDES];
    int first; /* The side that is loaded, opened or run first. */
    klab_pairing pairing;
    const volatile sig_atomic_t *interrupt;

    /* A round may find that it must step down, and says why. */
    klab_arrangement arrangement;
    const char *reason;

    GString *output; /* What the new side printed. */
    bool new_side_died;
} klab_round_plan;

/* Leaves a run in each side's `out`. */
klab_status klab_round_run(klab_round_plan *plan);

/* The part of that which loads both modules. It is for a process of its own, since they are never unloaded. */
klab_status klab_round_in_one_worker(klab_round_plan *plan);

#endif
