#include "harness/platform/trace.h"

#include <math.h>
#include <string.h>

#include "base/device/numbers.h"

/* What concurrent tracing adds grows with the count of blocks, and on an H200 it reaches a microsecond about here. What
 * serial tracing adds is the same for any launch. */
enum { MANY_BLOCKS = 1 << 14 };

static uint64_t length_of(const klab_activity *activity) {
    return activity->end - activity->start;
}

void klab_trace_add(klab_trace *trace, const klab_activity *activity) {
    if (activity->name && strstr(activity->name, "klab_blocking_kernel"))
        return;
    if (activity->start == 0 || activity->end < activity->start) {
        trace->is_incomplete = true;
        return;
    }
    if (trace->count++ == 0) {
        trace->first_start = activity->start;
        trace->stream = activity->stream;
    }
    trace->first_start = klab_min(trace->first_start, activity->start);
    trace->last_end = klab_max(trace->last_end, activity->end);
    trace->busy_ns += length_of(activity);
    trace->may_overlap |= activity->stream != trace->stream || activity->is_in_graph;
    if (!activity->name)
        return;
    trace->blocks += (uint64_t)activity->grid.x * activity->grid.y * activity->grid.z;
    if (trace->kernels++ == 0 || length_of(activity) > length_of(&trace->longest)) {
        trace->longest = *activity;
        trace->longest.name = NULL;
    }
}

double klab_trace_span_ns(const klab_trace *trace) {
    return trace->count ? fmax(1, (double)(trace->last_end - trace->first_start)) : NAN;
}

/* Kernels of one stream overlap too, where one is launched as dependent on the one before. */
klab_trace_mode klab_trace_best_mode(const klab_trace *trace) {
    const bool is_serial = !trace->may_overlap && trace->busy_ns <= trace->last_end - trace->first_start;
    return is_serial && trace->kernels && trace->blocks / trace->kernels >= MANY_BLOCKS ? KLAB_TRACE_SERIAL
                                                                                        : KLAB_TRACE_CONCURRENT;
}
