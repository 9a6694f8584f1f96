/* The original's method: a thread per pair gathers both points, stores -e for a reduction, and adds to the gradient
 * with float atomics, whose order changes from run to run. */
#include <cub/device/device_reduce.cuh>

#include "kernels/drift/device_array.cuh"

namespace {

constexpr size_t PAIRS_PER_LAUNCH = size_t{1} << 24;
constexpr unsigned THREADS = 256;

struct Inputs {
    const float *coordinates;
    const uint32_t *segment_of;
    size_t points, segments;
};

template <int DIMS>
__global__ void drift_pair_atomics(Inputs in, const uint2 *pair_list, size_t pairs, const float *correction,
                                   float scale, float *work, float *gradient) {
    const size_t pair = thread_in_line();
    if (pair >= pairs)
        return;
    const size_t i = pair_list[pair].x, j = pair_list[pair].y;
    const size_t a = in.segment_of[i], b = in.segment_of[j];
    float separation[DIMS];
    float squared = 0;
    for (int axis = 0; axis < DIMS; axis++) {
        const float *p = in.coordinates + axis * in.points;
        const float *d = correction + axis * in.segments;
        separation[axis] = (p[i] - p[j]) + (d[a] - d[b]);
        squared += separation[axis] * separation[axis];
    }
    const float e = expf(-squared / scale);
    work[pair] = -e;
    if (!gradient || a == b)
        return;
    for (int axis = 0; axis < DIMS; axis++) {
        const float pull = 2 * e * separation[axis] / scale;
        atomicAdd(gradient + axis * in.segments + a, pull);
        atomicAdd(gradient + axis * in.segments + b, -pull);
    }
}

__global__ void drift_to_floats(const double *correction, size_t unknowns, size_t segments, float *rounded,
                                float *gradient) {
    const size_t i = thread_in_line();
    if (i < unknowns) {
        rounded[i] = float(correction[i] - correction[i - i % segments]);
        gradient[i] = 0;
    }
}

__global__ void drift_to_doubles(const double *launch_costs, size_t launches, const float *rounded, size_t unknowns,
                                 double *cost, double *gradient) {
    const size_t i = thread_in_line();
    if (gradient && i < unknowns)
        gradient[i] = rounded[i];
    if (i > 0)
        return;
    double sum = 0;
    for (size_t launch = 0; launch < launches; launch++)
        sum += launch_costs[launch];
    *cost = sum;
}

__global__ void drift_find_bad_pair(const uint2 *pair_list, size_t pairs, size_t points, unsigned long long *first) {
    const size_t pair = thread_in_line();
    if (pair < pairs && max(pair_list[pair].x, pair_list[pair].y) >= points)
        atomicMin(first, static_cast<unsigned long long>(pair));
}

__global__ void drift_count_listed_links(const uint2 *pair_list, size_t pairs, const uint32_t *segment_of,
                                         uint64_t *links) {
    const size_t pair = thread_in_line();
    if (pair >= pairs)
        return;
    const uint32_t a = segment_of[pair_list[pair].x], b = segment_of[pair_list[pair].y];
    if (a != b) {
        atomicAdd(reinterpret_cast<unsigned long long *>(links + a), 1ULL);
        atomicAdd(reinterpret_cast<unsigned long long *>(links + b), 1ULL);
    }
}

struct Uploaded {
    drift_pair_counts pair_counts;
    DeviceArray<float> coordinates, correction, gradient, work;
    DeviceArray<uint32_t> segment_of;
    DeviceArray<uint2> pair_list;
    DeviceArray<double> launch_costs;
    DeviceArray<char> reduction;
    size_t reduction_bytes;
};

/* With NULL `space` it sets `bytes`. */
klab_status reduce(void *space, size_t &bytes, const float *work, size_t count, double *sum, klab_stream stream) {
    return klab_cuda_status(cub::DeviceReduce::Sum(space, bytes, work, sum, int(count), stream), "summing the cost");
}

klab_status upload(const klab_call *call, Uploaded &state) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    const klab_stream stream = call->stream;
    const size_t longest = klab_min(problem->pairs, PAIRS_PER_LAUNCH);
    ReadPoints points;
    KLAB_TRY(points.read(call));
    size_t room = 0;
    KLAB_TRY(room_on_device(problem, &room));
    KLAB_TRY(drift_require_room(problem, problem->pairs,
                                klab_sum(klab_product(problem->pairs, sizeof(uint2)), longest * sizeof(float)), room));
    KLAB_TRY(state.pair_list.copy_of(call->buffers[KLAB_DRIFT_PAIR_LIST], problem->pairs, stream));
    KLAB_TRY(check_pairs_on_device(problem, state.pair_list, stream));
    KLAB_TRY(state.coordinates.copy_of(points.coordinates, drift_dims(problem) * problem->points, stream));
    KLAB_TRY(state.segment_of.copy_of(points.segment_of, problem->points, stream));
    KLAB_TRY(state.correction.reserve(drift_unknowns(problem)));
    KLAB_TRY(state.gradient.reserve(drift_unknowns(problem)));
    KLAB_TRY(state.work.reserve(longest));
    KLAB_TRY(state.launch_costs.reserve(klab_divide_up(problem->pairs, PAIRS_PER_LAUNCH)));
    KLAB_TRY(reduce(nullptr, state.reduction_bytes, state.work, longest, state.launch_costs, stream));
    KLAB_TRY(state.reduction.reserve(state.reduction_bytes));

    DeviceArray<uint64_t> links;
    KLAB_TRY(links.zeros(problem->segments, stream));
    KLAB_TRY(start_for(problem->pairs, stream, drift_count_listed_links, state.pair_list, problem->pairs,
                       state.segment_of, links));
    return links.fetch(state.pair_counts.links, problem->segments, stream);
}

auto pair_launch(const klab_call *call, size_t pairs) {
    const bool flat = drift_dims(static_cast<const klab_drift_problem *>(call->problem)) == 2;
    return make_launch(flat ? "drift_pair_atomics<2>" : "drift_pair_atomics<3>",
                       flat ? drift_pair_atomics<2> : drift_pair_atomics<3>,
                       line_of(klab_divide_up(klab_max(pairs, 1), call->block.x)), call->block);
}

template <typename Kernel>
auto unknown_launch(const char *name, Kernel kernel, const klab_drift_problem *problem) {
    return make_launch(name, kernel, line_of(klab_divide_up(drift_unknowns(problem), THREADS)), line_of(THREADS));
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    if (problem->radius > 0)
        return KLAB_FAIL(KLAB_REFUSED, "takes a pair list, not a radius");
    KLAB_TRY(require_line_block(call->block));
    pair_launch(call, klab_min(problem->pairs, PAIRS_PER_LAUNCH))
        .record(plan, klab_divide_up(problem->pairs, PAIRS_PER_LAUNCH));
    unknown_launch("drift_to_floats", drift_to_floats, problem).record(plan);
    unknown_launch("drift_to_doubles", drift_to_doubles, problem).record(plan);
    return klab_ok();
}

klab_status run(const klab_call *call) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    const Uploaded &state = *static_cast<const Uploaded *>(call->state);
    auto *gradient = static_cast<double *>(call->buffers[KLAB_DRIFT_GRADIENT]);
    const Inputs inputs = {state.coordinates, state.segment_of, problem->points, problem->segments};
    KLAB_TRY(unknown_launch("drift_to_floats", drift_to_floats, problem)
                 .start(call->stream, static_cast<const double *>(call->buffers[KLAB_DRIFT_CORRECTION]),
                        drift_unknowns(problem), problem->segments, state.correction, state.gradient));
    size_t launches = 0;
    for (size_t first = 0; first < problem->pairs; first += PAIRS_PER_LAUNCH, launches++) {
        const size_t pairs = klab_min(problem->pairs - first, PAIRS_PER_LAUNCH);
        size_t bytes = state.reduction_bytes;
        KLAB_TRY(pair_launch(call, pairs)
                     .start(call->stream, inputs, state.pair_list + first, pairs, state.correction,
                            float(problem->scale), state.work, gradient ? &state.gradient[0] : nullptr));
        KLAB_TRY(reduce(state.reduction, bytes, state.work, pairs, state.launch_costs + launches, call->stream));
    }
    return unknown_launch("drift_to_doubles", drift_to_doubles, problem)
        .start(call->stream, state.launch_costs, launches, state.gradient, drift_unknowns(problem),
               static_cast<double *>(call->buffers[KLAB_DRIFT_COST]), gradient);
}

} // namespace

klab_status check_pairs_on_device(const klab_drift_problem *problem, const uint2 *pair_list, klab_stream stream) {
    unsigned long long first = ULLONG_MAX;
    DeviceArray<unsigned long long> found;
    KLAB_TRY(found.copy_of(&first, 1, stream));
    KLAB_TRY(start_for(problem->pairs, stream, drift_find_bad_pair, pair_list, problem->pairs, problem->points, found));
    KLAB_TRY(found.fetch(&first, 1, stream));
    return first == ULLONG_MAX ? klab_ok() : drift_bad_pair(problem, first);
}

const klab_variant drift_cuda_baseline = {
    .name = "baseline",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,512",
    .idea = "the original: a thread per pair, a reduction for the cost, and float atomics for the gradient",
    .plan = plan,
    .open = CudaState<Uploaded, upload>::open,
    .close = CudaState<Uploaded, upload>::close,
};
