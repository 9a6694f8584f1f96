/* One step a pass, at the speed of a copy: 24 bytes a cell.
 *
 *          above                A thread walks down `Rows` cells of one column. The cell below one is the centre of the
 *     left   u   right          next, so L2 serves 1 + 2 / Rows values of u a cell where a thread per cell asks for 3.
 *     left   u   right          Left and right come from L1, where the neighbouring lanes put them. All loads are
 *          below                issued before the first store, so that many are in flight.
 *
 * Walls are mirrored indices: no ghosts, no second launch, and rows need no alignment. */
#include "base/device/launch.cuh"
#include "kernels/common/cost.h"
#include "kernels/common/search.cuh"
#include "kernels/wave/wave_internal.h"

namespace {

enum { KNOB_ROWS };

/* `next` may be `previous`: a thread reads only its own cells of that field. */
template <int Rows>
__global__ void wave_columns(wave_grid grid, const double *previous, const double *__restrict__ current, double *next) {
    const size_t first = (folded_block_row() * blockDim.y + threadIdx.y) * Rows;
    const size_t j = thread_in_line();
    if (first >= grid.ny || j >= grid.nx)
        return;
    const size_t left = wave_before(j), right = wave_after(j, grid.nx);

    double above = current[wave_before(first) * grid.nx + j];
    double u = current[first * grid.nx + j];
    double result[Rows];
#pragma unroll
    for (int r = 0; r < Rows; r++) {
        const size_t i = klab_min(first + r, grid.ny - 1);
        const double *row = current + i * grid.nx;
        const double below = current[wave_after(i, grid.ny) * grid.nx + j];
        result[r] = wave_update(grid, previous[i * grid.nx + j], u, row[left], row[right], above, below);
        above = u;
        u = below;
    }
#pragma unroll
    for (int r = 0; r < Rows; r++)
        if (first + r < grid.ny)
            next[(first + r) * grid.nx + j] = result[r];
}

auto step_launch(wave_grid grid, klab_shape block, size_t rows) {
    const klab_shape blocks = folded_grid(klab_divide_up(grid.nx, block.x), klab_divide_up(grid.ny, block.y * rows));
    switch (rows) {
    case 1:
        return make_launch("wave_columns<1>", wave_columns<1>, blocks, block);
    case 2:
        return make_launch("wave_columns<2>", wave_columns<2>, blocks, block);
    case 3:
        return make_launch("wave_columns<3>", wave_columns<3>, blocks, block);
    default:
        return make_launch("wave_columns<4>", wave_columns<4>, blocks, block);
    }
}

klab_status step(const klab_call *call, wave_grid grid, wave_pass pass) {
    return step_launch(grid, call->block, call->knobs[KNOB_ROWS])
        .start(call->stream, grid, pass.previous, pass.current, pass.new_current);
}

klab_status run(const klab_call *call) {
    return wave_run_steps(call, step);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_flat_block(call->block));
    const wave_grid grid = wave_grid_of(call);
    const size_t steps = wave_steps_of(call);
    /* A second row adds its latency, which only many waves of threads make up for. */
    const bool is_small =
        double(grid.nx) * grid.ny <= 8 * double(call->device->processors) * call->device->threads_per_processor;
    step_launch(grid, call->block, with_knob(call, plan, KNOB_ROWS, is_small ? 1 : 2).knobs[KNOB_ROWS])
        .record(plan, steps);

    /* Threads past the grid's edge move nothing, but take the place of ones that would. */
    const double bytes = 24.0 * grid.nx * grid.ny;
    const double covered = 24.0 * klab_round_up(grid.nx, call->block.x) * klab_round_up(grid.ny, call->block.y);
    plan->cost = steps * (COST_LAUNCH + cost_of_bytes(call->device, fmax(bytes, 0.9 * covered), bytes));
    return klab_ok();
}

} // namespace

const klab_variant wave_cuda_columns = {
    .name = "columns",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "32x4,128x2,128,128x4,256,256x2,256x4,64x2,64x4,32x2,8x32",
    .idea = "one step a pass: a thread walks down a few rows, and walls are mirrored indices",
    .knobs = {{"rows", 0, 1, 4, "rows a thread"}},
    .plan = plan,
};
