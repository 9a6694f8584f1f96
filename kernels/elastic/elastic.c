/* The elasticity family: its public interface and its tables of variants.
 *
 *   stress and      cuda  baseline   the original's kernels: a thread per cell
 *   displacement          columns    a thread walks down a few rows
 *                   cpu   baseline   the plain reference                                       reference.c
 *                         rows       threads, vectors and streaming stores                     cpu_stress.c, cpu_rows.c
 *   step            cuda  baseline   the original's two kernels in turn
 *                         strips     several iterations a pass; a warp streams down a strip
 *                         packed     twelve a pass; four warps hand on the rows of a packed copy of the grid
 *                   cpu   baseline   the plain reference                                       reference.c
 *                         wavefront  several iterations a pass; a few rows stay in cache       cpu_wavefront.c
 *   peaks           cuda  blocks     each block reduces a share
 *                   cpu   baseline   the plain reference                                       reference.c
 *                         rows       threads and vectors                                       cpu_rows.c
 */
#include "base/device/range.h"
#include "config.h"
#include "kernels/common/handle.h"
#include "kernels/elastic/elastic_internal.h"

static klab_status run_distinct(void *handle, const void *const *buffers, size_t count, klab_stream stream) {
    KLAB_TRY(klab_require_distinct(buffers, count));
    return klab_handle_run(handle, buffers, count, stream);
}

/* ---- stress ---- */

static klab_status validate_stress(const void *problem) {
    return klab_elastic_stress_validate(problem);
}

static const klab_family stress_family = {klab_elastic_stress_variants, sizeof(klab_elastic_problem), validate_stress};

klab_status klab_elastic_stress_open(klab_elastic_stress **stress, const klab_elastic_problem *problem,
                                     const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &stress_family, problem, options);
    *stress = (klab_elastic_stress *)handle;
    return status;
}

klab_status klab_elastic_stress_run(klab_elastic_stress *stress, klab_elastic_material material, const double *ux,
                                    const double *uy, klab_elastic_stresses out, klab_stream stream) {
    KLAB_RANGE(__func__);
    const void *const buffers[] = {material.mask, material.k, material.g, ux,        uy,
                                   out.p,         out.tau_xx, out.tau_yy, out.tau_xy};
    return run_distinct(stress, buffers, KLAB_LENGTH(buffers), stream);
}

void klab_elastic_stress_close(klab_elastic_stress *stress) {
    klab_handle_close((klab_handle *)stress);
}

static klab_status run_auto_stress(const klab_call *call) {
    return klab_elastic_stress_run(call->state, elastic_material_of(call), call->buffers[KLAB_ELASTIC_UX],
                                   call->buffers[KLAB_ELASTIC_UY], elastic_stresses_of(call, KLAB_ELASTIC_P),
                                   call->stream);
}

const klab_variant *const klab_elastic_stress_variants[] = {
#if KLAB_HAVE_CUDA
    &elastic_stress_cuda_baseline,
    &elastic_stress_cuda_columns,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &stress_family, run_auto_stress),
#endif
    &elastic_stress_cpu_baseline,
    &elastic_stress_cpu_rows,
    KLAB_AUTO_VARIANT(KLAB_CPU, &stress_family, run_auto_stress),
    NULL,
};

/* ---- displacement ---- */

static klab_status validate_displacement(const void *problem) {
    return klab_elastic_displacement_validate(problem);
}

static const klab_family displacement_family = {klab_elastic_displacement_variants, sizeof(klab_elastic_problem),
                                                validate_displacement};

klab_status klab_elastic_displacement_open(klab_elastic_displacement **displacement,
                                           const klab_elastic_problem *problem, const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &displacement_family, problem, options);
    *displacement = (klab_elastic_displacement *)handle;
    return status;
}

klab_status klab_elastic_displacement_run(klab_elastic_displacement *displacement, klab_elastic_stresses stresses,
                                          klab_elastic_motion motion, klab_stream stream) {
    KLAB_RANGE(__func__);
    const void *const buffers[] = {stresses.p, stresses.tau_xx, stresses.tau_yy, stresses.tau_xy,
                                   motion.ux,  motion.uy,       motion.vx,       motion.vy};
    return run_distinct(displacement, buffers, KLAB_LENGTH(buffers), stream);
}

void klab_elastic_displacement_close(klab_elastic_displacement *displacement) {
    klab_handle_close((klab_handle *)displacement);
}

static klab_status run_auto_displacement(const klab_call *call) {
    return klab_elastic_displacement_run(call->state, elastic_stresses_of(call, KLAB_ELASTIC_DISPLACEMENT_STRESSES),
                                         elastic_motion_of(call, KLAB_ELASTIC_DISPLACEMENT_MOTION), call->stream);
}

const klab_variant *const klab_elastic_displacement_variants[] = {
#if KLAB_HAVE_CUDA
    &elastic_displacement_cuda_baseline,
    &elastic_displacement_cuda_columns,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &displacement_family, run_auto_displacement),
#endif
    &elastic_displacement_cpu_baseline,
    &elastic_displacement_cpu_rows,
    KLAB_AUTO_VARIANT(KLAB_CPU, &displacement_family, run_auto_displacement),
    NULL,
};

/* ---- step ---- */

static klab_status validate_step(const void *problem) {
    return klab_elastic_step_validate(problem);
}

static const klab_family step_family = {klab_elastic_step_variants, sizeof(klab_elastic_problem), validate_step};

klab_status klab_elastic_step_open(klab_elastic_step **step, const klab_elastic_problem *problem,
                                   const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &step_family, problem, options);
    *step = (klab_elastic_step *)handle;
    return status;
}

klab_status klab_elastic_step_run(klab_elastic_step *step, klab_elastic_material material, klab_elastic_motion from,
                                  klab_elastic_motion to, klab_stream stream) {
    KLAB_RANGE(__func__);
    const void *const buffers[] = {material.mask, material.k, material.g, from.ux, from.uy, from.vx,
                                   from.vy,       to.ux,      to.uy,      to.vx,   to.vy};
    return run_distinct(step, buffers, KLAB_LENGTH(buffers), stream);
}

void klab_elastic_step_close(klab_elastic_step *step) {
    klab_handle_close((klab_handle *)step);
}

static klab_status run_auto_step(const klab_call *call) {
    return klab_elastic_step_run(call->state, elastic_material_of(call), elastic_motion_of(call, KLAB_ELASTIC_UX),
                                 elastic_motion_of(call, KLAB_ELASTIC_NEW_UX), call->stream);
}

const klab_variant *const klab_elastic_step_variants[] = {
#if KLAB_HAVE_CUDA
    &elastic_step_cuda_baseline,
    &elastic_step_cuda_strips,
    &elastic_step_cuda_packed,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &step_family, run_auto_step),
#endif
    &elastic_step_cpu_baseline,
    &elastic_step_cpu_wavefront,
    KLAB_AUTO_VARIANT(KLAB_CPU, &step_family, run_auto_step),
    NULL,
};

/* ---- peaks ---- */

static klab_status validate_peaks(const void *problem) {
    return klab_elastic_peaks_validate(problem);
}

static const klab_family peaks_family = {klab_elastic_peaks_variants, sizeof(klab_elastic_problem), validate_peaks};

klab_status klab_elastic_peaks_open(klab_elastic_peaks **peaks, const klab_elastic_problem *problem,
                                    const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &peaks_family, problem, options);
    *peaks = (klab_elastic_peaks *)handle;
    return status;
}

klab_status klab_elastic_peaks_run(klab_elastic_peaks *peaks, const double *vx, const double *vy, double out[2],
                                   klab_stream stream) {
    KLAB_RANGE(__func__);
    const void *const buffers[] = {vx, vy, out};
    return run_distinct(peaks, buffers, KLAB_LENGTH(buffers), stream);
}

void klab_elastic_peaks_close(klab_elastic_peaks *peaks) {
    klab_handle_close((klab_handle *)peaks);
}

static klab_status run_auto_peaks(const klab_call *call) {
    return klab_elastic_peaks_run(call->state, call->buffers[KLAB_ELASTIC_PEAKS_VX],
                                  call->buffers[KLAB_ELASTIC_PEAKS_VY], call->buffers[KLAB_ELASTIC_PEAKS_OUT],
                                  call->stream);
}

const klab_variant *const klab_elastic_peaks_variants[] = {
#if KLAB_HAVE_CUDA
    &elastic_peaks_cuda_blocks,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &peaks_family, run_auto_peaks),
#endif
    &elastic_peaks_cpu_baseline,
    &elastic_peaks_cpu_rows,
    KLAB_AUTO_VARIANT(KLAB_CPU, &peaks_family, run_auto_peaks),
    NULL,
};
