/* One warp's walk along a strip.
 *
 *            columns: staged in shared memory, read by all lanes at once
 *            +--------+--------+--------+--------+
 *    lane 0  | 8 at a |        |        |        |  ->  sum of e, sum of e D, in registers
 *    ...     |  time  |        |        |        |
 *    lane 31 |        |        |        |        |
 *            +--------+--------+--------+--------+
 *
 * A lane spends 8 instructions on a column in 2-D, and the SM takes as many clocks for the warp's 32 exponentials.
 * Whatever else a tile costs comes on top, so its bits decide how it is walked:
 *
 *    all set     straight through, with no test of a bit or of the strip's end
 *    many set    column by column, each lane adding only where it has a bit
 *    few set     each lane goes from one of its bits to the next */
#ifndef KLAB_KERNELS_DRIFT_STRIP_CUH
#define KLAB_KERNELS_DRIFT_STRIP_CUH

#include <type_traits>

#include "kernels/drift/tiles.cuh"
#include "kernels/drift/ways.cuh"

template <int COUNT, typename Real>
struct alignas(COUNT % 2 ? sizeof(Real) : 2 * sizeof(Real)) Values {
    Real at[COUNT];
};

template <int DIMS, typename Real>
struct RowSums {
    Real overlap;            /* Of e. */
    Values<DIMS, Real> pull; /* Of e D. */
};

/* Columns between two tests for the strip's end. They are in registers together. */
template <typename Real>
constexpr int CHUNK = 32 / sizeof(Real);

template <typename Real>
struct alignas(16) Chunk {
    Real at[CHUNK<Real>];
};

/* A warp's shared memory, in words. */
template <int DIMS>
constexpr size_t STAGE_FLOATS = 2 * DIMS *WARP;

/* A lane's row, and the tile of columns that its warp has staged. */
template <int DIMS, typename Way, typename Real = typename Way::Real>
struct StagedTile {
    const Real *row, *stage;
    RowSums<DIMS, Real> sums;

    __device__ void add_column(const Real *column, bool is_paired) {
        Real separation[DIMS];
        for (int axis = 0; axis < DIMS; axis++)
            separation[axis] = Way::separation(row, column, axis);
        Real exponent = -separation[0] * separation[0];
        for (int axis = 1; axis < DIMS; axis++)
            exponent -= separation[axis] * separation[axis];
        const Real e = power_of_two(exponent);
        if (is_paired) {
            sums.overlap += e;
            for (int axis = 0; axis < DIMS; axis++)
                sums.pull.at[axis] += e * separation[axis];
        }
    }

    __device__ void add_columns(uint32_t paired, int columns) {
#pragma unroll(sizeof(Real) == sizeof(float) ? WARP / CHUNK <Real> : 1)
        for (int first = 0; first < int(WARP); first += CHUNK<Real>) {
            if (first > 0 && first >= columns)
                break;
            Chunk<Real> planes[Way::PLANES];
            for (int plane = 0; plane < Way::PLANES; plane++)
                planes[plane] = *reinterpret_cast<const Chunk<Real> *>(stage + plane * WARP + first);
#pragma unroll
            for (int i = 0; i < CHUNK<Real>; i++) {
                Real column[Way::PLANES];
                for (int plane = 0; plane < Way::PLANES; plane++)
                    column[plane] = planes[plane].at[i];
                add_column(column, paired >> first >> i & 1);
            }
        }
    }

    __device__ void add_set_bits(uint32_t paired) {
        for (; paired; paired &= paired - 1) {
            Real column[Way::PLANES];
            for (int plane = 0; plane < Way::PLANES; plane++)
                column[plane] = stage[plane * WARP + __ffs(int(paired)) - 1];
            add_column(column, true);
        }
    }
};

/* A tile takes two trips to memory, for a lane's column and then for that column's point. So the columns are read two
 * tiles ahead, and the points one. */
template <int DIMS>
struct TileReader {
    const drift_column *lanes;
    const Moved<DIMS> *moved;
    int columns; /* That are left. */
    drift_column current, next;
    Moved<DIMS> partner;

    /* Each is read once, and should not push the points out of the cache. */
    __device__ drift_column column_ahead(int tiles) const {
        const uint2 words = __ldcs(reinterpret_cast<const uint2 *>(lanes + tiles * WARP));
        return {words.x, words.y};
    }

    /* This much needs no moved points. */
    __device__ TileReader(const Strip &strip, const drift_column *all_lanes, const Moved<DIMS> *moved)
        : lanes(all_lanes + size_t{strip.first_tile} * WARP + lane_index()), moved(moved),
          columns(warp_uniform(int{strip.columns})), current(column_ahead(0)), next(column_ahead(1)) {}

    __device__ void fetch_partner() {
        if (columns > 0)
            partner = moved[current.point];
    }

    __device__ void advance() {
        columns -= WARP;
        lanes += WARP;
        current = next;
        fetch_partner();
        next = column_ahead(1);
    }
};

/* Each tile is summed alone first, so that no float sum has many terms. A way with wide points has no code of its own
 * for full tiles: it would spill registers. */
template <bool IS_SPARSE, int DIMS, typename Way, typename Real = typename Way::Real>
__device__ RowSums<DIMS, Real> walk_strip(Way way, const Moved<DIMS> &own, TileReader<DIMS> reader, Real *stage) {
    Real row[Way::PLANES];
    for (int plane = 0; plane < Way::PLANES; plane++)
        row[plane] = way.plane(own, plane);
    RowSums<DIMS, Real> total = {};
    do {
        const uint32_t paired = reader.current.rows;
        const int columns = reader.columns;
        __syncwarp();
        for (int plane = 0; plane < Way::PLANES; plane++)
            stage[plane * WARP + lane_index()] = way.plane(reader.partner, plane);
        __syncwarp();
        reader.advance();

        StagedTile<DIMS, Way> tile = {row, stage};
        if (IS_SPARSE)
            tile.add_set_bits(paired);
        else if (sizeof(Real) == sizeof(float) && Way::PLANES <= 4 && __all_sync(FULL_WARP, int(paired == FULL_WARP)))
            tile.add_columns(FULL_WARP, WARP);
        else
            tile.add_columns(paired, columns);
        total.overlap += tile.sums.overlap;
        for (int axis = 0; axis < DIMS; axis++)
            total.pull.at[axis] += tile.sums.pull.at[axis];
    } while (reader.columns > 0);
    return total;
}

#endif
