/* A lane's cells of a tile that stays in a block's registers for a whole run (resident.cu).
 *
 * Walls need no code in a step, and no weights in registers: a halo beyond a wall holds the field's mirror image. */
#ifndef KLAB_WAVE_HELD_TILE_CUH
#define KLAB_WAVE_HELD_TILE_CUH

#include <type_traits>

#include "kernels/common/access.cuh"
#include "kernels/common/row.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/wave/block_exchange.cuh"
#include "kernels/wave/wave_internal.h"

/* Where the tiles renew their halos. A cell has its two time levels side by side. A row's columns are dealt into as
 * many groups as a lane has columns, so that a warp's accesses are adjacent. */
struct HaloField {
    double2 *cells;
    unsigned group, row_bytes;
};

/* What a tile keeps of one axis of the grid. Its halo, which is narrower than the grid, lies on both sides of that. */
struct Extent {
    int first, end, size, halo;

    __device__ bool keeps(int at) const {
        return at >= first && at < end;
    }

    /* Whether a halo may need it. A mirror image begins one cell from the wall. */
    __device__ bool is_rim(int at) const {
        return at < first + halo + (first == 0) || at >= end - halo - (end == size);
    }

    /* The last tile may reach beyond its halo. */
    __device__ bool needs(int at) const {
        return at < end + halo;
    }

    __device__ unsigned mirrored(int at) const {
        const int distance = abs(min(at, size - 1 + halo));
        return min(distance, 2 * (size - 1) - distance);
    }
};

template <int Rows, int Columns>
class HeldTile {
    using Mask = std::conditional_t<(Rows * Columns > 32), unsigned long long, unsigned>; /* A bit a cell. */

  public:
    __device__ HeldTile(const wave_pass &pass, Extent down, Extent across)
        : down(down), across(across), row(down.first - down.halo + threadIdx.x / WARP * Rows),
          column(across.first - across.halo + threadIdx.x % WARP * Columns) {
        const Mask kept = cells_where([](const Extent &extent, int at) { return extent.keeps(at); });
        sent = kept & ~cells_where([](const Extent &extent, int at) { return !extent.is_rim(at); });
        taken = ~kept & cells_where([](const Extent &extent, int at) { return extent.needs(at); });
        for_each_cell<Rows, Columns>([&](int r, int c) {
            const unsigned at = down.mirrored(row + r) * across.size + across.mirrored(column + c);
            even[r][c] = *element(pass.previous, at);
            odd[r][c] = *element(pass.current, at);
        });
    }

    /* Only a run's last count may be odd. */
    __device__ void advance(const wave_grid &grid, int steps, const BlockExchange<Columns> &exchange) {
#pragma unroll 1
        for (int left = steps; left > 0; left -= 2) {
            step(grid, even, odd, 0, exchange);
            if (left == 1)
                break;
            step(grid, odd, even, 1, exchange);
        }
    }

    __device__ void send_rim(HaloField field) const {
        for_each_place(field, sent, [&](unsigned is_sent, double2 *place, int r, int c) {
            store_if(is_sent, place, even[r][c], odd[r][c]);
        });
    }

    __device__ void take_halo(HaloField field) {
        for_each_place(field, taken, [&](unsigned is_taken, const double2 *place, int r, int c) {
            load_if(is_taken, place, even[r][c], odd[r][c]);
        });
    }

    /* Each row goes through the warp's `line` of shared memory, so that adjacent lanes store adjacent cells. */
    __device__ void store(double *even_field, double *odd_field, double *line) const {
#pragma unroll
        for (int r = 0; r < Rows; r++) {
            if (down.keeps(row + r) && even_field)
                store_row(even[r], even_field + (row + r) * across.size, line);
            if (down.keeps(row + r) && odd_field)
                store_row(odd[r], odd_field + (row + r) * across.size, line);
        }
    }

  private:
    using Level = double[Rows][Columns];

    static __device__ Mask bit(int r, int c) {
        return Mask{1} << (r * Columns + c);
    }

    /* The mask of the cells that pass a test along both axes. */
    template <typename Test>
    __device__ Mask cells_where(Test passes) const {
        Mask in_first_row = 0, in_first_column = 0;
#pragma unroll
        for (int c = 0; c < Columns; c++)
            in_first_row |= passes(across, column + c) ? bit(0, c) : 0;
#pragma unroll
        for (int r = 0; r < Rows; r++)
            in_first_column |= passes(down, row + r) ? bit(r, 0) : 0;
        return in_first_row * in_first_column;
    }

    template <typename Function>
    __device__ void for_each_place(HaloField field, Mask mask, Function function) const {
        /* Without the shuffles the compiler would work out every address once, and run out of registers. */
        const int first_row = warp_uniform(row), first_column = __shfl_xor_sync(FULL_WARP, column, 0);
        mask = __shfl_xor_sync(FULL_WARP, mask, 0);
        for_each_cell<Rows, Columns>([&](int r, int c) {
            const unsigned j = across.mirrored(first_column + c);
            double2 *const in_top_row = element(field.cells, j % Columns * field.group + j / Columns);
            const Mask own = mask & bit(r, c);
            function(unsigned(own) | unsigned(uint64_t{own} >> 32),
                     element(in_top_row, down.mirrored(first_row + r), field.row_bytes), r, c);
        });
    }

    /* It writes over the older level. */
    static __device__ void step(const wave_grid &grid, Level &next, const Level &u, int turn,
                                const BlockExchange<Columns> &exchange) {
        double from_above[Columns], from_below[Columns];
        exchange.post(turn, u[0], u[Rows - 1]);
        exchange.collect(turn, from_above, from_below);
        for_each_cell<Rows, Columns>([&](int r, int c) {
            const double along_y = (r > 0 ? u[r - 1] : from_above)[c] + (r < Rows - 1 ? u[r + 1] : from_below)[c];
            const double along_x = left_of(u[r], c) + right_of(u[r], c);
            next[r][c] = fma(grid.x, along_x, fma(grid.y, along_y, fma(grid.centre, u[r][c], -next[r][c])));
        });
    }

    __device__ void store_row(const double (&cells)[Columns], double *to, double *line) const {
        const int lane = threadIdx.x % WARP;
        __syncwarp();
#pragma unroll
        for (int c = 0; c < Columns; c++)
            line[lane * Columns + c] = cells[c];
        __syncwarp();
#pragma unroll
        for (int n = 0; n < Columns; n++) {
            const int place = n * WARP + lane, j = across.first - across.halo + place;
            if (across.keeps(j))
                to[j] = line[place];
        }
    }

    Extent down, across;
    int row, column;          /* Of this lane's first cell. */
    Mask sent = 0, taken = 0; /* Its cells of the rim, and of the halo. */
    Level even, odd;          /* The time levels, counted from the first previous one. */
};

#endif
