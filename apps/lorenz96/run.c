#include "apps/lorenz96/run.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "apps/lorenz96/backend.h"
#include "apps/lorenz96/batches.h"
#include "apps/lorenz96/draws.h"
#include "apps/lorenz96/plot.h"
#include "base/device/numbers.h"
#include "base/device/range.h"
#include "base/io/host_memory.h"

/* States in host memory: the initial one, two batches and a decoded copy; and on the CPU the device's four. */
enum { HOST_STATES = 4, DEVICE_STATES = 4 };

static klab_status check_memory(const lorenz_options *options) {
    const size_t state = klab_product(klab_product(options->k, options->members), sizeof(double));
    const size_t packed = options->frequency >= 0 ? codec_bytes(&options->codec, options->k, options->members) : 0;
    const size_t states = HOST_STATES + (options->common.kernel.backend == KLAB_CPU ? DEVICE_STATES : 0);
    return klab_host_memory_allows(klab_sum(klab_product(state, states), klab_product(packed, 2)));
}

static klab_status make_initial_state(const lorenz_options *options, double *state) {
    KLAB_RANGE("initial state");
    memset(state, 0, options->k * sizeof *state);
    state[0] = 1;
    KLAB_SCOPED(model_close) lorenz_model member = {0};
    KLAB_TRY(warm_up(&member, options, options->warmup_time, state));
    draws source;
    draws_seed(&source, (uint32_t)options->seed);
    draws_perturb(&source, options->perturbation, state, options->k, options->members);
    return klab_ok();
}

static klab_status forecast(batch_ring *ring, const double *initial, const klab_device *device) {
    lorenz_model *model = ring->model;
    double *first_row = ring->at[0].host_rows;
    KLAB_TRY(model_load(model, initial));
    KLAB_TRY(model_fetch(model, first_row));
    if (!all_finite(initial, model->values) || !all_finite(first_row, model->values))
        return model_blow_up(model, initial, 0, 0, "");
    /* OpenMP's threads spin while they wait for each other, so none may lose its core to a writer. */
    const size_t writers = backend_writers(model->options);
    omp_set_num_threads(omp_get_max_threads() - (int)writers);
    KLAB_TRY(outputs_begin(ring->outputs, first_row, klab_max(writers, 1)));
    if (model->options->dt > model->options->max_time)
        return klab_ok();
    KLAB_TRY(batches_run(ring, device));
    if (ring->bad_step > 0)
        return model_blow_up(model, initial, ring->good_step, ring->bad_step, ", and the rows before that are kept");
    return klab_ok();
}

static klab_status run_into(lorenz_options *options, lorenz_outputs *outputs) {
    klab_device device;
    KLAB_TRY(outputs_open_console(outputs));
    KLAB_TRY(options->plot ? klab_gnuplot_check(NULL) : klab_ok());
    KLAB_TRY(backend_open(options, &device));
    KLAB_TRY(check_memory(options));

    KLAB_SCOPED(model_close) lorenz_model model = {0};
    KLAB_SCOPED(batches_close) batch_ring ring = {0};
    double *initial = NULL;
    KLAB_TRY(model_open(&model, options, options->members, options->frequency > 0 ? &options->codec : NULL));
    /* The compressed state goes to the host only to be timed. */
    if (options->frequency > 0 && outputs->is_on[PERFORMANCE_FILE])
        KLAB_TRY(pool_take(&model.memory, PINNED, model.coder.bytes, &model.coder.host_packed));
    KLAB_TRY(pool_take(&model.memory, ON_HOST, model.bytes, &initial));
    KLAB_TRY(batches_open(&ring, &model, outputs));
    KLAB_TRY(outputs_open_files(outputs));
    KLAB_TRY(make_initial_state(options, initial));
    return forecast(&ring, initial, &device);
}

klab_status lorenz_run(lorenz_options *options) {
    if (options->idle_flag && !options->common.is_quiet)
        fprintf(stderr, "klab-lorenz96: warning: %s has no effect without %s\n", options->idle_flag,
                options->idle_without);
    static lorenz_outputs outputs;
    KLAB_TRY(outputs_init(&outputs, options));
    const klab_status status = run_into(options, &outputs);
    return outputs_close(&outputs, status);
}
