/* Many steps a pass, for members too long for a warp.
 *
 *      |<- 2 reach ->|<------------- kept ------------->|<- reach ->|        reach = stages x steps a pass
 *
 * A block is one ring (ring.cuh), whose ends travel through shared memory with one barrier a stage. A member that fits
 * is the ring itself, and takes every step in one launch. A longer one is cut into tiles. A tile's ends are joined
 * too, wrongly, and the error eats two values on the left and one on the right each stage: that is the halo. */
#include "kernels/common/overlap.cuh"
#include "kernels/common/passes.cuh"
#include "kernels/common/prefetch.cuh"
#include "kernels/common/search.cuh"
#include "kernels/lorenz96/ring.cuh"

namespace {

enum { KNOB_VALUES, KNOB_DEPTH };

constexpr unsigned MAX_THREADS = 256; /* Two such blocks an SM: one computes while the other is at its barrier. */

/* Two sets, used in turn: a thread may post the next stage's ends while a slower one still reads the last. */
struct Halos {
    double far_left[2][MAX_THREADS], left[2][MAX_THREADS], right[2][MAX_THREADS];
};

struct SharedExchange {
    Halos &halos;
    unsigned left_thread, right_thread, turn;

    __device__ Ends operator()(Ends own) {
        turn ^= 1;
        halos.far_left[turn][threadIdx.x] = own.far_left;
        halos.left[turn][threadIdx.x] = own.left;
        halos.right[turn][threadIdx.x] = own.right;
        __syncthreads();
        return {halos.far_left[turn][left_thread], halos.left[turn][left_thread], halos.right[turn][right_thread]};
    }
};

/* How a pass cuts each member. */
struct Cut {
    size_t k, tiles;
    unsigned length, halo, kept; /* `halo` is the one on the left. */

    /* `kept` is zero if the halo leaves nothing. */
    Cut(lorenz_model model, size_t capacity, size_t steps) : k(model.k), tiles(1), length(k), halo(0), kept(k) {
        if (k <= capacity)
            return;
        const size_t reach = klab_min(lorenz_stages(model.scheme) * steps, capacity);
        length = capacity;
        halo = 2 * reach;
        kept = 3 * reach < capacity ? capacity - 3 * reach : 0;
        tiles = kept ? klab_divide_up(k, kept) : 0;
    }
};

/* What a block keeps: `kept` values from `start`, in the member that begins at `member`. */
struct Tile {
    size_t member, start;
    unsigned kept;

    __device__ Tile(const Cut &cut, unsigned block)
        : member(block / unsigned(cut.tiles) * cut.k), start(size_t{block % unsigned(cut.tiles)} * cut.kept),
          kept(klab_min(cut.kept, cut.k - start)) {}
};

template <klab_lorenz96_scheme Scheme, int V>
__global__ void __launch_bounds__(MAX_THREADS, 2)
    lorenz_tiles(lorenz_pass pass, StepWeights weights, RingShape ring, Cut cut, unsigned tiles_ahead) {
    __shared__ Halos halos;
    extern __shared__ double buffer[];
    const Tile tile(cut, blockIdx.x);
    await_launch_before();

    /* A tile is no longer than its member, so an index wraps at most once. */
    const size_t first = tile.start >= cut.halo ? tile.start - cut.halo : tile.start + cut.k - cut.halo;
    const double *in = pass.in + tile.member + first;
    const unsigned unwrapped = klab_min(cut.k - first, cut.length);
    fill_buffer<V>(buffer, cut.length, threadIdx.x, blockDim.x,
                   [&](unsigned i) { return in[ptrdiff_t(i < unwrapped ? i : i - cut.k)]; });
    __syncthreads();

    /* A block that starts a little later then finds its tile in L2. */
    if (blockIdx.x + tiles_ahead < gridDim.x) {
        const Tile later(cut, blockIdx.x + tiles_ahead);
        prefetch_lines(pass.in + later.member + later.start, later.kept * sizeof(double));
    }

    const unsigned position = threadIdx.x;
    SharedExchange exchange = {halos, position > 0 ? position - 1 : ring.threads - 1,
                               position + 1 < ring.threads ? position + 1 : 0, 0};
    Slice<V> slice(buffer, 0, ring, position, position < ring.threads);
    slice.template advance<Scheme>(pass.steps, ring, weights, exchange);

    slice.store(buffer);
    __syncthreads();
    drain_buffer<V>(buffer, cut.halo, tile.kept, threadIdx.x, blockDim.x, pass.out + tile.member + tile.start);
}

using Kernel = void (*)(lorenz_pass, StepWeights, RingShape, Cut, unsigned);

/* NULL for a slice that is not built. */
Kernel kernel_of(klab_lorenz96_scheme scheme, size_t values) {
    switch (values) {
    case 4:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 4);
    case 6:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 6);
    case 8:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 8);
    case 10:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 10);
    case 12:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 12);
    case 14:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 14);
    case 16:
        return KERNEL_FOR_SCHEME(lorenz_tiles, scheme, 16);
    default:
        return nullptr;
    }
}

auto launch_of(lorenz_model model, klab_shape block, size_t values, Cut cut) {
    return make_launch("lorenz_tiles", kernel_of(model.scheme, values), line_of(cut.tiles * model.members), block,
                       padded(block.x * values) * sizeof(double));
}

size_t depth_of(lorenz_model model, size_t capacity, size_t depth) {
    return model.k <= capacity ? model.steps : depth;
}

klab_status run_pass(const klab_call *call, lorenz_model model, lorenz_pass pass) {
    const size_t values = call->knobs[KNOB_VALUES];
    const Cut cut(model, call->block.x * values, pass.steps);
    return start_closely(launch_of(model, call->block, values, cut), call, pass.follows, pass, StepWeights(model),
                         RingShape(cut.length, values), cut, call->device->processors);
}

klab_status run(const klab_call *call) {
    const size_t capacity = call->block.x * call->knobs[KNOB_VALUES];
    return lorenz_run_passes(call, depth_of(lorenz_model_of(call), capacity, call->knobs[KNOB_DEPTH]), run_pass);
}

void offer_depths(const klab_call *call, klab_plan *plan, int values) {
    const lorenz_model model = lorenz_model_of(call);
    const size_t capacity = call->block.x * values;
    if (!kernel_of(model.scheme, values) || !RingShape::possible(klab_min(model.k, capacity), values))
        return;
    const double bytes = 16.0 * model.k * model.members;
    for (const int knob : knob_values(call, KNOB_DEPTH)) {
        const size_t depth = depth_of(model, capacity, knob);
        const Cut cut(model, capacity, pass_steps(model.steps, depth, 0));
        if (cut.kept == 0)
            continue;
        /* Uneven slices select their last value. */
        const ExchangeClocks exchange = cut.length % values ? ExchangeClocks{34, 66, 83} : ExchangeClocks{18, 66, 22};
        const double step =
            ring_step_cost(call->device, model, cut.tiles * model.members, call->block.x, values, exchange);
        /* Other blocks' arithmetic hides about half of a block's loading and storing. */
        const double pass = 3900 + cost_of_bytes(call->device, 0.56 * bytes, bytes);
        offer(plan, 1700 + pass_count(model.steps, depth) * pass + model.steps * step, {values, knob});
    }
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    for (const int values : knob_values(call, KNOB_VALUES))
        offer_depths(call, plan, values);
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "values must be even and able to share out the member, and a tile must be "
                                       "longer than its halo");
    const lorenz_model model = lorenz_model_of(call);
    const size_t values = plan->knobs[KNOB_VALUES], capacity = call->block.x * values;
    const size_t depth = depth_of(model, capacity, plan->knobs[KNOB_DEPTH]);
    record_passes(plan, model.steps, depth,
                  [&](size_t length) { return launch_of(model, call->block, values, Cut(model, capacity, length)); });
    plan->scratch_bytes = lorenz_pass_scratch(model, depth);
    return klab_ok();
}

} // namespace

const klab_variant lorenz_step_cuda_tiles = {
    .name = "tiles",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "256,32,64,128",
    .idea = "many steps a pass: a block holds a member, or a stretch of one and its halo, in registers",
    .knobs = {{"values", 0, 4, 16, "values a thread"}, {"depth", 0, 1, 128, "steps a pass"}},
    .plan = plan,
    .tuning = "values=4..16:2 depth=2,4,7,10,13,17,20,25,34,50,100",
};
