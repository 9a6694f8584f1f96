/* Many steps a pass, for grids too small to give every warp a long strip.
 *
 *      +----------------------+      A block loads a tile into registers (patch.cuh), takes `depth` steps, and stores
 *      |   halo, depth wide   |      all but the halo, into which its edge's missing neighbours have eaten by then.
 *      |   +--------------+   |      A tile that spans the grid along an axis has walls there and needs no halo; one
 *      |   |     kept     |   |      that spans both takes every step in a single launch.
 *      |   +--------------+   |
 *      +----------------------+ */
#include "kernels/common/overlap.cuh"
#include "kernels/common/passes.cuh"
#include "kernels/common/search.cuh"
#include "kernels/wave/block_exchange.cuh"
#include "kernels/wave/patch.cuh"

namespace {

enum { KNOB_DEPTH, KNOB_ROWS, KNOB_COLUMNS };

constexpr unsigned MAX_THREADS = 512;

/* How tiles cover one axis. */
struct Cover {
    int halo, kept;
    unsigned tiles;

    Cover(size_t extent, size_t tile, size_t depth)
        : halo(extent <= tile ? 0 : int(klab_min(depth, tile))), kept(int(tile) - 2 * halo),
          tiles(kept > 0 ? klab_divide_up(extent, kept) : 0) {}
};

template <int Rows, int Columns>
__global__ void __launch_bounds__(MAX_THREADS) wave_tiles(wave_grid grid, wave_pass pass, Cover across, Cover down) {
    extern __shared__ __align__(16) unsigned char shared[];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    BlockExchange<Columns> exchange(reinterpret_cast<Halo<Columns> *>(shared) + warp, warp == 0, warp + 1 == warps);

    const int top = blockIdx.x / across.tiles * down.kept, left = blockIdx.x % across.tiles * across.kept;
    await_launch_before();
    Patch<Rows, Columns> patch(grid, pass, top - down.halo + warp * Rows, left - across.halo + lane * Columns);
    patch.advance(pass.steps, exchange);
    patch.store(grid, pass, {top, min(top + down.kept, int(grid.ny)), left, min(left + across.kept, int(grid.nx))});
}

using Kernel = void (*)(wave_grid, wave_pass, Cover, Cover);

/* NULL for a patch that is not built. */
Kernel kernel_of(PatchShape patch) {
    if (patch.columns == 2)
        return patch.rows == 4 ? wave_tiles<4, 2> : patch.rows == 8 ? wave_tiles<8, 2> : nullptr;
    return patch.rows == 4 ? wave_tiles<4, 3> : nullptr;
}

struct Layout {
    PatchShape patch;
    size_t warps, steps;
    Cover across, down;

    Layout(wave_grid grid, klab_shape block, PatchShape patch, size_t steps)
        : patch(patch), warps(block.x / WARP), steps(steps), across(grid.nx, WARP * patch.columns, steps),
          down(grid.ny, warps * patch.rows, steps) {}

    size_t blocks() const {
        return size_t{across.tiles} * down.tiles;
    }

    auto launch() const {
        return make_launch("wave_tiles", kernel_of(patch), line_of(blocks()), line_of(warps * WARP),
                           warps * patch.columns * sizeof(Halo<1>));
    }

    double cost(const klab_device *device, wave_grid grid) const {
        const double bytes = 32.0 * grid.nx * grid.ny;
        const sm_load load = load_of_blocks(device, blocks(), warps, patch.registers());
        const double cell = steps * (cost_of_fp64(device, 5) + 3.6) + 110; /* Its steps, and its load and store. */
        return 400 + load.issue * patch.cells() * cell + load.stall * 590 * warps + cost_of_bytes(device, bytes, bytes);
    }
};

PatchShape patch_of(const int64_t *knobs) {
    return {size_t(knobs[KNOB_ROWS]), size_t(knobs[KNOB_COLUMNS])};
}

/* One tile that spans the grid has no halo to use up. */
size_t depth_of(const klab_call *call, PatchShape patch, size_t depth) {
    const wave_grid grid = wave_grid_of(call);
    const bool spans = grid.nx <= WARP * patch.columns && grid.ny <= call->block.x / WARP * patch.rows;
    return spans ? wave_steps_of(call) : depth;
}

klab_status run_pass(const klab_call *call, wave_grid grid, wave_pass pass) {
    const Layout layout(grid, call->block, patch_of(call->knobs), pass.steps);
    return start_closely(layout.launch(), call, pass.follows, grid, pass, layout.across, layout.down);
}

klab_status run(const klab_call *call) {
    return wave_run_passes(call, depth_of(call, patch_of(call->knobs), call->knobs[KNOB_DEPTH]), run_pass);
}

void offer_depths(const klab_call *call, klab_plan *plan, int rows, int columns) {
    const wave_grid grid = wave_grid_of(call);
    const size_t steps = wave_steps_of(call);
    const PatchShape patch = {size_t(rows), size_t(columns)};
    if (!kernel_of(patch))
        return;
    for (const int knob : knob_values(call, KNOB_DEPTH)) {
        const size_t depth = depth_of(call, patch, knob);
        const Layout layout(grid, call->block, patch, pass_steps(steps, depth, 0));
        const double code = 160.0 * patch.cells(); /* The first pass fetches it. */
        if (layout.blocks() > 0)
            offer(plan, code + pass_count(steps, depth) * layout.cost(call->device, grid), {knob, rows, columns});
    }
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    for (const int rows : knob_values(call, KNOB_ROWS))
        for (const int columns : knob_values(call, KNOB_COLUMNS))
            offer_depths(call, plan, rows, columns);
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "rows x columns must be 4x2, 8x2 or 4x3, and the tile larger than its halo");

    const PatchShape patch = patch_of(plan->knobs);
    const size_t steps = wave_steps_of(call), depth = depth_of(call, patch, plan->knobs[KNOB_DEPTH]);
    record_passes(plan, steps, depth,
                  [&](size_t length) { return Layout(wave_grid_of(call), call->block, patch, length).launch(); });
    plan->scratch_bytes = wave_pass_scratch(call, depth);
    return klab_ok();
}

} // namespace

const klab_variant wave_cuda_tiles = {
    .name = "tiles",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "256,128,384,512",
    .idea = "many steps a pass: a block holds a tile and its halo in registers",
    .knobs = {{"depth", 0, 1, 30, "steps a pass"},
              {"rows", 0, 4, 8, "rows a lane"},
              {"columns", 0, 2, 3, "columns a lane"}},
    .plan = plan,
    .tuning = "depth=1..8,10,12,16,20,24,30 rows=4,8",
};
