/* The benchmark harness. Describe a case, list it in KLAB_MODULE, and get every `klab` command for it.
 *
 * A field left at zero means its default. In C++, name the fields in the order in which they stand here, or use
 * <klab/case.hpp>, which has no such rule. */
#ifndef KLAB_KLAB_H
#define KLAB_KLAB_H

#include <klab/module.h>
#include <klab/variant.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Axes ----
 *
 * A case keeps its parameters in a struct of its own, the problem. Each axis is a member of that struct, which the
 * harness fills in, and takes the member's name. */

typedef enum klab_axis_kind {
    KLAB_INTEGER = 0, /* Any integer member. */
    KLAB_REAL,        /* A float or a double. */
    KLAB_CHOICE,      /* An int or an enum: the position of the value in `choices`. */
    KLAB_DATA         /* A const char *: one of `choices`, or the path of a file. */
} klab_axis_kind;

typedef struct klab_axis {
    KLAB_UNREAD_SIZE;
    const char *name;
    klab_axis_kind kind;
    size_t offset, width;
    bool is_signed;
    const char *choices; /* "rk4,euler" */
    const char *values;  /* Unless a sweep or -a says otherwise: "1000,2^20..2^26". Default: the first choice. */
    bool scales;         /* The problem's size grows along this axis. Default: the first integer axis. */
    bool added_later;    /* Left out of `params` at its first value, so that older results still join. */
} klab_axis;

/* After the struct and its member come more fields of klab_axis: KLAB_INT_AXIS(problem, n, .values = "2^20"). */
#define KLAB_INT_AXIS(type, member, ...)                                                                               \
    KLAB_AXIS(type, member, KLAB_INTEGER, .is_signed = (__typeof__(((type *)0)->member))-1 < 1, __VA_ARGS__)
#define KLAB_REAL_AXIS(type, member, ...) KLAB_AXIS(type, member, KLAB_REAL, __VA_ARGS__)
#define KLAB_CHOICE_AXIS(type, member, ...) KLAB_AXIS(type, member, KLAB_CHOICE, __VA_ARGS__)
#define KLAB_DATA_AXIS(type, member, ...) KLAB_AXIS(type, member, KLAB_DATA, __VA_ARGS__)
#define KLAB_AXIS(type, member, axis_kind, ...)                                                                        \
    {                                                                                                                  \
        .name = #member, .kind = (axis_kind), .offset = offsetof(type, member), .width = sizeof(((type *)0)->member),  \
        __VA_ARGS__                                                                                                    \
    }

/* ---- Suites ---- */

enum { KLAB_QUICK = 1, KLAB_DEFAULT = 2, KLAB_TARGETS = 4, KLAB_FULL = 8 /* Also runs the default suite's sweeps. */ };

/* Problems for some suites on one back end, or on both: the cross product of "nx=ny=2^7..2^13 steps=1,24", or of
 * "m,n=(64,32),(128,16) alpha=0.5..2:0.5". */
typedef struct klab_sweep {
    KLAB_UNREAD_SIZE;
    unsigned suites;
    klab_backend backend;
    const char *axes;
} klab_sweep;

#define KLAB_SWEEP(suites, backend, axes)                                                                              \
    { 0, (suites), (backend), (axes) }

/* For code that puts cases together, such as <klab/case.hpp>: reads a text like a sweep's, and calls `take` for each
 * axis that it names. `setting` is the part of the text that names the axis, and `list` is the axis's share of that:
 * "64,128" for the m above. For a bare name, `list` is NULL. */
typedef void (*klab_axis_taker)(void *context, const char *setting, const char *axis, const char *list);
KLAB_API klab_status klab_split_axes(const char *text, klab_axis_taker take, void *context);

/* Calls `take` for each number in a list of values and ranges, such as "1000,2^10..2^20:2" or "4..6:0.5". */
KLAB_API klab_status klab_expand_values(const char *list, void (*take)(void *context, double value), void *context);

/* ---- Buffers and work ---- */

typedef enum klab_type {
    KLAB_F64 = 0,
    KLAB_F32,
    KLAB_F16,
    KLAB_BF16,
    KLAB_I8,
    KLAB_I16,
    KLAB_I32,
    KLAB_I64,
    KLAB_U8,
    KLAB_U16,
    KLAB_U32,
    KLAB_U64,
    KLAB_E4M3, /* FP8, as CUDA's __nv_fp8_e4m3: up to 448, with a NaN and no infinity. */
    KLAB_E5M2, /* FP8, as __nv_fp8_e5m2: up to 57344. */
    KLAB_BYTES = KLAB_U8
} klab_type;

typedef enum klab_role { KLAB_IN = 0, KLAB_OUT, KLAB_INOUT, KLAB_SCRATCH } klab_role;

typedef enum klab_tolerance_kind {
    KLAB_EXACT = 0,
    KLAB_ABSOLUTE,
    KLAB_RELATIVE,
    KLAB_ULPS,
    KLAB_NORM,      /* Relative, in the Euclidean norm of the whole buffer. */
    KLAB_ATOL_RTOL, /* See klab_atol_rtol. */
    KLAB_JUDGED     /* The case's `judge` decides. */
} klab_tolerance_kind;

/* NaN never passes. Where it is a legal value, declare the buffer as unsigned integers, which compares its bits. */
typedef struct klab_tolerance {
    klab_tolerance_kind kind;
    double bound;
    double floor; /* KLAB_RELATIVE and KLAB_NORM divide by the expected magnitude, or by this if it is larger. */
} klab_tolerance;

/* Each element may be off by atol + rtol |expected|. */
static inline klab_tolerance klab_atol_rtol(double atol, double rtol) {
    const klab_tolerance tolerance = {KLAB_ATOL_RTOL, atol, rtol};
    return tolerance;
}

enum { KLAB_MAX_RANK = 8 };

typedef struct klab_buffer {
    const char *name;
    klab_role role;
    klab_type type;
    size_t count;
    klab_tolerance tolerance;
    /* For a buffer that is only partly used, such as a compressed stream: a KLAB_U64 buffer whose first element is the
     * used count. Only that much is compared and counted as traffic, and the row gets a compression ratio. */
    const struct klab_buffer *length;
    /* A KLAB_IN buffer that is the same in every input, such as a model's weights. A variant may keep what it derives
     * from it. All other inputs change from call to call. */
    bool fixed;
    /* The extents of a row-major array, whose product is `count`. A message then names an element as y[3, 5]. */
    size_t rank, shape[KLAB_MAX_RANK];
} klab_buffer;

/* What a problem may need besides memory. The tensor cores count a dense product's flops, or its integer operations. */
typedef enum klab_resource {
    KLAB_FP64 = 0,
    KLAB_FP32,
    KLAB_TENSOR_FP64,
    KLAB_TENSOR_TF32,
    KLAB_TENSOR_FP16,
    KLAB_TENSOR_BF16,
    KLAB_TENSOR_FP8,
    KLAB_TENSOR_INT8,
    KLAB_L2, /* Bytes to and from L2, where any method must move more than `bytes`. */
    KLAB_RESOURCE_COUNT
} klab_resource;

/* What a problem needs and what it amounts to. The counts are the least that any method must do. */
typedef struct klab_work {
    double items; /* What the rate counts. Default: the elements of the largest buffer. */
    double flops; /* A fused multiply-add is two. */
    /* Of `flops`. KLAB_F16, KLAB_BF16, FP8 and 8-bit integers are held against the tensor cores, KLAB_F64 against the
     * FP64 units, and all else against the FP32 units. */
    klab_type precision;
    double bytes; /* Default: each input read once and each output written once. */
    double scale; /* The problem's size on a plot's x axis. Default: `items`. */
    double ratio; /* The compression ratio of a codec whose stream has a fixed length. */
    /* Further work, on top of `flops`: work->needs[KLAB_TENSOR_TF32] = 2.0 * m * n * k. */
    double needs[KLAB_RESOURCE_COUNT];
} klab_work;

/* Declares the next of call->buffers, for a case's `describe`. The result's fields may be changed. */
KLAB_API klab_buffer *klab_declare(klab_work *work, const char *name, klab_role role, klab_type type, size_t count);

/* ---- Cases ---- */

typedef struct klab_case {
    KLAB_UNREAD_SIZE;
    const char *name;
    size_t problem_size;
    const klab_axis *axes; /* Ends with {0}. */

    /* Pure. KLAB_INVALID stops the run before it starts; any other failure skips the problem. */
    klab_status (*describe)(const void *problem, klab_work *work);

    /* Computes the expected outputs in host buffers. Without it, rows are timed but `unchecked`. */
    klab_call_function reference;

    const klab_variant *const *variants; /* Ends with NULL. One named "baseline" sets the speed-up's scale. */

    /* All that follows is optional. */
    const char *item; /* What an item is called. */
    const char *about;
    const klab_sweep *sweeps; /* Ends with {0}. Default: the axes' own values, in every suite. */
    const void *defaults;     /* The problem before the axes are filled in. Default: zeros. */

    /* Writes one input in host buffers, and is called again with other seeds. Default: floats uniform in [-1, 1),
     * integers over their whole range. */
    klab_status (*fill)(const klab_call *call, uint64_t seed);

    /* Overrides a buffer's tolerance for one variant. */
    void (*tolerate)(const void *problem, const klab_variant *variant, size_t buffer, klab_tolerance *tolerance);

    /* Roughly halves the problem, or returns false. With it, a problem whose reference would take over a second is
     * checked against a variant that passed the reference on a smaller problem. */
    bool (*shrink)(void *problem);

    /* Turns a problem that can only be checked loosely into one that can be checked tightly, or returns false.
     * Each point must pass both. */
    bool (*shorten)(void *problem);

    /* More variants, for when `variants` is a library's own table. Ends with NULL. */
    const klab_variant *const *peers;

    /* Fills in members that follow from the axes, before each `describe`. It fails as that does. */
    klab_status (*settle)(void *problem);

    /* Takes the place of `fill` after the first input, and finds the `fixed` buffers filled. Default: `fill`, whose
     * writes to those are then undone. */
    klab_status (*refill)(const klab_call *call, uint64_t seed);

    /* Decides on the KLAB_JUDGED outputs, whose answer is right in more than one form, and returns KLAB_MISMATCH with
     * the reason if they are wrong. `call->buffers` holds the inputs; `got` and `expected` hold the variant's outputs
     * and the reference's, in the same places. All are copies on the host, which it may change, for example sort. */
    klab_status (*judge)(const klab_call *call, void *const *got, void *const *expected);

    /* The name of a trusted variant, such as a call of cuBLAS, that is the reference on its own back end. */
    const char *reference_variant;

    /* Several threads may call `reference` at once, on different inputs. That saves time where it uses one itself. */
    bool reentrant_reference;

    void *context; /* The case's own: see klab_context. */

    /* For a case that is put together at run time: why that failed. A command that selects the case stops with this
     * message, and no field but `name` is read. */
    const char *fault;
} klab_case;

/* The `context` of the case that a callback was called for. `problem` is the callback's own, or its `call->problem`. */
KLAB_API void *klab_context(const void *problem);

/* ---- Modules and programs ---- */

/* Once in a module, at file scope: KLAB_MODULE(&dot_case, &axpy_case); */
#define KLAB_MODULE(...)                                                                                               \
    static const klab_case *const *klab_listed_cases(void) {                                                           \
        static const klab_case *const list[] = {__VA_ARGS__, NULL};                                                    \
        return list;                                                                                                   \
    }                                                                                                                  \
    KLAB_DEFINE_MODULE(klab_listed_cases, )

/* For a program of your own: runs the command line on `cases`, which ends with NULL, and returns the exit status. It
 * starts this executable again as its worker, with the same arguments: `main` should do nothing else that must happen
 * only once. */
static inline int klab_main(int argc, char **argv, const klab_case *const *cases) {
    static const klab_module program = KLAB_THIS_MODULE(NULL);
    return klab_host_main(argc, argv, &program, cases);
}

/* ---- Lists ----
 *
 * These add the terminator, and read the same in C and in C++, which has no compound literals. What they point to must
 * be at file scope, or static:
 *
 *     .axes = KLAB_AXES(KLAB_INT_AXIS(problem, n, .values = "2^20")), ..., .variants = KLAB_VARIANTS(&naive, &tiled) */
#define KLAB_AXES(...) KLAB_LIST(klab_axis, __VA_ARGS__, {0})
#define KLAB_SWEEPS(...) KLAB_LIST(klab_sweep, __VA_ARGS__, {0})
#define KLAB_VARIANTS(...) KLAB_LIST(klab_variant *const, __VA_ARGS__, NULL)
#define KLAB_CASES(...) KLAB_LIST(klab_case *const, __VA_ARGS__, NULL)

#ifdef __cplusplus
#define KLAB_LIST(type, ...)                                                                                           \
    [] {                                                                                                               \
        static const type klab_list[] = {__VA_ARGS__};                                                                 \
        return klab_list;                                                                                              \
    }()
#else
#define KLAB_LIST(type, ...) ((const type[]){__VA_ARGS__}) /* NOLINT(bugprone-macro-parentheses): `type` is one. */
#endif

/* ---- For `run` ---- */

/* The cudaError_t that a library returned, as a status: a shape that cannot launch or a lack of memory skips the point,
 * and any other error crashes it. The harness itself looks for errors of the launches that `run` makes with <<< >>>. */
KLAB_API klab_status klab_from_cuda(int error);

/* ---- For `fill` and `reference` ---- */

/* Elements of any type as doubles. `klab_set` rounds to nearest; integers and FP8 saturate. */
KLAB_API double klab_get(klab_type type, const void *buffer, size_t index);
KLAB_API void klab_set(klab_type type, void *buffer, size_t index, double value);

/* Random bits that depend only on the arguments, so that a fill gives the same input on any number of threads. */
KLAB_API uint64_t klab_random(uint64_t seed, uint64_t index);

/* Uniform in [low, high); integer types round down. */
KLAB_API void klab_fill_uniform(klab_type type, void *buffer, size_t count, double low, double high, uint64_t seed);

/* The built-in fields of doubles, as the `choices` of a data axis. */
#define KLAB_GENERATORS "smooth,noisy,repetitive"

/* A generator's values, or those of a file of raw little-endian doubles, repeated or cut to `count`. A file's values
 * are rotated from input to input, whatever `seed` is, unless they fill a fixed buffer.
 * With `count` 0 it only checks that `data` can serve. */
KLAB_API klab_status klab_fill_data(double *buffer, size_t count, const char *data, uint64_t seed);

#ifdef __cplusplus
}
#endif
#endif
