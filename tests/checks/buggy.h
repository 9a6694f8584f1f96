/* A klab executable of kernels that one check before and one after would pass, and of honest ones that look suspicious.
 * Each is written once, as a step for one element, and runs on either back end. */
#ifndef KLAB_TESTS_BUGGY_H
#define KLAB_TESTS_BUGGY_H

#include <math.h>

#include <klab/klab.h>

#include "base/device/numbers.h"
#include "config.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct buggy_problem {
    size_t n;
    int mode;
    const char *data;
} buggy_problem;

typedef enum buggy_step {
    /* y = w x + 1 */
    SCALE,
    SCALE_WHERE_NAN,
    SCALE_WHERE_ZERO,
    SCALE_BY_VECTORS,
    SCALE_SLOWLY,
    SCALE_SLOWLY_IF_POSITIVE,
    SCALE_UNLESS_LARGE,
    SCALE_AND_READ_PAST,
    SCALE_AND_READ_BEFORE,
    SCALE_AND_USE_PAST,
    SCALE_AND_ADD_SCRATCH,
    SCALE_AND_READ_PAST_SCRATCH,

    /* y[0] is the extreme, or the sum, of x and of what it held. */
    TAKE_MAXIMUM,
    TAKE_MINIMUM,
    TAKE_INTEGER_MAXIMUM,
    TAKE_INTEGER_MINIMUM,
    ADD_UP,

    /* The positive x go to y in any order, and w[0] counts them. */
    COMPACT,
    COMPACT_WRONGLY,
} buggy_step;

typedef struct buggy_arguments {
    size_t n;
    double *x, *w, *y, *scratch;
} buggy_arguments;

KLAB_INLINE void buggy_dawdle(const double *value) {
    for (int i = 0; i < 20000; i++)
        (void)*(const volatile double *)value;
}

KLAB_INLINE void buggy_scale(buggy_step step, size_t i, buggy_arguments a) {
    const bool is_last = i == a.n - 1;
    if ((step == SCALE_WHERE_NAN && !isnan(a.y[i])) || (step == SCALE_WHERE_ZERO && a.y[i] != 0))
        return;
    if (step == SCALE_BY_VECTORS) /* The last vector reaches past an odd size, but never out of its own alignment. */
        (void)((const volatile double *)a.x)[i | 3];
    if (i < 8 && (step == SCALE_SLOWLY || (step == SCALE_SLOWLY_IF_POSITIVE && a.x[0] > 0)))
        buggy_dawdle(a.x + i);
    if (step == SCALE_AND_READ_PAST && is_last)
        (void)((const volatile double *)a.w)[a.n];
    if (step == SCALE_AND_READ_BEFORE && i == 0)
        (void)((const volatile double *)a.x)[-1];
    if (step == SCALE_AND_READ_PAST_SCRATCH && is_last)
        (void)((const volatile double *)a.scratch)[a.n];
    double y = a.w[i] * a.x[i] + 1;
    if (step == SCALE_AND_USE_PAST && is_last)
        y = fmax(y, a.x[a.n] - 100);
    if (step == SCALE_AND_ADD_SCRATCH)
        y = fmin(y, a.scratch[i] + 100);
    a.y[i] = step == SCALE_UNLESS_LARGE && a.x[0] > 0.95 ? 0 : y;
}

KLAB_INLINE void buggy_reduce(buggy_step step, buggy_arguments a) {
    const int64_t *integers = (const int64_t *)a.x;
    int64_t *extreme = (int64_t *)a.y;
    for (size_t i = 0; i < a.n; i++) {
        if (step == TAKE_MAXIMUM || step == TAKE_MINIMUM)
            *a.y = step == TAKE_MAXIMUM ? fmax(*a.y, a.x[i]) : fmin(*a.y, a.x[i]);
        else if (step == TAKE_INTEGER_MAXIMUM ? integers[i] > *extreme : integers[i] < *extreme)
            *extreme = integers[i];
    }
}

#ifdef __CUDA_ARCH__
#define BUGGY_FETCH_AND_ADD(address, value) atomicAdd(address, value)
#else
#define BUGGY_FETCH_AND_ADD(address, value) ((*(address) += (value)) - (value))
#endif

KLAB_INLINE void buggy_element(buggy_step step, size_t i, buggy_arguments a) {
    if (step < TAKE_MAXIMUM)
        buggy_scale(step, i, a);
    else if (step == ADD_UP)
        (void)BUGGY_FETCH_AND_ADD(a.y, a.x[i]);
    else if (step >= COMPACT && a.x[i] > 0)
        a.y[BUGGY_FETCH_AND_ADD((unsigned long long *)a.w, 1ULL)] = step == COMPACT ? a.x[i] : a.x[i | 1];
    else if (step < ADD_UP && i == 0)
        buggy_reduce(step, a);
}

/* Every case has the buffers x, w and y, in that order. */
enum { X, W, Y };
buggy_arguments buggy_arguments_of(const klab_call *call);

/* On the call's back end, or for a reference on the host. The CPU takes the elements last to first. */
klab_status buggy_apply(const klab_call *call, buggy_step step, buggy_arguments arguments);
klab_status buggy_cuda_apply(klab_stream stream, buggy_step step, buggy_arguments arguments);

/* The step that the variant's `context` points to, on the call's buffers. */
klab_status buggy_run(const klab_call *call);

klab_status buggy_describe_scale(const void *problem, klab_work *work);
klab_status buggy_scale_reference(const klab_call *call);
klab_status buggy_plan_scratch(const klab_call *call, klab_plan *plan);

extern const klab_variant *const buggy_stateful_variants[], *const buggy_fragile_variants[],
                                                                *const buggy_stream_variants[];
extern const klab_variant *const buggy_noisy_variants[], *const buggy_crowded_variants[];
extern const klab_case buggy_reduce_case, buggy_compact_case, buggy_top_case;
extern const klab_case *const buggy_answer_cases[];

#define BUGGY_VARIANT(...) (&(const klab_variant){__VA_ARGS__})
#if KLAB_HAVE_CUDA
#define ON_BOTH(variant_name, ...)                                                                                     \
    BUGGY_VARIANT(.name = (variant_name), __VA_ARGS__),                                                                \
        BUGGY_VARIANT(.name = (variant_name), .backend = KLAB_CPU, __VA_ARGS__)
#else
#define ON_BOTH(variant_name, ...) BUGGY_VARIANT(.name = (variant_name), .backend = KLAB_CPU, __VA_ARGS__)
#endif
#define WITH_STEP(step) .context = (&(const buggy_step){step})
#define OF_STEP(variant_name, step) ON_BOTH(variant_name, .run = buggy_run, WITH_STEP(step))

#define BUGGY_SIZE_AXIS KLAB_INT_AXIS(buggy_problem, n, .values = "1024")
#define BUGGY_CASE(case_name, ...) .name = (case_name), .problem_size = sizeof(buggy_problem), __VA_ARGS__

#ifdef __cplusplus
}
#endif
#endif
