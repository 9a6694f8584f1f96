/* The GPU's ceilings of plain arithmetic and of the launch. */
#include "harness/ceilings/launches.cuh"

namespace {

/* ---- arithmetic ---- */

constexpr int CHAINS = 4;

template <typename T>
__global__ void ceiling_arithmetic(const T *in, T *out, ceiling_problem problem, T keep, T add) {
    const size_t first = size_t{blockIdx.x} * blockDim.x * CHAINS + threadIdx.x;
    T x[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        x[i] = first + i * blockDim.x < problem.n ? in[first + i * blockDim.x] : 0;
#pragma unroll 128 /* Every other instruction takes an FP32 FMA's turn to issue. */
    for (size_t round = 0; round < problem.rounds; round++)
        for (int i = 0; i < CHAINS; i++)
            x[i] = fma(keep, x[i], add);
    for (int i = 0; i < CHAINS; i++)
        if (first + i * blockDim.x < problem.n)
            out[first + i * blockDim.x] = x[i];
}

template <typename T>
auto arithmetic_launch(const klab_call *call) {
    return make_launch("ceiling_arithmetic", ceiling_arithmetic<T>, grid_for(call, CHAINS), call->block);
}

template <typename T>
klab_status arithmetic_run(const klab_call *call) {
    const ceiling_problem problem = ceiling_problem_of(call);
    const T keep = ceiling_keep(problem);
    return arithmetic_launch<T>(call).start(call->stream, buffer_of<T>(call, CEILING_IN),
                                            buffer_of<T>(call, CEILING_OUT), problem, keep, 1 - keep);
}

template <typename T>
constexpr klab_variant arithmetic_variant() {
    return {.name = "fma",
            .backend = KLAB_CUDA,
            .run = arithmetic_run<T>,
            .blocks = "128",
            .idea = "independent chains of fused multiply-adds",
            .plan = plan_of<arithmetic_launch<T>>};
}

/* ---- launch ---- */

__global__ void ceiling_launch(unsigned long long *count) {
    atomicAdd(count, 1); /* Its result is unused, so the thread does not wait for it. */
}

auto count_launch() {
    return make_launch("ceiling_launch", ceiling_launch, line_of(1), line_of(1));
}

klab_status launch_plan(const klab_call *call, klab_plan *plan) {
    count_launch().record(plan, ceiling_problem_of(call).n);
    return klab_ok();
}

klab_status launch_run(const klab_call *call) {
    for (size_t i = 0; i < ceiling_problem_of(call).n; i++)
        KLAB_TRY(count_launch().start(call->stream, buffer_of<unsigned long long>(call, 0)));
    return klab_ok();
}

} // namespace

const klab_variant ceiling_fp64_cuda = arithmetic_variant<double>();
const klab_variant ceiling_fp32_cuda = arithmetic_variant<float>();

const klab_variant ceiling_launch_cuda = {
    .name = "queued",
    .backend = KLAB_CUDA,
    .run = launch_run,
    .idea = "launches that wait in one stream",
    .plan = launch_plan,
};
