/* A piece of the grid held in registers over many steps: what tiles.cu and cluster.cu are built from.
 *
 *                  from_above
 *      +--------+--------+-----+---------+     A lane holds Rows x Columns cells of both time levels. Left and right
 *      | lane 0 | lane 1 | ... | lane 31 |     neighbours come by shuffle. Each step, a warp posts its first and last
 *      +--------+--------+-----+---------+     row to the halos of the warps above and below it, does all that
 *                  from_below                  needs no halo, and only then waits for its own.
 *
 * There are two sets of halos, used in turn: a neighbour cannot get two steps ahead, so one wait a step is enough.
 * A warp with no neighbour posts to itself, where a wall's weight of 0, or the halo, makes it harmless.
 *
 * Walls are weights, not branches: at a wall the outer neighbour weighs 0 and the inner one double. Cells outside the
 * grid have no weights, and stay zero. Either way a cell takes five FP64 instructions. */
#ifndef KLAB_WAVE_PATCH_CUH
#define KLAB_WAVE_PATCH_CUH

#include "kernels/common/cost.h"
#include "kernels/common/row.cuh"
#include "kernels/wave/wave_internal.h"

/* The weights of the neighbours before and after each of `Count` cells along one axis. */
template <int Count>
struct AxisWeights {
    double before[Count], after[Count];

    __device__ AxisWeights(int first, int extent, double weight) {
#pragma unroll
        for (int n = 0; n < Count; n++) {
            const int at = first + n;
            before[n] = at <= 0 || at >= extent ? 0 : at == extent - 1 ? 2 * weight : weight;
            after[n] = at < 0 || at >= extent - 1 ? 0 : at == 0 ? 2 * weight : weight;
        }
    }
};

/* Rows and columns, each from `first` up to `end`. */
struct Window {
    int first_row, end_row, first_column, end_column;

    __device__ bool holds(int row, int column) const {
        return row >= first_row && row < end_row && column >= first_column && column < end_column;
    }
};

template <int Rows, int Columns>
class Patch {
  public:
    /* `row` and `column` are this lane's first cell, and may lie outside the grid. */
    __device__ Patch(const wave_grid &grid, const wave_pass &pass, int row, int column)
        : row(row), column(column), centre(grid.centre), along_x(column, grid.nx, grid.x),
          along_y(row, grid.ny, grid.y) {
        const Window whole = {0, int(grid.ny), 0, int(grid.nx)};
        for_each_cell<Rows, Columns>([&](int r, int c) {
            const bool inside = whole.holds(row + r, column + c);
            older[r][c] = inside ? pass.previous[offset(grid, r, c)] : 0;
            newer[r][c] = inside ? pass.current[offset(grid, r, c)] : 0;
        });
    }

    /* `exchange` has post(turn, first_row, last_row) and collect(turn, from_above, from_below). */
    template <typename Exchange>
    __device__ void advance(size_t steps, Exchange &exchange) {
        /* A step writes over the older level, so two steps put both back in their own registers. */
        for (size_t left = steps / 2; left > 0; left--) {
            step(older, newer, 0, exchange);
            step(newer, older, 1, exchange);
        }
        if (steps % 2) {
            step(older, newer, 0, exchange);
            for_each_cell<Rows, Columns>([&](int r, int c) {
                const double made = older[r][c];
                older[r][c] = newer[r][c];
                newer[r][c] = made;
            });
        }
    }

    __device__ void store(const wave_grid &grid, const wave_pass &pass, Window kept) const {
        for_each_cell<Rows, Columns>([&](int r, int c) {
            if (!kept.holds(row + r, column + c))
                return;
            pass.new_current[offset(grid, r, c)] = newer[r][c];
            if (pass.new_previous)
                pass.new_previous[offset(grid, r, c)] = older[r][c];
        });
    }

  private:
    using Level = double[Rows][Columns];

    __device__ size_t offset(const wave_grid &grid, int r, int c) const {
        return size_t(row + r) * grid.nx + (column + c);
    }

    template <typename Exchange>
    __device__ void step(Level &next, const Level &u, int turn, Exchange &exchange) const {
        exchange.post(turn, u[0], u[Rows - 1]);
        for_each_cell<Rows, Columns>([&](int r, int c) {
            const double left = left_of(u[r], c), right = right_of(u[r], c);
            double sum = fma(centre, u[r][c], -next[r][c]);
            if (r > 0)
                sum = fma(along_y.before[r], u[r - 1][c], sum);
            if (r < Rows - 1)
                sum = fma(along_y.after[r], u[r + 1][c], sum);
            next[r][c] = fma(along_x.after[c], right, fma(along_x.before[c], left, sum));
        });
        double from_above[Columns], from_below[Columns];
        exchange.collect(turn, from_above, from_below);
#pragma unroll
        for (int c = 0; c < Columns; c++) {
            next[0][c] = fma(along_y.before[0], from_above[c], next[0][c]);
            next[Rows - 1][c] = fma(along_y.after[Rows - 1], from_below[c], next[Rows - 1][c]);
        }
    }

    int row, column;
    double centre;
    AxisWeights<Columns> along_x;
    AxisWeights<Rows> along_y;
    Level older, newer;
};

/* The same patch, as the host sees it. */
struct PatchShape {
    size_t rows, columns;

    /* Both levels, the weights, and what addresses and a cell in the making need. */
    constexpr size_t registers() const {
        return 4 * cells() + 4 * (rows + columns) + 32;
    }

    constexpr size_t cells() const {
        return rows * columns;
    }
};

#endif
