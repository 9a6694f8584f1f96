/* A block of `packed`: four warps, the runners, take a strip 128 columns wide through three iterations each.
 *
 * A runner streams down the rows as a warp of `strips` does, with a row of each of its levels in registers. In each
 * turn it reads a row from a slot in shared memory, and leaves there the row three above it, three iterations later.
 * After a barrier, the next runner does the same with that slot:
 *
 *      slot       t+3  t+2  t+1 |  t   t-1  t-2  t-3 | t-4
 *      in turn t  being loaded  | runners 0, 1, 2, 3 | being stored
 *
 * The moduli wait in a longer ring, until the last runner is past them. Each warp also drives the copy engine for one
 * of the four heads and tails of a row, so no load or store passes through registers.
 *
 * A turn needs nearly all of 255 registers, and small changes here can make the compiler spill or serialise it. */
#ifndef KLAB_ELASTIC_RUNNERS_CUH
#define KLAB_ELASTIC_RUNNERS_CUH

#include <type_traits>

#include "kernels/elastic/bulk.cuh"
#include "kernels/elastic/records.cuh"

constexpr int RUNNERS = 4, LEVELS = 3, DEPTH = RUNNERS * LEVELS;
constexpr int HALO_GROUPS = DEPTH / GROUP, KEPT_GROUPS = WARP - 2 * HALO_GROUPS;
constexpr int AHEAD = 3;                 /* Turns from a row's load to its use. */
constexpr int TRANSIT = DEPTH + RUNNERS; /* Turns from then to its store. */
constexpr int UNROLL = LEVELS + 1;       /* Turns after which each row of a runner is back in the same registers. */

using MotionSlot = Run<MOTION_HEAD, WARP>;
using ModuliSlot = Run<MODULI_HEAD, WARP>;

struct Rings {
    MotionSlot motion[AHEAD + RUNNERS + 1];
    ModuliSlot moduli[AHEAD + TRANSIT - 1];
    uint64_t arrivals[AHEAD + 1];
};

struct PackedGrid {
    Records<MOTION_HEAD> motion[2]; /* Even passes read the first. */
    Records<MODULI_HEAD> moduli;
    int nx, ny;
    double dt;
};

/* A place in a ring of slots. It counts bytes, so that an address is this plus a constant. */
template <typename Ring>
struct Cursor {
    static constexpr unsigned COUNT = std::extent_v<Ring>, STEP = sizeof(Ring) / COUNT;
    unsigned offset;

    __device__ static Cursor behind_start(unsigned slots) {
        return {(COUNT - slots) % COUNT * STEP};
    }

    __device__ Cursor next() const {
        return {offset == sizeof(Ring) - STEP ? 0 : offset + STEP};
    }

    __device__ auto &in(Ring &ring) const {
        return *reinterpret_cast<std::remove_extent_t<Ring> *>(reinterpret_cast<char *>(ring) + offset);
    }
};

/* One warp's copies. Warps 0 and 1 load and store the motion's heads and tails, and 2 and 3 load those of the moduli.
 * Turn 0 is that of row `first_input`. */
class Feeder {
  public:
    __device__ Feeder(Rings &rings, const PackedGrid &grid, int warp, int pass, int group, int first_input,
                      int first_row, int end_row) {
        const bool is_motion = warp < 2, is_tail = warp % 2;
        const auto part = [&](auto records) {
            return is_tail ? records.tail(first_input, group) : records.head(first_input, group);
        };
        group_bytes = sizeof(double2) * (is_tail ? TAIL : is_motion ? MOTION_HEAD : MODULI_HEAD);
        pitch = is_motion ? grid.motion[0].row_pairs() : grid.moduli.row_pairs();
        from = is_motion ? part(grid.motion[pass % 2]) : part(grid.moduli);
        to = part(grid.motion[1 - pass % 2]) + HALO_GROUPS * group_bytes / sizeof(double2) - (AHEAD + TRANSIT) * pitch;

        first_slot = slot = is_motion ? shared_address(is_tail ? rings.motion->tails : rings.motion->heads)
                                      : shared_address(is_tail ? rings.moduli->tails : rings.moduli->heads);
        slot_bytes = is_motion ? sizeof(MotionSlot) : sizeof(ModuliSlot);
        last_slot = first_slot + (is_motion ? sizeof rings.motion : sizeof rings.moduli) - slot_bytes;
        arrivals = shared_address(rings.arrivals);

        loads = min(end_row + DEPTH, grid.ny + 1) - first_input;
        first_store = first_row - first_input + AHEAD + TRANSIT;
        stores = is_motion ? end_row - first_row : 0;
    }

    /* Loads the row of `turn`, and stores the slot that the next call loads. */
    __device__ void feed(unsigned turn) {
        const unsigned next = slot == last_slot ? first_slot : slot + slot_bytes;
        bulk_store(turn - first_store < stores, to, next + HALO_GROUPS * group_bytes, KEPT_GROUPS * group_bytes);
        bulk_load(turn < loads, slot, from, WARP * group_bytes, barrier(turn));
        slot = next;
        from += pitch;
        to += pitch;
    }

    __device__ void await(unsigned turn) const {
        await_arrivals(barrier(turn), turn / (AHEAD + 1));
    }

  private:
    const double2 *from;
    double2 *to;
    size_t pitch;
    unsigned group_bytes, slot, slot_bytes, first_slot, last_slot, arrivals;
    unsigned loads, first_store, stores;

    __device__ unsigned barrier(unsigned turn) const {
        return arrivals + turn % (AHEAD + 1) * unsigned(sizeof(uint64_t));
    }
};

/* Which of a lane's faces move. A fixed column has a time step of zero, and a fixed row is skipped. With a predicate
 * for each face, the compiler runs out of registers. */
struct MovingColumns {
    double dt_x[GROUP], dt_first_y, dt_last_y;
    unsigned ny;

    __device__ MovingColumns(const PackedGrid &grid, int first) : ny(grid.ny) {
#pragma unroll
        for (int c = 0; c < GROUP; c++)
            dt_x[c] = first + c > 0 && first + c < grid.nx ? grid.dt : 0;
        dt_first_y = first > 0 ? dt_x[1] : 0;
        dt_last_y = first >= 0 && first + GROUP < grid.nx ? grid.dt : 0;
    }

    __device__ double moved_x(int c, int j, double u, double v) const {
        return unsigned(j - 1) < ny - 2 ? fma(dt_x[c], v, u) : u;
    }

    /* Past the first column, an upper face moves if the left face after it does. */
    __device__ double moved_y(int c, int j, double u, double v) const {
        const double dt = c == 0 ? dt_first_y : c == GROUP - 1 ? dt_last_y : dt_x[(c + 1) % GROUP];
        return unsigned(j - 1) < ny - 1 ? fma(dt, v, u) : u;
    }
};

/* One warp's arithmetic. Until its first row comes, it works on whatever the slots hold: that is the band's halo. */
class Runner {
  public:
    __device__ Runner(const PackedGrid &grid, int warp, int first_column, int first_input)
        : moving(grid, first_column + int(threadIdx.x % WARP) * GROUP), first_row(first_input - warp * (LEVELS + 1)),
          motion_at(MotionCursor::behind_start(warp)) {
#pragma unroll
        for (int level = 0; level < LEVELS; level++)
            moduli_at[level] = ModuliCursor::behind_start(warp * (LEVELS + 1) + level);
    }

    /* The levels from `levels` on only delay the rows. */
    __device__ void take_turn(Rings &rings, const Factors &factors, int turn, int levels) {
        const int lane = threadIdx.x % WARP;
        MotionSlot &slot = motion_at.in(rings.motion);
        const Moduli<GROUP> newest = moduli_of(rings, 0);
        Motion<GROUP> row = {slot.get(lane, 0), slot.get(lane, 1), slot.get(lane, 2), slot.get(lane, 3)};
#pragma unroll
        for (int level = 0; level < LEVELS; level++) {
            const Moduli<GROUP> moduli = level == 0 ? newest : level == 1 ? previous : moduli_of(rings, level);
            if (level < levels) {
                row = advance_level(factors, moduli, moving, first_row + turn - 1 - level, held[level], row);
            } else {
                const Motion<GROUP> above = held[level];
                held[level] = row;
                row = above;
            }
        }
        slot.put(lane, 3, row.vy);
        slot.put(lane, 2, row.vx);
        slot.put(lane, 1, row.uy);
        slot.put(lane, 0, row.ux);
        previous = newest;
    }

    __device__ void move_to_next_slots() {
        motion_at = motion_at.next();
#pragma unroll
        for (int level = LEVELS - 1; level > 0; level--)
            moduli_at[level] = moduli_at[level - 1];
        moduli_at[0] = moduli_at[0].next();
    }

  private:
    using MotionCursor = Cursor<decltype(Rings::motion)>;
    using ModuliCursor = Cursor<decltype(Rings::moduli)>;

    const MovingColumns moving;
    const int first_row; /* The one that arrives in turn 0. */
    MotionCursor motion_at;
    ModuliCursor moduli_at[LEVELS];
    Motion<GROUP> held[LEVELS] = {};
    Moduli<GROUP> previous = {}; /* The first level's serve the second a turn later. The third reads them again. */

    __device__ Moduli<GROUP> moduli_of(Rings &rings, int level) const {
        ModuliSlot &slot = moduli_at[level].in(rings.moduli);
        const int lane = threadIdx.x % WARP;
        return {slot.get(lane, 0), slot.get(lane, 1), slot.get(lane, 2)};
    }
};

#endif
