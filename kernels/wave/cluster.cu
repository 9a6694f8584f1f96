/* Every step in one launch, for small grids on sm_90 and later.
 *
 *      block 0 | warp 0 |      The grid stays in the registers of one thread-block cluster (patch.cuh), a band of rows
 *              | warp 1 |      to a warp. Blocks of a cluster can write each other's shared memory, so halo rows simply
 *      block 1 | warp 0 |      reach across SMs. Nothing is computed twice, and device memory is touched only at the
 *              | warp 1 |      start and the end.
 *
 * With an older card, or with CUDA 12.0, `plan` refuses, and the chooser falls back on `tiles`. */
#include <cooperative_groups.h>

#include "kernels/common/search.cuh"
#include "kernels/wave/cluster_exchange.cuh"
#include "kernels/wave/patch.cuh"

namespace {

enum { KNOB_ROWS };

constexpr unsigned MAX_THREADS = 256;
constexpr size_t MIN_BLOCKS = 2;      /* Asynchronous stores are not defined in a cluster of one. */
constexpr size_t PORTABLE_BLOCKS = 8; /* The largest cluster that every such GPU can place. */

template <int Rows, int Columns>
__global__ void __launch_bounds__(MAX_THREADS, 1) wave_cluster(wave_grid grid, wave_pass pass) {
#if __CUDA_ARCH__ >= 900 && WAVE_HAS_ASYNC_STORES
    __shared__ Halo<Columns> halos[MAX_THREADS / WARP];
    const int band = thread_in_line() / WARP;
    const Routes<Columns> routes(halos, band, gridDim.x * blockDim.x / WARP);
    Patch<Rows, Columns> patch(grid, pass, band * Rows, threadIdx.x % WARP * Columns);
    cooperative_groups::this_cluster().sync(); /* Every block has started, and its barriers are ready. */
    with_exchange(routes, [&](auto exchange) { patch.advance(pass.steps, exchange); });
    patch.store(grid, pass, {0, int(grid.ny), 0, int(grid.nx)});
    cooperative_groups::this_cluster().sync(); /* No block leaves while its rows are on the way. */
#endif
}

using Kernel = void (*)(wave_grid, wave_pass);

template <int Columns>
Kernel kernel_of(size_t rows) {
    return rows == 1   ? wave_cluster<1, Columns>
           : rows == 2 ? wave_cluster<2, Columns>
           : rows == 3 ? wave_cluster<3, Columns>
                       : wave_cluster<4, Columns>;
}

/* A cluster lies within one of the GPU's groups of SMs. An H100 or B200 has eight, so over 120 SMs put 16 in one. */
size_t max_blocks(const klab_device *device) {
    return (device->arch == 90 || device->arch == 100) && device->processors > 120 ? 16 : PORTABLE_BLOCKS;
}

struct Layout {
    PatchShape patch;
    size_t warps, blocks;

    Layout(wave_grid grid, klab_shape block, size_t rows)
        : patch{rows, grid.nx <= 2 * WARP ? 2u : 4u}, warps(block.x / WARP),
          blocks(klab_max(MIN_BLOCKS, klab_divide_up(grid.ny, warps * rows))) {}

    /* A step takes its arithmetic and part of a halo's trip, or else the whole trip. So few SMs are slow to load and
     * store their cells. */
    double cost(const klab_device *device, size_t steps) const {
        const size_t sharing = klab_divide_up(warps, SCHEDULERS_PER_SM);
        const double trip = 230 + 25 * patch.columns + (patch.rows == 1 ? 25 : 0);
        const double step = fmax(trip, 110 + 80.0 / sharing + sharing * patch.cells() * (cost_of_fp64(device, 5) + 9));
        return 5200 + 2.8 * warps * WARP * patch.cells() + steps * step;
    }

    auto launch() const {
        const Kernel kernel = patch.columns == 2 ? kernel_of<2>(patch.rows) : kernel_of<4>(patch.rows);
        return make_launch("wave_cluster", kernel, line_of(blocks), line_of(warps * WARP));
    }
};

klab_status open(klab_call *call) {
    const Layout layout(wave_grid_of(call), call->block, call->knobs[KNOB_ROWS]);
    if (layout.blocks > PORTABLE_BLOCKS)
        KLAB_TRY_CUDA(
            cudaFuncSetAttribute(layout.launch().launch.kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
            "allowing a large cluster");
    return klab_ok();
}

klab_status run_pass(const klab_call *call, wave_grid grid, wave_pass pass) {
    return Layout(grid, call->block, call->knobs[KNOB_ROWS]).launch().start_as_cluster(call->stream, grid, pass);
}

klab_status run(const klab_call *call) {
    return wave_run_passes(call, wave_steps_of(call), run_pass);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    if (running_arch(call->device) < 90)
        return KLAB_FAIL(KLAB_REFUSED, "thread-block clusters need a GPU of, and a build for, sm_90 or later");
    if (!WAVE_HAS_ASYNC_STORES)
        return KLAB_FAIL(KLAB_REFUSED, "asynchronous stores within a cluster need a build with CUDA 12.1 or later");
    const wave_grid grid = wave_grid_of(call);
    for (const int rows : knob_values(call, KNOB_ROWS)) {
        const Layout layout(grid, call->block, rows);
        if (grid.nx <= WARP * layout.patch.columns && layout.blocks <= max_blocks(call->device))
            offer(plan, layout.cost(call->device, wave_steps_of(call)), {rows});
    }
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "the grid does not fit in the registers of one cluster");
    Layout(grid, call->block, plan->knobs[KNOB_ROWS]).launch().record(plan);
    return klab_ok();
}

} // namespace

const klab_variant wave_cuda_cluster = {
    .name = "cluster",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,256,64,32",
    .idea = "every step in one launch: a cluster of blocks holds the whole grid in registers",
    .knobs = {{"rows", 0, 1, 4, "rows a lane"}},
    .plan = plan,
    .open = open,
};
