/* The order of the points: along the curve, and with a list, cluster by cluster.
 *
 * The curve cuts through clusters and mixes their pieces, and a group of such pieces walks the partners of them all. So
 * the points that a list connects are kept together. They are found by union-find, in one pass over the pairs. */
#include "kernels/drift/curve.h"
#include "kernels/drift/tiles.cuh"

namespace {

constexpr size_t POINTS_PER_THREAD = 16;

/* A block takes this many pairs in turn, so that it finds most of them already joined by those before. */
constexpr size_t PAIRS_PER_THREAD = 64;

/* What is learnt of the inputs. All of it only grows, from zero. */
struct Survey {
    uint32_t highest[KLAB_DRIFT_MAX_DIMS], negated_lowest[KLAB_DRIFT_MAX_DIMS]; /* As ranks. */
    uint32_t last_segment, last_point;
    uint32_t squared_reach; /* As a rank. */
};

/* Ranks are ordered as their floats are, with NaNs beyond the infinities. */
__device__ uint32_t rank_of(float value) {
    const uint32_t bits = __float_as_uint(value);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

float value_of(uint32_t rank) {
    const uint32_t bits = rank >> 31 ? rank ^ 1u << 31 : ~rank;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

__device__ void raise_to(uint32_t *most, uint32_t own) {
    own = warp_max(own);
    if (lane_index() == 0 && own > *most)
        atomicMax(most, own);
}

/* Every point starts as a cluster of its own. */
__global__ void drift_survey_points(Cloud cloud, const uint32_t *segment_of, uint32_t *parents, Survey *survey) {
    const size_t threads = size_t{gridDim.x} * blockDim.x;
    for (int axis = 0; axis < cloud.dims; axis++) {
        uint32_t highest = 0, negated_lowest = 0;
        for (size_t i = thread_in_line(); i < cloud.points; i += threads) {
            const uint32_t rank = rank_of(cloud.coordinates[axis * cloud.points + i]);
            highest = max(highest, rank);
            negated_lowest = max(negated_lowest, ~rank);
        }
        raise_to(survey->highest + axis, highest);
        raise_to(survey->negated_lowest + axis, negated_lowest);
    }
    uint32_t last_segment = 0;
    for (size_t i = thread_in_line(); i < cloud.points; i += threads) {
        last_segment = max(last_segment, segment_of[i]);
        parents[i] = uint32_t(i);
    }
    raise_to(&survey->last_segment, last_segment);
}

/* A parent is always a lower point, so a cluster's root is its lowest, whoever came first. Halves the path. */
__device__ uint32_t root_of(volatile uint32_t *parents, uint32_t point) {
    for (uint32_t parent = parents[point]; parent != point; parent = parents[point]) {
        const uint32_t grandparent = parents[parent];
        if (grandparent == parent)
            return parent;
        parents[point] = grandparent;
        point = grandparent;
    }
    return point;
}

__device__ void join(uint32_t *parents, uint32_t a, uint32_t b) {
    if (parents[a] == parents[b]) /* Values from the cache will do: what was joined stays so. */
        return;
    do {
        a = root_of(parents, a);
        b = root_of(parents, b);
    } while (a != b && atomicCAS(parents + max(a, b), max(a, b), min(a, b)) != max(a, b));
}

__global__ void drift_survey_pairs(Cloud cloud, const uint2 *pair_list, size_t pairs, uint32_t *parents,
                                   Survey *survey) {
    const size_t first = blockIdx.x * PAIRS_PER_THREAD * SETUP_THREADS;
    const size_t end = klab_min(first + PAIRS_PER_THREAD * SETUP_THREADS, pairs);
    uint32_t last_point = 0;
    float squared_reach = 0;
    for (size_t i = first + threadIdx.x; i < end; i += SETUP_THREADS) {
        const uint2 pair = __ldcs(pair_list + i);
        last_point = max(last_point, max(pair.x, pair.y));
        if (last_point >= cloud.points)
            break;
        squared_reach = fmaxf(squared_reach, cloud.squared_distance(pair.x, pair.y));
        join(parents, pair.x, pair.y);
    }
    raise_to(&survey->last_point, last_point);
    raise_to(&survey->squared_reach, rank_of(squared_reach));
}

__global__ void drift_curve_keys(drift_curve curve, Cloud cloud, uint64_t *keys, uint32_t *indices) {
    const size_t i = thread_in_line();
    if (i < cloud.points) {
        keys[i] = curve_key(curve, cloud.coordinates + i, cloud.points);
        indices[i] = uint32_t(i);
    }
}

__global__ void drift_invert(const uint32_t *original, size_t points, uint32_t *place_of) {
    if (thread_in_line() < points)
        place_of[original[thread_in_line()]] = uint32_t(thread_in_line());
}

/* The clusters follow each other as their roots do along the curve. */
__global__ void drift_cluster_keys(const uint32_t *original, size_t points, uint32_t *parents, const uint32_t *place_of,
                                   uint64_t *keys) {
    if (thread_in_line() < points)
        keys[thread_in_line()] = place_of[root_of(parents, original[thread_in_line()])];
}

__global__ void drift_reorder(Cloud cloud, const uint32_t *segment_of, const uint32_t *original,
                              float *sorted_coordinates, uint32_t *sorted_segments) {
    const size_t place = thread_in_line();
    if (place >= cloud.points)
        return;
    const size_t i = original[place];
    for (int axis = 0; axis < cloud.dims; axis++)
        sorted_coordinates[axis * cloud.points + place] = cloud.coordinates[axis * cloud.points + i];
    sorted_segments[place] = segment_of[i];
}

/* The points are valid if the corners of their box are. Only if not are they fetched, to name the first bad one. */
klab_status check_points(const klab_call *call, const Survey &survey, drift_points &bounds) {
    klab_drift_problem box = *static_cast<const klab_drift_problem *>(call->problem);
    float corners[2 * KLAB_DRIFT_MAX_DIMS];
    box.points = 2;
    for (int axis = 0; axis < drift_dims(&box); axis++) {
        corners[2 * axis] = value_of(~survey.negated_lowest[axis]);
        corners[2 * axis + 1] = value_of(survey.highest[axis]);
    }
    if (survey.last_segment < box.segments && !klab_failed(drift_points_bound(&box, corners, &bounds)))
        return klab_ok();
    return ReadPoints().read(call);
}

klab_status survey_inputs(const klab_call *call, const Cloud &cloud, const uint32_t *segment_of, const uint2 *pair_list,
                          uint32_t *parents, Arena scratch, Order &order) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    Survey survey, *on_device = nullptr;
    KLAB_TRY(scratch.take_zeros(on_device, 1));
    KLAB_TRY(start_for(klab_divide_up(cloud.points, POINTS_PER_THREAD), call->stream, drift_survey_points, cloud,
                       segment_of, parents, on_device));
    KLAB_TRY(start_for(klab_divide_up(problem->pairs, PAIRS_PER_THREAD), call->stream, drift_survey_pairs, cloud,
                       pair_list, problem->pairs, parents, on_device));
    KLAB_TRY(copy_now(&survey, on_device, 1, call->stream));

    drift_points bounds = {};
    KLAB_TRY(check_points(call, survey, bounds));
    if (survey.last_point >= cloud.points)
        return check_pairs_on_device(problem, pair_list, call->stream);
    order.curve = curve_for(problem, &bounds);
    order.squared_reach = problem->pairs ? value_of(survey.squared_reach) : float(problem->radius * problem->radius);
    return klab_ok();
}

} // namespace

klab_status order_points(const klab_call *call, const uint2 *pair_list, Arena &lasting, Tiles &tiles, Order &order) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    const klab_stream stream = call->stream;
    const size_t points = problem->points;
    const int dims = drift_dims(problem);
    KLAB_TRY(lasting.take(order.keys, points));
    KLAB_TRY(lasting.take(order.original, points));

    Arena scratch = lasting.remainder();
    float *coordinates = nullptr;
    uint32_t *segment_of = nullptr, *parents = nullptr, *indices = nullptr;
    uint64_t *keys = nullptr;
    KLAB_TRY(scratch.take_copy(coordinates, call->buffers[KLAB_DRIFT_COORDINATES], dims * points));
    KLAB_TRY(scratch.take_copy(segment_of, call->buffers[KLAB_DRIFT_SEGMENT_OF], points));
    KLAB_TRY(scratch.take(parents, points));
    KLAB_TRY(scratch.take(indices, points));
    KLAB_TRY(scratch.take(keys, points));
    const Cloud cloud = {dims, points, coordinates};
    KLAB_TRY(survey_inputs(call, cloud, segment_of, pair_list, parents, scratch.remainder(), order));

    order.by_cluster = problem->pairs > 0;
    uint32_t *along_curve = order.by_cluster ? indices : order.original;
    uint32_t *other = order.by_cluster ? order.original : indices;
    KLAB_TRY(start_for(points, stream, drift_curve_keys, order.curve, cloud, keys, other));
    KLAB_TRY(sort_by_key(keys, order.keys, other, along_curve, points, dims * CURVE_BITS, scratch.remainder()));
    if (order.by_cluster) {
        KLAB_TRY(start_for(points, stream, drift_invert, along_curve, points, other));
        KLAB_TRY(start_for(points, stream, drift_cluster_keys, along_curve, points, parents, other, keys));
        KLAB_TRY(sort_by_key(keys, order.keys, along_curve, order.original, points, bits_to_hold(points - 1),
                             scratch.remainder()));
    }
    return start_for(points, stream, drift_reorder, cloud, segment_of, order.original, tiles.coordinates,
                     tiles.segment_of);
}
