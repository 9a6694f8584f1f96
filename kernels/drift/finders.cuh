/* Two ways for a warp to find a group's columns. Each `scan` calls `emit` from all lanes at once, with a column in
 * each; one without rows is none. */
#ifndef KLAB_KERNELS_DRIFT_FINDERS_CUH
#define KLAB_KERNELS_DRIFT_FINDERS_CUH

#include "kernels/drift/curve.h"
#include "kernels/drift/pieces.cuh"

/* Tests the points of every cell that borders on a row's, in double precision, as the CPU does. */
struct RadiusFinder {
    drift_curve curve;
    double radius;
    Cloud cloud;
    const uint64_t *keys;

    __device__ double3 position(size_t place) const {
        const float *x = cloud.coordinates + place;
        return {x[0], x[cloud.points], cloud.dims == 3 ? x[2 * cloud.points] : 0};
    }

    __device__ drift_column test(Group group, const double3 *rows, uint32_t point) const {
        const double3 p = position(point);
        uint32_t near = 0;
#pragma unroll 8
        for (unsigned row = 0; row < WARP; row++) {
            const double dx = rows[row].x - p.x, dy = rows[row].y - p.y, dz = rows[row].z - p.z;
            near |= uint32_t{dx * dx + dy * dy + dz * dz <= radius * radius} << row;
        }
        const uint32_t real_rows = FULL_WARP >> (WARP - group.rows);
        const uint32_t itself = point - group.first < WARP ? 1u << (point - group.first) : 0;
        return {point, near & real_rows & ~itself};
    }

    static __device__ drift_cell cell_of_lane(drift_cell own, int lane) {
        for (uint32_t &at : own.at)
            at = __shfl_sync(FULL_WARP, at, lane);
        return own;
    }

    template <typename Emit>
    __device__ void scan(size_t /* index */, Group group, Emit emit) const {
        __shared__ double3 block_rows[SETUP_THREADS];
        const int lane = int(lane_index());
        const double3 *rows = block_rows + threadIdx.x - lane;
        block_rows[threadIdx.x] = position(group.own_point());
        __syncwarp();

        const drift_cell own = curve_cell(curve, cloud.coordinates + group.own_point(), cloud.points);
        const bool repeats = cells_within(own, cell_of_lane(own, max(lane - 1, 0)), 0) && lane > 0;
        for (unsigned firsts = __ballot_sync(FULL_WARP, int(!repeats)); firsts; firsts &= firsts - 1) {
            const int first = __ffs(firsts) - 1;
            const drift_cell cell = cell_of_lane(own, first);
            const int neighbours = cell_neighbour_count(curve);
            const drift_run run =
                cell_points(curve, cell_neighbour(curve, cell, lane % neighbours), keys, cloud.points);
            for (int i = 0; i < neighbours; i++) {
                const bool had_it = lane < first && cells_within(cell_neighbour(curve, cell, i), own, 1);
                if (__any_sync(FULL_WARP, int(had_it)))
                    continue;
                const uint32_t end = __shfl_sync(FULL_WARP, run.end, i);
                for (uint32_t begin = __shfl_sync(FULL_WARP, run.begin, i); begin < end; begin += WARP)
                    emit(begin + lane < end ? test(group, rows, begin + lane) : drift_column{});
            }
        }
    }
};

/* Puts each column together from its sorted pieces. */
struct ListFinder {
    PieceFormat format;
    const uint64_t *pieces;
    size_t count;

    __device__ bool continues_column(size_t i) const {
        return i > 0 && i < count && format.share_column(pieces[i - 1], pieces[i]);
    }

    __device__ drift_column column_from(Group group, size_t i, bool &has_repeats) const {
        drift_column column = {format.point(pieces[i]), 0};
        do {
            const uint32_t rows = format.rows(pieces[i], group);
            has_repeats |= (column.rows & rows) != 0;
            column.rows |= rows;
        } while (continues_column(++i));
        return column;
    }

    /* A pair that is listed again cannot share a bit. The nth copy of its column has the rows that came n times. */
    template <typename Emit>
    __device__ void emit_repeats(Group group, size_t i, Emit emit) const {
        const uint32_t point = format.point(pieces[i]);
        size_t own_times = 0;
        do
            own_times += format.rows(pieces[i], group) >> lane_index() & 1;
        while (continues_column(++i));
        for (size_t times = 2; const uint32_t rows = __ballot_sync(FULL_WARP, int(own_times >= times)); times++)
            emit(lane_index() == 0 ? drift_column{point, rows} : drift_column{});
    }

    template <typename Emit>
    __device__ void scan(size_t index, Group group, Emit emit) const {
        const size_t bound = keys_below(pieces, count, format.first_of_group(index + lane_index() % 2));
        const size_t end = __shfl_sync(FULL_WARP, bound, 1);
        for (size_t begin = __shfl_sync(FULL_WARP, bound, 0); begin < end; begin += WARP) {
            const size_t i = begin + lane_index();
            bool has_repeats = false;
            emit(i < end && !continues_column(i) ? column_from(group, i, has_repeats) : drift_column{});
            for (unsigned lanes = __ballot_sync(FULL_WARP, int{has_repeats}); lanes; lanes &= lanes - 1)
                emit_repeats(group, begin + __ffs(int(lanes)) - 1, emit);
        }
    }
};

#endif
