/* Elasticity, written for reading: one thread, one formula at a time. */
#include <math.h>
#include <string.h>

#include "base/device/cpu_tuning.h"
#include "kernels/elastic/elastic_internal.h"

static void normal_stresses(elastic_grid grid, klab_elastic_material material, const double *ux, const double *uy,
                            klab_elastic_stresses out) {
    const size_t nx = grid.nx;
    for (size_t j = 0; j < grid.ny; j++) {
        for (size_t i = 0; i < nx; i++) {
            const size_t cell = j * nx + i;
            const double exx = (ux[j * (nx + 1) + i + 1] - ux[j * (nx + 1) + i]) / grid.dx;
            const double eyy = (uy[cell + nx] - uy[cell]) / grid.dy;
            const double divergence = exx + eyy;
            const bool is_solid = material.mask[cell] != 0;
            out.p[cell] = is_solid ? -material.k[cell] * divergence : 0;
            out.tau_xx[cell] = is_solid ? 2.0 * material.g[cell] * (exx - divergence / 3) : 0;
            out.tau_yy[cell] = is_solid ? 2.0 * material.g[cell] * (eyy - divergence / 3) : 0;
        }
    }
}

static void shear_stress(elastic_grid grid, klab_elastic_material material, const double *ux, const double *uy,
                         double *tau_xy) {
    const size_t nx = grid.nx;
    for (size_t j = 0; j + 1 < grid.ny; j++) {
        for (size_t i = 0; i + 1 < nx; i++) {
            const int8_t *mask = material.mask + j * nx + i;
            const float *g = material.g + j * nx + i;
            const double shear = (ux[(j + 1) * (nx + 1) + i + 1] - ux[j * (nx + 1) + i + 1]) / grid.dy +
                                 (uy[(j + 1) * nx + i + 1] - uy[(j + 1) * nx + i]) / grid.dx;
            const bool is_solid = elastic_corner_is_solid(grid.mask_any, mask[0], mask[1], mask[nx], mask[nx + 1]);
            tau_xy[j * (nx - 1) + i] = is_solid ? elastic_corner_modulus(g[0], g[1], g[nx], g[nx + 1]) * shear : 0;
        }
    }
}

static void stress(elastic_grid grid, klab_elastic_material material, const double *ux, const double *uy,
                   klab_elastic_stresses out) {
    normal_stresses(grid, material, ux, uy, out);
    shear_stress(grid, material, ux, uy, out.tau_xy);
}

static void displace_x(elastic_grid grid, klab_elastic_stresses in, double *ux, double *vx) {
    const size_t nx = grid.nx;
    for (size_t j = 1; j + 1 < grid.ny; j++) {
        for (size_t i = 1; i < nx; i++) {
            const size_t cell = j * nx + i;
            const size_t face = j * (nx + 1) + i;
            const double normal = (in.tau_xx[cell] - in.p[cell]) - (in.tau_xx[cell - 1] - in.p[cell - 1]);
            const double shear = in.tau_xy[j * (nx - 1) + i - 1] - in.tau_xy[(j - 1) * (nx - 1) + i - 1];
            vx[face] =
                vx[face] * (1 - grid.dt * grid.dampx) + grid.dt / grid.rho0 * (normal / grid.dx + shear / grid.dy);
            ux[face] += grid.dt * vx[face];
        }
    }
}

static void displace_y(elastic_grid grid, klab_elastic_stresses in, double *uy, double *vy) {
    const size_t nx = grid.nx;
    for (size_t j = 1; j < grid.ny; j++) {
        for (size_t i = 1; i + 1 < nx; i++) {
            const size_t cell = j * nx + i;
            const double normal = (in.tau_yy[cell] - in.p[cell]) - (in.tau_yy[cell - nx] - in.p[cell - nx]);
            const double shear = in.tau_xy[(j - 1) * (nx - 1) + i] - in.tau_xy[(j - 1) * (nx - 1) + i - 1];
            vy[cell] =
                vy[cell] * (1 - grid.dt * grid.dampy) + grid.dt / grid.rho0 * (normal / grid.dy + shear / grid.dx);
            uy[cell] += grid.dt * vy[cell];
        }
    }
}

static void displace(elastic_grid grid, klab_elastic_stresses in, klab_elastic_motion motion) {
    displace_x(grid, in, motion.ux, motion.vx);
    displace_y(grid, in, motion.uy, motion.vy);
}

klab_status klab_elastic_stress_reference(const klab_call *call) {
    stress(elastic_grid_of(call), elastic_material_of(call), call->buffers[KLAB_ELASTIC_UX],
           call->buffers[KLAB_ELASTIC_UY], elastic_stresses_of(call, KLAB_ELASTIC_P));
    return klab_ok();
}

/* `rows` sets up two vector loops for each row, which short rows and few cells do not repay. */
static klab_status stress_plan(const klab_call *call, klab_plan *plan) {
    const elastic_grid grid = elastic_grid_of(call);
    const size_t cells = grid.nx * grid.ny;
    return klab_plan_reference(call, plan, klab_product(cells, ELASTIC_CELL_UPDATES), grid.nx < 16 || cells < 200);
}

klab_status klab_elastic_displacement_reference(const klab_call *call) {
    displace(elastic_grid_of(call), elastic_stresses_of(call, KLAB_ELASTIC_DISPLACEMENT_STRESSES),
             elastic_motion_of(call, KLAB_ELASTIC_DISPLACEMENT_MOTION));
    return klab_ok();
}

/* From a cold cache, a few cells take less time than fetching the longer code of `rows`. */
static klab_status displacement_plan(const klab_call *call, klab_plan *plan) {
    const elastic_grid grid = elastic_grid_of(call);
    const size_t cells = grid.nx * grid.ny;
    return klab_plan_reference(call, plan, klab_product(cells, ELASTIC_CELL_UPDATES), grid.nx < 4 || cells < 16);
}

/* ---- step ---- */

static void copy_range(elastic_grid grid, klab_elastic_motion to, klab_elastic_motion from) {
    const size_t x_at = grid.first_row * (grid.nx + 1);
    const size_t y_at = grid.first_row * grid.nx;
    const size_t x_bytes = (grid.end_row * (grid.nx + 1) - x_at) * sizeof(double);
    const size_t y_bytes = (elastic_end_row_y(grid) * grid.nx - y_at) * sizeof(double);
    memcpy(to.ux + x_at, from.ux + x_at, x_bytes);
    memcpy(to.vx + x_at, from.vx + x_at, x_bytes);
    memcpy(to.uy + y_at, from.uy + y_at, y_bytes);
    memcpy(to.vy + y_at, from.vy + y_at, y_bytes);
}

/* Room for any one field, in doubles. */
static size_t field_room(elastic_grid grid) {
    return (grid.nx + 1) * (grid.ny + 1);
}

/* The stresses; and for a range, whose other rows may not be written, a motion to work in. */
static size_t step_scratch(elastic_grid grid) {
    return klab_product(field_room(grid), (elastic_has_range(grid) ? 8 : 4) * sizeof(double));
}

static void iterate(const klab_call *call, double *scratch) {
    const elastic_grid grid = elastic_grid_of(call);
    const size_t room = field_room(grid);
    const klab_elastic_stresses stresses = {scratch, scratch + room, scratch + 2 * room, scratch + 3 * room};
    const klab_elastic_motion out = elastic_motion_of(call, KLAB_ELASTIC_NEW_UX);
    klab_elastic_motion work = out;
    if (elastic_has_range(grid))
        work = (klab_elastic_motion){scratch + 4 * room, scratch + 5 * room, scratch + 6 * room, scratch + 7 * room};

    copy_range((elastic_grid){.nx = grid.nx, .ny = grid.ny, .end_row = grid.ny}, work,
               elastic_motion_of(call, KLAB_ELASTIC_UX));
    for (size_t left = elastic_steps_of(call); left > 0; left--) {
        stress(grid, elastic_material_of(call), work.ux, work.uy, stresses);
        displace(grid, stresses, work);
    }
    if (elastic_has_range(grid))
        copy_range(grid, out, work);
}

klab_status klab_elastic_step_reference(const klab_call *call) {
    void *scratch = NULL;
    KLAB_TRY(klab_alloc(KLAB_CPU, step_scratch(elastic_grid_of(call)), &scratch));
    iterate(call, scratch);
    klab_free(KLAB_CPU, scratch);
    return klab_ok();
}

/* As a variant it takes its scratch from the plan, so that no allocation is timed. */
static klab_status step_run(const klab_call *call) {
    iterate(call, call->scratch);
    return klab_ok();
}

/* What `wavefront` saves on one thread, in nanoseconds on an AMD EPYC. It gains on each cell, and loses on starting a
 * row's loops, on taking the row through its ring, and on setting up. */
static double wavefront_saving(elastic_grid grid, size_t steps) {
    enum { CELL_NS = 7, LOOPS_NS = 25, RING_NS = 50, SET_UP_NS = 5500 };
    return (double)grid.ny * ((double)steps * (CELL_NS * (double)grid.nx - LOOPS_NS) - RING_NS) - SET_UP_NS;
}

static klab_status step_plan(const klab_call *call, klab_plan *plan) {
    const elastic_grid grid = elastic_grid_of(call);
    const size_t steps = elastic_steps_of(call);
    plan->scratch_bytes = step_scratch(grid);
    /* The updates of one iteration only: on a smaller grid, the threads' halos take up much of what they gain. */
    return klab_plan_reference(call, plan, klab_product(grid.nx * grid.ny, ELASTIC_CELL_UPDATES),
                               !elastic_has_range(grid) && wavefront_saving(grid, steps) < 0);
}

/* ---- peaks ---- */

static double peak(const double *values, size_t begin, size_t end) {
    double largest = 0;
    for (size_t i = begin; i < end; i++)
        if (isnan(values[i]) || fabs(values[i]) > largest)
            largest = fabs(values[i]);
    return largest;
}

klab_status klab_elastic_peaks_reference(const klab_call *call) {
    const elastic_grid grid = elastic_grid_of(call);
    double *out = call->buffers[KLAB_ELASTIC_PEAKS_OUT];
    out[0] = peak(call->buffers[KLAB_ELASTIC_PEAKS_VX], grid.first_row * (grid.nx + 1), grid.end_row * (grid.nx + 1));
    out[1] = peak(call->buffers[KLAB_ELASTIC_PEAKS_VY], grid.first_row * grid.nx, elastic_end_row_y(grid) * grid.nx);
    return klab_ok();
}

#define BASELINE .name = "baseline", .backend = KLAB_CPU, .idea = "the plain reference"

const klab_variant elastic_stress_cpu_baseline = {BASELINE, .run = klab_elastic_stress_reference, .plan = stress_plan};
const klab_variant elastic_displacement_cpu_baseline = {BASELINE, .run = klab_elastic_displacement_reference,
                                                        .plan = displacement_plan};
const klab_variant elastic_step_cpu_baseline = {BASELINE, .run = step_run, .plan = step_plan};
const klab_variant elastic_peaks_cpu_baseline = {BASELINE, .run = klab_elastic_peaks_reference};
