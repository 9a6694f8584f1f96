/* The module that study.py compares: the shipped cases at 50 problems of 4 to 100 us, and `victim`, which does more
 * work in a build with SLOWED. */
#include <string.h>

#include "bench/cases.h"
#include "config.h"
#include "tests/study/kernels.h"

/* ---- The victim ---- */

/* It doubles `values` numbers. Some of them it gets by a chain of `steps` steps, or of `extra` more if it is slowed. */
typedef struct problem {
    size_t values, steps, extra;
} problem;

enum { X, Y };

static size_t steps_of(const klab_call *call) {
    const problem *p = call->problem;
    return p->steps + SLOWED * p->extra;
}

static klab_status reference(const klab_call *call) {
    const float *x = call->buffers[X];
    float *y = call->buffers[Y];
    for (size_t i = 0; i < ((const problem *)call->problem)->values; i++)
        y[i] = 2 * x[i];
    return klab_ok();
}

static klab_status run_on_cpu(const klab_call *call) {
    KLAB_TRY(reference(call));
    *(float *)call->buffers[Y] = study_relax(*(const float *)call->buffers[X], steps_of(call));
    return klab_ok();
}

#if KLAB_HAVE_CUDA
static klab_status run_on_gpu(const klab_call *call) {
    study_launch_victim(((const problem *)call->problem)->values, steps_of(call), call->buffers[X], call->buffers[Y],
                        call->stream);
    return klab_ok();
}
#endif

static klab_status describe(const void *data, klab_work *work) {
    const problem *p = data;
    klab_declare(work, "x", KLAB_IN, KLAB_F32, p->values);
    klab_declare(work, "y", KLAB_OUT, KLAB_F32, p->values)->tolerance = klab_atol_rtol(1e-6, 0);
    return klab_ok();
}

static const klab_variant on_cpu = {.name = "auto", .backend = KLAB_CPU, .run = run_on_cpu};
#if KLAB_HAVE_CUDA
static const klab_variant on_gpu = {.name = "auto", .run = run_on_gpu};
static const klab_variant *const VARIANTS[] = {&on_gpu, &on_cpu, NULL};
#else
static const klab_variant *const VARIANTS[] = {&on_cpu, NULL};
#endif

/* On an H200, a step takes 2 ns. The calls take 4 us and 5% more, 20 us and 1.5% or 3% more, and 100 us and 1.5% more.
 * On a CPU, the call takes 3% more. */
static const klab_sweep VICTIMS[] = {
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CUDA,
               "values,steps,extra=(1024,200,88),(2^21,4400,136),(2^21,4400,272),(2^21,43008,712)"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "values=64 steps=50000 extra=1500"),
    {0}};

static const klab_case victim_case = {
    .name = "victim",
    .problem_size = sizeof(problem),
    .axes = KLAB_AXES(KLAB_INT_AXIS(problem, values, .values = "64"), KLAB_INT_AXIS(problem, steps, .values = "32"),
                      KLAB_INT_AXIS(problem, extra, .values = "0")),
    .sweeps = VICTIMS,
    .describe = describe,
    .reference = reference,
    .variants = VARIANTS,
};

/* ---- The shipped cases ---- */

static const char *axes_of(const char *name) {
    static const char *const AXES[][2] = {{"wave_step", "nx=ny=128,512,1024 steps=1,24"},
                                          {"lorenz96_tendency", "k=40 members=2^5..2^15:2"},
                                          {"lorenz96_step", "k=40,2048 members=3,63 steps=20 scheme=rk4"},
                                          {"bitround", "n=2^11..2^21:2 mode=nearest data=smooth"},
                                          {"gfc", "n=2^14..2^20:2 data=smooth"},
                                          {"elastic_step", "nx=ny=128,256 steps=12"},
                                          {"elastic", "nx=ny=64,128,256,512"},
                                          {"drift_cost", "pairs=99500,398000"},
                                          {"zfp", "n=2^12..2^18:2 data=smooth"}};
    for (size_t i = 0; i < KLAB_LENGTH(AXES); i++)
        if (strncmp(name, AXES[i][0], strlen(AXES[i][0])) == 0)
            return AXES[i][1];
    return NULL;
}

#define DECLARE(name) extern const klab_case name##_case;
#define ADDRESS(name) &name##_case,

FOR_EACH_CASE(DECLARE)

static const klab_case *const *list_cases(void) {
    static const klab_case *const SHIPPED[] = {FOR_EACH_CASE(ADDRESS)};
    static klab_case cases[KLAB_LENGTH(SHIPPED)];
    static klab_sweep sweeps[KLAB_LENGTH(SHIPPED)][2];
    static const klab_case *list[KLAB_LENGTH(SHIPPED) + 2] = {&victim_case};
    size_t count = 1;
    for (size_t i = 0; i < KLAB_LENGTH(SHIPPED); i++) {
        sweeps[i][0] = (klab_sweep)KLAB_SWEEP(KLAB_DEFAULT, KLAB_DEFAULT_BACKEND, axes_of(SHIPPED[i]->name));
        cases[i] = *SHIPPED[i];
        cases[i].sweeps = sweeps[i];
        if (sweeps[i]->axes)
            list[count++] = &cases[i];
    }
    return list;
}

KLAB_DEFINE_MODULE(list_cases, );
