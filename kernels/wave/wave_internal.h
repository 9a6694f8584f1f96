/* What the wave variants share. */
#ifndef KLAB_WAVE_INTERNAL_H
#define KLAB_WAVE_INTERNAL_H

#include <klab/wave.h>

#include "base/device/numbers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The problem with its defaults filled in. A step is
 *     next = centre u - previous + x (left + right) + y (above + below). */
typedef struct wave_grid {
    size_t nx, ny;
    double centre, x, y;
} wave_grid;

/* `steps` steps in one trip through memory. `new_previous` is NULL when the whole run is one step. */
typedef struct wave_pass {
    const double *previous, *current;
    double *new_previous, *new_current;
    size_t steps;
    bool follows; /* Another pass of the same call comes before it. */
} wave_pass;

typedef klab_status (*wave_pass_function)(const klab_call *call, wave_grid grid, wave_pass pass);

wave_grid wave_grid_of(const klab_call *call);
size_t wave_steps_of(const klab_call *call);

/* Runs the call as passes of at most `depth` steps, through the first wave_pass_scratch() bytes of scratch. */
klab_status wave_run_passes(const klab_call *call, size_t depth, wave_pass_function function);
size_t wave_pass_scratch(const klab_call *call, size_t depth);

/* Runs the call a step at a time, with no scratch. A step may write over its own `previous`; it has no
 * `new_previous`. */
klab_status wave_run_steps(const klab_call *call, wave_pass_function function);

/* Where index `i` of the field's even extension lies in 0 .. n - 1. */
KLAB_INLINE size_t wave_mirror(ptrdiff_t i, size_t n) {
    const size_t period = 2 * (n - 1);
    size_t distance = (size_t)(i < 0 ? -i : i);
    if (distance > period)
        distance %= period;
    return distance < n ? distance : period - distance;
}

/* The neighbours of `i`, reflected at the walls. */
KLAB_INLINE size_t wave_before(size_t i) {
    return i > 0 ? i - 1 : 1;
}

KLAB_INLINE size_t wave_after(size_t i, size_t n) {
    return i + 1 < n ? i + 1 : n - 2;
}

KLAB_INLINE double wave_update(wave_grid grid, double previous, double u, double left, double right, double above,
                               double below) {
    return grid.centre * u - previous + grid.x * (left + right) + grid.y * (above + below);
}

extern const klab_variant wave_cpu_baseline, wave_cpu_rows, wave_cpu_wavefront;
extern const klab_variant wave_cuda_baseline, wave_cuda_columns, wave_cuda_strips, wave_cuda_relay, wave_cuda_tiles,
    wave_cuda_resident, wave_cuda_cluster;

#ifdef __cplusplus
}
#endif
#endif
