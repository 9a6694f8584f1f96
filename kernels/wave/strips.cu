/* Many steps a pass, for large grids: 32 bytes a cell buy `Depth` steps.
 *
 * A warp owns a strip 32 x Columns wide and streams down a band of its rows. As each row of the input arrives, every
 * time level advances by one row, each a row behind the level before it:
 *
 *      level     0   1   2   3  = Depth               |<- Depth ->|<------ kept ------>|<- Depth ->|
 *      row i     *                                     lane 0  lane 1  ...                   lane 31
 *      row i-1   o   *
 *      row i-2   o   o   *          * is made in this turn.   Neighbours along a row come by shuffle. The strip's ends
 *      row i-3       o   o   *      o is in registers.        get wrong ones, and the error eats a column a level:
 *      row i-4           o                                    that is the halo, which the next strip computes too.
 *
 * Warps never wait for each other. Walls need no code: rows and columns are loaded through mirrored indices, and the
 * even extension of a solution is a solution. Shared memory is only a warp's private queue of rows. Asynchronous
 * copies fill it, which keeps loads in flight without holding registers; and it turns "lane l has columns l, l + 32"
 * (coalesced at any alignment) into "lane l has adjacent columns" (few shuffles), and back again for the stores. */
#include <cuda_pipeline.h>

#include <utility>

#include "base/device/launch.cuh"
#include "kernels/common/cost.h"
#include "kernels/common/passes.h"
#include "kernels/common/search.cuh"
#include "kernels/wave/wave_internal.h"

namespace {

enum { KNOB_DEPTH, KNOB_COLUMNS, KNOB_ROWS };

constexpr unsigned MAX_THREADS = 128;
#ifndef QUEUE
#define QUEUE 4
#endif
constexpr int QUEUE_ROWS = QUEUE; /* Three rows in flight for each of 8 warps cover DRAM's latency. */

/* Two rows of doubles for each level, and what addresses and the row in the making need. */
constexpr int registers_for(int depth, int columns) {
    return 4 * columns * (depth + 2) + 36;
}

constexpr int warps_per_scheduler(int depth, int columns) {
    const int fit = REGISTERS_PER_LANE / registers_for(depth, columns);
    return fit < 2 ? 2 : fit > 6 ? 6 : fit;
}

constexpr int max_depth(int columns) {
    return columns == 4 ? 12 : 16;
}

template <int Columns>
struct Row {
    double at[Columns];
};

/* One row of each field. */
template <int Columns>
struct Slot {
    alignas(16) double previous[WARP * Columns];
    alignas(16) double current[WARP * Columns];
};

/* Walks down the rows of the even extension, turning round at the walls. */
struct MirroredRows {
    int row, direction, last;

    __device__ MirroredRows(int start, size_t ny)
        : row(wave_mirror(start, ny)), direction(int(wave_mirror(start + 1, ny)) - row), last(ny - 1) {}

    __device__ void advance() {
        row += direction;
        if (row == 0 || row == last)
            direction = -direction;
    }
};

/* Level 1 of row i - 1 needs `current` at row i and `previous` at row i - 1, so a slot holds those. */
template <int Columns>
__device__ void request_slot(Slot<Columns> &slot, const wave_pass &pass, size_t nx, MirroredRows &rows,
                             const unsigned (&source_columns)[Columns], unsigned lane) {
    const double *previous = pass.previous + rows.row * nx;
    rows.advance();
    const double *current = pass.current + rows.row * nx;
#pragma unroll
    for (int c = 0; c < Columns; c++) {
        __pipeline_memcpy_async(&slot.previous[lane + c * WARP], previous + source_columns[c], sizeof(double));
        __pipeline_memcpy_async(&slot.current[lane + c * WARP], current + source_columns[c], sizeof(double));
    }
}

template <int Columns>
__device__ Row<Columns> &lane_part(double *row, unsigned lane) {
    return static_cast<Row<Columns> *>(__builtin_assume_aligned(row, 16))[lane];
}

/* A row of the next level, but for the term of the row below, which does not exist yet. */
template <int Columns>
__device__ Row<Columns> all_but_below(const wave_grid &grid, const Row<Columns> &previous, const Row<Columns> &above,
                                      const Row<Columns> &u) {
    const double from_left = __shfl_up_sync(FULL_WARP, u.at[Columns - 1], 1);
    const double from_right = __shfl_down_sync(FULL_WARP, u.at[0], 1);
    Row<Columns> sum;
#pragma unroll
    for (int c = 0; c < Columns; c++) {
        const double left = c > 0 ? u.at[c - 1] : from_left;
        const double right = c < Columns - 1 ? u.at[c + 1] : from_right;
        sum.at[c] = fma(grid.x, left + right, fma(grid.y, above.at[c], fma(grid.centre, u.at[c], -previous.at[c])));
    }
    return sum;
}

/* One turn. It takes the slot's rows, and leaves there a row of the last two levels, Depth rows further up.
 *
 * Each level's new row replaces its `older` one, so the two arrays swap roles every turn and no register is ever
 * moved. That decides the order: from the top level down, each uses up the older rows below it; then from the bottom
 * up, each adds the row that the level below has just finished. */
template <int Depth, int Columns>
__device__ void advance_levels(const wave_grid &grid, Slot<Columns> &slot, unsigned lane,
                               Row<Columns> (&older)[Depth + 1], const Row<Columns> (&newer)[Depth + 1]) {
    Row<Columns> &previous = lane_part<Columns>(slot.previous, lane), &current = lane_part<Columns>(slot.current, lane);
#pragma unroll
    for (int level = Depth; level > 0; level--)
        older[level] = all_but_below(grid, level > 1 ? older[level - 2] : previous, older[level - 1], newer[level - 1]);
    older[0] = current;
#pragma unroll
    for (int level = 1; level <= Depth; level++)
#pragma unroll
        for (int c = 0; c < Columns; c++)
            older[level].at[c] = fma(grid.y, older[level - 1].at[c], older[level].at[c]);
    previous = newer[Depth - 1];
    current = older[Depth];
}

template <int Depth, int Columns>
__device__ void store_slot(const Slot<Columns> &slot, const wave_pass &pass, ptrdiff_t row_start, int first_column,
                           int nx, unsigned lane) {
#pragma unroll
    for (int c = 0; c < Columns; c++) {
        const int column = lane + c * WARP;
        if (column >= Depth && column < WARP * Columns - Depth && first_column + column < nx) {
            pass.new_current[row_start + column] = slot.current[column];
            if (Depth > 1 || pass.new_previous)
                pass.new_previous[row_start + column] = slot.previous[column];
        }
    }
}

template <int Depth, int Columns>
__global__ void __launch_bounds__(MAX_THREADS, warps_per_scheduler(Depth, Columns))
    wave_strips(wave_grid grid, wave_pass pass, unsigned strips, int band_rows) {
    extern __shared__ __align__(16) unsigned char shared[];
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    Slot<Columns> *queue = reinterpret_cast<Slot<Columns> *>(shared) + warp * QUEUE_ROWS;

    /* Neighbouring warps take neighbouring strips, so that the halo which both read comes from DRAM once. */
    const size_t task = size_t{blockIdx.x} * (blockDim.x / WARP) + warp;
    if (task / strips * band_rows >= grid.ny)
        return;
    const int first_row = task / strips * band_rows;
    const int first_column = int(task % strips) * int(WARP * Columns - 2 * Depth) - Depth;
    const int turns = min(band_rows, int(grid.ny) - first_row) + 2 * Depth;

    unsigned source_columns[Columns];
#pragma unroll
    for (int c = 0; c < Columns; c++)
        source_columns[c] = wave_mirror(first_column + int(lane + c * WARP), grid.nx);
    MirroredRows rows(first_row - Depth - 1, grid.ny);
#pragma unroll
    for (int turn = 0; turn < QUEUE_ROWS; turn++) {
        if (turn < turns)
            request_slot(queue[turn], pass, grid.nx, rows, source_columns, lane);
        __pipeline_commit();
    }

    ptrdiff_t row_start = ptrdiff_t(first_row - 2 * Depth) * ptrdiff_t(grid.nx) + first_column;
    const auto take_turn = [&](int turn, auto &older, const auto &newer) {
        Slot<Columns> &slot = queue[turn % QUEUE_ROWS];
        __pipeline_wait_prior(QUEUE_ROWS - 1);
        __syncwarp();
        advance_levels<Depth>(grid, slot, lane, older, newer);
        __syncwarp();
        if (turn >= 2 * Depth && turn < turns)
            store_slot<Depth>(slot, pass, row_start, first_column, grid.nx, lane);
        row_start += grid.nx;
        if (turn + QUEUE_ROWS < turns)
            request_slot(slot, pass, grid.nx, rows, source_columns, lane);
        __pipeline_commit();
    };
    Row<Columns> even[Depth + 1] = {}, odd[Depth + 1] = {};
#pragma unroll 1
    for (int turn = 0; turn < turns; turn += 2) {
        take_turn(turn, even, odd);
        take_turn(turn + 1, odd, even);
    }
}

using Kernel = void (*)(wave_grid, wave_pass, unsigned, int);

template <int Columns, int... Depths>
Kernel kernel_of(size_t depth, std::integer_sequence<int, Depths...>) {
    const Kernel kernels[] = {wave_strips<Depths + 1, Columns>...};
    return kernels[depth - 1];
}

template <int Columns>
Kernel kernel_of(size_t depth) {
    return kernel_of<Columns>(depth, std::make_integer_sequence<int, max_depth(Columns)>());
}

/* How a pass of `depth` steps is cut into warps. */
struct Layout {
    size_t depth, columns, strips, band_rows, warps, resident_warps;

    Layout(const klab_call *call, wave_grid grid, size_t depth, size_t columns) : depth(depth), columns(columns) {
        strips = klab_divide_up(grid.nx, WARP * columns - 2 * depth);
        resident_warps = size_t(call->device->processors) * SCHEDULERS_PER_SM * warps_per_scheduler(depth, columns);
        /* Each band repeats 2 x depth rows, so the fewest bands that fill the GPU's last wave are best. */
        const size_t waves = klab_divide_up(4 * strips, resident_warps);
        const size_t bands = klab_min(klab_max(1, waves * resident_warps / strips), klab_divide_up(grid.ny, depth));
        band_rows = call->knobs[KNOB_ROWS] ? call->knobs[KNOB_ROWS] : klab_divide_up(grid.ny, bands);
        warps = strips * klab_divide_up(grid.ny, band_rows);
    }

    auto launch(klab_shape block) const {
        const size_t block_warps = block.x / WARP;
        const Kernel kernel = columns == 2   ? kernel_of<2>(depth)
                              : columns == 3 ? kernel_of<3>(depth)
                                             : kernel_of<4>(depth);
        return make_launch("wave_strips", kernel, line_of(klab_divide_up(warps, block_warps)), block,
                           block_warps * QUEUE_ROWS * 2 * WARP * columns * sizeof(double));
    }

    double cost(const klab_device *device, wave_grid grid, klab_shape block) const {
        const size_t block_warps = block.x / WARP;
        const double turns = klab_min(band_rows, grid.ny) + 2 * depth;
        const double issue = cost_of_fp64(device, 5.0 * depth * columns) + 8.0 * depth + 30.0 * columns;
        const double compute = turns * cost_of_blocks(device, klab_divide_up(warps, block_warps), block_warps,
                                                      registers_for(depth, columns), issue, 200);
        const double bytes = 32.0 * grid.nx * grid.ny;
        return COST_LAUNCH + hypot(compute, cost_of_bytes(device, bytes, bytes));
    }
};

klab_status run_pass(const klab_call *call, wave_grid grid, wave_pass pass) {
    const Layout layout(call, grid, pass.steps, call->knobs[KNOB_COLUMNS]);
    return layout.launch(call->block).start(call->stream, grid, pass, layout.strips, layout.band_rows);
}

klab_status run(const klab_call *call) {
    return wave_run_passes(call, call->knobs[KNOB_DEPTH], run_pass);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    const wave_grid grid = wave_grid_of(call);
    const size_t steps = wave_steps_of(call);
    for (const int columns : knob_values(call, KNOB_COLUMNS)) {
        for (const int depth : knob_values(call, KNOB_DEPTH)) {
            if (depth > max_depth(columns))
                continue;
            const Layout layout(call, grid, pass_steps(steps, depth, 0), columns);
            offer(plan, pass_count(steps, depth) * layout.cost(call->device, grid, call->block), {depth, columns});
        }
    }
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "that depth and width need more registers than a thread has");

    const size_t depth = plan->knobs[KNOB_DEPTH], passes = pass_count(steps, depth);
    const size_t longer = steps % passes;
    if (longer)
        Layout(call, grid, steps / passes + 1, plan->knobs[KNOB_COLUMNS]).launch(call->block).record(plan, longer);
    Layout(call, grid, steps / passes, plan->knobs[KNOB_COLUMNS]).launch(call->block).record(plan, passes - longer);
    plan->scratch_bytes = wave_pass_scratch(call, depth);
    return klab_ok();
}

} // namespace

const klab_variant wave_cuda_strips = {
    .size = sizeof(klab_variant),
    .name = "strips",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,64,32",
    .idea = "many steps a pass: a warp streams down a strip with two rows of every time level in registers",
    .knobs = {{"depth", 0, 1, 16, "steps a pass"},
              {"columns", 0, 2, 4, "columns a lane"},
              {"rows", 0, 1, 1 << 30, "rows a warp"}},
    .plan = plan,
};
