/* A group of warps streams down a band of one strip of the grid, and takes it `depth` steps on: 32 bytes a cell buy
 * them all. This is the kernel of both strips.cu and relay.cu.
 *
 *      |<- depth ->|<---------- kept ---------->|<- depth ->|     The halo, which the neighbouring strips compute too.
 *       lane 0   lane 1   ...                         lane 31     A band likewise repeats `depth` rows at each end.
 *
 * Rows travel through a ring of slots in shared memory, a slot a turn. Each warp of the group, a runner, takes the
 * slot's row through its own share of the steps (levels.cuh), and leaves the result there for the next:
 *
 *      slot   turn - 4   turn - 3   turn - 2   turn - 1     turn      turn + 1 ...
 *             stored     runner 3   runner 2   runner 1   runner 0    on their way from memory
 *
 * Asynchronous copies fill the ring, which keeps loads in flight without holding registers. It also turns "thread t has
 * columns t, t + threads" (coalesced at any alignment) into "lane l has adjacent columns" (few shuffles), and back.
 * Walls need no code: rows and columns are loaded through mirrored indices, and the even extension of a solution is a
 * solution. What slots and registers hold before the first row and after the last reaches only the halo. */
#ifndef KLAB_WAVE_STRIP_CUH
#define KLAB_WAVE_STRIP_CUH

#include <cuda_pipeline.h>

#include "kernels/common/access.cuh"
#include "kernels/common/overlap.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/wave/levels.cuh"

/* How a pass is cut into groups. */
struct Bands {
    unsigned strips;
    int rows;
};

template <int Columns, int Runners>
struct WarpGroup {
    static constexpr int COLUMNS = Columns, RUNNERS = Runners;
    static constexpr int WIDTH = WARP * COLUMNS, THREADS = WARP * RUNNERS;
    static constexpr int MOVED = WIDTH / THREADS; /* Columns that a thread loads and stores. */
    static_assert(WIDTH % THREADS == 0);

    /* Three rows in flight cover DRAM's latency. A power of two of slots makes their index cheap. */
    static constexpr int SLOTS = RUNNERS > 1 ? 8 : 4, AHEAD = SLOTS - RUNNERS;

    /* Lanes miss each other's banks when they lie an odd number of accesses apart. */
    static constexpr int PITCH = COLUMNS % 4 ? COLUMNS : COLUMNS + 2;

    struct alignas(16) Slot {
        double previous[WARP * PITCH], current[WARP * PITCH];
    };

    static constexpr __host__ __device__ int place_of(int column) {
        return column + column / COLUMNS * (PITCH - COLUMNS);
    }

    static __device__ Row<COLUMNS> &own_part(double *row) {
        return reinterpret_cast<Row<COLUMNS> &>(row[threadIdx.x % WARP * PITCH]);
    }

    /* Of the block's group with this number. */
    static __device__ Slot *ring(unsigned group) {
        extern __shared__ __align__(16) unsigned char shared[];
        const int address = warp_uniform(int(__cvta_generic_to_shared(shared) + group * SLOTS * sizeof(Slot)));
        return static_cast<Slot *>(__cvta_shared_to_generic(address));
    }

    /* A group of several warps is a whole block. Its runners may be in different loops, which this barrier allows. */
    static __device__ void meet() {
        if (RUNNERS > 1)
            __barrier_sync(0);
        else
            __syncwarp();
    }
};

/* Walks down the rows of the even extension, turning round at the walls. */
struct MirroredRows {
    int row, direction, last;

    __device__ MirroredRows(int start, size_t ny)
        : row(warp_uniform(int(wave_mirror(start, ny)))),
          direction(warp_uniform(int(wave_mirror(start + 1, ny))) - row), last(ny - 1) {}

    __device__ unsigned take(bool moves_on) {
        const int taken = row;
        row += moves_on ? direction : 0;
        if (row == 0 || row == last)
            direction = -direction;
        return taken;
    }
};

/* One thread's part in moving a band's rows between memory and the ring. */
template <typename Group>
class RowCopier {
  public:
    using Slot = typename Group::Slot;

    __device__ RowCopier(const wave_grid &grid, int depth, int first_row, int first_column)
        : rows(first_row - depth, grid.ny), place(Group::place_of(column(0))) {
#pragma unroll
        for (int n = 0; n < Group::MOVED; n++) {
            const int at = first_column - depth + column(n);
            columns[n] = wave_mirror(at, grid.nx);
            keeps[n] = column(n) >= depth && column(n) < Group::WIDTH - depth && at < int(grid.nx);
        }
    }

    /* Past the band's end it asks for the last row again, which L2 has. */
    __device__ void request(Slot &slot, const wave_grid &grid, const wave_pass &pass, bool has_next) {
        const size_t start = size_t{rows.take(has_next)} * unsigned(grid.nx);
#pragma unroll
        for (int n = 0; n < Group::MOVED; n++) {
            const int to = place + n * STRIDE;
            __pipeline_memcpy_async(slot.previous + to, element(pass.previous + start, columns[n]), sizeof(double));
            __pipeline_memcpy_async(slot.current + to, element(pass.current + start, columns[n]), sizeof(double));
        }
        __pipeline_commit();
    }

    __device__ void store(const Slot &slot, const wave_grid &grid, const wave_pass &pass, int row, bool stores_previous,
                          bool stores_current) const {
        const ptrdiff_t start = ptrdiff_t{row} * int(grid.nx);
        double earlier[Group::MOVED], later[Group::MOVED];
#pragma unroll
        for (int n = 0; n < Group::MOVED; n++) {
            earlier[n] = (slot.previous + place)[n * STRIDE];
            later[n] = (slot.current + place)[n * STRIDE];
        }
#pragma unroll
        for (int n = 0; n < Group::MOVED; n++) {
            store_if(keeps[n] && stores_previous, element(pass.new_previous + start, columns[n]), earlier[n]);
            store_if(keeps[n] && stores_current, element(pass.new_current + start, columns[n]), later[n]);
        }
    }

  private:
    static constexpr int STRIDE = Group::place_of(Group::THREADS);

    static __device__ int column(int n) {
        return threadIdx.x % Group::THREADS + n * Group::THREADS;
    }

    MirroredRows rows;
    int place;
    unsigned columns[Group::MOVED]; /* In the grid. */
    bool keeps[Group::MOVED];
};

/* A loop that is never entered. The compiler cannot know that, so it moves no instruction past it. Left to mix the
 * turns, it would need more registers than there are. */
__device__ inline void stop_reordering(bool never) {
    while (__builtin_expect(never, 0) && clock() != 0) {
    }
}

/* What a runner needs of its group's band. */
struct Band {
    int first_row, rows;
    int lag; /* The turns until the first row is stored. */
};

/* The two halves of a turn come in whichever order keeps that kernel within its registers. */
template <typename Group, int Count, Weights Kind>
__device__ void take_turns(const wave_grid &grid, const wave_pass &pass, Band band, unsigned runner,
                           typename Group::Slot *ring, RowCopier<Group> &copier) {
    Levels<Group::COLUMNS, Count, Kind> levels;
    const int turns = band.lag + band.rows;
    const auto take_turn = [&](int turn) {
        __pipeline_wait_prior(Group::AHEAD - 1);
        Group::meet();
        stop_reordering(turn == -band.rows);
        auto &own = ring[(turn - runner) % Group::SLOTS];
        if (Kind == GENERAL)
            levels.begin_rows(grid);
        levels.finish_rows(grid, Group::own_part(own.previous), Group::own_part(own.current));
        if (Kind != GENERAL)
            levels.begin_rows(grid);

        auto &oldest = ring[unsigned(turn + Group::AHEAD) % Group::SLOTS];
        const int row = turn - band.lag;
        const bool is_kept = unsigned(row) < unsigned(band.rows);
        copier.store(oldest, grid, pass, band.first_row + row, is_kept && (Count > 1 || pass.new_previous), is_kept);
        copier.request(oldest, grid, pass, turn + Group::SLOTS + 1 < turns);
    };
#pragma unroll 1
    for (int turn = 0; turn < turns; turn += 2) {
        take_turn(turn);
        take_turn(turn + 1);
    }
    __pipeline_wait_prior(0);
}

/* The first runners take `Count` steps, and the others one fewer, so that they add up to the pass's. */
template <typename Group, int Count, Weights Kind>
__device__ void run_band(const wave_grid &grid, const wave_pass &pass, Bands bands) {
    const unsigned warp = warp_uniform(threadIdx.x / WARP);
    const unsigned group = Group::RUNNERS > 1 ? 0 : warp, runner = Group::RUNNERS > 1 ? warp : 0;
    typename Group::Slot *ring = Group::ring(group);
    const int depth = Group::RUNNERS > 1 ? int(pass.steps) : Count;

    /* Neighbouring groups take neighbouring strips, so that the halo which both read comes from DRAM once. */
    const size_t task = Group::RUNNERS > 1 ? blockIdx.x : size_t{blockIdx.x} * (blockDim.x / Group::THREADS) + group;
    if (task / bands.strips * bands.rows >= grid.ny)
        return;
    const int first_row = warp_uniform(int(task / bands.strips * bands.rows));
    const Band band = {first_row, min(bands.rows, int(grid.ny) - first_row), 2 * depth + Group::RUNNERS};
    RowCopier<Group> copier(grid, depth, first_row, int(task % bands.strips) * (Group::WIDTH - 2 * depth));
    await_launch_before();
#pragma unroll
    for (int turn = 0; turn < Group::AHEAD; turn++)
        copier.request(ring[turn], grid, pass, true);

    if ((Count - 1) * Group::RUNNERS + int(runner) < depth)
        take_turns<Group, Count, Kind>(grid, pass, band, runner, ring, copier);
    else if constexpr (Group::RUNNERS > 1)
        take_turns<Group, Count - 1, Kind>(grid, pass, band, runner, ring, copier);
}

#endif
