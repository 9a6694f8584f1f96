/* The run's steps, a batch at a time. One thread queues them, and another writes what has arrived:
 *
 *     queue     step step step ... copy | step step step ... copy | step step step ... copy
 *     write                             | check, format, write    | check, format, write
 *
 * A step that is to be written goes straight into the batch's next row, and the others leap through spares. A batch's
 * last step always gets a row, so that a blow-up is seen soon even if nothing is written. */
#include "apps/lorenz96/batches.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/device/numbers.h"
#include "base/device/range.h"
#include "base/io/progress.h"

/* A MB of rows is copied at nearly the link's rate, and still fits in the writer's cache. */
enum { BATCH_BYTES = 1 << 20, MAX_ROUND_TRIPS = 64 };

/* A batch is short enough for a blow-up to be seen soon, even on the CPU. */
enum { MIN_STEPS = 16, MAX_STEPS = 1024, MAX_VALUE_STEPS = 1 << 28 };

typedef struct pipeline {
    batch_ring *ring;
    const klab_device *device;
    sem_t queued, vacant;
    atomic_bool has_ended; /* The writer has failed, or seen a blow-up. */
    klab_status written;
} pipeline;

static klab_status open_batch(const batch_ring *ring, batch *next) {
    lorenz_model *model = ring->model;
    const size_t row_bytes = ring->max_rows * ring->pitch * sizeof(double);
    const size_t verdict_bytes = ring->max_round_trips * sizeof(uint64_t);
    KLAB_TRY(pool_take(&model->memory, ON_DEVICE, row_bytes, &next->device_rows));
    KLAB_TRY(pool_take(&model->memory, PINNED, row_bytes, &next->host_rows));
    KLAB_TRY(pool_take(&model->memory, ON_DEVICE, verdict_bytes, &next->device_verdicts));
    KLAB_TRY(pool_take(&model->memory, PINNED, verdict_bytes, &next->host_verdicts));
    KLAB_TRY(klab_fill(model->backend, next->device_rows, 0, row_bytes, model->stream));
    KLAB_TRY(klab_fill(model->backend, next->device_verdicts, 0xff, verdict_bytes, model->stream)); /* All finite. */
    const size_t watches = 1 + (ring->is_timed ? ring->max_round_trips : 0);
    return stopwatches_open(&next->watches, watches, &model->memory, model->stream);
}

klab_status batches_open(batch_ring *ring, lorenz_model *model, lorenz_outputs *outputs) {
    *ring = (batch_ring){
        .model = model,
        .outputs = outputs,
        .count = model->bytes > BATCH_BYTES ? 2 : MAX_BATCHES,
        .pitch = klab_round_up(model->values, 2), /* The codecs are fastest on rows that are aligned to 16 bytes. */
        .max_steps = klab_max(MIN_STEPS, klab_min(MAX_STEPS, MAX_VALUE_STEPS / model->values)),
        .max_rows = klab_max(1, klab_min(MAX_STEPS, BATCH_BYTES / model->bytes)),
        .max_round_trips = model->period > 0 ? MAX_ROUND_TRIPS : 0,
        .row_period = outputs_want_rows(outputs) ? model->options->output_every : 0,
        .is_timed = outputs->is_on[PERFORMANCE_FILE],
    };
    for (size_t i = 0; i < ring->count; i++)
        KLAB_TRY(open_batch(ring, &ring->at[i]));
    return klab_ok();
}

void batches_close(batch_ring *ring) {
    if (ring->model)
        klab_stream_wait(ring->model->backend, ring->model->stream);
    for (size_t i = 0; i < ring->count; i++)
        stopwatches_close(&ring->at[i].watches);
}

static bool is_written(const batch_ring *ring, size_t step) {
    return ring->row_period > 0 && step % ring->row_period == 0;
}

/* The steps since the last that was queued, and the round trip of `step` if it has one. */
static klab_status queue_up_to(const batch_ring *ring, batch *next, size_t step, double *row) {
    lorenz_model *model = ring->model;
    KLAB_TRY(model_step(model, step - model->step, row));
    if (!model_compresses_at(model, step))
        return klab_ok();
    const size_t trip = next->round_trips++;
    return model_compress(model, next->device_verdicts + trip, ring->is_timed ? &next->watches.at[1 + trip] : NULL);
}

static klab_status queue_steps(const batch_ring *ring, batch *next, double *t) {
    lorenz_model *model = ring->model;
    const bool is_all_rows = ring->row_period == 1 && model->period == 0;
    for (bool is_full = false; !is_full;) {
        const size_t step = next->first_step + next->steps++;
        const bool writes = is_written(ring, step);
        const bool compresses = model_compresses_at(model, step);
        *t += model->options->dt;
        next->is_last = *t + model->options->dt > model->options->max_time;
        is_full = next->is_last || next->steps == ring->max_steps || (writes && next->rows + 1 == ring->max_rows) ||
                  (compresses && next->round_trips + 1 == ring->max_round_trips);
        double *row = writes || is_full ? next->device_rows + next->rows++ * ring->pitch : NULL;
        if (!is_all_rows && (row || compresses))
            KLAB_TRY(queue_up_to(ring, next, step, row));
    }
    return is_all_rows ? model_fill(model, next->device_rows, ring->pitch, next->rows) : klab_ok();
}

/* The CPU's rows are read where they are. */
static const double *arrived_rows(const batch_ring *ring, const batch *done) {
    return ring->model->backend == KLAB_CPU ? done->device_rows : done->host_rows;
}

/* `t` is the time of the last step that was queued. At least one more is due. */
static klab_status queue_batch(const batch_ring *ring, batch *next, double *t) {
    KLAB_RANGE("queue steps");
    const lorenz_model *model = ring->model;
    next->first_step = model->step + 1;
    next->time_before = *t;
    next->steps = next->rows = next->round_trips = 0;
    KLAB_TRY(queue_steps(ring, next, t));
    KLAB_TRY(klab_copy(model->backend, next->host_verdicts, next->device_verdicts, next->round_trips * sizeof(uint64_t),
                       model->stream));
    /* The first row goes alone, and is timed. A share of the whole batch's time would leave out the latency, which
     * the compressed state's transfer has to pay. */
    if (arrived_rows(ring, next) == next->host_rows)
        KLAB_TRY(klab_copy(model->backend, next->host_rows + ring->pitch, next->device_rows + ring->pitch,
                           (next->rows - 1) * ring->pitch * sizeof(double), model->stream));
    KLAB_TRY(stopwatch_start(next->watches.at));
    KLAB_TRY(klab_copy(model->backend, next->host_rows, next->device_rows, model->bytes, model->stream));
    return stopwatch_stop(next->watches.at);
}

static klab_status write_round_trip(const batch_ring *ring, const stopwatch *watch) {
    double seconds[MAX_LAPS] = {0};
    KLAB_TRY(stopwatch_read(watch, seconds));
    outputs_add_time(ring->outputs, "compress", seconds[0], 0);
    outputs_add_time(ring->outputs, "transfer_compressed", seconds[1], ring->model->coder.bytes);
    outputs_add_time(ring->outputs, "decompress", seconds[2], 0);
    return klab_ok();
}

typedef struct check_job {
    const double *values;
    size_t count, shares;
    atomic_bool is_finite;
} check_job;

static void check_share(void *data, size_t share) {
    check_job *job = data;
    const double *first = job->values + klab_share_start(job->count, job->shares, share);
    if (!all_finite(first, klab_share(job->count, job->shares, share)))
        job->is_finite = false;
}

static bool is_finite_row(const batch_ring *ring, const double *row) {
    if (ring->model->bytes < BATCH_BYTES / 2)
        return all_finite(row, ring->model->values);
    check_job job = {row, ring->model->values, ring->outputs->writers.size, true};
    crew_run(&ring->outputs->writers, check_share, &job);
    return job.is_finite;
}

static klab_status add_steps(batch_ring *ring, const batch *done) {
    const lorenz_model *model = ring->model;
    double transfer[MAX_LAPS] = {0};
    KLAB_TRY(stopwatch_read(done->watches.at, transfer));
    const double *arrived = arrived_rows(ring, done);
    /* Only a codec can make a value finite again. Without one, the last row vouches for the others. */
    const bool is_sound = done->round_trips == 0 && is_finite_row(ring, arrived + (done->rows - 1) * ring->pitch);
    const size_t last_step = done->first_step + done->steps - 1;
    double t = done->time_before;
    for (size_t step = done->first_step, rows = 0, trips = 0; step <= last_step; step++) {
        t += model->options->dt;
        const double *row = is_written(ring, step) || step == last_step ? arrived + rows++ * ring->pitch : NULL;
        const bool compresses = model_compresses_at(model, step);
        if ((row && !is_sound && !is_finite_row(ring, row)) ||
            (compresses && done->host_verdicts[trips++] != KLAB_ZFP_FINITE)) {
            ring->bad_step = step;
            return klab_ok();
        }
        ring->good_step = row ? step : ring->good_step;
        if (compresses && ring->is_timed)
            KLAB_TRY(write_round_trip(ring, &done->watches.at[trips]));
        const bool is_final = step == last_step && done->is_last;
        if (is_final)
            KLAB_TRY(outputs_announce_final(ring->outputs));
        if (is_written(ring, step)) {
            outputs_add_time(ring->outputs, "transfer_uncompressed", transfer[0], model->bytes);
            KLAB_TRY(outputs_add_row(ring->outputs, t, row));
        } else if (is_final) {
            KLAB_TRY(outputs_only_print(ring->outputs, t, row));
        }
    }
    return klab_ok();
}

/* The rows before a blow-up or a failure are written too. */
static klab_status write_batch(batch_ring *ring, const batch *done) {
    KLAB_RANGE("write rows");
    const klab_status added = add_steps(ring, done);
    const klab_status flushed = outputs_flush(ring->outputs);
    return klab_failed(added) ? added : flushed;
}

static void *write_batches(void *argument) {
    pipeline *line = argument;
    batch_ring *ring = line->ring;
    line->written = klab_device_select(line->device);
    for (size_t index = 0;; index++) {
        TEMP_FAILURE_RETRY(sem_wait(&line->queued));
        const batch *done = &ring->at[index % ring->count];
        if (done->steps == 0)
            return NULL;
        if (!klab_failed(line->written) && ring->bad_step == 0)
            line->written = write_batch(ring, done);
        line->has_ended = klab_failed(line->written) || ring->bad_step > 0;
        sem_post(&line->vacant);
    }
}

/* Ends with an empty batch, whatever happens. */
static klab_status queue_batches(pipeline *line, klab_progress *progress) {
    batch_ring *ring = line->ring;
    const lorenz_options *options = ring->model->options;
    klab_status status = klab_ok();
    double t = 0;
    for (size_t index = 0;; index++) {
        TEMP_FAILURE_RETRY(sem_wait(&line->vacant));
        batch *next = &ring->at[index % ring->count];
        const bool is_due = !line->has_ended && t + options->dt <= options->max_time;
        if (is_due)
            status = queue_batch(ring, next, &t);
        const bool goes_on = is_due && !klab_failed(status);
        next->steps = goes_on ? next->steps : 0;
        sem_post(&line->queued);
        if (!goes_on)
            return status;
        klab_progress_show(progress, klab_min(ring->model->step, progress->total), "steps");
    }
}

klab_status batches_run(batch_ring *ring, const klab_device *device) {
    const lorenz_options *options = ring->model->options;
    /* A terminal that shows the states needs no other sign of life. */
    klab_progress progress = klab_progress_start(options->common.is_quiet || isatty(STDOUT_FILENO) ? NULL : stderr,
                                                 (size_t)ceil(options->max_time / options->dt));
    pipeline line = {.ring = ring, .device = device};
    sem_init(&line.queued, 0, 0);
    sem_init(&line.vacant, 0, (unsigned)ring->count);
    pthread_t writer;
    const int error = pthread_create(&writer, NULL, write_batches, &line);
    const klab_status status = error ? KLAB_FAIL(KLAB_NO_MEMORY, "cannot start a thread: %s", strerror(error))
                                     : queue_batches(&line, &progress);
    if (!error)
        pthread_join(writer, NULL);
    sem_destroy(&line.queued);
    sem_destroy(&line.vacant);
    klab_progress_clear(&progress);
    return klab_failed(line.written) ? line.written : status;
}
