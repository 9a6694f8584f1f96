/* The quickest walk along a strip, for a group that is narrow beside the scale.
 *
 * With a row at r and a column at c, both counted from the group's middle point, the square is multiplied out:
 *
 *     e = 2^-|r|^2 w        w = 2^(2 r.c - |c|^2)        sum of e D = 2^-|r|^2 (r (sum of w) - sum of w c)
 *
 * That takes no differences: 8 instructions for a row and a column in 3-D, where strip.cuh takes 11. And a lane has a
 * patch of the tile, not a row: every 8th row and every 4th column. So a column that it loads serves four rows, and a
 * group that is not full costs only the bands of 8 rows that it has. */
#ifndef KLAB_KERNELS_DRIFT_PATCH_CUH
#define KLAB_KERNELS_DRIFT_PATCH_CUH

#include "kernels/drift/strip.cuh"

constexpr int BAND = 8;             /* Its rows, and the lanes that share a column. */
constexpr int SHARES = WARP / BAND; /* The lanes that share a row. */

/* The terms of an exponent cancel. Up to this |r|^2, their rounding is about that of Nearby's differences. */
constexpr float PATCH_SQUARED_REACH = 8;

/* A lane's sums are set aside after this many tiles, so that no float sum has many terms. */
constexpr int TILES_PER_SUM = 8;

/* A point, and last, minus its square. */
template <int DIMS>
struct alignas(16) Extended {
    float at[DIMS + 1];
};

template <int DIMS>
__device__ float minus_square(const float *point) {
    float sum = -point[0] * point[0];
    for (int axis = 1; axis < DIMS; axis++)
        sum -= point[axis] * point[axis];
    return sum;
}

template <int DIMS>
__device__ Extended<DIMS> extend(const Nearby<DIMS> &nearby, const Moved<DIMS> &point) {
    Extended<DIMS> extended;
    for (int axis = 0; axis < DIMS; axis++)
        extended.at[axis] = nearby.plane(point, axis);
    extended.at[DIMS] = minus_square<DIMS>(extended.at);
    return extended;
}

template <int DIMS>
__device__ bool fits_patches(const Nearby<DIMS> &nearby, const Moved<DIMS> &own) {
    return extend(nearby, own).at[DIMS] >= -PATCH_SQUARED_REACH;
}

/* Each lane numbers the bands so that its own row is in the first. */
template <int DIMS, int BANDS>
struct Patch {
    float doubled_rows[BANDS][DIMS];
    float sums[BANDS][DIMS + 1]; /* Of w c, and last, of w. */

    /* The lane whose row this one has in a band. */
    static __device__ int owner(int band) {
        return int(lane_index() ^ band * BAND) % (BANDS * BAND);
    }

    __device__ explicit Patch(const Extended<DIMS> &own) : sums{} {
        for (int band = 0; band < BANDS; band++)
            for (int axis = 0; axis < DIMS; axis++)
                doubled_rows[band][axis] = __shfl_sync(FULL_WARP, 2 * own.at[axis], owner(band));
    }

    /* From each lane's bits of a row, those of its patch: a bit for each band, column after column. */
    static __device__ uint32_t own_bits(uint32_t row_bits) {
        constexpr uint32_t FIRST_SHARE = FULL_WARP / ((1u << SHARES) - 1);
        uint32_t bits = 0;
        for (int band = 0; band < BANDS; band++)
            bits |= (__shfl_sync(FULL_WARP, row_bits, owner(band)) >> lane_index() / BAND & FIRST_SHARE) << band;
        asm("" : "+r"(bits)); /* Or each bit is traced back to its row, and tested alone. */
        return bits;
    }

    __device__ void add_column(const Extended<DIMS> column, uint32_t paired) {
#pragma unroll
        for (int band = 0; band < BANDS; band++) {
            float exponent = column.at[DIMS];
            for (int axis = 0; axis < DIMS; axis++)
                exponent += doubled_rows[band][axis] * column.at[axis];
            const float w = power_of_two(exponent);
            if (paired >> band & 1) {
                for (int axis = 0; axis < DIMS; axis++)
                    sums[band][axis] += w * column.at[axis];
                sums[band][DIMS] += w;
            }
        }
    }

    __device__ void add_tile(const Extended<DIMS> *stage, uint32_t paired, int columns) {
#pragma unroll
        for (int first = 0; first < int(WARP); first += SHARES) {
            if (first > 0 && first % CHUNK<float> == 0 && first >= columns)
                break;
            add_column(stage[first + lane_index() / BAND], paired >> first);
        }
    }

    /* Over the lanes that share this lane's own row. In each step, a lane keeps half its bands and sends the rest. */
    __device__ float take_sum(int k) {
#pragma unroll
        for (int half = SHARES / 2; half > 0; half /= 2)
            for (int band = 0; band < min(half, BANDS); band++)
                sums[band][k] += __shfl_xor_sync(FULL_WARP, sums[(band + half) % BANDS][k], half * BAND);
        const float sum = sums[0][k];
        for (int band = 0; band < BANDS; band++)
            sums[band][k] = 0;
        return sum;
    }

    __device__ void empty_into(RowSums<DIMS, float> &total) {
        const float factor = power_of_two(minus_square<DIMS>(doubled_rows[0]) / 4);
        const float weight = take_sum(DIMS);
        total.overlap += factor * weight;
#pragma unroll
        for (int axis = 0; axis < DIMS; axis++)
            total.pull.at[axis] += factor * (doubled_rows[0][axis] * (weight / 2) - take_sum(axis));
    }
};

template <int BANDS, int DIMS>
__device__ RowSums<DIMS, float> walk_bands(const Nearby<DIMS> &nearby, const Moved<DIMS> &own, TileReader<DIMS> reader,
                                           float *stage_words) {
    static_assert(WARP * sizeof(Extended<DIMS>) <= STAGE_FLOATS<DIMS> * sizeof(float), "the stage holds a tile");
    auto *stage = reinterpret_cast<Extended<DIMS> *>(stage_words);
    Patch<DIMS, BANDS> patch(extend(nearby, own));
    RowSums<DIMS, float> total = {};
    do {
        const int pause = max(reader.columns - TILES_PER_SUM * int(WARP), 0);
        do {
            const uint32_t paired = reader.current.rows;
            const int columns = reader.columns;
            __syncwarp();
            stage[lane_index()] = extend(nearby, reader.partner);
            __syncwarp();
            reader.advance();
            if (__all_sync(FULL_WARP, int(paired == FULL_WARP)))
                patch.add_tile(stage, FULL_WARP, WARP);
            else
                patch.add_tile(stage, patch.own_bits(paired), columns);
        } while (reader.columns > pause);
        patch.empty_into(total);
    } while (reader.columns > 0);
    return total;
}

template <int DIMS>
__device__ RowSums<DIMS, float> walk_in_patches(const Nearby<DIMS> &nearby, const Moved<DIMS> &own, unsigned rows,
                                                const TileReader<DIMS> &reader, float *stage) {
    if (rows > 2 * BAND)
        return walk_bands<SHARES>(nearby, own, reader, stage);
    return rows > BAND ? walk_bands<2>(nearby, own, reader, stage) : walk_bands<1>(nearby, own, reader, stage);
}

#endif
