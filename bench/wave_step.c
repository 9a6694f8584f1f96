#include <math.h>

#include <klab/klab.h>
#include <klab/wave.h>

#include "bench/common.h"

static klab_status describe(const void *data, klab_work *work) {
    const klab_wave_problem *problem = data;
    KLAB_TRY(klab_wave_validate(problem));
    KLAB_TRY(require_positive("steps", problem->steps));
    const size_t cells = problem->nx * problem->ny;
    const double steps = (double)problem->steps;

    /* At the stability limit noise grows in proportion to the steps, and so does each step's rounding error after it
     * is made. Small grids come nearest to the square that this gives. */
    const klab_tolerance tolerance = {.kind = KLAB_ABSOLUTE, .bound = 4e-15 * steps * (1 + steps / 8)};
    klab_declare(work, "previous", KLAB_IN, KLAB_F64, cells);
    klab_declare(work, "current", KLAB_IN, KLAB_F64, cells);
    /* 24 bytes a cell for one step, which leaves `current` as the new previous field; 32 for any more. */
    klab_declare(work, "new_previous", KLAB_OUT, KLAB_F64, problem->steps > 1 ? cells : 0)->tolerance = tolerance;
    klab_declare(work, "new_current", KLAB_OUT, KLAB_F64, cells)->tolerance = tolerance;

    work->scale = (double)cells;
    work->items = (double)cells * steps;
    work->flops = 8 * work->items; /* centre u - previous + x (left + right) + y (above + below) */
    return klab_ok();
}

/* The part of `field` along the constant, or along the checkerboard if `sign` is -1. A wall's cells count half. */
static double part_along(const klab_wave_problem *problem, const double *field, int sign) {
    double sum = 0;
    for (size_t i = 0; i < problem->ny; i++)
        for (size_t j = 0; j < problem->nx; j++)
            sum += field[i * problem->nx + j] * ((i + j) % 2 ? sign : 1) * (i == 0 || i + 1 == problem->ny ? 0.5 : 1) *
                   (j == 0 || j + 1 == problem->nx ? 0.5 : 1);
    return sum / ((double)(problem->nx - 1) * (double)(problem->ny - 1));
}

/* Noise. At the stability limit, its mean and its checkerboard grow for ever, and the rounding errors with them, as the
 * cube of the steps. On a small grid they start larger. So a run that is long for its grid starts with both at
 * rest. */
static klab_status fill(const klab_call *call, uint64_t seed) {
    const klab_wave_problem *problem = call->problem;
    double *previous = call->buffers[KLAB_WAVE_PREVIOUS], *current = call->buffers[KLAB_WAVE_CURRENT];
    klab_fill_uniform(KLAB_F64, previous, problem->nx * problem->ny, -1, 1, seed + 1);
    klab_fill_uniform(KLAB_F64, current, problem->nx * problem->ny, -1, 1, seed + 2);
    if ((double)problem->steps <= 8 * sqrt((double)(problem->nx * problem->ny)))
        return klab_ok();
    const double rise = part_along(problem, current, 1) - part_along(problem, previous, 1);
    const double swell = part_along(problem, current, -1) + part_along(problem, previous, -1);
    for (size_t i = 0; i < problem->ny; i++)
        for (size_t j = 0; j < problem->nx; j++)
            previous[i * problem->nx + j] += rise - ((i + j) % 2 ? -swell : swell);
    return klab_ok();
}

static bool shrink(void *data) {
    klab_wave_problem *problem = data;
    return shrink_grid(&problem->nx, &problem->ny, &problem->steps);
}

const klab_case wave_step_case = {
    .name = "wave_step",
    .problem_size = sizeof(klab_wave_problem),
    .axes = (const klab_axis[]){KLAB_INT_AXIS(klab_wave_problem, nx, .scales = true),
                                KLAB_INT_AXIS(klab_wave_problem, ny, .scales = true),
                                KLAB_INT_AXIS(klab_wave_problem, steps, .values = "1"),
                                {0}},
    .describe = describe,
    .reference = klab_wave_reference,
    .variants = klab_wave_variants,
    .item = "cell-step",
    .about = "leapfrog steps of the 2-D wave equation between reflecting walls",
    .sweeps = (const klab_sweep[]){KLAB_SWEEP(KLAB_QUICK, KLAB_CUDA, "nx=ny=128,2048 steps=1,24"),
                                   KLAB_SWEEP(KLAB_QUICK, KLAB_CPU, "nx=ny=128,1024 steps=1,24"),
                                   KLAB_SWEEP(KLAB_DEFAULT, KLAB_CUDA, "nx=ny=2^7..2^13:2 steps=1,48"),
                                   KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "nx=ny=2^6..2^12:2 steps=1"),
                                   KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "nx=ny=2^6..2^10:2,2048 steps=48"),
                                   KLAB_SWEEP(KLAB_TARGETS, KLAB_CUDA, "nx=8191,8192 ny=8192 steps=1,120"),
                                   KLAB_SWEEP(KLAB_TARGETS, KLAB_CUDA, "nx=ny=1024 steps=480"),
                                   KLAB_SWEEP(KLAB_TARGETS, BOTH, "nx=ny=128 steps=1000"),
                                   KLAB_SWEEP(KLAB_TARGETS, KLAB_CPU, "nx=8191,8192 ny=4096 steps=1"),
                                   KLAB_SWEEP(KLAB_TARGETS, KLAB_CPU, "nx=ny=2048 steps=120"),
                                   KLAB_SWEEP(KLAB_FULL, BOTH, "nx=ny=2,17,63,255,1000,1025,3001 steps=1,2,7,48"),
                                   KLAB_SWEEP(KLAB_FULL, BOTH, "nx=3,100000 ny=37 steps=1,48"),
                                   KLAB_SWEEP(KLAB_FULL, KLAB_CUDA, "nx=ny=2^8..2^14:2,26000 steps=1,48"),
                                   {0}},
    /* The original's step, the stability limit. */
    .defaults = &(const klab_wave_problem){.dt = 0.7071067811865475},
    .fill = fill,
    .shrink = shrink,
    .reentrant_reference = true,
};
