/* A tracer tells when each kernel, copy and fill ran on the device, whatever its stream. */
#ifndef KLAB_HARNESS_TRACE_H
#define KLAB_HARNESS_TRACE_H

#include <klab/variant.h>

typedef enum klab_trace_mode {
    KLAB_NOT_TRACED,
    KLAB_TRACE_CONCURRENT, /* Kernels overlap as ever, but each block runs a little code that takes the time. */
    KLAB_TRACE_SERIAL      /* Kernels run as they were compiled, but one at a time. */
} klab_trace_mode;

typedef struct klab_activity {
    uint64_t start, end; /* Nanoseconds. Zero if the time could not be taken. */
    uint32_t stream;

    /* The rest is for a kernel. */
    const char *name; /* Mangled. NULL for a copy or a fill. */
    bool is_in_graph;
    klab_shape grid, block;
    int registers;
    int carveout;        /* The preferred percentage of shared memory, or -1. */
    size_t shared_bytes; /* Static and dynamic. */
} klab_activity;

/* What the activities of one call come to. Start from {0}. */
typedef struct klab_trace {
    size_t count, kernels;
    uint64_t first_start, last_end, busy_ns, blocks;
    uint32_t stream;       /* The first activity's. */
    bool may_overlap;      /* It used several streams, or a graph. */
    bool is_incomplete;    /* Some activity, or its time, was lost. */
    klab_activity longest; /* Of the kernels, without its name. */
} klab_trace;

/* In any order. The blocking kernel is left out. */
void klab_trace_add(klab_trace *trace, const klab_activity *activity);

/* From the first start to the last end. NaN if nothing ran. */
double klab_trace_span_ns(const klab_trace *trace);

/* The mode that disturbs such a call least, given its concurrent trace. */
klab_trace_mode klab_trace_best_mode(const klab_trace *trace);

/* A process has one tracer. Call these while the device is idle. */
typedef struct klab_tracer {
    klab_status (*start)(klab_trace_mode mode); /* KLAB_REFUSED says why there is no tracing here. */
    void (*stop)(void);

    /* Takes all that has run since the start, or since the last such call. */
    klab_status (*collect)(klab_trace *trace);
} klab_tracer;

extern const klab_tracer klab_cupti_tracer;

#endif
