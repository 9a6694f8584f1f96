/* Every step in one launch, for small grids on sm_90 and later.
 *
 *      block 0 | warp 0 |      The grid stays in the registers of one thread-block cluster (patch.cuh), a band of rows
 *              | warp 1 |      to a warp. Blocks of a cluster can write each other's shared memory, so the mail simply
 *      block 1 | warp 0 |      reaches across SMs. Nothing is computed twice, and device memory is touched only at the
 *              | warp 1 |      start and the end.
 *
 * A barrier of the whole cluster costs more than a step's arithmetic, so there is none between steps. Rows are sent as
 * asynchronous stores that count themselves in on the mailbox's own barrier, and a warp waits only for its two rows.
 *
 * Older cards have no clusters; there `plan` refuses, and the chooser falls back on `tiles`. */
#include <cooperative_groups.h>

#include "kernels/common/search.cuh"
#include "kernels/wave/patch.cuh"

namespace {

enum { KNOB_ROWS };

constexpr unsigned MAX_THREADS = 256;
constexpr size_t MIN_BLOCKS = 2; /* Asynchronous stores are not defined in a cluster of one. */
constexpr size_t MAX_BLOCKS = 8; /* The largest cluster that every such GPU can place. */

/* Rows are indexed [turn][pair of columns][lane]. */
template <int Columns>
struct Mailbox {
    double2 from_above[2][Columns / 2][WARP], from_below[2][Columns / 2][WARP];
    uint64_t arrived[2];
};

#if __CUDA_ARCH__ >= 900
__device__ unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

/* The address that `pointer`, which is into this block's shared memory, has in another block of the cluster. */
__device__ unsigned address_in_block(const void *pointer, unsigned block) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(block));
    return address;
}

/* This lane's place in one side of a mailbox, anywhere in the cluster. */
template <int Columns>
struct Destination {
    unsigned row, barrier;

    __device__ Destination(Mailbox<Columns> *mailboxes, int band, bool from_above) {
        const int warps = blockDim.x / WARP;
        Mailbox<Columns> &mailbox = mailboxes[band % warps];
        row = address_in_block(&(from_above ? mailbox.from_above : mailbox.from_below)[0][0][threadIdx.x % WARP],
                               band / warps);
        barrier = address_in_block(mailbox.arrived, band / warps);
    }

    __device__ void send(int turn, const double *values) const {
#pragma unroll
        for (int pair = 0; pair < Columns / 2; pair++)
            asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f64 [%0], {%1, %2}, [%3];"
                         :
                         : "r"(row + unsigned((turn * Columns / 2 + pair) * WARP * sizeof(double2))),
                           "d"(values[2 * pair]), "d"(values[2 * pair + 1]),
                           "r"(barrier + unsigned(turn * sizeof(uint64_t)))
                         : "memory");
    }
};

template <int Columns>
struct ClusterMail {
    Mailbox<Columns> &own;
    Destination<Columns> up, down;
    unsigned phase = 0; /* Each barrier completes every other step, and flips its phase when it does. */

    __device__ ClusterMail(Mailbox<Columns> *mailboxes, int band, int bands)
        : own(mailboxes[threadIdx.x / WARP]), up(mailboxes, max(band - 1, 0), band == 0),
          down(mailboxes, min(band + 1, bands - 1), band + 1 < bands) {
        if (threadIdx.x % WARP < 2)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                         :
                         : "r"(shared_address(&own.arrived[threadIdx.x % WARP]))
                         : "memory");
        asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
    }

    __device__ void post(int turn, const double *first_row, const double *last_row) const {
        up.send(turn, first_row);
        down.send(turn, last_row);
        if (threadIdx.x % WARP == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         :
                         : "r"(shared_address(&own.arrived[turn])), "n"(2 * Columns * WARP * sizeof(double))
                         : "memory");
    }

    __device__ void collect(int turn, double *from_above, double *from_below) {
        for (unsigned done = 0; !done;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                         : "=r"(done)
                         : "r"(shared_address(&own.arrived[turn])), "r"(phase)
                         : "memory");
        phase ^= turn;
#pragma unroll
        for (int pair = 0; pair < Columns / 2; pair++) {
            const double2 above = own.from_above[turn][pair][threadIdx.x % WARP];
            const double2 below = own.from_below[turn][pair][threadIdx.x % WARP];
            from_above[2 * pair] = above.x, from_above[2 * pair + 1] = above.y;
            from_below[2 * pair] = below.x, from_below[2 * pair + 1] = below.y;
        }
    }
};
#endif

template <int Rows, int Columns>
__global__ void __launch_bounds__(MAX_THREADS) wave_cluster(wave_grid grid, wave_pass pass) {
#if __CUDA_ARCH__ >= 900
    __shared__ Mailbox<Columns> mailboxes[MAX_THREADS / WARP];
    const int band = thread_in_line() / WARP;
    ClusterMail<Columns> mail(mailboxes, band, gridDim.x * blockDim.x / WARP);
    Patch<Rows, Columns> patch(grid, pass, band * Rows, threadIdx.x % WARP * Columns);
    cooperative_groups::this_cluster().sync(); /* Every block has started, and its barriers are ready. */
    patch.advance(pass.steps, mail);
    patch.store(grid, pass, {0, int(grid.ny), 0, int(grid.nx)});
    cooperative_groups::this_cluster().sync(); /* No block leaves while its mail is on the way. */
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
          blocks(klab_max(MIN_BLOCKS, klab_divide_up(grid.ny, warps * rows))) {}

    auto launch() const {
        const Kernel kernel = patch.columns == 2 ? kernel_of<2>(patch.rows) : kernel_of<4>(patch.rows);
        return make_launch("wave_cluster", kernel, line_of(blocks), line_of(warps * WARP));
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
        const double step = 150 + klab_divide_up(layout.warps, SCHEDULERS_PER_SM) * layout.patch.issue(call->device);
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
    .blocks = "128,256,64,32",
    .idea = "every step in one launch: a cluster of blocks holds the whole grid in registers",
    .knobs = {{"rows", 0, 1, 4, "rows a lane"}},
    .plan = plan,
};
