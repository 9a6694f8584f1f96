/* What the elasticity variants share. */
#ifndef KLAB_ELASTIC_INTERNAL_H
#define KLAB_ELASTIC_INTERNAL_H

#include <klab/elastic.h>

#include "base/device/numbers.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ELASTIC_CELL_UPDATES = 4 }; /* For klab_thread_parts: one for each field that is written. */

/* The problem with its defaults filled in. Without a division, a velocity's update is
 *     Vx = keep_x Vx + push_x (difference of stress along x) + push_y (difference of stress along y). */
typedef struct elastic_grid {
    size_t nx, ny;
    size_t first_row, end_row; /* The range of cell rows: 0 and ny when the problem has none. */
    double dx, dy, dt, rho0, dampx, dampy;
    double inv_dx, inv_dy;
    double keep_x, keep_y; /* 1 - dt dampx, 1 - dt dampy */
    double push_x, push_y; /* dt / (rho0 dx), dt / (rho0 dy) */
    bool mask_any;
} elastic_grid;

/* `steps` iterations in one trip through memory. */
typedef struct elastic_pass {
    klab_elastic_material material;
    klab_elastic_motion from, to;
    size_t steps;
    bool follows; /* Another pass of the same call comes before it. */
} elastic_pass;

typedef klab_status (*elastic_pass_function)(const klab_call *call, elastic_grid grid, elastic_pass pass);

elastic_grid elastic_grid_of(const klab_call *call);
size_t elastic_steps_of(const klab_call *call);

/* A call's buffers; those of a motion or of the stresses start at `first`. */
klab_elastic_material elastic_material_of(const klab_call *call);
klab_elastic_motion elastic_motion_of(const klab_call *call, size_t first);
klab_elastic_stresses elastic_stresses_of(const klab_call *call, size_t first);

/* Runs a `step` call as passes of at most `depth` steps, through the first elastic_pass_scratch() bytes of scratch, a
 * multiple of 256. A call with a range of rows is refused unless it is a single pass. */
klab_status elastic_run_passes(const klab_call *call, size_t depth, elastic_pass_function function);
size_t elastic_pass_scratch(const klab_call *call, size_t depth);

KLAB_INLINE bool elastic_has_range(elastic_grid grid) {
    return grid.first_row > 0 || grid.end_row < grid.ny;
}

/* The end of the range in Uy and Vy, whose extra row goes with the last cell row. */
KLAB_INLINE size_t elastic_end_row_y(elastic_grid grid) {
    return grid.end_row == grid.ny ? grid.ny + 1 : grid.end_row;
}

/* Corner [i, j] lies between the cells [i, j], [i + 1, j], [i, j + 1] and [i + 1, j + 1], given in this order.
 * The rounding to float is part of the model: the original reads this mean from a filtered texture. */
KLAB_INLINE float elastic_corner_modulus(float g00, float g10, float g01, float g11) {
    return (float)(0.25 * (((double)g00 + (double)g10) + ((double)g01 + (double)g11)));
}

KLAB_INLINE bool elastic_corner_is_solid(bool mask_any, int8_t m00, int8_t m10, int8_t m01, int8_t m11) {
    return (m11 != 0) & ((!mask_any) | ((m00 != 0) & (m10 != 0) & (m01 != 0)));
}

extern const klab_variant elastic_stress_cpu_baseline, elastic_stress_cpu_rows;
extern const klab_variant elastic_displacement_cpu_baseline, elastic_displacement_cpu_rows;
extern const klab_variant elastic_step_cpu_baseline, elastic_step_cpu_wavefront;
extern const klab_variant elastic_peaks_cpu_baseline, elastic_peaks_cpu_rows;
extern const klab_variant elastic_stress_cuda_baseline, elastic_stress_cuda_columns;
extern const klab_variant elastic_displacement_cuda_baseline, elastic_displacement_cuda_columns;
extern const klab_variant elastic_step_cuda_baseline, elastic_step_cuda_strips, elastic_step_cuda_packed;
extern const klab_variant elastic_peaks_cuda_blocks;

#ifdef __cplusplus
}
#endif
#endif
