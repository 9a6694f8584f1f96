/* Whether compress + transfer + decompress beats a plain transfer from the device to pinned host memory. */
#include <stdlib.h>

#include "apps/lorenz96/study.h"
#include "base/device/numbers.h"
#include "base/device/range.h"
#include "base/io/clock.h"
#include "base/io/host_memory.h"
#include "base/io/order.h"

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 31 };
enum { GPU_LARGEST = 400000000, CPU_LARGEST = 10000000 }; /* libzfp takes seconds for what a GPU does in a ms. */

static const double SAMPLING_SECONDS = 0.01; /* After which MIN_SAMPLES are enough. */

typedef struct bench {
    pool memory;
    klab_stream stream;
    stopwatches watch;
    double *state, *decoded;
    void *packed, *host;
    uint64_t *verdict;
} bench;

/* What is timed: a plain copy of `bytes`, or else a round trip, in laps or as a whole. */
typedef struct timed_work {
    size_t bytes;
    const codec *coder;
    bool in_laps;
} timed_work;

static void close_bench(bench *rig) {
    klab_stream_wait(rig->memory.backend, rig->stream);
    stopwatches_close(&rig->watch);
    pool_free(&rig->memory);
    klab_stream_close(rig->memory.backend, rig->stream);
}

/* The codecs' speed depends on the values, so these are the model's: the starts' ensembles, over and over. */
static klab_status fill_state(const lorenz_findings *study, const bench *rig, size_t bytes) {
    const lorenz_options *options = study->options;
    size_t filled = klab_min(bytes, options->starts * options->members * options->k * sizeof(double));
    KLAB_TRY(klab_copy(rig->memory.backend, rig->state, study->initial, filled, rig->stream));
    for (; filled < bytes; filled *= 2)
        KLAB_TRY(klab_copy(rig->memory.backend, (char *)rig->state + filled, rig->state,
                           klab_min(filled, bytes - filled), rig->stream));
    return klab_ok();
}

static klab_status open_bench(const lorenz_findings *study, bench *rig) {
    const size_t bytes = size_bytes(study, study->sizes - 1);
    size_t packed = bytes;
    for (size_t i = 0; i < study->trial_count; i++)
        packed =
            klab_max(packed, codec_bytes(&study->trials[i].choice, study->options->k, size_members(study->sizes - 1)));
    KLAB_TRY(klab_host_memory_allows(klab_product(packed, rig->memory.backend == KLAB_CPU ? 4 : 1)));
    KLAB_TRY(klab_stream_open(rig->memory.backend, &rig->stream));
    KLAB_TRY(pool_take(&rig->memory, ON_DEVICE, bytes, &rig->state));
    KLAB_TRY(pool_take(&rig->memory, ON_DEVICE, bytes, &rig->decoded));
    KLAB_TRY(pool_take(&rig->memory, ON_DEVICE, packed, &rig->packed));
    KLAB_TRY(pool_take(&rig->memory, ON_DEVICE, sizeof *rig->verdict, &rig->verdict));
    KLAB_TRY(pool_take(&rig->memory, PINNED, packed, &rig->host));
    KLAB_TRY(stopwatches_open(&rig->watch, 1, &rig->memory, rig->stream));
    return fill_state(study, rig, bytes);
}

static klab_status enqueue(const bench *rig, timed_work work, stopwatch *watch) {
    if (work.in_laps)
        return codec_round_trip(work.coder, rig->state, rig->decoded, rig->verdict, rig->stream, watch);
    KLAB_TRY(stopwatch_start(watch));
    KLAB_TRY(work.coder ? codec_round_trip(work.coder, rig->state, rig->decoded, rig->verdict, rig->stream, NULL)
                        : klab_copy(rig->memory.backend, rig->host, rig->state, work.bytes, rig->stream));
    return stopwatch_stop(watch);
}

/* Gives a median for each lap, after one run that is not timed. */
static klab_status measure(bench *rig, timed_work work, double *medians) {
    double samples[MAX_LAPS][MAX_SAMPLES];
    KLAB_TRY(enqueue(rig, work, NULL));
    KLAB_TRY(klab_stream_wait(rig->memory.backend, rig->stream));
    const double deadline = klab_now() + SAMPLING_SECONDS;
    size_t count = 0;
    for (; count < MIN_SAMPLES || count % 2 == 0 || (count < MAX_SAMPLES && klab_now() < deadline); count++) {
        double seconds[MAX_LAPS] = {0};
        KLAB_TRY(enqueue(rig, work, rig->watch.at));
        KLAB_TRY(stopwatch_read(rig->watch.at, seconds));
        for (int lap = 0; lap < MAX_LAPS; lap++)
            samples[lap][count] = seconds[lap];
    }
    for (int lap = 0; lap < (work.in_laps ? MAX_LAPS : 1); lap++) {
        klab_sort(samples[lap], count);
        medians[lap] = samples[lap][count / 2];
    }
    return klab_ok();
}

static klab_status time_codec(const lorenz_options *options, bench *rig, trial *tried, size_t size) {
    KLAB_SCOPED(codec_close) codec coder = {.packed = rig->packed, .host_packed = rig->host};
    timing *times = &tried->timings[size];
    KLAB_TRY(codec_open(&coder, &tried->choice, options->k, size_members(size), &options->common.kernel));
    times->packed_bytes = coder.bytes;
    KLAB_TRY(measure(rig, (timed_work){.coder = &coder, .in_laps = true}, times->laps));
    return measure(rig, (timed_work){.coder = &coder}, &times->whole);
}

klab_status study_transfers(lorenz_findings *study) {
    KLAB_RANGE("transfers");
    const lorenz_options *options = study->options;
    const size_t usual = study->device.backend == KLAB_CPU ? CPU_LARGEST : GPU_LARGEST;
    study->sizes = 1;
    while (size_bytes(study, study->sizes) <= (options->largest_bytes ? options->largest_bytes : usual))
        study->sizes++;
    KLAB_SCOPED(close_bench) bench rig = {.memory.backend = study->device.backend};
    KLAB_TRY(open_bench(study, &rig));
    for (size_t size = 0; size < study->sizes; size++)
        KLAB_TRY(measure(&rig, (timed_work){.bytes = size_bytes(study, size)}, &study->plain[size]));
    for (size_t i = 0; i < study->trial_count; i++) {
        klab_progress_show(&study->progress, study->trial_count + i, "transfers");
        for (size_t size = 0; size < study->sizes; size++)
            KLAB_TRY(time_codec(options, &rig, &study->trials[i], size));
    }
    return klab_ok();
}
