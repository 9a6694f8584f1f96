#include "apps/wave/run.h"

#include <math.h>
#include <omp.h>
#include <signal.h>

#include "apps/common/picture.h"
#include "apps/common/signals.h"
#include "apps/wave/folder.h"
#include "apps/wave/report.h"
#include "apps/wave/writers.h"
#include "base/device/range.h"
#include "base/io/clock.h"
#include "base/io/files.h"
#include "base/io/progress.h"

enum { PICTURE = WAVE_MAX_WRITERS, SINKS };

typedef struct wave_job {
    const wave_options *options;
    klab_sink *sinks;
    klab_device device;
    wave_solver solver;
    wave_writers writers;
    wave_plot plot;
} wave_job;

static klab_status allocate(wave_job *job) {
    const wave_options *options = job->options;
    const size_t host_bytes = klab_product(wave_writer_count(options), wave_field_bytes(options));
    KLAB_TRY(wave_solver_open(&job->solver, options, &job->device, host_bytes));
    return wave_writers_open(&job->writers, options, job->device.backend, job->sinks, &job->plot);
}

/* A core takes about a nanosecond for a cell's step, once the grid is large enough to give it a share. */
static double gpu_saving(const wave_options *options) {
    static const double CORE_CELL = 1e-9, CELLS_FOR_A_CORE = 32768, GPU_STEP = 0.15e-6;
    const double cells = (double)options->rows * (double)options->columns;
    const double cores = fmin(omp_get_max_threads(), 1 + cells / CELLS_FOR_A_CORE);
    return (double)options->steps * (cells * CORE_CELL / cores - GPU_STEP);
}

/* The earlier run goes last, once nothing else can refuse this one. */
static klab_status set_up(wave_job *job) {
    KLAB_RANGE("set up");
    const wave_options *options = job->options;
    if (options->picture)
        KLAB_TRY(wave_plot_open(&job->plot, options));
    const klab_backend backend = klab_app_backend(&options->common, gpu_saving(options));
    KLAB_TRY(klab_device_open(&job->device, backend, options->common.kernel.device));
    const klab_status status = allocate(job);
    if (status.code == KLAB_NO_MEMORY)
        return KLAB_FAIL(KLAB_NO_MEMORY, "a grid of %zu x %zu does not fit: %s", options->rows, options->columns,
                         status.message);
    KLAB_TRY(status);
    double *field = NULL;
    KLAB_TRY(wave_writers_reserve(&job->writers, &field));
    KLAB_TRY(wave_solver_start(&job->solver, field));
    if (!options->common.is_quiet)
        KLAB_TRY(wave_report_plan(&job->solver));
    KLAB_LOCAL_RERUN(rerun, &options->common);
    if (options->picture) {
        KLAB_TRY(klab_rerun_renews(&rerun, options->picture, klab_is_own_picture, NULL));
        KLAB_TRY(klab_make_folder_of(options->picture));
        KLAB_TRY(klab_sink_open(&job->sinks[PICTURE], options->picture));
    }
    KLAB_TRY(wave_folder_prepare(options, &rerun));
    return klab_rerun_clear(&rerun);
}

static klab_status advance_to(wave_solver *solver, size_t goal, klab_progress *progress) {
    while (solver->step < goal) {
        klab_progress_show(progress, solver->step, "steps");
        KLAB_TRY(wave_solver_advance(solver, goal));
    }
    return klab_ok();
}

static klab_status step_and_save(wave_job *job, klab_progress *progress) {
    const wave_options *options = job->options;
    for (size_t number = 0; number < wave_snapshot_count(options); number++) {
        double *field = NULL;
        KLAB_TRY(advance_to(&job->solver, number * options->interval, progress));
        KLAB_TRY(wave_writers_reserve(&job->writers, &field));
        KLAB_TRY(wave_solver_fetch(&job->solver, field));
        wave_writers_submit(&job->writers);
    }
    KLAB_TRY(advance_to(&job->solver, options->steps, progress));
    return wave_writers_finish(&job->writers);
}

static klab_status draw(wave_job *job) {
    KLAB_RANGE("plot");
    if (job->plot.frames > 1 && !job->options->common.is_quiet)
        fprintf(stderr, "Drawing %zu frames\n", job->plot.frames);
    return wave_plot_draw(&job->plot, &job->sinks[PICTURE]);
}

static klab_status run_job(wave_job *job) {
    const wave_options *options = job->options;
    const double started = klab_now();
    KLAB_TRY(set_up(job));
    klab_progress progress = klab_progress_start(options->common.is_quiet ? NULL : stderr, options->steps);
    const klab_status status = step_and_save(job, &progress);
    const double running = klab_now() - progress.started;
    klab_progress_clear(&progress);
    KLAB_TRY(status);
    if (options->picture)
        KLAB_TRY(draw(job));
    if (!options->common.is_quiet)
        wave_report_result(options, running, klab_now() - started);
    return klab_ok();
}

klab_status wave_run(const wave_options *options) {
    static klab_sink sinks[SINKS];
    static klab_sink *guarded[SINKS + 1];
    for (int i = 0; i < SINKS; i++) {
        sinks[i] = (klab_sink)KLAB_SINK_CLOSED;
        guarded[i] = &sinks[i];
    }
    KLAB_TRY(klab_guard_against_signals(guarded));
    signal(SIGPIPE, SIG_IGN); /* A reader of the report that leaves early must not leave half-written files. */

    wave_job job = {.options = options, .sinks = sinks, .writers = WAVE_WRITERS_CLOSED};
    const klab_status status = run_job(&job);
    wave_writers_close(&job.writers);
    wave_solver_close(&job.solver);
    wave_plot_close(&job.plot);
    klab_sink_close(&sinks[PICTURE]);
    return status;
}
