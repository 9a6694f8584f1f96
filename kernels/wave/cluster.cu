/* Every step in one launch, for small grids on sm_90 and later.
 *
 *      block 0 | warp 0 |      The grid stays in the registers of one thread-block cluster (patch.cuh), a band of rows
 *              | warp 1 |      to a warp. Blocks of a cluster can write each other's shared memory, so the mailboxes
 *      block 1 | warp 0 |      and the barrier simply reach across SMs. Nothing is computed twice, and device memory
 *              | warp 1 |      is touched only at the start and the end.
 *
 * Older cards have no clusters; there `plan` refuses, and the chooser falls back on `tiles`. */
#include <cooperative_groups.h>

#include "kernels/common/search.cuh"
#include "kernels/wave/patch.cuh"

namespace {

enum { KNOB_ROWS };

constexpr unsigned MAX_THREADS = 256;
constexpr size_t MAX_BLOCKS = 8; /* The largest cluster that every such GPU can place. */

#if __CUDA_ARCH__ >= 900
struct ClusterBarrier {
    __device__ void arrive() const {
        __cluster_barrier_arrive();
    }
    __device__ void wait() const {
        __cluster_barrier_wait();
    }
};
#endif

template <int Rows, int Columns>
__global__ void __launch_bounds__(MAX_THREADS) wave_cluster(wave_grid grid, wave_pass pass) {
#if __CUDA_ARCH__ >= 900
    extern __shared__ __align__(16) unsigned char shared[];
    const auto cluster = cooperative_groups::this_cluster();
    const int warps = blockDim.x / WARP, band = blockIdx.x * warps + threadIdx.x / WARP, bands = gridDim.x * warps;
    Mailbox<Columns> *mailboxes = reinterpret_cast<Mailbox<Columns> *>(shared);
    const auto mailbox_of = [&](int other) {
        return other >= 0 && other < bands ? cluster.map_shared_rank(mailboxes + other % warps, other / warps)
                                           : nullptr;
    };
    const Post<Columns> post(mailboxes + band % warps, mailbox_of(band - 1), mailbox_of(band + 1));

    Patch<Rows, Columns> patch(grid, pass, band * Rows, threadIdx.x % WARP * Columns);
    cluster.sync(); /* A block's shared memory exists only once the block has started. */
    patch.advance(pass.steps, post, ClusterBarrier());
    patch.store(grid, pass, {0, int(grid.ny), 0, int(grid.nx)});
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

struct Layout {
    PatchShape patch;
    size_t warps, blocks;

    Layout(wave_grid grid, klab_shape block, size_t rows)
        : patch{rows, grid.nx <= 2 * WARP ? 2u : 4u}, warps(block.x / WARP),
          blocks(klab_divide_up(grid.ny, warps * rows)) {}

    auto launch() const {
        const Kernel kernel = patch.columns == 2 ? kernel_of<2>(patch.rows) : kernel_of<4>(patch.rows);
        return make_launch("wave_cluster", kernel, line_of(blocks), line_of(warps * WARP),
                           warps * patch.mailbox_bytes());
    }
};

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
    const wave_grid grid = wave_grid_of(call);
    for (const int rows : knob_values(call, KNOB_ROWS)) {
        const Layout layout(grid, call->block, rows);
        const double step = 600 + klab_divide_up(layout.warps, SCHEDULERS_PER_SM) * layout.patch.issue(call->device);
        if (grid.nx <= WARP * layout.patch.columns && layout.blocks <= MAX_BLOCKS)
            offer(plan, 2 * COST_LAUNCH + wave_steps_of(call) * step, {rows});
    }
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "the grid does not fit in the registers of one cluster");
    Layout(grid, call->block, plan->knobs[KNOB_ROWS]).launch().record(plan);
    return klab_ok();
}

} // namespace

const klab_variant wave_cuda_cluster = {
    .size = sizeof(klab_variant),
    .name = "cluster",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,256",
    .idea = "every step in one launch: a cluster of blocks holds the whole grid in registers",
    .knobs = {{"rows", 0, 1, 4, "rows a lane"}},
    .plan = plan,
};
