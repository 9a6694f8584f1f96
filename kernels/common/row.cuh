/* A row of a grid, spread over a warp's registers: each lane has a few adjacent columns. */
#ifndef KLAB_KERNELS_ROW_CUH
#define KLAB_KERNELS_ROW_CUH

#include "base/device/launch.cuh"

/* A lane's part. In shared memory, an even one moves in pairs. */
template <int Columns>
struct alignas(Columns % 2 ? 8 : 16) Row {
    double at[Columns];
};

/* Unrolled, for a lane's parts of several rows. */
template <int Rows, int Columns, typename Function>
__device__ void for_each_cell(Function function) {
#pragma unroll
    for (int r = 0; r < Rows; r++)
#pragma unroll
        for (int c = 0; c < Columns; c++)
            function(r, c);
}

/* The value one column to the left of column `c`. That of the warp's first column is wrong. */
template <typename Value, int Columns>
__device__ Value left_of(const Value (&row)[Columns], int c) {
    return c > 0 ? row[c - 1] : __shfl_up_sync(FULL_WARP, row[Columns - 1], 1);
}

template <typename Value, int Columns>
__device__ Value right_of(const Value (&row)[Columns], int c) {
    return c < Columns - 1 ? row[c + 1] : __shfl_down_sync(FULL_WARP, row[0], 1);
}

#endif
