/* The wave family: its public interface and its table of variants.
 *
 *   cuda  baseline   a thread per cell on a grid with ghosts; two launches a step        baseline.cu
 *         columns    one step a pass; a thread walks down a few rows                     columns.cu
 *         strips     many steps a pass; a warp streams down a strip, in registers        strips.cu
 *         relay      the same for large grids; four warps share a wide strip's steps     relay.cu
 *         tiles      many steps a pass; a block holds a tile in registers                tiles.cu
 *         resident   all steps in one launch; a tile to an SM, and halos through L2      resident.cu
 *         cluster    all steps in one launch; a cluster of blocks holds the whole grid   cluster.cu
 *   cpu   baseline   the plain reference                                                 reference.c
 *         rows       one step a pass; threads, vectors and streaming stores              cpu_rows.c
 *         wavefront  many steps a pass; a few rows of each time level stay in cache      cpu_wavefront.c
 */
#include <math.h>

#include "base/device/range.h"
#include "config.h"
#include "kernels/common/handle.h"
#include "kernels/common/passes.h"
#include "kernels/wave/wave_internal.h"

static const size_t MAX_EXTENT = 2000000000; /* Kernels count rows and columns, halos included, in an int. */

static double or_one(double value) {
    return value != 0 ? value : 1;
}

double klab_wave_stable_dt(const klab_wave_problem *problem) {
    const double dx = or_one(problem->dx);
    const double dy = or_one(problem->dy);
    return dx * dy / (or_one(problem->c) * sqrt(dx * dx + dy * dy));
}

/* At a share f of the limit, a checkerboard that starts at rest swings up to 1 / sqrt(1 - f^2) times its height: 7. */
double klab_wave_default_dt(const klab_wave_problem *problem) {
    return 0.99 * klab_wave_stable_dt(problem);
}

klab_status klab_wave_validate(const klab_wave_problem *given) {
    const klab_wave_problem problem = given ? *given : (klab_wave_problem){0};
    if (problem.nx < 2 || problem.ny < 2 || problem.nx > MAX_EXTENT || problem.ny > MAX_EXTENT)
        return KLAB_FAIL(KLAB_INVALID, "nx and ny must each be 2 to %zu, not %zu and %zu", MAX_EXTENT, problem.nx,
                         problem.ny);
    const double values[] = {problem.c, problem.dx, problem.dy, problem.dt};
    const char *const names[] = {"c", "dx", "dy", "dt"};
    for (size_t i = 0; i < KLAB_LENGTH(values); i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return KLAB_FAIL(KLAB_INVALID, "%s must be positive and finite, not %g", names[i], values[i]);
    /* The slack lets a caller pass the limit itself, however they rounded it. */
    const double limit = klab_wave_stable_dt(&problem);
    if (problem.dt > limit * (1 + 1e-15))
        return KLAB_FAIL(KLAB_INVALID, "dt = %.17g is unstable: the limit is %.17g", problem.dt, limit);
    return klab_ok();
}

wave_grid wave_grid_of(const klab_call *call) {
    const klab_wave_problem *problem = call->problem;
    const double reach = or_one(problem->c) * (problem->dt != 0 ? problem->dt : klab_wave_default_dt(problem));
    const double x = pow(reach / or_one(problem->dx), 2);
    const double y = pow(reach / or_one(problem->dy), 2);
    return (wave_grid){.nx = problem->nx, .ny = problem->ny, .centre = 2 - 2 * (x + y), .x = x, .y = y};
}

size_t wave_steps_of(const klab_call *call) {
    const klab_wave_problem *problem = call->problem;
    return klab_max(problem->steps, 1);
}

/* In doubles; rounded so that the second field in scratch is aligned like the first. */
static size_t scratch_field(const klab_call *call) {
    const klab_wave_problem *problem = call->problem;
    return klab_round_up(problem->nx * problem->ny, 32);
}

size_t wave_pass_scratch(const klab_call *call, size_t depth) {
    return wave_steps_of(call) > depth ? klab_product(scratch_field(call), 2 * sizeof(double)) : 0;
}

klab_status wave_run_passes(const klab_call *call, size_t depth, wave_pass_function function) {
    const wave_grid grid = wave_grid_of(call);
    const size_t steps = wave_steps_of(call);
    wave_pass pass = {.previous = call->buffers[KLAB_WAVE_PREVIOUS], .current = call->buffers[KLAB_WAVE_CURRENT]};
    for (size_t index = 0; index < pass_count(steps, depth); index++) {
        if (pass_writes_output(steps, depth, index)) {
            pass.new_previous = steps > 1 ? call->buffers[KLAB_WAVE_NEW_PREVIOUS] : NULL;
            pass.new_current = call->buffers[KLAB_WAVE_NEW_CURRENT];
        } else {
            pass.new_previous = call->scratch;
            pass.new_current = pass.new_previous + scratch_field(call);
        }
        pass.steps = pass_steps(steps, depth, index);
        KLAB_TRY(function(call, grid, pass));
        pass.previous = pass.new_previous;
        pass.current = pass.new_current;
        pass.follows = true;
    }
    return klab_ok();
}

klab_status wave_run_steps(const klab_call *call, wave_pass_function function) {
    const wave_grid grid = wave_grid_of(call);
    wave_pass pass = {
        .previous = call->buffers[KLAB_WAVE_PREVIOUS], .current = call->buffers[KLAB_WAVE_CURRENT], .steps = 1};
    for (size_t left = wave_steps_of(call); left > 0; left--) {
        pass.new_current = call->buffers[left % 2 ? KLAB_WAVE_NEW_CURRENT : KLAB_WAVE_NEW_PREVIOUS];
        KLAB_TRY(function(call, grid, pass));
        pass.previous = pass.current;
        pass.current = pass.new_current;
        pass.follows = true;
    }
    return klab_ok();
}

static klab_status validate(const void *problem) {
    return klab_wave_validate(problem);
}

static const klab_family family = {klab_wave_variants, sizeof(klab_wave_problem), validate};

klab_status klab_wave_open(klab_wave **wave, const klab_wave_problem *problem, const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &family, problem, options);
    *wave = (klab_wave *)handle;
    return status;
}

klab_status klab_wave_run(klab_wave *wave, const double *previous, const double *current, double *new_previous,
                          double *new_current, klab_stream stream) {
    KLAB_RANGE(__func__);
    klab_handle *handle = (klab_handle *)wave;
    const klab_wave_problem *problem = klab_handle_problem(handle);
    const void *const buffers[] = {previous, current, new_previous, new_current};
    const void *const needed[] = {previous, current, new_current, new_previous};
    KLAB_TRY(klab_require_distinct(needed, problem && problem->steps > 1 ? 4 : 3));
    return klab_handle_run(handle, buffers, KLAB_LENGTH(buffers), stream);
}

void klab_wave_close(klab_wave *wave) {
    klab_handle_close((klab_handle *)wave);
}

const klab_plan *klab_wave_plan(const klab_wave *wave) {
    return klab_handle_plan((const klab_handle *)wave);
}

static klab_status run_auto(const klab_call *call) {
    return klab_wave_run(call->state, call->buffers[KLAB_WAVE_PREVIOUS], call->buffers[KLAB_WAVE_CURRENT],
                         call->buffers[KLAB_WAVE_NEW_PREVIOUS], call->buffers[KLAB_WAVE_NEW_CURRENT], call->stream);
}

const klab_variant *const klab_wave_variants[] = {
#if KLAB_HAVE_CUDA
    &wave_cuda_baseline,
    &wave_cuda_columns,
    &wave_cuda_strips,
    &wave_cuda_relay,
    &wave_cuda_tiles,
    &wave_cuda_resident,
    &wave_cuda_cluster,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &family, run_auto),
#endif
    &wave_cpu_baseline,
    &wave_cpu_rows,
    &wave_cpu_wavefront,
    KLAB_AUTO_VARIANT(KLAB_CPU, &family, run_auto),
    NULL,
};
