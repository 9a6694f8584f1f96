/* A pair list, boiled down to pieces of columns.
 *
 * A piece is one word, so that it sorts as a key. It has the bits of as many rows of a column as fit, which is a slice:
 *
 *     | group | the column's point | which slice | the slice's bits |
 *
 * A row is known by the low five bits of its place, which tell it from the others of its group. */
#ifndef KLAB_KERNELS_DRIFT_PIECES_CUH
#define KLAB_KERNELS_DRIFT_PIECES_CUH

#include "kernels/drift/tiles.cuh"

struct PieceFormat {
    int point_bits;
    int slice_shift; /* A slice has 2^this rows. */

    __host__ __device__ int slice_rows() const {
        return 1 << slice_shift;
    }

    /* Those below the column's point. */
    __host__ __device__ int row_bits() const {
        return 5 - slice_shift + slice_rows();
    }

    __device__ uint64_t piece_of(uint32_t group, uint32_t column, uint32_t row) const {
        const uint64_t slice = row % WARP >> slice_shift;
        return (uint64_t{group} << point_bits | column) << row_bits() | slice << slice_rows() |
               1u << (row & (slice_rows() - 1));
    }

    __device__ uint64_t first_of_group(uint64_t group) const {
        return group << (point_bits + row_bits());
    }

    __device__ bool share_column(uint64_t a, uint64_t b) const {
        return (a ^ b) >> row_bits() == 0;
    }

    __device__ bool share_slice(uint64_t a, uint64_t b) const {
        return (a ^ b) >> slice_rows() == 0;
    }

    __device__ uint32_t slice_bits(uint64_t piece) const {
        return uint32_t(piece) & FULL_WARP >> (WARP - slice_rows());
    }

    __device__ uint32_t point(uint64_t piece) const {
        return uint32_t(piece >> row_bits()) & FULL_WARP >> (WARP - point_bits);
    }

    /* With the group's first row as bit 0. */
    __device__ uint32_t rows(uint64_t piece, Group group) const {
        const uint32_t bits = slice_bits(piece) << (uint32_t(piece >> slice_rows()) << slice_shift) % WARP;
        return __funnelshift_r(bits, bits, group.first);
    }
};

/* Sorted by group and column. The order within a column is left to chance. */
struct Pieces {
    PieceFormat format;
    const uint64_t *sorted;
    size_t count;
    size_t capacity;                     /* Of `memory`. */
    DeviceArray<uint64_t> memory, spare; /* After the sort, only the one with the result is kept. */
};

/* The pair list in device memory: the caller's own if it can be, or else a copy. */
struct DeviceList {
    const uint2 *pairs;
    DeviceArray<uint2> copy;
};

/* The most that a pair takes: a piece for each end, twice over for the sort, and the sort's counters. */
constexpr size_t LISTED_PAIR_BYTES = 4 * sizeof(uint64_t) + 1;

klab_status open_list(const klab_call *call, DeviceList &list);

/* Frees the list's copy as soon as it has served. */
klab_status make_pieces(const klab_drift_problem *problem, DeviceList &list, const Order &order, const Group *groups,
                        size_t group_count, Arena scratch, Pieces &pieces);

#endif
