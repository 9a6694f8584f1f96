/* The two halves of an iteration, each at the speed of a copy: 57 bytes a cell for stress, 96 for displacement.
 *
 *      +-- Uy --+             A thread walks down `Rows` cells of one column, and what lies below one cell lies above
 *      |        |             the next. Values in the next column come from L1, where the neighbouring lane puts them.
 *      Ux  P    Ux            Nothing branches before the stores: indices past an edge are clamped, pores are a
 *      |        |             selection, and quotients are products. So all of a thread's loads are in flight at once.
 *      +-- Uy --tauXY
 *
 * The fields have three different pitches, so at most one of them could be read in aligned pairs; none is. */
#include "kernels/common/cost.h"
#include "kernels/common/search.cuh"
#include "kernels/elastic/halves.cuh"

namespace {

enum { KNOB_ROWS };

constexpr int MAX_ROWS = 4;
constexpr unsigned MAX_THREADS = 512;
#define OTHER_BLOCKS "128,128x4,256x2,512,64x2,64x4,32x4,32x8,8x32"

/* Left to itself, the compiler saves registers by issuing loads in batches, each of which waits for DRAM. */
constexpr int blocks_per_sm(int rows) {
    return rows <= 2 ? 2 : 1;
}

template <int Rows>
__device__ size_t first_row_of_thread() {
    return (folded_block_row() * blockDim.y + threadIdx.y) * Rows;
}

__device__ double zero_unless(bool solid, double stress) {
    return solid ? stress : 0;
}

/* What the corners above and below a row of cells both need of it. */
struct CellPair {
    int8_t mask, mask_right;
    float g, g_right;
    double ux_between;
};

template <int Rows>
__global__ void __launch_bounds__(MAX_THREADS, blocks_per_sm(Rows))
    elastic_stress_columns(elastic_grid grid, klab_elastic_material material, const double *ux, const double *uy,
                           klab_elastic_stresses out) {
    const size_t i = thread_in_line(), first = first_row_of_thread<Rows>(), nx = grid.nx, ny = grid.ny;
    if (i >= nx || first >= ny)
        return;
    const size_t right = klab_min(i + 1, nx - 1);
    const auto pair_at = [&](size_t j) {
        return CellPair{material.mask[j * nx + i], material.mask[j * nx + right], material.g[j * nx + i],
                        material.g[j * nx + right], ux[j * (nx + 1) + i + 1]};
    };

    double p[Rows], tau_xx[Rows], tau_yy[Rows], tau_xy[Rows];
    CellPair here = pair_at(first);
    double uy_above = uy[first * nx + i];
#pragma unroll
    for (int r = 0; r < Rows; r++) {
        const size_t j = klab_min(first + r, ny - 1);
        const CellPair below = pair_at(klab_min(j + 1, ny - 1));
        const double uy_below = uy[(j + 1) * nx + i];
        const double exx = (here.ux_between - ux[j * (nx + 1) + i]) * grid.inv_dx;
        const double eyy = (uy_below - uy_above) * grid.inv_dy;
        const double shear =
            (below.ux_between - here.ux_between) * grid.inv_dy + (uy[(j + 1) * nx + right] - uy_below) * grid.inv_dx;

        const double div = exx + eyy, k = material.k[j * nx + i], two_g = 2.0 * here.g;
        const double corner = elastic_corner_modulus(here.g, here.g_right, below.g, below.g_right);
        p[r] = zero_unless(here.mask, -k * div);
        tau_xx[r] = zero_unless(here.mask, two_g * (exx - div * (1.0 / 3)));
        tau_yy[r] = zero_unless(here.mask, two_g * (eyy - div * (1.0 / 3)));
        tau_xy[r] = zero_unless(
            elastic_corner_is_solid(grid.mask_any, here.mask, here.mask_right, below.mask, below.mask_right),
            corner * shear);
        here = below;
        uy_above = uy_below;
    }
#pragma unroll
    for (int r = 0; r < Rows; r++) {
        const size_t j = first + r;
        if (j < ny) {
            out.p[j * nx + i] = p[r];
            out.tau_xx[j * nx + i] = tau_xx[r];
            out.tau_yy[j * nx + i] = tau_yy[r];
        }
        if (j + 1 < ny && i + 1 < nx)
            out.tau_xy[j * (nx - 1) + i] = tau_xy[r];
    }
}

/* A thread moves the left and upper faces of its cells. Those of column 0 and of row 0 are fixed. */
template <int Rows>
__global__ void __launch_bounds__(MAX_THREADS, blocks_per_sm(Rows))
    elastic_displacement_columns(elastic_grid grid, klab_elastic_stresses in, klab_elastic_motion motion) {
    const size_t i = thread_in_line(), first = first_row_of_thread<Rows>() + 1, nx = grid.nx, ny = grid.ny;
    if (i == 0 || i >= nx || first >= ny)
        return;
    const size_t right_corner = klab_min(i, nx - 2);

    double ux[Rows], uy[Rows], vx[Rows], vy[Rows];
    double syy_above = in.tau_yy[(first - 1) * nx + i] - in.p[(first - 1) * nx + i];
    double shear_above = in.tau_xy[(first - 1) * (nx - 1) + i - 1];
#pragma unroll
    for (int r = 0; r < Rows; r++) {
        const size_t j = klab_min(first + r, ny - 1), cell = j * nx + i, face = cell + j;
        const double sxx_left = in.tau_xx[cell - 1] - in.p[cell - 1];
        const double sxx = in.tau_xx[cell] - in.p[cell], syy = in.tau_yy[cell] - in.p[cell];
        const double shear_right = in.tau_xy[(j - 1) * (nx - 1) + right_corner];
        const double shear_below = in.tau_xy[klab_min(j, ny - 2) * (nx - 1) + i - 1];
        vx[r] =
            grid.keep_x * motion.vx[face] + grid.push_x * (sxx - sxx_left) + grid.push_y * (shear_below - shear_above);
        vy[r] =
            grid.keep_y * motion.vy[cell] + grid.push_y * (syy - syy_above) + grid.push_x * (shear_right - shear_above);
        ux[r] = motion.ux[face] + grid.dt * vx[r];
        uy[r] = motion.uy[cell] + grid.dt * vy[r];
        syy_above = syy;
        shear_above = shear_below;
    }
#pragma unroll
    for (int r = 0; r < Rows; r++) {
        const size_t j = first + r, cell = j * nx + i, face = cell + j;
        if (j + 1 < ny) {
            motion.ux[face] = ux[r];
            motion.vx[face] = vx[r];
        }
        if (j < ny && i + 1 < nx) {
            motion.uy[cell] = uy[r];
            motion.vy[cell] = vy[r];
        }
    }
}

auto stress_launch(const klab_call *call) {
    const decltype(&elastic_stress_columns<1>) kernels[MAX_ROWS] = {
        elastic_stress_columns<1>, elastic_stress_columns<2>, elastic_stress_columns<3>, elastic_stress_columns<4>};
    return make_launch("elastic_stress_columns", kernels[call->knobs[KNOB_ROWS] - 1],
                       blocks_over_cells(call, call->knobs[KNOB_ROWS]), call->block);
}

auto displacement_launch(const klab_call *call) {
    const decltype(&elastic_displacement_columns<1>) kernels[MAX_ROWS] = {
        elastic_displacement_columns<1>, elastic_displacement_columns<2>, elastic_displacement_columns<3>,
        elastic_displacement_columns<4>};
    return make_launch("elastic_displacement_columns", kernels[call->knobs[KNOB_ROWS] - 1],
                       blocks_over_cells(call, call->knobs[KNOB_ROWS]), call->block);
}

/* Threads past the grid's edge move nothing, but take the place of ones that would. */
double cost_of_cells(const klab_call *call, double cell_bytes) {
    const elastic_grid grid = elastic_grid_of(call);
    const double bytes = cell_bytes * grid.nx * grid.ny;
    const double covered = cell_bytes * klab_round_up(grid.nx, call->block.x) * klab_round_up(grid.ny, call->block.y);
    return COST_LAUNCH + cost_of_bytes(call->device, fmax(bytes, 0.9 * covered), bytes);
}

/* A small grid needs every thread that it can get. */
klab_call with_rows(const klab_call *call, klab_plan *plan, double few_cells, int rows_if_large) {
    const elastic_grid grid = elastic_grid_of(call);
    const double sm_cells = double(grid.nx) * grid.ny / call->device->processors;
    return with_knob(call, plan, KNOB_ROWS, sm_cells <= few_cells ? 1 : sm_cells <= 4096 ? 2 : rows_if_large);
}

klab_status plan_stress(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_flat_block(call->block));
    const klab_call settled = with_rows(call, plan, 1024, 4);
    stress_launch(&settled).record(plan);
    plan->cost = cost_of_cells(call, 57);
    return klab_ok();
}

klab_status plan_displacement(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_flat_block(call->block));
    const klab_call settled = with_rows(call, plan, 768, 3);
    displacement_launch(&settled).record(plan);
    plan->cost = cost_of_cells(call, 96);
    return klab_ok();
}

} // namespace

const klab_variant elastic_stress_cuda_columns = {
    .name = "columns",
    .backend = KLAB_CUDA,
    .run = run_stress<stress_launch>,
    .blocks = "128x2,256," OTHER_BLOCKS,
    .idea = "a thread walks down a few rows, with no division and no branch before its stores",
    .knobs = {{"rows", 0, 1, MAX_ROWS, "rows a thread"}},
    .plan = plan_stress,
};

const klab_variant elastic_displacement_cuda_columns = {
    .name = "columns",
    .backend = KLAB_CUDA,
    .run = run_displacement<displacement_launch>,
    .blocks = "256,128x2," OTHER_BLOCKS,
    .idea = "a thread walks down a few rows, with no division and no branch before its stores",
    .knobs = {{"rows", 0, 1, MAX_ROWS, "rows a thread"}},
    .plan = plan_displacement,
};
