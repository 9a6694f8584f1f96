/* The terms from which CUDA variants estimate their time for the chooser, in SM clocks.
 * The constants, here and in the variants, are fitted to an H200's cold times. They only rank variants, so on another
 * card a wrong one costs speed, never a result. */
#ifndef KLAB_KERNELS_COST_H
#define KLAB_KERNELS_COST_H

#include <math.h>

#include <klab/device.h>

#include "base/device/numbers.h"

enum {
    COST_LAUNCH = 5000,       /* A queued launch, and the wait for its first loads. */
    COST_DRAM_BYTES = 16,     /* Per SM and clock. */
    COST_L2_BYTES = 22,       /* Likewise. */
    SCHEDULERS_PER_SM = 4,    /* Each issues one warp's instruction a clock. */
    REGISTERS_PER_LANE = 512, /* What the warps of one scheduler share, per lane. */
    MAX_WARPS_PER_SCHEDULER = 16,
};

/* Moving `bytes`, when the data that successive passes touch is `resident_bytes`. */
static inline double cost_of_bytes(const klab_device *device, double bytes, double resident_bytes) {
    /* Each half of the L2 keeps its own copy of what it reads. */
    const bool cached = resident_bytes <= (double)device->cache_bytes * 0.7;
    return bytes / device->processors / (cached ? COST_L2_BYTES : COST_DRAM_BYTES);
}

/* Arithmetic and traffic overlap, but not wholly: where they are equal, they take about 1.4 times as long as either. */
static inline double cost_of_both(double compute, double memory) {
    return hypot(compute, memory);
}

/* One warp's FP64 instructions, on its scheduler's share of the SM. */
static inline double cost_of_fp64(const klab_device *device, double instructions) {
    return instructions * 32 * SCHEDULERS_PER_SM / device->fp64_lanes;
}

/* What a launch asks of its busiest SM, which sets the time. Each field is a factor for some clocks of one warp. */
typedef struct sm_load {
    double issue;  /* For those on its scheduler: the warps of the busiest one. */
    double shared; /* For those on units that the SM's schedulers share: their mean count of warps. */
    double stall;  /* For those that it waits. Resident warps hide each other's. */
} sm_load;

static inline sm_load load_of_blocks(const klab_device *device, size_t blocks, size_t block_warps, size_t registers) {
    const size_t warps_that_fit = klab_min(MAX_WARPS_PER_SCHEDULER, REGISTERS_PER_LANE / registers) * SCHEDULERS_PER_SM;
    const size_t resident_blocks = klab_max(1, warps_that_fit / block_warps);
    const size_t sm_blocks = klab_divide_up(blocks, (size_t)device->processors);
    const size_t sharing = klab_divide_up(klab_min(sm_blocks, resident_blocks) * block_warps, SCHEDULERS_PER_SM);
    const sm_load load = {(double)klab_divide_up(sm_blocks * block_warps, SCHEDULERS_PER_SM),
                          (double)(sm_blocks * block_warps) / SCHEDULERS_PER_SM,
                          (double)klab_divide_up(sm_blocks, resident_blocks) / (double)sharing};
    return load;
}

#endif
