/* Splitting a run of time steps into passes over memory. */
#ifndef KLAB_KERNELS_PASSES_H
#define KLAB_KERNELS_PASSES_H

#include <stdbool.h>

#include "base/device/numbers.h"

/* The fewest passes of at most `depth` steps. Their lengths differ by at most one, so that none is wastefully short. */
static inline size_t pass_count(size_t steps, size_t depth) {
    return klab_divide_up(steps, depth);
}

static inline size_t pass_steps(size_t steps, size_t depth, size_t pass) {
    return klab_share(steps, pass_count(steps, depth), pass);
}

/* Passes write to the output and to scratch in turn, such that the last one writes to the output. */
static inline bool pass_writes_output(size_t steps, size_t depth, size_t pass) {
    return (pass_count(steps, depth) - pass) % 2 == 1;
}

#endif
