/* A platform is one open device with a stream, and the parts that checking and timing need of its back end. */
#ifndef KLAB_HARNESS_PLATFORM_H
#define KLAB_HARNESS_PLATFORM_H

#include "harness/platform/memory.h"
#include "harness/platform/profiler.h"
#include "harness/platform/timer.h"
#include "harness/platform/trace.h"

/* Of a planned launch. NaN where it is not known. */
typedef struct klab_resources {
    double registers, shared_bytes, local_bytes, occupancy_pct;
    char limiter[48];
} klab_resources;

/* What else may have moved a timing. */
typedef struct klab_conditions {
    double sm_clock_mhz; /* NaN if it is not known. */
    bool throttled;
    unsigned processes; /* That use the device, with this one; 0 if it is not known. */
} klab_conditions;

typedef struct klab_device_calls {
    /* They own the platform's `state`, and `open` sets its parts for a GPU. It is closed even if opening fails. */
    klab_status (*open)(klab_platform *platform);
    void (*close)(klab_platform *platform);

    /* Waits for every stream. */
    klab_status (*wait_all)(klab_platform *platform);

    /* Enqueues the eviction of everything from the cache. Call it while the device is idle. */
    klab_status (*flush)(klab_platform *platform);

    /* Makes the branch predictors forget what they have learnt. NULL on a GPU, which has none. */
    void (*forget_branches)(void);

    /* These are NULL on the CPU. */
    void (*resources)(const klab_platform *platform, const klab_launch *launch, klab_resources *resources);
    void (*traced_resources)(const klab_device *device, const klab_activity *kernel, klab_resources *resources);
    klab_conditions (*conditions)(const klab_platform *platform);

    /* Reads the whole board's counter, from any thread. KLAB_REFUSED says why there is none. */
    klab_status (*energy)(const klab_platform *platform, double *joules);
} klab_device_calls;

struct klab_platform {
    klab_device device;
    char driver[64];
    klab_stream stream;

    const klab_device_calls *calls;
    const klab_memory_calls *memory;
    const klab_timer *timer;
    void *state, *memory_state, *timer_state;

    /* The rest are NULL on the CPU. */
    klab_status (*block_stream)(klab_block_flags *flags, klab_stream stream);
    klab_block_flags *block_flags;
    const klab_profiler_hooks *profiler;
    const klab_tracer *tracer;
    klab_trace_mode trace_mode; /* That the tracer is in. */
};

/* Close it even if this fails. */
klab_status klab_platform_open(klab_platform *platform, klab_backend backend, int index);
void klab_platform_close(klab_platform *platform);

/* Puts the tracer into that mode, which costs nothing if it is there. Stopping cannot fail. */
klab_status klab_platform_trace(klab_platform *platform, klab_trace_mode mode);

extern const klab_device_calls klab_cpu_device, klab_cuda_device;

#endif
