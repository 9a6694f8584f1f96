/* Lorenz-96, written for reading: one thread, one member and one vector operation at a time. */
#include <string.h>

#include "base/device/cpu_tuning.h"
#include "kernels/lorenz96/lorenz96_internal.h"

enum { WORK_VECTORS = 5 };

static void tendency(lorenz_model model, const double *x, double *f) {
    for (size_t i = 0; i < model.k; i++)
        f[i] = lorenz_tendency_at(x, i, model.k, model.forcing);
}

/* y = x + a f */
static void advance(size_t k, const double *x, double a, const double *f, double *y) {
    for (size_t i = 0; i < k; i++)
        y[i] = x[i] + a * f[i];
}

static void euler_step(lorenz_model model, double *x, double *work) {
    tendency(model, x, work);
    advance(model.k, x, model.dt, work, x);
}

static void smoothed_step(lorenz_model model, double *x, double *work) {
    double *y = work + model.k;
    memcpy(y, x, model.k * sizeof *y);
    euler_step(model, y, work);
    euler_step(model, y, work);
    for (size_t i = 0; i < model.k; i++)
        x[i] = (x[i] + y[i]) / 2;
}

static void rk4_step(lorenz_model model, double *x, double *work) {
    const size_t k = model.k;
    double *f1 = work;
    double *f2 = work + k;
    double *f3 = work + 2 * k;
    double *f4 = work + 3 * k;
    double *y = work + 4 * k;
    tendency(model, x, f1);
    advance(k, x, model.dt / 2, f1, y);
    tendency(model, y, f2);
    advance(k, x, model.dt / 2, f2, y);
    tendency(model, y, f3);
    advance(k, x, model.dt, f3, y);
    tendency(model, y, f4);
    for (size_t i = 0; i < k; i++)
        x[i] += model.dt / 6 * (f1[i] + 2 * f2[i] + 2 * f3[i] + f4[i]);
}

static void step_members(const klab_call *call, double *work) {
    const lorenz_model model = lorenz_model_of(call);
    for (size_t member = 0; member < model.members; member++) {
        double *x = (double *)call->buffers[KLAB_LORENZ96_OUT] + member * model.k;
        memcpy(x, (const double *)call->buffers[KLAB_LORENZ96_IN] + member * model.k, model.k * sizeof *x);
        for (size_t step = 0; step < model.steps; step++) {
            if (model.scheme == KLAB_LORENZ96_EULER)
                euler_step(model, x, work);
            else if (model.scheme == KLAB_LORENZ96_SMOOTHED)
                smoothed_step(model, x, work);
            else
                rk4_step(model, x, work);
        }
    }
}

static size_t work_bytes(const klab_call *call) {
    return klab_product(lorenz_model_of(call).k, WORK_VECTORS * sizeof(double));
}

klab_status klab_lorenz96_tendency_reference(const klab_call *call) {
    const lorenz_model model = lorenz_model_of(call);
    const double *in = call->buffers[KLAB_LORENZ96_IN];
    double *out = call->buffers[KLAB_LORENZ96_OUT];
    for (size_t member = 0; member < model.members; member++)
        tendency(model, in + member * model.k, out + member * model.k);
    return klab_ok();
}

/* From a cold cache, a few values take less time than fetching the longer code of `vectors`. */
static klab_status tendency_plan(const klab_call *call, klab_plan *plan) {
    const lorenz_model model = lorenz_model_of(call);
    const size_t values = model.k * model.members;
    return klab_plan_reference(call, plan, values, values < 80);
}

klab_status klab_lorenz96_step_reference(const klab_call *call) {
    void *work = NULL;
    KLAB_TRY(klab_alloc(KLAB_CPU, work_bytes(call), &work));
    step_members(call, work);
    klab_free(KLAB_CPU, work);
    return klab_ok();
}

/* As a variant, the reference takes its work space from scratch: allocating it is no part of a step. */
static klab_status step_plan(const klab_call *call, klab_plan *plan) {
    const lorenz_model model = lorenz_model_of(call);
    plan->scratch_bytes = work_bytes(call);
    const size_t updates = klab_product(model.k * model.members * lorenz_stages(model.scheme), model.steps);
    /* On the smallest problems, `lanes` takes longer to transpose than this does in all. */
    return klab_plan_reference(call, plan, updates, updates <= 400);
}

static klab_status step_run(const klab_call *call) {
    step_members(call, call->scratch);
    return klab_ok();
}

const klab_variant lorenz_tendency_cpu_baseline = {
    .name = "baseline",
    .backend = KLAB_CPU,
    .run = klab_lorenz96_tendency_reference,
    .idea = "the plain reference",
    .plan = tendency_plan,
};

const klab_variant lorenz_step_cpu_baseline = {
    .name = "baseline",
    .backend = KLAB_CPU,
    .run = step_run,
    .idea = "the plain reference",
    .plan = step_plan,
};
