/* The grid as `packed` keeps it in scratch, and the kernels that bring it there and back.
 *
 * Four adjacent columns of a row are a group, which one lane works on. A group's record is 8 pairs of doubles of motion
 * (Ux, Uy, Vx, Vy) or 6 of moduli (direct, cross, corner). Each record is cut into a head and a tail, of an odd number
 * of pairs each. So any run of groups is two aligned stretches of memory, which bulk copies can move as they are, and
 * the lanes of a warp then read their records from shared memory without bank conflicts.
 *
 * There are ny + 1 rows, and row j has the moduli of cell row j - 1, which are the ones that its arrival needs.
 * Whatever lies beside the grid is zero, and so is the velocity of a fixed face. */
#ifndef KLAB_ELASTIC_RECORDS_CUH
#define KLAB_ELASTIC_RECORDS_CUH

#include <cuda_pipeline.h>

#include "kernels/elastic/level.cuh"

constexpr int GROUP = 4;  /* Columns. */
constexpr int MARGIN = 4; /* Groups of zeros at each end of a row. An even number keeps stores to whole sectors. */
constexpr int MOTION_HEAD = 5, MODULI_HEAD = 3, TAIL = 3; /* Pairs. */

/* Records in global memory. Groups count from the start of the left margin. */
template <int Head>
struct Records {
    double2 *first;
    size_t groups;

    __host__ __device__ size_t row_pairs() const {
        return groups * (Head + TAIL);
    }

    __device__ double2 *head(size_t row, size_t group) const {
        return first + row * row_pairs() + group * Head;
    }

    __device__ double2 *tail(size_t row, size_t group) const {
        return first + row * row_pairs() + groups * Head + group * TAIL;
    }
};

/* A run of one row's records, in shared memory. */
template <int Head, int Groups>
struct Run {
    double2 heads[Groups * Head], tails[Groups * TAIL];

    __device__ double2 &pair(int group, int index) {
        return index < Head ? heads[group * Head + index] : tails[group * TAIL + index - Head];
    }

    __device__ double &value(int column, int field) {
        return reinterpret_cast<double *>(&pair(column / GROUP, 2 * field + column / 2 % 2))[column % 2];
    }

    __device__ Row<GROUP> get(int group, int field) {
        const double2 low = pair(group, 2 * field), high = pair(group, 2 * field + 1);
        return {{low.x, low.y, high.x, high.y}};
    }

    __device__ void put(int group, int field, const Row<GROUP> &row) {
        pair(group, 2 * field + 1) = {row.at[2], row.at[3]};
        pair(group, 2 * field) = {row.at[0], row.at[1]};
    }
};

/* In packing and unpacking, a block takes a run of one row, with a thread for each column. */
constexpr int PACK_GROUPS = 64, PACK_THREADS = PACK_GROUPS * GROUP;

/* Calls `visit` with each pair of the block's run, in global and in shared memory. */
template <int Head, typename Visit>
__device__ void for_each_pair(Records<Head> records, size_t row, Run<Head, PACK_GROUPS> &run, Visit visit) {
    const size_t first = size_t{blockIdx.x} * PACK_GROUPS;
    const unsigned groups = klab_min(records.groups - first, PACK_GROUPS);
#pragma unroll
    for (unsigned start = 0; start < PACK_GROUPS * Head; start += PACK_THREADS)
        if (start + threadIdx.x < groups * Head)
            visit(records.head(row, first)[start + threadIdx.x], run.heads[start + threadIdx.x]);
    if (threadIdx.x < groups * TAIL)
        visit(records.tail(row, first)[threadIdx.x], run.tails[threadIdx.x]);
}

/* The left and upper faces of a thread's cell. */
struct Faces {
    int i, j;
    size_t x, y; /* Their places in the caller's fields. */
    bool has_x, has_y, x_moves, y_moves;

    __device__ Faces(const elastic_grid &grid, size_t row) : i(int(thread_in_line()) - MARGIN * GROUP), j(int(row)) {
        const int nx = int(grid.nx), ny = int(grid.ny);
        y = row * grid.nx + i;
        x = y + row;
        has_x = i >= 0 && i <= nx && j < ny;
        has_y = i >= 0 && i < nx;
        x_moves = i > 0 && i < nx && j > 0 && j < ny - 1;
        y_moves = i > 0 && i < nx - 1 && j > 0 && j < ny;
    }
};

/* Of the cell above cell [i, j], and of the upper left corner. */
__device__ inline Moduli<1> moduli_above(const elastic_grid &grid, const Factors &factors,
                                         const klab_elastic_material &material, int i, int j) {
    if (i < 0 || size_t(i) >= grid.nx || j == 0)
        return {};
    const size_t cell = (j - 1) * grid.nx + i, below = size_t(j) < grid.ny ? cell + grid.nx : cell, left = i > 0;
    const float *g = material.g;
    const int8_t *mask = material.mask;
    const float k = material.k[cell],
                corner = elastic_corner_modulus(g[cell - left], g[cell], g[below - left], g[below]);
    const bool solid =
        elastic_corner_is_solid(grid.mask_any, mask[cell - left], mask[cell], mask[below - left], mask[below]);
    Moduli<1> moduli;
    moduli.set(0, factors, mask[cell] ? k : 0.0f, mask[cell] ? g[cell] : 0.0f, solid ? corner : 0.0f);
    return moduli;
}

/* Fills `motion` and `moduli`, and of `spare` the margins, which no pass writes. */
static __global__ void __launch_bounds__(PACK_THREADS)
    elastic_pack(elastic_grid grid, Factors factors, klab_elastic_material material, klab_elastic_motion from,
                 Records<MOTION_HEAD> motion, Records<MOTION_HEAD> spare, Records<MODULI_HEAD> moduli) {
    __shared__ Run<MOTION_HEAD, PACK_GROUPS> motion_run;
    __shared__ Run<MODULI_HEAD, PACK_GROUPS> moduli_run;
    const size_t row = folded_block_row();
    if (row > grid.ny)
        return;
    const Faces faces(grid, row);
    const double ux = faces.has_x ? from.ux[faces.x] : 0, vx = faces.x_moves ? from.vx[faces.x] : 0;
    const double uy = faces.has_y ? from.uy[faces.y] : 0, vy = faces.y_moves ? from.vy[faces.y] : 0;
    const Moduli<1> own = moduli_above(grid, factors, material, faces.i, faces.j);
    motion_run.value(threadIdx.x, 0) = ux;
    motion_run.value(threadIdx.x, 1) = uy;
    motion_run.value(threadIdx.x, 2) = vx;
    motion_run.value(threadIdx.x, 3) = vy;
    moduli_run.value(threadIdx.x, 0) = own.direct.at[0];
    moduli_run.value(threadIdx.x, 1) = own.cross.at[0];
    moduli_run.value(threadIdx.x, 2) = own.corner.at[0];
    __syncthreads();

    const auto store = [](double2 &global, double2 shared) { global = shared; };
    for_each_pair(motion, row, motion_run, store);
    for_each_pair(moduli, row, moduli_run, store);
    if (blockIdx.x == 0 && threadIdx.x < MARGIN * MOTION_HEAD) {
        for (const size_t margin : {size_t{0}, spare.groups - MARGIN}) {
            spare.head(row, margin)[threadIdx.x] = {};
            if (threadIdx.x < MARGIN * TAIL)
                spare.tail(row, margin)[threadIdx.x] = {};
        }
    }
}

/* Writes the grid's range of rows. The fixed faces come from the call's input. */
static __global__ void __launch_bounds__(PACK_THREADS)
    elastic_unpack(elastic_grid grid, Records<MOTION_HEAD> motion, klab_elastic_motion from, klab_elastic_motion to) {
    __shared__ Run<MOTION_HEAD, PACK_GROUPS> run;
    const size_t row = grid.first_row + folded_block_row();
    if (row >= elastic_end_row_y(grid))
        return;
    for_each_pair(motion, row, run, [](const double2 &global, double2 &shared) {
        __pipeline_memcpy_async(&shared, &global, sizeof shared);
    });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    const Faces faces(grid, row);
    if (faces.has_x) {
        to.ux[faces.x] = faces.x_moves ? run.value(threadIdx.x, 0) : from.ux[faces.x];
        to.vx[faces.x] = faces.x_moves ? run.value(threadIdx.x, 2) : from.vx[faces.x];
    }
    if (faces.has_y) {
        to.uy[faces.y] = faces.y_moves ? run.value(threadIdx.x, 1) : from.uy[faces.y];
        to.vy[faces.y] = faces.y_moves ? run.value(threadIdx.x, 3) : from.vy[faces.y];
    }
}

#endif
