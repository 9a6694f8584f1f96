/* Several time levels of a strip, in one warp's registers. As each row of the input arrives, every level advances by
 * one row, each a row behind the level before it:
 *
 *      level     0   1   2   3  = Count
 *      row i     *   .
 *      row i-1   o   *   .          *  is finished in this turn, by adding the row below it.
 *      row i-2       o   *   .      .  is begun in this turn: it has every term but that of the row below.
 *      row i-3           o   *      o  was finished in the turn before.
 *
 * So a level costs two rows of registers. A lane has `Columns` adjacent columns, and gets its neighbours' by shuffle.
 * The strip's two ends get wrong ones, and that error eats a column a level.
 *
 * A cell takes five FP64 instructions. Where dx = dy it takes four, since all neighbours then weigh the same: the sum
 * of those below and to the right of one cell is also the sum of those above and to the left of the next on its
 * diagonal.
 *
 * At the stability limit, the centre's weight is a rounding error, which matters only as it adds up in the two modes
 * that can grow. Every third level then leaves its term to the level before. Leaving out more would spill registers,
 * since that instruction also moves a row back into place. */
#ifndef KLAB_WAVE_LEVELS_CUH
#define KLAB_WAVE_LEVELS_CUH

#include "kernels/common/row.cuh"
#include "kernels/wave/wave_internal.h"

enum Weights { GENERAL, SQUARE, AT_LIMIT };

inline Weights weights_of(const wave_grid &grid) {
    return grid.x != grid.y ? GENERAL : fabs(grid.centre) < 1e-15 ? AT_LIMIT : SQUARE;
}

template <int Columns, int Count, Weights Kind>
class Levels {
    static constexpr bool IsSquare = Kind != GENERAL;

  public:
    using Part = Row<Columns>;

    /* The first half of a turn. It takes a row of two levels, and leaves in their place a row of the two that are
     * `Count` steps later. That row lies as many rows further up. */
    __device__ void finish_rows(const wave_grid &grid, Part &previous_place, Part &current_place) {
        Part current = current_place, previous = previous_place;
#pragma unroll
        for (int level = 0; level < Count; level++)
            finish_row(grid, level, previous, current);
        previous_place = previous;
        current_place = current;
    }

    /* The second half adds the terms that need only the new rows. Going from the last level down, it can put each sum
     * into a register that has just become free. After two turns all rows are back in theirs, and none was moved. */
    __device__ void begin_rows(const wave_grid &grid) {
#pragma unroll
        for (int level = Count - 1; level >= 0; level--) {
            if (Kind == AT_LIMIT && level % 3 == 2)
                continue;
            const double centre =
                Kind == AT_LIMIT && level % 3 == 1 && level + 1 < Count ? 2 * grid.centre : grid.centre;
            const auto &u = finished[level].at;
#pragma unroll
            for (int c = 0; c < Columns; c++) {
                const double sum = fma(centre, u[c], begun[level].at[c]);
                begun[level].at[c] = IsSquare ? sum : fma(grid.x, left_of(u, c) + right_of(u, c), sum);
            }
        }
    }

  private:
    /* `current` is the new row of `level`, and `previous` the same row of the level before. They become the row above
     * that, one level later. */
    __device__ void finish_row(const wave_grid &grid, int level, Part &previous, Part &current) {
        const Part above = finished[level];
        Part lacking, next;
#pragma unroll
        for (int c = 0; c < Columns; c++)
            lacking.at[c] = IsSquare ? current.at[c] + right_of(above.at, c) : current.at[c];
#pragma unroll
        for (int c = 0; c < Columns; c++)
            next.at[c] = fma(grid.y, lacking.at[c], begun[level].at[c]);
#pragma unroll
        for (int c = 0; c < Columns; c++)
            begun[level].at[c] = fma(grid.y, IsSquare ? left_of(lacking.at, c) : above.at[c], -previous.at[c]);
        finished[level] = current;
        previous = above;
        current = next;
    }

    /* Of levels 0 to Count - 1, and of 1 to Count. A runner with no step to take passes its rows on as they are. */
    Part finished[Count ? Count : 1] = {}, begun[Count ? Count : 1] = {};
};

#endif
