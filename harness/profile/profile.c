#include "harness/profile/profile.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/profile/output.h"
#include "harness/profile/tool.h"

enum { MAX_POINTS = 5000, FEWEST_CALLS = 3, SHORT_CALLS = 50, MAX_POINT_LAUNCHES = 20000 };

/* A call this long can draw the card's full power, whose limit then sets the clock by the load of the recent past. So
 * both passes give such a point the same past: a rest after the point before it, and then as long a burst of calls. */
static const double HEAVY_NS = 250e3;
static const double LONGEST_REST = 0.4; /* Seconds. */

typedef struct session {
    klab_supervisor *supervisor;
    klab_profile_settings settings;
    klab_profile_output output;
    klab_profiled *points;
    size_t count, reports;
    GString *notes;
} session;

static void session_close(session *s) {
    for (size_t i = 0; i < s->count; i++) {
        for (size_t k = 0; k < s->points[i].kernel_count; k++) {
            g_free(s->points[i].kernels[k].name);
            free(s->points[i].kernels[k].call_ns);
        }
        g_free(s->points[i].kernels);
    }
    free(s->points);
    klab_output_close(&s->output);
    klab_text_free(&s->notes);
}

klab_profiled_kernel *klab_profiled_add_kernel(klab_profiled *point, const char *name) {
    point->kernels = g_renew(klab_profiled_kernel, point->kernels, point->kernel_count + 1);
    point->kernels[point->kernel_count] = (klab_profiled_kernel){.name = g_strdup(name)};
    return &point->kernels[point->kernel_count++];
}

/* ---- Outside the profiler ---- */

/* A trace has no warm-up, so twice as many more calls put its median as deep into the burst as the harness's was. A hot
 * sample is two calls. */
static void plan_calls(klab_profiled *point, const klab_reply *reply) {
    const bool is_heavy = point->harness_ns >= HEAVY_NS;
    const size_t burst = 2 * (reply->outcome.sample_count + 2 * reply->warm_ups);
    const size_t most =
        klab_min(is_heavy ? KLAB_MAX_TRACED_CALLS : SHORT_CALLS, MAX_POINT_LAUNCHES / klab_max(reply->launches, 1));
    point->job.calls = klab_max(FEWEST_CALLS, klab_min(burst, most));
    point->job.blocks_stream = !(point->flags & KLAB_FLAG_UNGATED);
    point->job.rest = is_heavy ? fmin(LONGEST_REST, 2e-9 * point->harness_ns * (double)burst) : 0;
}

static klab_status measure_point(session *s, const klab_point *point) {
    klab_reply reply;
    klab_outcome *outcome = &reply.outcome;
    KLAB_TRY(klab_supervisor_ask(s->supervisor, point, KLAB_MEASURE_POINT, &reply));
    klab_supervisor_note(s->supervisor, point, outcome);
    if (!klab_has_time(outcome->grade))
        return klab_ok();
    klab_sort(outcome->samples, outcome->sample_count);
    klab_profiled *kept = &s->points[s->count++];
    kept->point = point;
    kept->harness_ns = klab_quantile(outcome->samples, outcome->sample_count, 0.5);
    kept->least_bytes = outcome->bytes;
    kept->flags = outcome->flags;
    kept->may_repeat_kernel = reply.launches == 0 || reply.repeats_kernel;
    plan_calls(kept, &reply);
    if (s->settings.profiler->is_trace)
        usleep((useconds_t)(1e6 * kept->job.rest));
    if (outcome->flags & KLAB_FLAG_FASTER_ON_REPEATS)
        kept->job.status =
            KLAB_FAIL(KLAB_REFUSED, "it is far faster on an input that it has seen, and a profile repeats one input");
    KLAB_TRY(klab_supervisor_request(s->supervisor, point, KLAB_MEASURE_POINT, &kept->job.request));
    kept->job.request.barred_stand_ins = s->supervisor->link->recoveries[0].barred_stand_ins;
    return klab_ok();
}

static klab_status measure_points(session *s) {
    klab_supervisor *supervisor = s->supervisor;
    klab_status status = klab_ok();
    klab_supervisor_start_progress(supervisor, 1);
    for (; supervisor->done < supervisor->schedule.count && !klab_failed(status); supervisor->done++)
        status = measure_point(s, &supervisor->schedule.points[supervisor->done]);
    klab_progress_clear(&supervisor->progress);
    klab_link_close(supervisor->link); /* The target needs the worker's memory. */
    return status;
}

/* ---- Under it ---- */

static klab_status write_job(const session *s, const klab_batch *batch, const char *path) {
    g_autofree klab_job *job = NULL;
    KLAB_TRY(klab_job_create(batch->count, &job));
    job->is_trace = s->settings.profiler->is_trace;
    job->timeout = s->supervisor->options->timeout;
    for (size_t i = 0; i < batch->count; i++) {
        job->points[i] = batch->points[i]->job;
        job->wants_launch_counts |= batch->points[i]->may_repeat_kernel;
    }
    return klab_job_write(path, job);
}

/* Keeps in the batch the points that ran. */
static klab_status take_answers(klab_batch *batch, const char *path, const char *log) {
    g_autofree klab_job *job = NULL;
    KLAB_TRY(klab_job_read(path, &job));
    size_t kept = 0;
    bool is_answered = false;
    for (size_t i = 0; i < klab_min(batch->count, job->count); i++) {
        batch->points[i]->job = job->points[i];
        is_answered |= job->points[i].has_run || klab_failed(job->points[i].status);
        if (job->points[i].has_run)
            batch->points[kept++] = batch->points[i];
    }
    batch->count = kept;
    return is_answered ? klab_ok() : klab_tool_failure("the points did not finish under the profiler", log);
}

/* The target gets this process's own arguments, as a worker does, but for those that are the tool's. */
static klab_status build_command(const session *s, const klab_batch *batch, GPtrArray *command) {
    KLAB_LOCAL_TEXT(output);
    g_autofree char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return klab_file_error("find this executable, which may have been rebuilt, at", "/proc/self/exe");
    KLAB_TRY(klab_output_argument(&s->output, s->reports + 1, output));
    KLAB_TRY(s->settings.profiler->arguments(batch, output->str, command));
    klab_words_add(command, program);
    for (char *const *word = s->supervisor->invocation->argv + 1; *word && strcmp(*word, "--") != 0; word++)
        klab_words_add(command, *word);
    return klab_ok();
}

static klab_status explain_no_report(const session *s, klab_status ending, const char *log) {
    KLAB_LOCAL_TEXT(raw);
    if (klab_is_file(klab_output_path(&s->output, s->reports + 1, "qdstrm", raw)))
        return KLAB_FAIL(KLAB_FAULT,
                         "nsys left a raw .qdstrm and no report: its importer is missing or cannot start, most often "
                         "for want of libdw.so.1. Install that (apt install libdw1), or all of Nsight Systems; "
                         "for Debian's or Ubuntu's own package, see docs/profiling.md");
    KLAB_TRY(ending);
    return klab_tool_failure("the profiler recorded nothing and wrote no report. It must be as new as the driver, and "
                             "any filter after -- must match a kernel",
                             log);
}

static klab_status collect(const session *s, klab_batch *batch, const char *log) {
    KLAB_LOCAL_TEXT(job);
    KLAB_LOCAL_WORDS(command);
    KLAB_TRY(write_job(s, batch, klab_path_join(job, batch->scratch, "job")));
    KLAB_TRY(build_command(s, batch, command));
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), KLAB_JOB_VARIABLE, job->str, true);
    environment = g_environ_setenv(environment, KLAB_TICKET_VARIABLE, s->supervisor->invocation->module->ticket, true);
    klab_status ending = klab_tool_run(batch, command, environment, NULL, log);
    if (!klab_failed(ending))
        ending = take_answers(batch, job->str, log);
    if (*batch->interrupt || batch->count == 0 || klab_is_file(batch->report))
        return ending;
    return explain_no_report(s, ending, log);
}

static bool is_pending(const klab_profiled *point) {
    return !point->job.has_run && !klab_failed(point->job.status);
}

/* Each report takes at least one point off the list, or fails. */
static klab_status make_report(session *s, klab_batch batch) {
    KLAB_LOCAL_TEXT(report);
    KLAB_LOCAL_TEXT(log);
    batch.report = klab_output_path(&s->output, s->reports + 1, s->settings.profiler->extension, report);
    klab_output_path(&s->output, s->reports + 1, "log", log);
    if (!s->supervisor->options->quiet)
        fprintf(stderr, "Profiling %zu point%s with %s\n", batch.count, batch.count == 1 ? "" : "s", batch.tool);
    const klab_status status = collect(s, &batch, log->str);
    if (klab_failed(status))
        return KLAB_FAIL(status.code, "%s (see %s)", status.message, log->str);
    if (batch.count == 0)
        return klab_ok();
    s->reports++;
    g_autofree char *absolute = realpath(batch.report, NULL);
    if (!absolute)
        return klab_file_error("read", batch.report);
    batch.report = absolute;
    return s->settings.profiler->read(&batch, s->notes);
}

static klab_status make_reports(session *s) {
    g_autofree klab_profiled **pending = g_new(klab_profiled *, s->count);
    for (;;) {
        klab_batch batch = {.points = pending,
                            .arch = s->supervisor->devices[KLAB_CUDA].device.arch,
                            .tool = s->settings.tool,
                            .scratch = s->output.scratch->str,
                            .extra = s->supervisor->options->passed_on,
                            .interrupt = s->supervisor->invocation->interrupt};
        for (size_t i = 0; i < s->count; i++)
            if (is_pending(&s->points[i]))
                pending[batch.count++] = &s->points[i];
        if (batch.count == 0)
            return klab_ok();
        KLAB_TRY(make_report(s, batch));
    }
}

/* ---- Afterwards ---- */

/* Returns how many there are. */
static size_t list_missing(const session *s, GString *text) {
    size_t missing = 0;
    for (const klab_profiled *point = s->points; point < s->points + s->count; point++) {
        if (point->kernel_count > 0)
            continue;
        missing++;
        if (point->job.status.code == KLAB_MISMATCH) {
            const klab_status why = KLAB_FAIL(KLAB_MISMATCH, "under the profiler: %s", point->job.status.message);
            klab_supervisor_note_failure(s->supervisor, point->point, KLAB_WRONG, why.message, 0);
            continue;
        }
        g_string_append_printf(text, "not profiled: %s\n    ", point->point->name);
        klab_text_add_printable(text,
                                point->job.has_run ? "the report has no launch of it" : point->job.status.message);
        g_string_append(text, "\n");
    }
    return missing;
}

static void add_file(const session *s, const char *label, size_t report, const char *extension, GString *text) {
    KLAB_LOCAL_TEXT(path);
    g_string_append_printf(text, "%s: ", label);
    klab_text_add_printable(text, klab_output_path(&s->output, report, extension, path));
    g_string_append(text, "\n");
}

static klab_status present(const session *s, GString *text) {
    const klab_profiler *profiler = s->settings.profiler;
    KLAB_LOCAL_TEXT(missing);
    KLAB_LOCAL_TEXT(csv);
    KLAB_LOCAL_TEXT(path);
    const size_t missing_count = list_missing(s, missing);
    if (missing_count < s->count)
        KLAB_TRY(profiler->print(s->points, s->count, text));
    g_string_append_printf(text, "%s%s", s->notes->str, missing->str);
    if (s->reports > 1)
        g_string_append_printf(text, "The points do not fit in memory together, so there are %zu reports.\n",
                               s->reports);
    for (size_t report = 1; report <= s->reports; report++)
        add_file(s, "Report", report, profiler->extension, text);
    if (s->reports == 0 && s->points->job.status.code != KLAB_NO_MEMORY)
        return KLAB_FAIL(KLAB_REFUSED, "no point could be profiled");
    if (s->reports == 0)
        return KLAB_FAIL(KLAB_NO_MEMORY, "no point fits in memory under the profiler; choose a smaller problem");
    if (missing_count == s->count)
        return KLAB_FAIL(KLAB_FAULT,
                         "the report is empty: it has no launch of any point. %s must be as new as the driver, any "
                         "filter after -- must match a kernel, and a variant must launch from the thread that calls it",
                         profiler->product);
    profiler->write_csv(s->points, s->count, csv);
    KLAB_TRY(klab_file_write(klab_output_path(&s->output, 1, "csv", path), csv));
    add_file(s, "Table", 1, "csv", text);
    return klab_ok();
}

klab_status klab_profile(klab_supervisor *supervisor, klab_profile_settings settings, GString *text) {
    KLAB_SCOPED(session_close)
    session s = {.supervisor = supervisor, .settings = settings, .notes = g_string_new(NULL)};
    if (supervisor->schedule.count > MAX_POINTS)
        return KLAB_FAIL(KLAB_INVALID, "a profile takes at most %d points, not %zu; select fewer", MAX_POINTS,
                         supervisor->schedule.count);
    s.points = calloc(supervisor->schedule.count + 1, sizeof *s.points);
    if (!s.points)
        return KLAB_OUT_OF_MEMORY;
    KLAB_TRY(klab_output_open(&s.output, settings.profiler, settings.out, settings.overwrite));
    KLAB_TRY(measure_points(&s));
    if (s.count == 0)
        return KLAB_FAIL(KLAB_REFUSED, "nothing to profile: no selected point ran and passed its check");
    KLAB_TRY(klab_output_clear(&s.output));
    KLAB_TRY(make_reports(&s));
    return present(&s, text);
}
