#include "apps/gfc/pipeline.h"
#include "base/device/range.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/device/numbers.h"

enum {
    CPU_BATCH_BYTES = 4 << 20,  /* Stays in the cache from its read to its write. */
    GPU_BATCH_BYTES = 16 << 20, /* Outweighs a handle and a few waits, and is still quick to pin. */
    MIN_CPU_LANES = 3,          /* One for each stage. */
    GPU_LANES = 4,
    MAX_LANES = 16,
    ALL_LANES_BYTES = 1 << 30 /* Huge chunks get fewer lanes. */
};

typedef struct pipeline pipeline;

typedef struct worker {
    pipeline *line;
    size_t index;
    pthread_t thread;
    gfc_lane lane;
} worker;

struct pipeline {
    gfc_job *job;
    const gfc_stages *stages;
    size_t batch_chunks, batches, lanes;
    int threads_per_lane;
    worker workers[MAX_LANES];

    pthread_mutex_t lock; /* For what follows. */
    pthread_cond_t changed;
    size_t next_read, next_write;
    klab_status status;
};

/* False if the run has failed. */
static bool await_turn(pipeline *line, const size_t *turn, size_t batch) {
    pthread_mutex_lock(&line->lock);
    while (*turn != batch && !klab_failed(line->status))
        pthread_cond_wait(&line->changed, &line->lock);
    const bool goes_on = !klab_failed(line->status);
    pthread_mutex_unlock(&line->lock);
    return goes_on;
}

/* Passes the turn on, or ends the run. */
static void end_turn(pipeline *line, size_t *turn, klab_status status) {
    pthread_mutex_lock(&line->lock);
    if (!klab_failed(status))
        ++*turn;
    else if (!klab_failed(line->status))
        line->status = status;
    pthread_cond_broadcast(&line->changed);
    pthread_mutex_unlock(&line->lock);
}

/* A failure waits for the batch's turn to write, so that the same input always gets the same message. */
static bool run_batch(pipeline *line, gfc_lane *lane, size_t batch) {
    lane->part = gfc_job_part(line->job, batch * line->batch_chunks, line->batch_chunks);
    if (!await_turn(line, &line->next_read, batch))
        return false;
    klab_status status = line->stages->read(line->job, lane);
    if (!klab_failed(status)) {
        end_turn(line, &line->next_read, status);
        status = line->stages->code(lane);
    }
    uint64_t checksum = 0;
    if (!klab_failed(status) && line->job->has_trailer)
        status = klab_gfc_checksum(&lane->part, lane->stream.host, *gfc_host_word(lane->length), &checksum);
    if (!await_turn(line, &line->next_write, batch))
        return false;
    line->job->checksum += checksum;
    end_turn(line, &line->next_write, klab_failed(status) ? status : line->stages->write(line->job, lane));
    return true;
}

static void *work(void *context) {
    worker *self = context;
    pipeline *line = self->line;
    omp_set_num_threads(line->threads_per_lane);
    for (size_t batch = self->index; batch < line->batches; batch += line->lanes)
        if (!run_batch(line, &self->lane, batch))
            break;
    return NULL;
}

/* The calling thread is lane 0, so a small input starts no other. */
static klab_status run_lanes(pipeline *line) {
    size_t started = 1;
    for (; started < line->lanes; started++) {
        const int error = pthread_create(&line->workers[started].thread, NULL, work, &line->workers[started]);
        if (error) {
            end_turn(line, &line->next_write, KLAB_FAIL(KLAB_NO_MEMORY, "cannot start a thread: %s", strerror(error)));
            break;
        }
    }
    work(&line->workers[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(line->workers[i].thread, NULL);
    return line->status;
}

/* Returns the first batch, which is the largest. */
static klab_gfc_problem plan_batches(pipeline *line, klab_backend backend) {
    const gfc_job *job = line->job;
    const size_t usual_bytes = backend == KLAB_CPU ? CPU_BATCH_BYTES : GPU_BATCH_BYTES;
    const size_t batch_bytes = job->options->batch_bytes ? job->options->batch_bytes : usual_bytes;
    const klab_gfc_problem first_chunk = gfc_job_part(job, 0, 1);
    const size_t chunk_bytes = klab_max(1, klab_gfc_value_count(&first_chunk)) * sizeof(double);
    line->batch_chunks = klab_max(1, batch_bytes / chunk_bytes);
    line->batches = klab_divide_up(job->whole.chunks, line->batch_chunks);

    const klab_gfc_problem first = gfc_job_part(job, 0, line->batch_chunks);
    const size_t threads = (size_t)omp_get_max_threads();
    const size_t wanted = backend == KLAB_CPU ? klab_min(klab_max(threads, MIN_CPU_LANES), MAX_LANES) : GPU_LANES;
    const size_t affordable = ALL_LANES_BYTES / (2 * klab_gfc_bound(&first));
    line->lanes = klab_max(1, klab_min(klab_min(wanted, affordable), line->batches));
    line->threads_per_lane = backend == KLAB_CPU ? (int)klab_max(1, threads / line->lanes) : 1;
    return first;
}

static klab_status open_lanes(pipeline *line, klab_backend backend) {
    klab_device device = {0};
    KLAB_TRY(klab_device_open(&device, backend, 0));
    line->job->backend = backend;
    const klab_gfc_problem largest = plan_batches(line, backend);
    for (size_t i = 0; i < line->lanes; i++) {
        line->workers[i] = (worker){.line = line, .index = i};
        KLAB_TRY(gfc_lane_open(&line->workers[i].lane, backend, &largest));
    }
    return klab_ok();
}

static void close_lanes(pipeline *line) {
    for (size_t i = 0; i < line->lanes; i++)
        gfc_lane_close(&line->workers[i].lane);
}

/* Three threads code faster than one file is written, and a GPU then saves nothing. The constants are seconds a GiB. */
static double gpu_saving(const gfc_job *job) {
    static const double WRITING = 0.27, ALL_ON_CPU = 0.68, ALL_WITH_GPU = 0.51;
    const double threads = omp_get_max_threads();
    const double gibibytes = ldexp((double)(job->whole.n * sizeof(double)), -30);
    return gibibytes * (fmax(WRITING, ALL_ON_CPU / threads) - fmax(WRITING, ALL_WITH_GPU / threads));
}

/* Unless the GPU was asked for, one that is missing, busy or full is no error. */
static klab_status open_backend(pipeline *line) {
    KLAB_RANGE("set up");
    const gfc_job *job = line->job;
    const klab_backend backend = klab_app_backend(&job->options->common, gpu_saving(job));
    if (backend != KLAB_DEFAULT_BACKEND)
        return open_lanes(line, backend);
    if (!klab_failed(open_lanes(line, KLAB_CUDA)))
        return klab_ok();
    close_lanes(line);
    return open_lanes(line, KLAB_CPU);
}

klab_status gfc_pipeline_run(gfc_job *job, const gfc_stages *stages) {
    pipeline line = {
        .job = job, .stages = stages, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    klab_status status = open_backend(&line);
    if (!klab_failed(status))
        status = run_lanes(&line);
    close_lanes(&line);
    return status;
}
