/* What `klab profile` knows of a profiler, and what it learns of each point. */
#ifndef KLAB_HARNESS_PROFILER_H
#define KLAB_HARNESS_PROFILER_H

#include <signal.h>

#include "harness/profile/job.h"
#include "harness/sweep/schedule.h"

enum { KLAB_MAX_METRICS = 48 };

/* One kernel of a point, or in a trace a copy or a fill that its call makes. */
typedef struct klab_profiled_kernel {
    char *name;
    double seen; /* Launches in the report. */

    double *call_ns; /* In a trace: its time in each call. */

    klab_counted counted;             /* With counters: its launches in a call are 0 where they are unknown. */
    double metrics[KLAB_MAX_METRICS]; /* Summed over the launches seen. */
} klab_profiled_kernel;

typedef struct klab_profiled {
    const klab_point *point;
    double harness_ns, least_bytes;
    unsigned flags;
    bool may_repeat_kernel;
    klab_job_point job;

    klab_profiled_kernel *kernels; /* None until a report has them. */
    size_t kernel_count;
    size_t calls;           /* In a trace, */
    double sum_ns, span_ns; /* with the medians of their work, and of their time from first start to last end. */
} klab_profiled;

/* The points of one report. */
typedef struct klab_batch {
    klab_profiled **points;
    size_t count;
    int arch; /* The GPU's, such as 90. */
    const char *tool, *report;
    const char *scratch; /* A private folder. */
    const GPtrArray *extra;
    const volatile sig_atomic_t *interrupt;
} klab_batch;

typedef struct klab_profiler {
    const char *name, *product;
    const char *variable;         /* Of the environment, which may give its path. */
    const char *stem, *extension; /* Of its files. */
    bool is_trace;

    /* Refuses an extra argument that would take the report out of klab's hands. */
    klab_status (*check_extra)(const GPtrArray *extra);

    /* Appends all that comes between the tool's path and the target's. `output` is the report's path, escaped. */
    klab_status (*arguments)(const klab_batch *batch, const char *output, GPtrArray *arguments);

    /* Gives the batch's points their kernels. `notes` is for what the user should know of the report. Its path is
     * absolute by now, and so cannot pass for an option. */
    klab_status (*read)(const klab_batch *batch, GString *notes);

    /* Of the points that have kernels. */
    klab_status (*print)(const klab_profiled *points, size_t count, GString *text);
    void (*write_csv)(const klab_profiled *points, size_t count, GString *csv);
} klab_profiler;

extern const klab_profiler klab_nsys, klab_ncu;

/* Appends a kernel of that name, with all else zero. */
klab_profiled_kernel *klab_profiled_add_kernel(klab_profiled *point, const char *name);

#endif
