/* How a forecast's error grows. The ensembles of all starts are one large state, which runs twice side by side, with
 * and without compression. Both use the same kernel, so all of their difference is the codec's. */
#include <math.h>
#include <string.h>

#include "apps/lorenz96/draws.h"
#include "apps/lorenz96/plot.h"
#include "apps/lorenz96/study.h"
#include "base/device/numbers.h"
#include "base/device/range.h"
#include "base/io/host_memory.h"

enum { SAMPLES = 400, MAX_SAMPLE_STEPS = 1024, HOST_STATES = 8 };

static const double START_GAP = 5; /* Time between starts; the model forgets its state within about one unit. */

typedef struct twins {
    lorenz_model exact, lossy;
    double *exact_state, *lossy_state;
    uint64_t *device_verdicts, *verdicts; /* For the steps from one sample to the next. */
} twins;

static void close_twins(twins *pair) {
    model_close(&pair->lossy);
    model_close(&pair->exact);
}

static double standard_deviation(const double *values, size_t count) {
    return ensemble_spread(values, 1, count);
}

/* Those that the first variable's disturbance has not reached are still all alike. */
static size_t count_undisturbed(const double *member, size_t k) {
    size_t count = 0;
    for (size_t i = 1; i < k; i++)
        count += fabs(member[i] - member[i - 1]) < 1e-9;
    return count;
}

/* Chaos spreads along the ring at a finite speed. Where it has not yet come, errors grow several times as fast as in
 * the model's climate. Under a weak forcing there is no chaos, and the count does not fall. */
static klab_status warm_up_whole_ring(lorenz_model *model, const lorenz_options *options, double *member) {
    KLAB_TRY(warm_up(model, options, options->warmup_time, member));
    size_t left = count_undisturbed(member, options->k);
    if (left == 0)
        return klab_ok();
    for (size_t before = SIZE_MAX; left > 0 && left < before; left = count_undisturbed(member, options->k)) {
        before = left;
        KLAB_TRY(warm_up(model, options, START_GAP, member));
    }
    return warm_up(model, options, 2 * START_GAP, member);
}

/* Starts follow each other along one trajectory. */
static klab_status make_starts(lorenz_findings *study) {
    const lorenz_options *options = study->options;
    const size_t ensemble = options->k * options->members;
    KLAB_SCOPED(model_close) lorenz_model member = {0};
    draws source;
    draws_seed(&source, (uint32_t)options->seed);
    memset(study->initial, 0, options->k * sizeof(double));
    study->initial[0] = 1;
    for (size_t start = 0; start < options->starts; start++) {
        double *state = study->initial + start * ensemble;
        if (start > 0)
            memcpy(state, state - ensemble, options->k * sizeof *state);
        KLAB_TRY(start == 0 ? warm_up_whole_ring(&member, options, state)
                            : warm_up(&member, options, START_GAP, state));
        draws_perturb(&source, options->perturbation, state, options->k, options->members);
    }
    study->climate = standard_deviation(study->initial, options->starts * ensemble);
    return klab_ok();
}

static double rms_difference(const double *a, const double *b, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(squares / (double)count);
}

/* Geometric means over the starts: the plain mean of things that grow exponentially is just the fastest of them. */
static void take_sample(const lorenz_options *options, const twins *pair, double *spread, double *error) {
    const size_t ensemble = options->k * options->members;
    double log_spread = 0;
    double log_error = 0;
    for (size_t at = 0; at < pair->exact.values; at += ensemble) {
        log_spread += log(ensemble_spread(pair->exact_state + at, options->k, options->members));
        log_error += log(rms_difference(pair->exact_state + at, pair->lossy_state + at, ensemble));
    }
    *spread = exp(log_spread / (double)options->starts);
    *error = exp(log_error / (double)options->starts);
}

static klab_status open_twins(const lorenz_findings *study, const codec_choice *choice, twins *pair) {
    const size_t members = study->options->starts * study->options->members;
    const size_t verdict_bytes = study->sample_steps * sizeof(uint64_t);
    lorenz_model *lossy = &pair->lossy;
    KLAB_TRY(model_open(&pair->exact, study->options, members, NULL));
    KLAB_TRY(model_open(lossy, study->options, members, choice));
    KLAB_TRY(pool_take(&lossy->memory, ON_HOST, lossy->bytes, &pair->exact_state));
    KLAB_TRY(pool_take(&lossy->memory, ON_HOST, lossy->bytes, &pair->lossy_state));
    KLAB_TRY(pool_take(&lossy->memory, ON_HOST, verdict_bytes, &pair->verdicts));
    KLAB_TRY(pool_take(&lossy->memory, ON_DEVICE, verdict_bytes, &pair->device_verdicts));
    KLAB_TRY(klab_fill(lossy->backend, pair->device_verdicts, 0xff, verdict_bytes, lossy->stream)); /* All finite. */
    KLAB_TRY(model_load(&pair->exact, study->initial));
    return model_load(lossy, study->initial);
}

/* Takes both to the next sample. */
static klab_status advance(twins *pair, size_t steps, bool *is_finite) {
    lorenz_model *lossy = &pair->lossy;
    KLAB_TRY(model_advance(&pair->exact, steps, NULL));
    KLAB_TRY(model_advance(lossy, steps, pair->device_verdicts));
    KLAB_TRY(klab_copy(lossy->backend, pair->verdicts, pair->device_verdicts, steps * sizeof(uint64_t), lossy->stream));
    KLAB_TRY(model_fetch(&pair->exact, pair->exact_state));
    KLAB_TRY(model_fetch(lossy, pair->lossy_state));
    *is_finite = *is_finite && all_finite(pair->lossy_state, lossy->values);
    for (size_t step = 0; step < steps; step++)
        *is_finite = *is_finite && pair->verdicts[step] == KLAB_ZFP_FINITE;
    return klab_ok();
}

static klab_status follow(lorenz_findings *study, candidate *tried) {
    KLAB_SCOPED(close_twins) twins pair = {0};
    KLAB_TRY(open_twins(study, &tried->choice, &pair));
    bool is_finite = true;
    for (size_t sample = 0; sample < study->samples; sample++) {
        const size_t good = pair.exact.step;
        KLAB_TRY(advance(&pair, sample > 0 ? study->sample_steps : 0, &is_finite));
        if (!all_finite(pair.exact_state, pair.exact.values))
            return model_blow_up(&pair.exact, study->initial, good, pair.exact.step, ", without compression");
        take_sample(study->options, &pair, &study->spread[sample], &tried->error[sample]);
        tried->error[sample] = is_finite ? tried->error[sample] : NAN;
    }
    return klab_ok();
}

klab_status study_growth(lorenz_findings *study) {
    KLAB_RANGE("error growth");
    const lorenz_options *options = study->options;
    const size_t steps = (size_t)round(options->max_time / options->dt);
    study->sample_steps = klab_max(1, klab_min(steps / SAMPLES, MAX_SAMPLE_STEPS));
    study->samples = steps / study->sample_steps + 1;
    const size_t members = klab_product(options->starts, options->members);
    const size_t bytes = klab_product(klab_product(options->k, members), sizeof(double));
    KLAB_TRY(klab_host_memory_allows(klab_product(bytes, HOST_STATES)));
    KLAB_TRY(pool_take(&study->memory, ON_HOST, bytes, &study->initial));
    KLAB_TRY(pool_take(&study->memory, ON_HOST, study->samples * sizeof(double), &study->spread));
    KLAB_TRY(make_starts(study));
    for (size_t i = 0; i < study->candidate_count; i++) {
        klab_progress_show(&study->progress, i, "error growth");
        KLAB_TRY(pool_take(&study->memory, ON_HOST, study->samples * sizeof(double), &study->candidates[i].error));
        KLAB_TRY(follow(study, &study->candidates[i]));
    }
    return klab_ok();
}
