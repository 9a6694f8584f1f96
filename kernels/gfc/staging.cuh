/* The encoder's tile of values in shared memory, with the group before it.
 *
 * A warp copies whole cache lines there, and each thread then reads its own 64 bytes. So that neither has a bank
 * conflict, the eight pairs of values in a row of 128 bytes are permuted by the row's number. */
#ifndef KLAB_GFC_STAGING_CUH
#define KLAB_GFC_STAGING_CUH

#include <cuda_pipeline.h>

#include "base/device/launch.cuh"
#include "kernels/gfc/gfc_internal.h"

/* Indices count from the tile's first value, so those of the group before are negative. */
template <int Threads, int Values>
struct StagedTile {
    gfc_word *memory; /* Of value 0, at the start of a row. */

    /* For the whole block. Nothing beyond the last group is written. */
    __device__ void request(gfc_geometry geometry, const gfc_word *values, unsigned first) const {
        if (first + Values <= geometry.values && reinterpret_cast<uintptr_t>(values) % sizeof(ulonglong2) == 0) {
            gfc_word *own = slot(2 * threadIdx.x);
#pragma unroll
            for (int i = 0; i < Values; i += 2 * Threads)
                __pipeline_memcpy_async(own + i, values + first + 2 * threadIdx.x + i, sizeof(ulonglong2));
        } else {
#pragma unroll 4
            for (unsigned i = threadIdx.x; i < min(Values, geometry.padded_values - first); i += Threads)
                request_one(geometry, values, first + i, slot(i));
        }
        if (first > 0 && threadIdx.x < GFC_GROUP)
            __pipeline_memcpy_async(slot(threadIdx.x - GFC_GROUP), values + first - GFC_GROUP + threadIdx.x,
                                    sizeof *values);
        __pipeline_commit();
    }

    /* For the whole block. */
    __device__ void await() const {
        __pipeline_wait_prior(0);
        __syncthreads();
    }

    __device__ uint64_t value(int i) const {
        return *slot(i);
    }

    /* `i` is even. */
    __device__ ulonglong2 pair(int i) const {
        return *reinterpret_cast<const ulonglong2 *>(slot(i));
    }

  private:
    static constexpr int ROW = 16, PAIRS = ROW / 2;
    static_assert(2 * Threads % (ROW * PAIRS) == 0, "each round of copies has the same permutation");

    __device__ gfc_word *slot(int i) const {
        return memory + (i ^ int(unsigned(i) / ROW % PAIRS * 2));
    }

    __device__ static void request_one(gfc_geometry geometry, const gfc_word *values, unsigned i, gfc_word *to) {
        if (i < geometry.values)
            __pipeline_memcpy_async(to, values + i, sizeof *values);
        else
            *to = gfc_value(geometry, values, i);
    }
};

#endif
