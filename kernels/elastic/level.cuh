/* One iteration on one row of a warp's strip, in registers: 21 FP64 instructions and no division a cell.
 *
 * A lane has `Columns` adjacent cells. With each go its left face, its upper face and the corner between them:
 *
 *      row j        + --- Uy --+        When row j + 1 arrives, its U completes sxx and syy of row j, and sxy of row
 *                   |          |        j + 1. Those finish the velocities of row j, which moves and leaves. They also
 *                   Ux   sxx   |        hold all that row j + 1 needs from above, and are added to its velocities at
 *                   |    syy   |        once. So no stress outlives the turn that makes it, and a level keeps only
 *      row j + 1   sxy -- Uy --+        four doubles a cell.
 *
 * Every constant factor is folded into the moduli, and none into U or V; and products are rounded where the source says
 * so, never at the compiler's choice. A value is therefore the same, bit for bit, in any lane, strip, band or pass. */
#ifndef KLAB_ELASTIC_LEVEL_CUH
#define KLAB_ELASTIC_LEVEL_CUH

#include "kernels/common/row.cuh"
#include "kernels/elastic/elastic_internal.h"

/* The grid's constants, as a level uses them. */
struct Factors {
    double keep_x, keep_y;
    double aspect, aspect_squared, inverse_aspect; /* Of dx / dy. */
    double along_x, across;                        /* dt / (rho0 dx dx) and dt / (rho0 dx dy) */
};

inline Factors factors_of(const elastic_grid &grid) {
    const double aspect = grid.dx / grid.dy;
    return {grid.keep_x,
            grid.keep_y,
            aspect,
            aspect * aspect,
            grid.dy / grid.dx,
            grid.push_x * grid.inv_dx,
            grid.push_x * grid.inv_dy};
}

template <int Columns>
struct Motion {
    Row<Columns> ux, uy, vx, vy;
};

/* The material as it is in memory. */
template <int Columns>
struct Material {
    float k[Columns], g[Columns];
    int mask[Columns];
};

/* The material of a row of cells and of the corners below it, scaled, and zero in pores. */
template <int Columns>
struct Moduli {
    Row<Columns> direct; /* K + 4 G / 3: from the strain along an axis to the stress along it. */
    Row<Columns> cross;  /* K - 2 G / 3: to the stress along the other. */
    Row<Columns> corner;

    __device__ void set(int c, const Factors &factors, double k, double g, double corner_g) {
        direct.at[c] = __dmul_rn(factors.along_x, fma(4.0 / 3, g, k));
        cross.at[c] = __dmul_rn(factors.across, fma(-2.0 / 3, g, k));
        corner.at[c] = __dmul_rn(factors.across, corner_g);
    }
};

/* For each of a lane's faces, how many rows move, counting from row 1: none in a fixed column. One comparison of
 * unsigned(j - 1), which is huge above row 1, then tests both the row and the column. */
template <int Columns>
struct MovingRows {
    unsigned x[Columns], y[Columns];
    /* Zero in lanes beyond the grid, which keeps it in a register: a constant is fetched at each predicated use. */
    double dt;

    __device__ double moved_x(int c, int j, double u, double v) const {
        return unsigned(j - 1) < x[c] ? fma(dt, v, u) : u;
    }

    __device__ double moved_y(int c, int j, double u, double v) const {
        return unsigned(j - 1) < y[c] ? fma(dt, v, u) : u;
    }
};

template <int Columns>
__device__ Moduli<Columns> fold_material(const Factors &factors, bool mask_any, const Material<Columns> &cells,
                                         const Material<Columns> &below) {
    Moduli<Columns> moduli;
#pragma unroll
    for (int c = 0; c < Columns; c++) {
        const double k = cells.mask[c] ? cells.k[c] : 0.0f, g = cells.mask[c] ? cells.g[c] : 0.0f;
        const float corner = elastic_corner_modulus(left_of(cells.g, c), cells.g[c], left_of(below.g, c), below.g[c]);
        const bool solid = elastic_corner_is_solid(mask_any, left_of(cells.mask, c), cells.mask[c],
                                                   left_of(below.mask, c), below.mask[c]);
        moduli.set(c, factors, k, g, solid ? corner : 0.0f);
    }
    return moduli;
}

/* Each as the velocity that it gives in an iteration: sxx times dt / (rho0 dx), the others times dt / (rho0 dy). */
template <int Columns>
struct Stresses {
    double xx[Columns], yy[Columns], xy_below[Columns];
};

template <int Columns>
__device__ Stresses<Columns> stresses_between(const Factors &factors, const Moduli<Columns> &moduli,
                                              const Motion<Columns> &row, const Motion<Columns> &below) {
    Stresses<Columns> stresses;
#pragma unroll
    for (int c = 0; c < Columns; c++) {
        const double stretch_x = right_of(row.ux.at, c) - row.ux.at[c], stretch_y = below.uy.at[c] - row.uy.at[c];
        const double slip_x = below.ux.at[c] - row.ux.at[c], slip_y = below.uy.at[c] - left_of(below.uy.at, c);
        const double direct = moduli.direct.at[c], cross = moduli.cross.at[c];
        stresses.xx[c] = fma(direct, stretch_x, __dmul_rn(cross, stretch_y));
        stresses.yy[c] = fma(__dmul_rn(direct, factors.aspect_squared), stretch_y, __dmul_rn(cross, stretch_x));
        stresses.xy_below[c] = __dmul_rn(moduli.corner.at[c], fma(factors.aspect, slip_x, slip_y));
    }
    return stresses;
}

/* Returns row `j` an iteration later, and holds `below` in its place. What is held as vx and vy is not yet a velocity:
 * it is the damped one, plus the stresses above the row. The velocities of fixed faces come out wrong, which is
 * harmless: they move nothing, and reach no output. */
template <int Columns, typename Moving>
__device__ Motion<Columns> advance_level(const Factors &factors, const Moduli<Columns> &moduli, const Moving &moving,
                                         int j, Motion<Columns> &held, const Motion<Columns> &below) {
    const Stresses<Columns> s = stresses_between(factors, moduli, held, below);
    Motion<Columns> next;
#pragma unroll
    for (int c = 0; c < Columns; c++) {
        const double vx = (held.vx.at[c] + s.xy_below[c]) + (s.xx[c] - left_of(s.xx, c));
        const double vy = held.vy.at[c] + s.yy[c];
        next.vx.at[c] = vx;
        next.vy.at[c] = vy;
        next.ux.at[c] = moving.moved_x(c, j, held.ux.at[c], vx);
        next.uy.at[c] = moving.moved_y(c, j, held.uy.at[c], vy);

        held.vx.at[c] = fma(factors.keep_x, below.vx.at[c], -s.xy_below[c]);
        held.vy.at[c] = fma(factors.inverse_aspect, right_of(s.xy_below, c) - s.xy_below[c],
                            fma(factors.keep_y, below.vy.at[c], -s.yy[c]));
    }
    held.ux = below.ux;
    held.uy = below.uy;
    return next;
}

#endif
