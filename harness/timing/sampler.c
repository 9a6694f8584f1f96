#include "harness/timing/sampler.h"

#include "base/io/clock.h"
#include "harness/check/answer.h"
#include "harness/check/phase.h"
#include "harness/timing/new_inputs.h"

_Static_assert((int)KLAB_MAX_INPUTS <= (int)KLAB_MAX_TURNS, "a series holds every input's samples");

static const double CONDITIONS_PERIOD = 0.05; /* NVML is slow, and its figures change no faster than this. */

enum { SAMPLES_PER_EXTRA_CALL = 8 };

/* Only a blocked stream hides the host's delay, so a phase starts again if the blocking kernel times out. */
static klab_status take_sample(const klab_sampler *s, size_t turn, double *ns, bool *must_restart) {
    klab_instance *instance = s->instance;
    const bool was_blocked = instance->blocks_stream;
    KLAB_TRY(s->on_new_inputs ? klab_sample_new_input(instance, s->cache)
                              : klab_sample_take(instance, &instance->fixture->inputs[turn], s->cache));
    *ns = instance->last_ns;
    *must_restart = was_blocked && !instance->blocks_stream;
    return klab_ok();
}

static klab_status warm_up(klab_sampler *s) {
    double samples[KLAB_MAX_SAMPLES];
    size_t count = 0;
    for (const double started = klab_now(); !klab_is_warm(samples, count, klab_now() - started, s->budget);) {
        bool must_restart = false;
        count = klab_min(count, KLAB_MAX_SAMPLES - 1);
        KLAB_TRY(take_sample(s, 0, &samples[count], &must_restart));
        count = must_restart ? 0 : count + 1;
    }
    s->warm_ups = count;
    return klab_ok();
}

/* A throttled sample is flagged and kept: dropping such samples can leave none. */
static void note_conditions(klab_sampler *s) {
    const klab_platform *platform = s->instance->fixture->platform;
    if (!platform->calls->conditions)
        return;
    const klab_conditions conditions = platform->calls->conditions(platform);
    s->outcome->flags |= (conditions.throttled ? KLAB_FLAG_THROTTLED : 0) |
                         (conditions.processes > 1 + s->own_workers ? KLAB_FLAG_SHARED_GPU : 0);
    s->clock_sum += conditions.sm_clock_mhz;
    s->clock_count++;
    s->last_conditions = klab_now();
}

static klab_status collect(klab_sampler *s) {
    klab_series series = {.turns = s->inputs};
    double started = s->last_conditions = klab_now();
    while (!klab_series_is_enough(&series, klab_now() - started, s->budget)) {
        bool must_restart = false;
        double *sample = &s->outcome->samples[series.count];
        KLAB_TRY(take_sample(s, series.count % s->inputs, sample, &must_restart));
        klab_series_add(&series, *sample);
        if (must_restart) {
            series.count = 0;
            started = klab_now();
        }
        if (klab_now() - s->last_conditions > CONDITIONS_PERIOD)
            note_conditions(s);
    }
    s->outcome->sample_count = series.count;
    s->outcome->flags |= klab_series_has_converged(&series) ? 0 : KLAB_FLAG_NOT_CONVERGED;
    return klab_ok();
}

static klab_status try_new_inputs(klab_sampler *s) {
    klab_fixture *fixture = s->instance->fixture;
    const uint64_t next_number = fixture->next_number;
    KLAB_TRY(klab_is_faster_on_repeats(s->instance, s->cache, &s->on_new_inputs));
    if (!s->on_new_inputs)
        return fixture->next_number == next_number ? klab_ok()
                                                   : warm_up(s); /* The device idled while inputs were made. */
    fixture->has_met_cache = true;
    s->outcome->flags |= KLAB_FLAG_FASTER_ON_REPEATS;
    s->inputs = 1;
    return klab_ok();
}

static klab_status in_phase(const char *range, const char *name, klab_status (*phase)(klab_sampler *),
                            klab_sampler *s) {
    klab_phase_enter(KLAB_PHASE_VARIANT, "%s", name);
    klab_range_push(range);
    const klab_status status = phase(s);
    klab_range_pop();
    return status;
}

/* The other side has a fixture of its own, which may have another count of inputs, or not have replaced its last. */
static klab_status settle_on_shared_inputs(klab_sampler *s) {
    klab_fixture *fixture = s->instance->fixture;
    s->inputs = klab_min(s->inputs, KLAB_SHARED_INPUTS);
    const size_t last = s->inputs - 1;
    return fixture->inputs[last].number == last ? klab_ok() : klab_fixture_renew(fixture, last);
}

static klab_status start_tracing(klab_sampler *s) {
    klab_instance *instance = s->instance;
    KLAB_TRY(klab_instance_trace(instance, KLAB_TRACE_CONCURRENT));
    KLAB_TRY(klab_sample_take(instance, instance->fixture->inputs, KLAB_CACHE_AS_LOADED));
    KLAB_TRY(klab_instance_trace(instance, klab_trace_best_mode(&instance->last_trace)));
    return klab_sample_take(instance, instance->fixture->inputs, KLAB_CACHE_AS_LOADED);
}

klab_status klab_sampler_start(klab_sampler *s) {
    klab_instance *instance = s->instance;
    klab_fixture *fixture = instance->fixture;
    /* The last input may have been replaced, so it is left out unless it is needed. Every point then gets the same
     * ones. */
    s->inputs = fixture->input_count - (fixture->input_count > 2);
    if (fixture->has_met_cache)
        KLAB_TRY(klab_fixture_renew(fixture, fixture->next_number));
    const klab_contents first = klab_sample_next(instance, fixture->inputs);
    KLAB_TRY(klab_instance_load(instance, &first, KLAB_FIXED_IN_PLACE));
    if (s->uses_cupti)
        KLAB_TRY(in_phase("tracing", "the first traced calls", start_tracing, s));
    KLAB_TRY(in_phase("warm-up", "the warm-up", warm_up, s));
    if (fixture->input_count > 1)
        KLAB_TRY(in_phase("new inputs", "a call on a new input", try_new_inputs, s));
    s->last_conditions = klab_now();
    return instance->takes_turns && !s->on_new_inputs ? settle_on_shared_inputs(s) : klab_ok();
}

klab_status klab_sampler_collect(klab_sampler *s) {
    return in_phase("samples", "the samples", collect, s);
}

/* A sample is often two calls, of which the second is timed. Without an extra call now and then, a variant whose every
 * second call is slow could keep in step with that. */
klab_status klab_sampler_take(klab_sampler *s, uint64_t number, double *ns) {
    bool has_timed_out = false;
    klab_phase_enter(KLAB_PHASE_VARIANT, "the samples");
    if (klab_random(0, number) % SAMPLES_PER_EXTRA_CALL == 0)
        KLAB_TRY(klab_sample_take(s->instance, s->instance->contents.input, KLAB_CACHE_AS_LOADED));
    KLAB_TRY(take_sample(s, number % s->inputs, ns, &has_timed_out));
    if (klab_now() - s->last_conditions > CONDITIONS_PERIOD)
        note_conditions(s);
    return klab_ok();
}

void klab_sampler_finish(klab_sampler *s) {
    (void)klab_instance_trace(s->instance, KLAB_NOT_TRACED);
    note_conditions(s);
    if (s->clock_count > 0)
        s->outcome->sm_clock_mhz = s->clock_sum / s->clock_count;
    if (s->instance->fixture->platform->block_stream && !s->instance->blocks_stream)
        s->outcome->flags |= KLAB_FLAG_UNGATED;
    if (klab_is_profiled())
        s->outcome->flags |= KLAB_FLAG_PROFILED;
}
