/* Nsight Systems: its command line, and reading its report back.
 *
 * `nsys stats` gives two tables in the order of time: all that the GPU did, and the stretch of it that each NVTX range
 * launched. Calls are awaited, so their stretches do not overlap, and all within one belongs to that call. */
#include "harness/profile/nsys.h"

#include <stdlib.h>

#include "base/io/files.h"
#include "harness/profile/tool.h"

static klab_status check_extra(const GPtrArray *extra) {
    if (klab_has_option(extra, "--output", 'o'))
        return KLAB_FAIL(KLAB_INVALID, "klab names the report itself; use --out DIR, before the --");
    if (klab_has_option(extra, "--capture-range", 'c') || klab_has_option(extra, "--capture-range-end", 0))
        return KLAB_FAIL(KLAB_INVALID,
                         "klab sets the capture range itself; to trace more, use `nsys profile klab run`");
    return klab_ok();
}

static klab_status arguments(const klab_batch *batch, const char *output, GPtrArray *words) {
    klab_add_arguments(words, (const char *const[]){"profile", "--capture-range=cudaProfilerApi",
                                                    "--capture-range-end=stop", "--output", output, NULL});
    klab_add_default(words, batch->extra, "--trace=cuda,nvtx", 't');
    klab_add_default(words, batch->extra, "--cuda-graph-trace=node", 0);
    /* Sampling the CPU needs rights that containers lack, and delays the launches. */
    klab_add_default(words, batch->extra, "--sample=none", 's');
    klab_add_default(words, batch->extra, "--cpuctxsw=none", 0);
    klab_words_add_all(words, batch->extra);
    return klab_ok();
}

typedef struct trace {
    klab_table work, ranges;
    size_t next_work, next_range;
    size_t claimed; /* Rows of `work` that belong to a call. */
} trace;

static void trace_free(trace *t) {
    klab_table_free(&t->work);
    klab_table_free(&t->ranges);
}

/* The two tables as Nsight Systems names them today, and as 2022.4 does, which comes with CUDA 12.0. */
static const struct table_names {
    const char *work, *ranges;
} NEW_NAMES = {"--report=cuda_gpu_trace", "--report=nvtx_gpu_proj_trace"},
  OLD_NAMES = {"--report=gputrace", "--report=nvtxgpuproj"};

/* The first call exports the report to a database, which the second reads. */
static klab_status load_tables(const klab_batch *batch, struct table_names names, trace *t) {
    KLAB_LOCAL_TEXT(path);
    const char *database = klab_path_join(path, batch->scratch, "trace.sqlite");
    KLAB_TRY(klab_tool_table(batch,
                             (const char *const[]){"stats", "--quiet", "--format=csv", "--output=-", names.work,
                                                   "--force-export=true", "--sqlite", database, batch->report, NULL},
                             "Start (ns),", &t->work));
    if (t->work.rows == 0)
        return klab_ok();
    KLAB_TRY(klab_table_require(&t->work, (const char *const[]){"Duration (ns)", "Name", NULL}, "the GPU's trace"));
    return klab_tool_table(
        batch, (const char *const[]){"stats", "--quiet", "--format=csv", "--output=-", names.ranges, database, NULL},
        "Name,Projected Start (ns),Projected Duration (ns),", &t->ranges);
}

static klab_status load(const klab_batch *batch, trace *t) {
    const klab_status status = load_tables(batch, NEW_NAMES, t);
    const bool is_old = klab_failed(status) && strstr(status.message, "'cuda_gpu_trace' could not be found");
    return is_old ? load_tables(batch, OLD_NAMES, t) : status;
}

static klab_status add_work(klab_profiled *point, const char *name, double ns) {
    klab_profiled_kernel *kernel = NULL;
    for (size_t i = 0; i < point->kernel_count && !kernel; i++)
        kernel = strcmp(point->kernels[i].name, name) == 0 ? &point->kernels[i] : NULL;
    if (!kernel)
        kernel = klab_profiled_add_kernel(point, name);
    if (!kernel->call_ns && !(kernel->call_ns = calloc(point->job.calls, sizeof *kernel->call_ns)))
        return KLAB_OUT_OF_MEMORY;
    kernel->seen++;
    kernel->call_ns[point->calls] += ns;
    return klab_ok();
}

static klab_status read_call(trace *t, size_t range, klab_profiled *point, double *sum, double *span) {
    const double start = klab_table_number(&t->ranges, range, "Projected Start (ns)");
    *span = klab_table_number(&t->ranges, range, "Projected Duration (ns)");
    *sum = 0;
    for (; t->next_work < t->work.rows; t->next_work++) {
        const double begins = klab_table_number(&t->work, t->next_work, "Start (ns)");
        const double ns = klab_table_number(&t->work, t->next_work, "Duration (ns)");
        if (begins > start + *span)
            break;
        if (begins < start)
            continue;
        KLAB_TRY(add_work(point, klab_table_text(&t->work, t->next_work, "Name"), ns));
        *sum += ns;
        t->claimed++;
    }
    return klab_ok();
}

/* Newer versions put the range's domain and a colon in front; klab's domain has no name. */
static bool is_call_of(const trace *t, size_t range, const klab_profiled *point) {
    const char *name = klab_table_text(&t->ranges, range, "Name");
    return strcmp(name + (*name == ':'), point->job.request.name) == 0;
}

static klab_status read_point(trace *t, klab_profiled *point) {
    double sums[KLAB_MAX_TRACED_CALLS];
    double spans[KLAB_MAX_TRACED_CALLS];
    for (size_t range = t->next_range; range < t->ranges.rows && point->calls < point->job.calls; range++) {
        if (!is_call_of(t, range, point))
            continue;
        KLAB_TRY(read_call(t, range, point, &sums[point->calls], &spans[point->calls]));
        point->calls++;
        t->next_range = range + 1;
    }
    if (point->calls == 0)
        return klab_ok();
    klab_sort(sums, point->calls);
    klab_sort(spans, point->calls);
    point->sum_ns = klab_quantile(sums, point->calls, 0.5);
    point->span_ns = klab_quantile(spans, point->calls, 0.5);
    for (size_t i = 0; i < point->kernel_count; i++)
        klab_sort(point->kernels[i].call_ns, point->calls);
    return klab_ok();
}

static klab_status read_report(const klab_batch *batch, GString *notes) {
    KLAB_SCOPED(trace_free) trace t = {0};
    KLAB_TRY(load(batch, &t));
    for (size_t i = 0; i < batch->count; i++) {
        klab_profiled *point = batch->points[i];
        KLAB_TRY(read_point(&t, point));
        if (point->calls > 0 && point->calls < point->job.calls)
            g_string_append_printf(notes, "The trace has only %zu of the %zu calls of %s.\n", point->calls,
                                   point->job.calls, point->point->name);
    }
    if (t.claimed < t.work.rows)
        g_string_append_printf(notes,
                               "Outside every call, and so left out of the table: %zu of the trace's %zu operations.\n",
                               t.work.rows - t.claimed, t.work.rows);
    return klab_ok();
}

const klab_profiler klab_nsys = {
    .name = "nsys",
    .product = "Nsight Systems",
    .variable = "KLAB_NSYS",
    .stem = "trace",
    .extension = "nsys-rep",
    .is_trace = true,
    .check_extra = check_extra,
    .arguments = arguments,
    .read = read_report,
    .print = klab_nsys_print,
    .write_csv = klab_nsys_write_csv,
};
