/* The pairs as the GPU keeps them.
 *
 * A tile is 32 columns of a group, turned for a warp: lane l holds the point of column l, and the bits of row l, one
 * for each of the tile's columns. A strip is a run of one group's tiles, and one warp's work. Each of its rows has a
 * slot for its sums, and the slots of a segment lie together. */
#ifndef KLAB_KERNELS_DRIFT_TILES_CUH
#define KLAB_KERNELS_DRIFT_TILES_CUH

#include "kernels/common/warp.cuh"
#include "kernels/drift/arena.cuh"
#include "kernels/drift/curve.h"

static_assert(DRIFT_ROWS == WARP, "a lane holds a row");

__device__ inline unsigned lane_index() {
    return threadIdx.x % WARP;
}

__device__ inline unsigned warp_max(unsigned value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(FULL_WARP, value, distance));
    return value;
}

struct Cloud {
    int dims;
    size_t points;
    const float *coordinates; /* dims x points */

    __device__ float squared_distance(size_t a, size_t b) const {
        float squared = 0;
        for (int axis = 0; axis < KLAB_DRIFT_MAX_DIMS; axis++) {
            const float separation = axis < dims ? coordinates[axis * points + a] - coordinates[axis * points + b] : 0;
            squared += separation * separation;
        }
        return squared;
    }
};

/* Up to 32 points that follow each other along the curve. */
struct Group {
    uint32_t first, rows;

    /* The lanes beyond the rows repeat the last one, bits and all, and their sums are dropped. */
    __device__ unsigned own_row() const {
        return min(lane_index(), rows - 1);
    }

    __device__ uint32_t own_point() const {
        return first + own_row();
    }

    __device__ bool has_own_row() const {
        return lane_index() < rows;
    }
};

struct alignas(16) Strip {
    Group group;
    uint32_t first_tile;
    uint16_t columns;
    bool is_sparse; /* So few bits are set that it is quicker to look for them. */
};

constexpr size_t TILES_AHEAD = 2; /* How far a warp reads past its strip's end. */

struct Tiles {
    size_t strip_count;
    size_t largest_segment; /* In slots. */

    Arena memory;       /* Of these arrays, and of an evaluation's. */
    float *coordinates; /* Of the points in order. */
    uint32_t *segment_of;
    drift_column *lanes; /* 32 a tile, and TILES_AHEAD empty tiles. */
    Strip *strips;
    uint32_t *slot_of;    /* 32 a strip. */
    uint32_t *first_slot; /* By segment, and one more. A segment without links has none. */
};

/* From the call's radius or its pair list. A strip has at most `depth` tiles; 0 leaves that to the problem's size. */
klab_status build_tiles(const klab_call *call, size_t depth, Tiles &tiles, drift_pair_counts &pair_counts);

struct Order {
    drift_curve curve;
    float squared_reach; /* No pair is longer. */
    bool by_cluster;
    uint64_t *keys;     /* For each place: its cluster if the order is by those, or else its key on the curve. */
    uint32_t *original; /* For each place: its point's index in the call. */
};

/* What order_points takes of its arena for each point, at its peak. */
constexpr size_t ORDER_BYTES = 60;

/* The first step of that: checks the inputs, and puts the points in order. `pair_list` is in device memory. */
klab_status order_points(const klab_call *call, const uint2 *pair_list, Arena &lasting, Tiles &tiles, Order &order);

/* The second step. */
klab_status cut_groups(const Cloud &cloud, const Order &order, Arena scratch, std::vector<Group> &groups);

/* The last steps, from columns that are grouped but not yet turned. */
klab_status finish_tiles(const klab_call *call, const std::vector<Strip> &strips, Arena scratch, Tiles &tiles,
                         drift_pair_counts &pair_counts);

__device__ inline size_t warp_in_line() {
    return thread_in_line() / WARP;
}

/* Sorts by the low `bits` of the keys, and keeps the order of equal ones. */
klab_status sort_by_key(const uint64_t *keys, uint64_t *sorted_keys, const uint32_t *values, uint32_t *sorted_values,
                        size_t count, int bits, Arena scratch);

/* By a range of bits and without values, back and forth between two arrays. `sorted` is set to the one that has the
 * result. */
klab_status sort_keys(uint64_t *keys, uint64_t *spare, size_t count, int first_bit, int end_bit, Arena scratch,
                      const uint64_t **sorted);

inline int bits_to_hold(size_t largest) {
    return 64 - __builtin_clzll(largest | 1);
}

#endif
