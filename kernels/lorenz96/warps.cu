/* Every step in one launch, for members of up to 640 values.
 *
 *      lane  0  1  2  3 | 4  5  6  7 | ... | 28 29 30 31      k = 40 in slices of 10: a ring (ring.cuh) of four lanes a
 *            member 0     member 1           member 7         member, whose ends travel by shuffle.
 *
 * Device memory is read once and written once. Long slices spend the fewest shuffles a value, and suit a large
 * ensemble; short ones spread a small ensemble over more lanes, where a step's latency is all that counts. */
#include <utility>

#include "kernels/common/search.cuh"
#include "kernels/lorenz96/ring.cuh"

namespace {

enum { KNOB_VALUES };

constexpr unsigned MAX_THREADS = 256;
constexpr int MIN_VALUES = 2, MAX_VALUES = 20; /* 20 values of three arrays take 120 registers. */

struct ShuffleExchange {
    unsigned left_lane, right_lane;

    __device__ Ends operator()(Ends own) const {
        return {__shfl_sync(FULL_WARP, own.far_left, left_lane), __shfl_sync(FULL_WARP, own.left, left_lane),
                __shfl_sync(FULL_WARP, own.right, right_lane)};
    }
};

template <klab_lorenz96_scheme Scheme, int V>
__global__ void __launch_bounds__(MAX_THREADS, V > 16 ? 1 : 2)
    lorenz_warps(lorenz_pass pass, StepWeights weights, RingShape ring, unsigned k, size_t members) {
    extern __shared__ double buffers[];
    const unsigned lane = threadIdx.x % WARP, rings = WARP / ring.threads;
    const size_t first_member = thread_in_line() / WARP * rings;
    if (first_member >= members)
        return;
    /* A warp's members are adjacent in memory. */
    const unsigned warp_members = klab_min(rings, members - first_member);
    double *buffer = buffers + threadIdx.x / WARP * padded(WARP * V);
    fill_buffer<V>(buffer, warp_members * k, lane, WARP, [&](unsigned i) { return pass.in[first_member * k + i]; });
    __syncwarp();

    const unsigned member = lane / ring.threads, position = lane % ring.threads;
    ShuffleExchange exchange = {position > 0 ? lane - 1 : lane + ring.threads - 1,
                                position + 1 < ring.threads ? lane + 1 : lane - position};
    Slice<V> slice(buffer, member * k, ring, position, member < warp_members);
    slice.template advance<Scheme>(pass.steps, ring, weights, exchange);

    slice.store(buffer);
    __syncwarp();
    drain_buffer<V>(buffer, 0, warp_members * k, lane, WARP, pass.out + first_member * k);
}

using Kernel = void (*)(lorenz_pass, StepWeights, RingShape, unsigned, size_t);

template <int... Offsets>
Kernel kernel_of(klab_lorenz96_scheme scheme, size_t values, std::integer_sequence<int, Offsets...>) {
    const Kernel kernels[] = {KERNEL_FOR_SCHEME(lorenz_warps, scheme, MIN_VALUES + Offsets)...};
    return kernels[values - MIN_VALUES];
}

auto launch_of(lorenz_model model, klab_shape block, size_t values) {
    const size_t warps = block.x / WARP, block_members = WARP / RingShape(model.k, values).threads * warps;
    return make_launch(
        "lorenz_warps", kernel_of(model.scheme, values, std::make_integer_sequence<int, MAX_VALUES - MIN_VALUES + 1>()),
        line_of(klab_divide_up(model.members, block_members)), block, warps * padded(WARP * values) * sizeof(double));
}

klab_status run_pass(const klab_call *call, lorenz_model model, lorenz_pass pass) {
    const size_t values = call->knobs[KNOB_VALUES];
    return launch_of(model, call->block, values)
        .start(call->stream, pass, StepWeights(model), RingShape(model.k, values), model.k, model.members);
}

klab_status run(const klab_call *call) {
    return lorenz_run_passes(call, lorenz_model_of(call).steps, run_pass);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    const lorenz_model model = lorenz_model_of(call);
    const double bytes = 16.0 * model.k * model.members;
    for (const int values : knob_values(call, KNOB_VALUES)) {
        if (model.k > WARP * values || !RingShape::possible(model.k, values))
            continue;
        const size_t blocks = launch_of(model, call->block, values).launch.grid.x;
        /* Uneven slices select their last value. */
        const ExchangeClocks exchange = model.k % values ? ExchangeClocks{18, 28, 10} : ExchangeClocks{11, 28, 7};
        const double step = ring_step_cost(call->device, model, blocks, call->block.x, values, exchange);
        offer(plan, COST_LAUNCH + model.steps * step + cost_of_bytes(call->device, bytes, bytes), {values});
    }
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "a member of %zu values does not fit one warp's slices", model.k);
    launch_of(model, call->block, plan->knobs[KNOB_VALUES]).record(plan);
    return klab_ok();
}

} // namespace

const klab_variant lorenz_step_cuda_warps = {
    .name = "warps",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,32,64,256",
    .idea = "every step in one launch: a few lanes hold a member in registers",
    .knobs = {{"values", 0, MIN_VALUES, MAX_VALUES, "values a lane"}},
    .plan = plan,
};
