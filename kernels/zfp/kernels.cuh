/* What the CUDA variants do with a block's values. */
#ifndef KLAB_KERNELS_ZFP_KERNELS_CUH
#define KLAB_KERNELS_ZFP_KERNELS_CUH

#include "base/device/launch.cuh"
#include "kernels/zfp/block.h"

struct BlockPlace {
    size_t first;   /* Among all values. */
    unsigned count; /* Fewer than four at the end of a member. */
};

__device__ inline BlockPlace place_of(const zfp_layout &layout, size_t member, size_t block) {
    return {member * layout.k + block * BLOCK_VALUES,
            block < layout.k / BLOCK_VALUES ? BLOCK_VALUES : unsigned(layout.k % BLOCK_VALUES)};
}

__device__ inline bool moves_in_pairs(const double *values, BlockPlace place) {
    return place.count == BLOCK_VALUES && reinterpret_cast<uintptr_t>(values + place.first) % sizeof(double2) == 0;
}

__device__ inline void load_pairs(const double *from, double (&own)[BLOCK_VALUES]) {
    const auto *pairs = reinterpret_cast<const double2 *>(from);
    const double2 front = pairs[0], back = pairs[1];
    own[0] = front.x, own[1] = front.y, own[2] = back.x, own[3] = back.y;
}

__device__ inline void load_block(const double *values, BlockPlace place, double (&own)[BLOCK_VALUES]) {
    if (!moves_in_pairs(values, place))
        return block_gather(values + place.first, place.count, own);
    load_pairs(values + place.first, own);
}

__device__ inline void store_block(const double (&own)[BLOCK_VALUES], BlockPlace place, double *values) {
    if (!moves_in_pairs(values, place))
        return block_scatter(own, place.count, values + place.first);
    auto *pairs = reinterpret_cast<double2 *>(values + place.first);
    pairs[0] = {own[0], own[1]};
    pairs[1] = {own[2], own[3]};
}

__device__ inline void note_nonfinite(const double (&values)[BLOCK_VALUES], size_t first, uint64_t *verdict) {
    if (largest_exponent(values) != NONFINITE_EXPONENT)
        return;
    const int bad = !isfinite(values[0]) ? 0 : !isfinite(values[1]) ? 1 : !isfinite(values[2]) ? 2 : 3;
    atomicMin(reinterpret_cast<unsigned long long *>(verdict), static_cast<unsigned long long>(first + bad));
}

inline klab_status clear_verdict(const klab_call *call) {
    return klab_fill(KLAB_CUDA, call->buffers[KLAB_ZFP_COMPRESS_VERDICT], 0xff, sizeof(uint64_t), call->stream);
}

#endif
