/* A variant is one way to compute something, written down as a constant descriptor.
 *
 * A field left at zero means its default. */
#ifndef KLAB_VARIANT_H
#define KLAB_VARIANT_H

#include <klab/device.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KLAB_MAX_BUFFERS = 256, KLAB_MAX_KNOBS = 64, KLAB_MAX_COMPILED_KNOBS = 32, KLAB_MAX_LAUNCHES = 8 };

/* A block or grid shape. All zero means "none given". */
typedef struct klab_shape {
    unsigned x, y, z;
} klab_shape;

/* An integer setting that changes how a variant works, and never what it computes. */
typedef struct klab_knob {
    const char *name;
    int64_t preset; /* Used when the knob is not given. Zero leaves the choice to `plan`. */
    int64_t min, max;
    const char *help;
} klab_knob;

/* A knob whose value is fixed when its source is compiled. klab sets it by compiling again with -Dname=VALUE. */
typedef struct klab_compiled_knob {
    const char *name;
    int64_t value;      /* In this build. Zero is a value like any other. */
    const char *values; /* Those that `klab tune` tries: "1,2,4" or "16..256:x2". */
} klab_compiled_knob;

/* For a macro that the source defines under #ifndef: KLAB_MACRO_KNOB(TILE, "8,16,32"). */
#define KLAB_MACRO_KNOB(name, values)                                                                                  \
    { #name, (name), (values) }

/* One kernel of a plan, launched `count` times. */
typedef struct klab_launch {
    const char *name;
    const void *kernel;
    klab_shape grid, block;
    size_t shared_bytes; /* Dynamic shared memory. */
    uint64_t count;
} klab_launch;

typedef struct klab_plan {
    klab_launch launches[KLAB_MAX_LAUNCHES]; /* The main kernel comes first. */
    size_t launch_count;
    size_t scratch_bytes;
    int64_t knobs[KLAB_MAX_KNOBS]; /* Arrives as the call's knobs; fill in those that are zero. */
    double cost;                   /* Estimated time in any one unit, for a family's chooser. Zero: never chosen. */
    char chosen[128];              /* For a variant that delegates: what it picked. */
} klab_plan;

typedef struct klab_variant klab_variant;

/* Everything that a variant is given. `plan` sees no buffers, scratch, state or stream. */
typedef struct klab_call {
    KLAB_UNREAD_SIZE;
    const klab_variant *variant;
    const klab_device *device;
    const void *problem; /* The struct that the case or the family defines. */
    klab_shape block;
    int64_t knobs[KLAB_MAX_KNOBS];   /* In the order of the variant's knobs. */
    void *buffers[KLAB_MAX_BUFFERS]; /* In the order of their declaration, on the variant's back end. */
    void *scratch;                   /* `scratch_bytes` of memory that keeps nothing between calls. */
    void *state;                     /* Whatever `open` stored. */
    klab_stream stream;
} klab_call;

typedef klab_status (*klab_call_function)(const klab_call *call);

/* Only `name` and `run` are required. */
struct klab_variant {
    KLAB_UNREAD_SIZE;
    const char *name;
    klab_backend backend; /* Default: CUDA. */

    /* Enqueues the whole computation on `call->stream`. This alone is timed. */
    klab_call_function run;

    /* The block shapes worth sweeping, the default first: "256,128" or "32x8,16x16". NULL: it picks its own. */
    const char *blocks;
    /* The main kernel, so that a variant with no `plan` still gets its registers and occupancy. */
    const void *kernel;
    const char *idea;
    klab_knob knobs[KLAB_MAX_KNOBS];
    bool synchronises; /* `run` waits for the device. Found out anyway, at the cost of one time-out. */

    /* Pure: says what `run` would launch and need, or returns KLAB_REFUSED with the reason. */
    klab_status (*plan)(const klab_call *call, klab_plan *plan);

    /* Untimed, once. They hold only what a real caller would reuse, such as a library handle. */
    klab_status (*open)(klab_call *call);
    void (*close)(klab_call *call);

    /* Untimed, around each `run`: to and from a layout of the variant's own, such as a padded one in scratch. */
    klab_call_function pack;
    klab_call_function unpack;

    const void *context; /* The variant's own. */

    /* For a codec with a format of its own: its compression ratio, after a run. Default: that of the case's buffers. */
    double (*ratio)(const klab_call *call);

    /* The knob values that `klab tune` tries: "depth=1..8,12 rows=16..256:x2". Default: a spread over each range. */
    const char *tuning;

    /* In a call's `knobs` they follow the others. They must change no buffer, and only this variant's code. */
    klab_compiled_knob compiled_knobs[KLAB_MAX_COMPILED_KNOBS];

    /* Pure: returns KLAB_REFUSED with the reason for a shape and knobs that do not go together. It is asked before a
     * candidate is compiled, so it reads compiled knobs from `call->knobs`, and never from their macros. */
    klab_call_function constraint;

    /* On a GPU, `run` works on streams of its own, and has enqueued all of it when it returns. The whole device is
     * awaited before and after each call, and CUPTI takes its time. */
    bool has_own_streams;

    /* It names no kernel, so the registers, shared memory and occupancy are those of the longest that CUPTI sees in one
     * untimed call. Without CUPTI they stay unknown. */
    bool finds_kernels;

    /* On the CPU, `run` works on threads that are not OpenMP's, as OpenBLAS does. The harness's own threads would spin
     * beside those, so they are stopped before each timed call. */
    bool has_own_threads;
};

/* Adds a launch to a plan. Launches of a kernel that is already there add to its count. */
KLAB_API void klab_plan_add(klab_plan *plan, klab_launch launch);

#ifdef __cplusplus
}
#endif
#endif
