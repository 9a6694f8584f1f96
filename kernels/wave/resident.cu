/* Every step in one launch, for a grid that fits in the registers of all SMs together.
 *
 *      +----------------------+      A block holds a tile and its halo in registers (held_tile.cuh), and takes `depth`
 *      |   halo, depth wide   |      steps, which use the halo up. It then writes only its rim to L2, waits for the
 *      |   +--------------+   |      other blocks, and reads only its halo. tiles.cu moves the whole tile instead, and
 *      |   |  rim, kept   |   |      pays for a launch.
 *      |   +--------------+   |
 *      +----------------------+      The launch is cooperative, which guarantees that all blocks run at once. */
#include <cooperative_groups.h>

#include "kernels/common/cost.h"
#include "kernels/common/search.cuh"
#include "kernels/wave/held_tile.cuh"

namespace {

enum { KNOB_DEPTH, KNOB_ROWS, KNOB_COLUMNS };

constexpr unsigned MAX_THREADS = 256; /* They get 255 registers each. */

struct Tiling {
    int depth, kept_rows, kept_columns;
    unsigned across; /* Tiles in a row. */
};

__device__ Extent extent_of(unsigned tile, int kept, size_t size, int halo) {
    const int first = tile * kept;
    return {first, min(first + kept, int(size)), int(size), halo};
}

/* Rims go to two fields in turn, so that a block which is ahead does not write over what another has yet to read. */
template <int Rows, int Columns>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    wave_resident(wave_grid grid, wave_pass pass, Tiling tiling, HaloField first_field) {
    extern __shared__ __align__(16) unsigned char shared[];
    const int warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    Halo<Columns> *const own = reinterpret_cast<Halo<Columns> *>(shared) + warp;
    const BlockExchange<Columns> exchange(own, warp == 0, warp + 1 == warps);
    HeldTile<Rows, Columns> tile(pass, extent_of(blockIdx.x / tiling.across, tiling.kept_rows, grid.ny, tiling.depth),
                                 extent_of(blockIdx.x % tiling.across, tiling.kept_columns, grid.nx, tiling.depth));
    bool uses_second = false;
    for (size_t left = pass.steps;; left -= tiling.depth) {
        tile.advance(grid, int(klab_min(left, tiling.depth)), exchange);
        if (left <= size_t(tiling.depth))
            break;
        HaloField field = first_field;
        field.cells = element(field.cells, uses_second ? grid.ny : 0, field.row_bytes);
        uses_second = !uses_second;
        tile.send_rim(field);
        cooperative_groups::this_grid().sync();
        tile.take_halo(field);
    }
    __syncthreads();
    const bool ends_even = pass.steps % 2;
    tile.store(ends_even ? pass.new_current : pass.new_previous, ends_even ? pass.new_previous : pass.new_current,
               reinterpret_cast<double *>(own));
}

using Kernel = void (*)(wave_grid, wave_pass, Tiling, HaloField);

template <int Rows>
Kernel kernel_of(int columns) {
    return columns == 2 ? wave_resident<Rows, 2> : columns == 3 ? wave_resident<Rows, 3> : wave_resident<Rows, 4>;
}

struct Layout {
    wave_grid grid;
    int depth, rows, columns, warps;

    Layout(const klab_call *call, int depth, int rows, int columns)
        : grid(wave_grid_of(call)), depth(depth), rows(rows), columns(columns), warps(call->block.x / WARP) {}

    Layout(const klab_call *call, const int64_t *knobs)
        : Layout(call, knobs[KNOB_DEPTH], knobs[KNOB_ROWS], knobs[KNOB_COLUMNS]) {}

    /* NULL for a lane's share that is not built. */
    Kernel kernel() const {
        return rows == 8 ? kernel_of<8>(columns) : rows == 12 ? kernel_of<12>(columns) : nullptr;
    }

    int kept_rows() const {
        return warps * rows - 2 * depth;
    }

    int kept_columns() const {
        return int(WARP) * columns - 2 * depth;
    }

    size_t blocks() const {
        return klab_divide_up(grid.nx, kept_columns()) * klab_divide_up(grid.ny, kept_rows());
    }

    size_t shared_bytes() const {
        return warps * columns * sizeof(Halo<1>);
    }

    bool fits(const klab_device *device) const {
        return kernel() && depth % 2 == 0 && size_t(depth) < klab_min(grid.nx, grid.ny) && kept_rows() > 0 &&
               kept_columns() > 0 && blocks() <= size_t(device->processors) &&
               shared_bytes() <= device->shared_per_block;
    }

    Tiling tiling() const {
        return {depth, kept_rows(), kept_columns(), unsigned(klab_divide_up(grid.nx, kept_columns()))};
    }

    /* A group is a whole number of 32-byte sectors. */
    HaloField field(void *scratch) const {
        const unsigned group = klab_round_up(klab_divide_up(grid.nx, columns), 2);
        return {static_cast<double2 *>(scratch), group, unsigned(group * columns * sizeof(double2))};
    }

    auto launch() const {
        return make_launch("wave_resident", kernel(), line_of(blocks()), line_of(warps * WARP), shared_bytes());
    }

    double cost(const klab_device *device, size_t steps) const {
        const size_t sharing = klab_divide_up(warps, SCHEDULERS_PER_SM);
        const double cells = double(sharing) * rows * columns;
        const double step = cells * (cost_of_fp64(device, 5) + 1.4) + 80.0 / sharing;
        const double halos = double(blocks()) * (warps * rows * WARP * columns - kept_rows() * kept_columns());
        const double exchange = 2600 + 59 * cells + 0.3 * halos / device->processors;
        const double ends = 4500 + 110 * rows + 74 * cells + cost_of_bytes(device, 16.0 * grid.nx * grid.ny, INFINITY);
        return ends + steps * step + (klab_divide_up(steps, depth) - 1) * exchange;
    }
};

klab_status open(klab_call *call) {
    const klab_launch launch = Layout(call, call->knobs).launch().launch;
    return klab_cuda_status(cudaFuncSetAttribute(launch.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                 call->device->shared_per_block),
                            "allowing more shared memory");
}

klab_status run_pass(const klab_call *call, wave_grid grid, wave_pass pass) {
    const Layout layout(call, call->knobs);
    cudaLaunchAttribute together = {};
    together.id = cudaLaunchAttributeCooperative;
    together.val.cooperative = 1;
    return layout.launch().start_with(&together, call->stream, grid, pass, layout.tiling(),
                                      layout.field(call->scratch));
}

klab_status run(const klab_call *call) {
    return wave_run_passes(call, wave_steps_of(call), run_pass);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    const size_t steps = wave_steps_of(call);
    for (const int rows : knob_values(call, KNOB_ROWS))
        for (const int columns : knob_values(call, KNOB_COLUMNS))
            for (const int depth : knob_values(call, KNOB_DEPTH))
                if (const Layout layout(call, depth, rows, columns); layout.fits(call->device))
                    offer(plan, layout.cost(call->device, steps), {depth, rows, columns});
    if (plan->cost == 0)
        return KLAB_FAIL(
            KLAB_REFUSED,
            "the grid must fit in a tile for each SM, with 8 or 12 rows a lane and an even depth below nx and ny");
    const Layout layout(call, plan->knobs);
    layout.launch().record(plan);
    plan->scratch_bytes = steps > size_t(layout.depth) ? 2 * layout.grid.ny * layout.field(nullptr).row_bytes : 0;
    return klab_ok();
}

} // namespace

const klab_variant wave_cuda_resident = {
    .name = "resident",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "256,128",
    .idea = "every step in one launch: each SM holds a tile in registers, and halos go through L2",
    .knobs = {{"depth", 0, 2, 24, "steps between exchanges"},
              {"rows", 0, 8, 12, "rows a lane"},
              {"columns", 0, 2, 4, "columns a lane"}},
    .plan = plan,
    .open = open,
    .tuning = "depth=2..24:2 rows=8,12",
};
