/* klab-drift: finds the drift in a table of localisations, and subtracts it. */
#include <omp.h>
#include <signal.h>

#include "apps/common/signals.h"
#include "apps/drift/job.h"
#include "apps/drift/minimise.h"
#include "base/device/range.h"
#include "base/io/clock.h"
#include "base/io/gnuplot.h"

enum { EXIT_UNSUPPORTED = 3 };

static const klab_app APP = {"klab-drift", drift_options_help};

/* What the cost's evaluations take on one thread of the CPU, for each localisation. On a GPU they take next to none. */
static const double CPU_SECONDS_A_POINT = 75e-6;

/* A GPU takes a while to start, so a thread opens the job's device while the host works. The kernel opens it once
 * more, which waits for that start, and makes it the current device of the main thread. */
typedef struct opener {
    klab_device *device;
    klab_options options;
    GThread *thread;
    klab_status status;
} opener;

static void *open_device(void *context) {
    opener *state = context;
    state->status = klab_device_open(state->device, state->options.backend, state->options.device);
    return NULL;
}

static void start_opening(opener *state) {
    if (state->options.backend != KLAB_CPU)
        state->thread = g_thread_try_new("open", open_device, state, NULL);
    if (!state->thread)
        open_device(state);
}

static klab_status finish_opening(opener *state) {
    g_clear_pointer(&state->thread, g_thread_join);
    return state->status;
}

/* A device that the user has named is opened during the reading, and must be there before any output is touched.
 * Otherwise the table's size decides, and the start goes on during the coarse search. */
static klab_status read_and_start(drift_job *job, opener *opening) {
    const klab_app_options *common = &job->options->common;
    const bool is_named = common->kernel.backend != KLAB_DEFAULT_BACKEND || common->names_device;
    if (is_named)
        start_opening(opening);
    KLAB_TRY(drift_read_input(job));
    if (is_named)
        return finish_opening(opening);
    const double points = job->movie.frame_count > 1 ? (double)job->movie.point_count : 0;
    opening->options.backend = klab_app_backend(common, CPU_SECONDS_A_POINT * points / omp_get_max_threads());
    start_opening(opening);
    return klab_ok();
}

static klab_status find_drift(drift_job *job, klab_backend backend) {
    if (job->movie.frame_count == 1)
        return drift_movie_without(&job->solution.movie, &job->movie, NULL);
    drift_options options = *job->options;
    options.common.kernel.backend = backend;
    const klab_status status = drift_solve(&job->movie, &options, &job->solution);
    job->is_unsupported = status.code == KLAB_REFUSED;
    if (job->is_unsupported)
        return KLAB_FAIL(KLAB_REFUSED, "%s supports no drift curve, so nothing is written: %s", job->table.name,
                         status.message);
    return status;
}

static klab_status run_job(drift_job *job) {
    const drift_options *options = job->options;
    const double started = klab_now();
    if (options->outputs[PICTURE])
        KLAB_TRY(klab_gnuplot_check(NULL));
    KLAB_SCOPED(finish_opening) opener opening = {.device = &job->device, .options = options->common.kernel};
    KLAB_TRY(read_and_start(job, &opening));
    KLAB_LOCAL_RERUN(rerun, &options->common);
    KLAB_TRY(drift_open_outputs(job, &rerun));
    drift_report_table(job);
    KLAB_TRY(find_drift(job, opening.options.backend));
    KLAB_TRY(finish_opening(&opening));
    KLAB_RANGE("write");
    const klab_status status = drift_write_outputs(job, &rerun);
    drift_report_result(job, klab_now() - started);
    return status;
}

static klab_status correct(const drift_options *options, bool *is_unsupported) {
    static klab_sink sinks[SINKS] = {KLAB_SINK_CLOSED, KLAB_SINK_CLOSED, KLAB_SINK_CLOSED, KLAB_SINK_CLOSED};
    static klab_sink *guarded[] = {&sinks[CORRECTED_TABLE], &sinks[DRIFT_FILE], &sinks[PICTURE], &sinks[METADATA_FILE],
                                   NULL};
    KLAB_TRY(klab_guard_against_signals(guarded));
    signal(SIGPIPE, SIG_IGN); /* A reader that leaves early fails the write, and the other outputs are undone. */
    drift_job job = {.options = options, .sinks = sinks, .metadata_path = g_string_new(NULL)};
    const klab_status status = run_job(&job);
    *is_unsupported = job.is_unsupported;
    for (int i = 0; i < SINKS; i++)
        klab_sink_close(&sinks[i]);
    minimise_discard_remarks();
    drift_solution_free(&job.solution);
    drift_movie_free(&job.movie);
#if KLAB_HAVE_HDF5
    drift_picasso_close(&job.picasso);
#endif
    klab_text_free(&job.metadata_path);
    klab_smlm_free(&job.table);
    return status;
}

int main(int argc, char **argv) {
    drift_options options;
    const klab_status parsed = drift_options_parse(&options, argc - 1, argv + 1);
    if (klab_failed(parsed) || klab_app_only_describes(&options.common))
        return klab_app_answer(APP, parsed, &options.common);
    bool is_unsupported = false;
    const int exit_status = klab_app_finish(APP, correct(&options, &is_unsupported));
    return is_unsupported ? EXIT_UNSUPPORTED : exit_status;
}
