/* What the GPU's ceiling variants share. */
#ifndef KLAB_HARNESS_CEILING_LAUNCHES_CUH
#define KLAB_HARNESS_CEILING_LAUNCHES_CUH

#include "base/device/launch.cuh"
#include "harness/ceilings/ceilings.h"

template <typename T>
T *buffer_of(const klab_call *call, int index) {
    return static_cast<T *>(call->buffers[index]);
}

/* The plan of a variant whose one launch is made by `LaunchOf`. */
template <auto LaunchOf>
klab_status plan_of(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, 1024));
    LaunchOf(call).record(plan);
    return klab_ok();
}

inline klab_shape grid_for(const klab_call *call, size_t values_a_thread) {
    return line_of(klab_max(1, klab_divide_up(ceiling_problem_of(call).n, values_a_thread * call->block.x)));
}

#endif
