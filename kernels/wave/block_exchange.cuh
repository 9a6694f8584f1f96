/* How the warps of one block, each with a band of a tile, give each other their first and last rows. */
#ifndef KLAB_WAVE_BLOCK_EXCHANGE_CUH
#define KLAB_WAVE_BLOCK_EXCHANGE_CUH

#include "base/device/launch.cuh"

/* Indexed [turn][column][lane], which is free of bank conflicts. */
template <int Columns>
struct Halo {
    double from_above[2][Columns][WARP], from_below[2][Columns][WARP];
};

/* Through shared memory, with a barrier of the whole block. */
template <int Columns>
struct BlockExchange {
    const Halo<Columns> *own;
    double (*up)[Columns][WARP], (*down)[Columns][WARP];

    __device__ BlockExchange(Halo<Columns> *own, bool is_first, bool is_last)
        : own(own), up(is_first ? own->from_above : own[-1].from_below),
          down(is_last ? own->from_below : own[1].from_above) {}

    __device__ void post(int turn, const double *first_row, const double *last_row) const {
#pragma unroll
        for (int c = 0; c < Columns; c++) {
            up[turn][c][threadIdx.x % WARP] = first_row[c];
            down[turn][c][threadIdx.x % WARP] = last_row[c];
        }
    }

    __device__ void collect(int turn, double *from_above, double *from_below) const {
        __syncthreads();
#pragma unroll
        for (int c = 0; c < Columns; c++) {
            from_above[c] = own->from_above[turn][c][threadIdx.x % WARP];
            from_below[c] = own->from_below[turn][c][threadIdx.x % WARP];
        }
    }
};

#endif
