/* The tendency at the speed of a copy: 16 bytes a value.
 *
 *      ... | far_left  left | x0  x1 | right ...
 *
 * The state is one flat array, whatever k is, and a thread makes one aligned pair of it, x0 and x1. Its neighbours'
 * loads hit in L1. The pair's own load is issued before the division that finds its place in the member, which then
 * costs nothing: it runs while that load is in flight. Only a pair at a member's end has to look further. */
#include "base/device/launch.cuh"
#include "kernels/lorenz96/lorenz96_internal.h"

namespace {

__device__ double tendency_alone(const double *in, size_t at, size_t i, size_t k, double forcing) {
    return lorenz_tendency_at(in + (at - i), i, k, forcing);
}

/* `aligned` is false for buffers that start between pairs; then every value goes alone. */
__global__ void lorenz_tendency_pairs(const double *__restrict__ in, double *__restrict__ out, size_t k, size_t values,
                                      double forcing, bool aligned) {
    const size_t at = 2 * thread_in_line();
    if (at >= values)
        return;
    const bool is_pair = aligned && at + 1 < values;
    const double2 x = is_pair ? *reinterpret_cast<const double2 *>(in + at) : double2{};
    const size_t i = at % k;
    double2 f;
    if (is_pair && i >= 2 && i + 2 < k) {
        const double2 before = *reinterpret_cast<const double2 *>(in + at - 2);
        f = {(x.y - before.x) * before.y - x.x + forcing, (in[at + 2] - before.y) * x.x - x.y + forcing};
    } else {
        f.x = tendency_alone(in, at, i, k, forcing);
        f.y = at + 1 < values ? tendency_alone(in, at + 1, i + 1 < k ? i + 1 : 0, k, forcing) : 0;
    }
    if (is_pair) {
        *reinterpret_cast<double2 *>(out + at) = f;
        return;
    }
    out[at] = f.x;
    if (at + 1 < values)
        out[at + 1] = f.y;
}

auto launch_of(const klab_call *call) {
    const lorenz_model model = lorenz_model_of(call);
    const klab_shape grid = line_of(klab_divide_up(model.k * model.members, 2 * call->block.x));
    return make_launch("lorenz_tendency_pairs", lorenz_tendency_pairs, grid, call->block);
}

klab_status run(const klab_call *call) {
    const lorenz_model model = lorenz_model_of(call);
    const double *in = static_cast<const double *>(call->buffers[KLAB_LORENZ96_IN]);
    double *out = static_cast<double *>(call->buffers[KLAB_LORENZ96_OUT]);
    return launch_of(call).start(call->stream, in, out, model.k, model.k * model.members, model.forcing,
                                 aligned_for_pairs(in, out));
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_line_block(call->block));
    launch_of(call).record(plan);
    plan->cost = 1;
    return klab_ok();
}

} // namespace

const klab_variant lorenz_tendency_cuda_pairs = {
    .name = "pairs",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,64,256,512,1024",
    .idea = "16-byte accesses over the flat state; only a member's ends wrap",
    .plan = plan,
};
