/* What this process is doing for the point in hand. A worker keeps it in memory that its supervisor shares, so that a
 * crash or a time-out is put down to the right code. */
#ifndef KLAB_HARNESS_PHASE_H
#define KLAB_HARNESS_PHASE_H

#include <stdint.h>

#include <klab/status.h>

typedef enum klab_phase_kind {
    KLAB_PHASE_DEVICE,
    KLAB_PHASE_ANSWER,   /* The case's own code: making an input, or its answer. */
    KLAB_PHASE_STAND_IN, /* A variant that the harness chose to make the answer. */
    KLAB_PHASE_VARIANT,
    KLAB_PHASE_GUARD_PAGES,
    KLAB_PHASE_ONE_GUARD /* The name says where the one guard page is. */
} klab_phase_kind;

typedef struct klab_phase {
    volatile uint64_t steps; /* Grows with each phase and each call. The time-out is for one step. */
    klab_phase_kind kind;
    uint64_t inputs; /* One more than the number of the last call's input, or 0. */
    char name[160];  /* Completes "in ...". */
} klab_phase;

/* From now on the phase is kept in `shared`. */
void klab_phase_share(klab_phase *shared);
klab_phase *klab_phase_now(void);

void klab_phase_enter(klab_phase_kind kind, const char *format, ...) KLAB_PRINTF(2, 3);

/* Marks a step on the input of that number. */
void klab_phase_step(uint64_t input);

#endif
