/* The tuned variant. An evaluation is three launches, each made ready while the one before runs:
 *
 *   1. move every point by its segment's correction, once, where the baseline does it for each pair;
 *   2. walk the strips (strip.cuh, patch.cuh), which leaves each row's sum of e D in its slot;
 *   3. add up each segment's slots (sums.cuh). Pairs within a segment cancel there. */
#include <algorithm>

#include "kernels/drift/patch.cuh"
#include "kernels/drift/sums.cuh"

namespace {

enum { DEPTH, BITS };

constexpr unsigned MAX_THREADS = 256, MOVE_THREADS = 256;

/* On an SM: as many as leave the walk its registers. */
template <int DIMS, typename Real>
constexpr int WALK_THREADS = DIMS == 2 ? 1024 : (sizeof(Real) == sizeof(float) ? 896 : 768);

/* Below this the launches take longer than doubles do, and a few pairs' rounding could exceed 1e-6 in floats. */
constexpr uint64_t FLOAT_PAIRS = 1 << 17;

constexpr size_t MAX_PARTS = 256;
constexpr size_t MAX_SUM_WARPS = 1 << 12; /* About what a large GPU runs at once. */

/* Corrections count from segment 0's, so that a constant in them costs no precision. */
template <int DIMS>
__global__ void drift_move_points(const float *coordinates, const uint32_t *segment_of, size_t points,
                                  const double *correction, size_t segments, double stretch, void *moved) {
    let_next_launch_start();
    const size_t place = thread_in_line();
    if (place >= points)
        return;
    const uint32_t segment = __ldcs(segment_of + place);
    Moved<DIMS> point;
    for (int axis = 0; axis < DIMS; axis++) {
        const double *d = correction + axis * segments;
        const double position = (__ldcs(coordinates + axis * points + place) + (d[segment] - d[0])) * stretch;
        point.high[axis] = float(position);
        point.low[axis] = float(position - point.high[axis]);
    }
    static_cast<Moved<DIMS> *>(moved)[place] = point;
}

struct Walk {
    const Strip *strips;
    size_t strip_count;
    const drift_column *lanes;
    const void *moved;
    const uint32_t *slot_of;
    void *slots; /* NULL without a gradient. */
    Values<1, double> *overlaps;
};

/* One tile does not earn back what it takes to share out the rows as patches. */
template <int DIMS, typename Real>
__device__ RowSums<DIMS, Real> walk_cheapest_way(bool is_sparse, unsigned rows, const Moved<DIMS> &own,
                                                 const TileReader<DIMS> &reader, Real *stage) {
    constexpr bool IN_FLOATS = sizeof(Real) == sizeof(float);
    const std::conditional_t<IN_FLOATS, Spread<DIMS>, Precise<DIMS>> anywhere = {};
    if (is_sparse)
        return walk_strip<true>(anywhere, own, reader, stage);
    if constexpr (IN_FLOATS) {
        Nearby<DIMS> nearby;
        bool is_near = true;
        for (int axis = 0; axis < DIMS; axis++) {
            nearby.origin[axis] = __shfl_sync(FULL_WARP, own.high[axis], WARP / 2);
            is_near &= fabsf(nearby.plane(own, axis)) <= Nearby<DIMS>::REACH;
        }
        if (__all_sync(FULL_WARP, int(is_near))) {
            if (reader.columns > int(WARP) && __all_sync(FULL_WARP, int(fits_patches(nearby, own))))
                return walk_in_patches(nearby, own, rows, reader, stage);
            return walk_strip<false>(nearby, own, reader, stage);
        }
    }
    return walk_strip<false>(anywhere, own, reader, stage);
}

template <int DIMS, typename Real>
__global__ void __launch_bounds__((WALK_THREADS<DIMS, Real>), 1) drift_walk_strips(Walk walk) {
    extern __shared__ float4 stages[];
    let_next_launch_start();
    const size_t index = warp_uniform(uint32_t(warp_in_line()));
    if (index >= walk.strip_count)
        return;
    const Strip strip = walk.strips[index];
    const uint32_t slot = __ldcs(walk.slot_of + index * WARP + lane_index());
    TileReader<DIMS> reader(strip, walk.lanes, static_cast<const Moved<DIMS> *>(walk.moved));

    await_launch_before();
    const Moved<DIMS> own = reader.moved[strip.group.own_point()];
    reader.fetch_partner();
    auto *stage = reinterpret_cast<Real *>(stages + threadIdx.x / WARP * (STAGE_FLOATS<DIMS> / 4));
    const RowSums<DIMS, Real> sums =
        walk_cheapest_way(warp_uniform(int{strip.is_sparse}), warp_uniform(strip.group.rows), own, reader, stage);
    if (walk.slots && strip.group.has_own_row())
        static_cast<Values<DIMS, Real> *>(walk.slots)[slot] = sums.pull;
    const Real overlap = warp_sum(strip.group.has_own_row() ? sums.overlap : 0);
    if (lane_index() == 0)
        walk.overlaps[index] = {overlap};
}

struct Kernels {
    const char *move_name, *walk_name, *sum_name;
    decltype(&drift_move_points<2>) move;
    decltype(&drift_walk_strips<2, float>) walk;
    decltype(&drift_sum_segments<2, float>) sum;
    size_t stage_bytes, moved_bytes, slot_bytes;
};

#define KERNELS(dims, Real)                                                                                            \
    Kernels {                                                                                                          \
        "drift_move_points<" #dims ">", "drift_walk_strips<" #dims ", " #Real ">",                                     \
            "drift_sum_segments<" #dims ", " #Real ">", drift_move_points<dims>, drift_walk_strips<dims, Real>,        \
            drift_sum_segments<dims, Real>, STAGE_FLOATS<dims> * sizeof(float), sizeof(Moved<dims>),                   \
            sizeof(Values<dims, Real>)                                                                                 \
    }

Kernels kernels_for(const klab_call *call, uint64_t pairs) {
    const bool flat = drift_dims(static_cast<const klab_drift_problem *>(call->problem)) == 2;
    if (call->knobs[BITS] ? call->knobs[BITS] == 64 : pairs < FLOAT_PAIRS)
        return flat ? KERNELS(2, double) : KERNELS(3, double);
    return flat ? KERNELS(2, float) : KERNELS(3, float);
}

auto move_launch(const Kernels &kernels, size_t points) {
    return make_launch(kernels.move_name, kernels.move, line_of(klab_divide_up(points, MOVE_THREADS)),
                       line_of(MOVE_THREADS));
}

auto walk_launch(const Kernels &kernels, klab_shape block, size_t strips) {
    return make_launch(kernels.walk_name, kernels.walk, line_of(klab_divide_up(strips * WARP, block.x)), block,
                       block.x / WARP * kernels.stage_bytes);
}

auto sum_launch(const Kernels &kernels, size_t threads) {
    return make_launch(kernels.sum_name, kernels.sum, line_of(klab_divide_up(threads, SUM_THREADS)),
                       line_of(SUM_THREADS));
}

struct Grouped {
    drift_pair_counts pair_counts;
    Tiles tiles;
    Kernels kernels;
    SumPlan sums;
    char *moved, *slots;
    Values<1, double> *overlaps;
};

/* A batch for each thread, if there are threads enough. */
SumShape shape_for(size_t values, size_t sums) {
    const size_t threads = klab_divide_up(values, BATCH);
    const size_t most = std::clamp(MAX_SUM_WARPS / sums, size_t{1}, MAX_PARTS);
    SumShape shape = {unsigned(std::clamp(klab_divide_up(threads, WARP), size_t{1}, most)), 1};
    while (shape.lanes < klab_min(threads, WARP))
        shape.lanes *= 2;
    return shape;
}

klab_status group(const klab_call *call, Grouped &state) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    Tiles &tiles = state.tiles;
    KLAB_TRY(build_tiles(call, size_t(call->knobs[DEPTH]), tiles, state.pair_counts));
    state.kernels = kernels_for(call, state.pair_counts.pairs);
    /* Whole warps, so that the segments' sums start on one. */
    const SumShape cost = {shape_for(tiles.strip_count, 1).parts, WARP};
    const SumShape segment = shape_for(tiles.largest_segment, problem->segments);
    state.sums = {cost, segment};
    KLAB_TRY(tiles.memory.take(state.moved, problem->points * state.kernels.moved_bytes));
    KLAB_TRY(tiles.memory.take(state.slots, tiles.strip_count * WARP * state.kernels.slot_bytes));
    KLAB_TRY(tiles.memory.take(state.overlaps, tiles.strip_count));
    KLAB_TRY(
        tiles.memory.take(state.sums.parts, (cost.parts + segment.parts * problem->segments) * drift_dims(problem)));
    KLAB_TRY(tiles.memory.take_zeros(state.sums.tickets, 1 + problem->segments));
    return klab_stream_wait(KLAB_CUDA, call->stream);
}

/* How many strips there are is known only once the pairs are grouped: this reckons with one for each group. */
klab_status plan(const klab_call *call, klab_plan *plan) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    if (call->knobs[BITS] % 32 != 0)
        return KLAB_FAIL(KLAB_REFUSED, "bits is 32 or 64");
    const Kernels kernels = kernels_for(call, problem->radius > 0 ? FLOAT_PAIRS : problem->pairs);
    walk_launch(kernels, call->block, klab_divide_up(problem->points, WARP)).record(plan);
    move_launch(kernels, problem->points).record(plan);
    sum_launch(kernels, WARP + problem->segments).record(plan);
    plan->cost = 1;
    return klab_ok();
}

klab_status run(const klab_call *call) {
    const auto *problem = static_cast<const klab_drift_problem *>(call->problem);
    const Grouped &state = *static_cast<const Grouped *>(call->state);
    const Tiles &tiles = state.tiles;
    auto *gradient = static_cast<double *>(call->buffers[KLAB_DRIFT_GRADIENT]);
    const bool has_pairs = tiles.strip_count > 0;
    if (has_pairs) {
        KLAB_TRY(move_launch(state.kernels, problem->points)
                     .start(call->stream, tiles.coordinates, tiles.segment_of, problem->points,
                            static_cast<const double *>(call->buffers[KLAB_DRIFT_CORRECTION]), problem->segments,
                            drift_stretch(problem->scale), state.moved));
        KLAB_TRY(start_closely(walk_launch(state.kernels, call->block, tiles.strip_count), call, true,
                               Walk{tiles.strips, tiles.strip_count, tiles.lanes, state.moved, tiles.slot_of,
                                    gradient ? state.slots : nullptr, state.overlaps}));
    }
    const size_t threads =
        state.sums.cost.threads() + (gradient ? state.sums.segment.threads() * problem->segments : 0);
    return start_closely(sum_launch(state.kernels, threads), call, has_pairs, state.sums, state.overlaps,
                         tiles.strip_count, state.slots, tiles.first_slot, problem->segments,
                         drift_gradient_factor(problem->scale), static_cast<double *>(call->buffers[KLAB_DRIFT_COST]),
                         gradient);
}

} // namespace

const klab_variant drift_cuda_tiles = {
    .name = "tiles",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,64,256",
    .idea = "no pair list: a warp takes 32 near points past their partners, under a bit mask",
    .knobs = {{"depth", 0, 1, 64, "the most tiles of 32 partners that one warp takes"},
              {"bits", 0, 32, 64, "32 or 64: the precision of a pair's arithmetic"}},
    .plan = plan,
    .open = CudaState<Grouped, group>::open,
    .close = CudaState<Grouped, group>::close,
    .tuning = "depth=1,2,3,4,6,8,16,64 bits=64", /* Floats on few pairs would be quick, and not always within 1e-6. */
};
