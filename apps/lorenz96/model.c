#include "apps/lorenz96/model.h"

#include <string.h>

#include "base/device/numbers.h"
#include "base/device/range.h"

enum { WARM_UP_BATCH = 1024 }; /* Steps between two checks of the state. */

klab_status model_open(lorenz_model *model, const lorenz_options *options, size_t members, const codec_choice *online) {
    model->options = options;
    model->backend = model->memory.backend = options->common.kernel.backend;
    KLAB_TRY(stepper_open(&model->steps, options, members));
    model->values = options->k * members;
    model->bytes = model->values * sizeof(double);
    KLAB_TRY(klab_stream_open(model->backend, &model->stream));
    for (int i = 0; i < 2; i++)
        KLAB_TRY(pool_take(&model->memory, ON_DEVICE, model->bytes, &model->spares[i]));
    if (!online)
        return klab_ok();
    model->period = (size_t)options->frequency;
    KLAB_TRY(codec_open(&model->coder, online, options->k, members, &options->common.kernel));
    KLAB_TRY(pool_take(&model->memory, ON_DEVICE, model->coder.bytes, &model->coder.packed));
    return pool_take(&model->memory, ON_DEVICE, sizeof *model->verdict, &model->verdict);
}

void model_close(lorenz_model *model) {
    if (model->stream)
        klab_stream_wait(model->backend, model->stream);
    codec_close(&model->coder);
    stepper_close(&model->steps);
    pool_free(&model->memory);
    klab_stream_close(model->backend, model->stream);
    *model = (lorenz_model){0};
}

klab_status model_load(lorenz_model *model, const double *state) {
    model->step = 0;
    model->state = model->spares[0];
    KLAB_TRY(klab_copy(model->backend, model->state, state, model->bytes, model->stream));
    KLAB_TRY(model_compress(model, NULL, NULL));
    return klab_stream_wait(model->backend, model->stream);
}

klab_status model_step(lorenz_model *model, size_t count, double *row) {
    while (count > 0) {
        const size_t leap = stepper_reach(&model->steps, count);
        const double *from = model->state;
        count -= leap;
        model->state = row && count == 0 ? row : model->spares[from == model->spares[0]];
        model->step += leap;
        KLAB_TRY(stepper_run(&model->steps, leap, from, model->state, 0, 1, model->stream));
    }
    return klab_ok();
}

klab_status model_fill(lorenz_model *model, double *rows, size_t pitch, size_t count) {
    const double *from = model->state;
    model->state = rows + (count - 1) * pitch;
    model->step += count;
    return stepper_run(&model->steps, 1, from, rows, pitch, count, model->stream);
}

klab_status model_compress(lorenz_model *model, uint64_t *verdict, stopwatch *watch) {
    if (!model_compresses_at(model, model->step))
        return klab_ok();
    return codec_round_trip(&model->coder, model->state, model->state, verdict ? verdict : model->verdict,
                            model->stream, watch);
}

klab_status model_advance(lorenz_model *model, size_t count, uint64_t *verdicts) {
    for (size_t done = 0; done < count;) {
        const size_t to_round_trip = model->period > 0 ? model->period - model->step % model->period : count;
        const size_t steps = klab_min(count - done, to_round_trip);
        done += steps;
        KLAB_TRY(model_step(model, steps, NULL));
        KLAB_TRY(model_compress(model, verdicts ? verdicts + done - 1 : NULL, NULL));
    }
    return klab_ok();
}

klab_status model_fetch(const lorenz_model *model, double *state) {
    KLAB_TRY(klab_copy(model->backend, state, model->state, model->bytes, model->stream));
    return klab_stream_wait(model->backend, model->stream);
}

/* Leaves the model at the first step after `good` that is not finite, before or after its compression. */
static klab_status replay(lorenz_model *model, const double *initial, size_t good, size_t bad) {
    double *seen = NULL;
    KLAB_TRY(pool_take(&model->memory, ON_HOST, model->bytes, &seen));
    KLAB_TRY(model_load(model, initial));
    KLAB_TRY(model_advance(model, good, NULL));
    while (model->step < bad) {
        KLAB_TRY(model_step(model, 1, NULL));
        for (int pass = 0; pass < 2; pass++) {
            KLAB_TRY(pass == 1 ? model_compress(model, NULL, NULL) : klab_ok());
            KLAB_TRY(model_fetch(model, seen));
            if (!all_finite(seen, model->values))
                return klab_ok();
        }
    }
    return klab_ok();
}

klab_status model_blow_up(lorenz_model *model, const double *initial, size_t good, size_t bad, const char *when) {
    if (bad > good + 1) {
        KLAB_TRY(replay(model, initial, good, bad));
        bad = model->step;
    }
    double t = 0;
    for (size_t step = 0; step < bad; step++)
        t += model->options->dt;
    return KLAB_FAIL(KLAB_FAULT, "the state blew up at t=%.9g (step %zu)%s; try a smaller %s", t, bad, when,
                     bad == 0 ? "--ensemble-perturbation" : "--dt");
}

klab_status warm_up(lorenz_model *model, const lorenz_options *options, double time, double *member) {
    KLAB_RANGE("warm up");
    if (time < options->dt)
        return klab_ok();
    KLAB_SCOPED(pool_free) pool memory = {.backend = KLAB_CPU};
    double *seen = NULL;
    KLAB_TRY(model->options ? klab_ok() : model_open(model, options, 1, NULL));
    KLAB_TRY(pool_take(&memory, ON_HOST, model->bytes, &seen));
    KLAB_TRY(model_load(model, member));
    for (double t = options->dt; t <= time;) {
        const size_t good = model->step;
        size_t steps = 0;
        for (; steps < WARM_UP_BATCH && t <= time; steps++)
            t += options->dt;
        KLAB_TRY(model_step(model, steps, NULL));
        KLAB_TRY(model_fetch(model, seen));
        if (!all_finite(seen, model->values))
            return model_blow_up(model, member, good, model->step, " of the warm-up");
    }
    memcpy(member, seen, model->bytes);
    return klab_ok();
}

/* An exponent of all ones carries into the sign bit. Unlike isfinite, this takes whole vectors on any x86. */
bool all_finite(const double *values, size_t count) {
    uint64_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        carries |= (bits & 0x7ff0000000000000U) + 0x0010000000000000U;
    }
    return carries >> 63 == 0;
}
