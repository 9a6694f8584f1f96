/* The kernel of `packed`: a block draws a tile, and takes its runners through the tile's turns. */
#ifndef KLAB_ELASTIC_PACKED_CUH
#define KLAB_ELASTIC_PACKED_CUH

#include "kernels/elastic/runners.cuh"
#include "kernels/elastic/tiling.cuh"

constexpr int THREADS = RUNNERS * WARP, MAX_BLOCKS = 2;

struct Shared {
    Rings rings;
    Ties ties;
    int ticket;
};

/* A block reports and waits every `period` rounds, of UNROLL turns each. Only a short pass reads `steps`. */
template <bool Short>
static __global__ void __launch_bounds__(THREADS, MAX_BLOCKS)
    elastic_packed(const __grid_constant__ PackedGrid grid, Factors factors, Tiling tiling, int period, int steps) {
#if __CUDA_ARCH__ >= 900
    extern __shared__ __align__(128) Shared shared[];
    Rings &rings = shared->rings;
    if (threadIdx.x <= AHEAD)
        start_arrivals(shared_address(&rings.arrivals[threadIdx.x]), RUNNERS);
    fence_shared_for_bulk();
    const Tile tile = Tile::draw(tiling, shared->ticket);
    const int warp = in_uniform_register(threadIdx.x / WARP);
    const int first_row = tile.first_row(tiling), end_row = tile.end_row(tiling);
    const int first_input = max(first_row - DEPTH, 0), rounds = (end_row - first_input + TRANSIT + UNROLL - 1) / UNROLL;
    const int first_group = tile.strip * KEPT_GROUPS - HALO_GROUPS;
    const int levels = Short ? steps - warp * LEVELS : LEVELS;

    /* One warp waits for what the next period loads, and the others for it at their next barrier. */
    const auto await_period = [&](int round) {
        if (warp == RUNNERS - 1) {
            shared->ties.await_input(first_input + min(round + period, rounds) * UNROLL + AHEAD);
            fence_global_for_bulk();
        }
    };
    if (warp == RUNNERS - 1)
        shared->ties.tie(tiling, tile);
    await_period(0);
    __syncthreads();

    Feeder feeder(rings, grid, warp, tile.pass, MARGIN + first_group, first_input, first_row, end_row);
    Runner runner(grid, warp, first_group * GROUP, first_input);
    for (int turn = 0; turn < AHEAD; turn++)
        feeder.feed(turn);
    for (int round = 0;;) {
        const int stop = min(round + period, rounds);
#pragma unroll 1
        do {
#pragma unroll
            for (int copy = 0; copy < UNROLL; copy++) {
                const int turn = round * UNROLL + copy;
                feeder.await(turn);
                __syncthreads();
                runner.take_turn(rings, factors, turn, levels);
                feeder.feed(turn + AHEAD);
                runner.move_to_next_slots();
                fence_shared_for_bulk();
            }
        } while (++round < stop);
        if (round == rounds)
            break;

        /* The last turn's store is left in flight. Two warps report and wait at the same time. */
        await_bulk_stores<1>();
        __syncthreads();
        if (threadIdx.x == (RUNNERS - 2) * WARP)
            shared->ties.report(first_input + round * UNROLL - 1 - TRANSIT);
        await_period(round);
    }
    await_bulk_stores<0>();
    __syncthreads();
    if (threadIdx.x == 0)
        shared->ties.report(end_row);
#endif
}

#endif
