#include "harness/profile/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/check/sample.h"
#include "harness/profile/trace_set.h"
#include "harness/worker/setup.h"

enum { PROFILER_BYTES = 256 << 20 }; /* Kept free for the profiler's own buffers. */

typedef struct target {
    const klab_catalog *catalog;
    const volatile sig_atomic_t *interrupt;
    klab_job *job;
    klab_platform platform;
    klab_fixture fixture; /* For counters: the problem in hand, */
    klab_stream *streams; /* and a stream for each point. */
} target;

static void target_close(target *t) {
    klab_fixture_close(&t->fixture);
    for (size_t i = 0; t->streams && i < t->job->count; i++)
        klab_stream_close(t->platform.device.backend, t->streams[i]);
    g_free(t->streams);
    klab_platform_close(&t->platform);
    free(t->job);
    alarm(0);
}

static void on_alarm(int number) {
    static const char MESSAGE[] = "time-out (--timeout sets the limit)\n";
    const ssize_t ignored = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)number, (void)ignored;
    _exit(EXIT_FAILURE);
}

/* The line goes to the profiler's log, where it names the point that a crash or the alarm ended. */
static klab_status begin(const target *t, const char *doing, const char *name) {
    fprintf(stderr, "%s %s\n", doing, name);
    alarm((unsigned)fmin(ceil(t->job->timeout), 1e9));
    return *t->interrupt ? KLAB_FAIL(KLAB_FAULT, "interrupted") : klab_ok();
}

static klab_status capture(const target *t, bool on) {
    return t->platform.profiler ? t->platform.profiler->capture(on) : klab_ok();
}

/* One call, awaited, in a range named for its point. */
static klab_status measured_call(klab_instance *instance, klab_job_point *point) {
    klab_platform *platform = instance->fixture->platform;
    instance->blocks_stream = point->blocks_stream;
    klab_range_push(point->request.name);
    klab_status status = klab_sample_time(instance);
    if (!klab_failed(status))
        status = platform->calls->wait_all(platform);
    klab_range_pop();
    point->blocks_stream = instance->blocks_stream;
    return status;
}

/* These cost only the point. */
static bool is_answer(klab_status status) {
    return status.code == KLAB_NO_MEMORY || status.code == KLAB_MISMATCH;
}

/* ---- A trace ---- */

static klab_status trace_point(const klab_traced_point *traced) {
    klab_job_point *point = traced->point;
    double times[KLAB_MAX_TRACED_CALLS];
    klab_status status = klab_ok();
    if (klab_failed(point->status))
        return klab_ok();
    point->has_fresh_inputs = traced->needs_restore;
    point->calls = traced->needs_restore ? traced->copies->len : point->calls;
    klab_range_push(traced->fixture->problem.entry->spec.name);
    for (size_t i = 0; i < point->calls && !klab_failed(status); i++) {
        klab_instance *instance = traced->copies->pdata[i % traced->copies->len];
        status = measured_call(instance, point);
        times[i] = instance->last_ns;
    }
    klab_range_pop();
    KLAB_TRY(status);
    klab_sort(times, point->calls);
    point->event_ns = klab_quantile(times, point->calls, 0.5);
    usleep((useconds_t)(1e6 * point->rest));
    return klab_ok();
}

static klab_status check_traced(const klab_traced_point *traced) {
    klab_job_point *point = traced->point;
    for (size_t i = 0; i < traced->copies->len && !klab_failed(point->status); i++)
        point->status = klab_sample_check(traced->copies->pdata[i], true);
    point->has_run = !klab_failed(point->status);
    return is_answer(point->status) ? klab_ok() : point->status;
}

/* Stops at the first point that does not fit beside the others. */
static klab_status fill_set(const target *t, klab_trace_set *set) {
    for (klab_job_point *point = t->job->points; point < t->job->points + t->job->count; point++) {
        KLAB_TRY(begin(t, "setting up", point->request.name));
        const klab_status status = klab_trace_set_add(set, point);
        if (!is_answer(status))
            KLAB_TRY(status);
        else if (status.code == KLAB_MISMATCH || set->points->len == 0)
            point->status = status;
        else
            break;
    }
    alarm(0); /* The copies are not one point's work, and only repeat what has just run. */
    return klab_trace_set_prepare(set);
}

/* Nsight Systems ends its report with the capture, so there is only one. */
static klab_status trace_points(target *t) {
    KLAB_SCOPED(klab_trace_set_close) klab_trace_set set = klab_trace_set_start(t->catalog, &t->platform);
    void *reserve = NULL;
    KLAB_TRY(klab_alloc(t->platform.device.backend, PROFILER_BYTES, &reserve));
    const klab_status filled = fill_set(t, &set);
    klab_free(t->platform.device.backend, reserve);
    if (klab_failed(filled) || set.points->len == 0)
        return filled;

    KLAB_TRY(capture(t, true));
    for (size_t i = 0; i < set.points->len; i++) {
        const klab_traced_point *traced = set.points->pdata[i];
        KLAB_TRY(begin(t, "tracing", traced->point->request.name));
        KLAB_TRY(trace_point(traced));
    }
    alarm(0); /* The profiler may write its report before it returns. */
    KLAB_TRY(capture(t, false));
    for (size_t i = 0; i < set.points->len; i++) {
        const klab_traced_point *traced = set.points->pdata[i];
        KLAB_TRY(begin(t, "checking", traced->point->request.name));
        KLAB_TRY(check_traced(traced));
    }
    return klab_ok();
}

/* ---- Counters ---- */

/* Nsight Compute is told to take the first launch of each kernel on each stream. So every point gets a new stream,
 * from its `open` on, and only its measured call runs there. */
static klab_status open_on_own_stream(target *t, size_t index, klab_instance *instance) {
    klab_platform *platform = &t->platform;
    char name[32];
    snprintf(name, sizeof name, "point %zu", index + 1);
    KLAB_TRY(klab_stream_open(platform->device.backend, &t->streams[index]));
    if (platform->profiler)
        platform->profiler->name_stream(t->streams[index], name);
    KLAB_TRY(klab_open_variant(instance, &t->fixture, &t->job->points[index].request,
                               (klab_instance_settings){.stream = t->streams[index]}));

    const klab_contents contents = klab_sample_next(instance, t->fixture.inputs);
    instance->call.stream = platform->stream; /* For its `pack`. */
    KLAB_TRY(klab_sample_prepare(instance, &contents, KLAB_INPUTS_IN_PLACE));
    instance->call.stream = t->streams[index];
    return klab_ok();
}

/* It needs no warm-up: the profiler replays each launch, from the same memory and cache. */
static klab_status count_point(target *t, size_t index) {
    klab_job_point *point = &t->job->points[index];
    if (index == 0 || !point[-1].has_run || !klab_same_problem(&point[-1].request, &point->request)) {
        klab_fixture_close(&t->fixture);
        KLAB_TRY(klab_build_problem(&t->fixture, &t->platform, t->catalog, &point->request,
                                    (klab_fixture_settings){.most_inputs = 1}));
    }
    KLAB_SCOPED(klab_instance_close) klab_instance instance = {0};
    KLAB_TRY(open_on_own_stream(t, index, &instance));
    point->blocks_stream = false; /* The profiler runs each kernel inside its launch. */
    KLAB_TRY(capture(t, true));
    klab_range_push(t->fixture.problem.entry->spec.name);
    const klab_status status = measured_call(&instance, point);
    klab_range_pop();
    KLAB_TRY(capture(t, false));
    KLAB_TRY(status);
    KLAB_TRY(klab_sample_check(&instance, true));
    if (t->job->wants_launch_counts && t->platform.profiler)
        t->platform.profiler->count_launches(&instance.call, &point->launch_counts);
    point->has_run = true;
    return klab_ok();
}

static klab_status count_points(target *t) {
    t->streams = g_new0(klab_stream, t->job->count);
    for (size_t i = 0; i < t->job->count; i++) {
        KLAB_TRY(begin(t, "profiling", t->job->points[i].request.name));
        t->job->points[i].status = count_point(t, i);
        if (!is_answer(t->job->points[i].status))
            KLAB_TRY(t->job->points[i].status);
    }
    return klab_ok();
}

klab_status klab_target_serve(const klab_catalog *catalog, const char *job_path,
                              const volatile sig_atomic_t *interrupt) {
    KLAB_SCOPED(target_close) target t = {.catalog = catalog, .interrupt = interrupt};
    KLAB_TRY(klab_job_read(job_path, &t.job));
    if (t.job->count == 0)
        return klab_ok();
    for (const klab_job_point *point = t.job->points; point < t.job->points + t.job->count; point++)
        if (point->request.entry >= catalog->count ||
            point->request.variant >= catalog->entries[point->request.entry].variant_count)
            return KLAB_FAIL(KLAB_INVALID, "this executable was rebuilt while it ran; run it again");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    KLAB_TRY(klab_platform_open(&t.platform, t.job->points[0].request.backend, t.job->points[0].request.device));
    if (t.platform.profiler)
        t.platform.block_stream = t.platform.profiler->block_unseen;
    KLAB_TRY(t.job->is_trace ? trace_points(&t) : count_points(&t));
    return klab_job_write(job_path, t.job);
}
