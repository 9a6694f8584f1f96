#include "harness/worker/point.h"

#include "harness/check/answer.h"
#include "harness/check/cause.h"
#include "harness/check/coverage.h"
#include "harness/check/phase.h"
#include "harness/check/sample.h"
#include "harness/timing/energy.h"
#include "harness/worker/setup.h"

typedef klab_open_point point;

static const double ENERGY_SECONDS = 1; /* About ten steps of the counter. */

point *klab_point_new(klab_built_problem *problem, const klab_request *request, const klab_reply *reply) {
    point *p = g_new0(point, 1);
    const klab_fixture *fixture = &problem->whole.fixture;
    const klab_variant *variant = &fixture->problem.entry->variants[request->variant];
    p->problem = problem;
    p->request = *request;
    p->reply = *reply;
    p->instance.error = NAN;
    p->sampler =
        (klab_sampler){.instance = &p->instance,
                       .cache = request->hot ? KLAB_CACHE_HOT : KLAB_CACHE_COLD,
                       .budget = request->budget,
                       .outcome = &p->reply.outcome,
                       .own_workers = request->own_workers,
                       .uses_cupti = fixture->platform->tracer && (request->uses_cupti || variant->has_own_streams)};
    klab_note_problem(fixture, variant, request->hot, &p->reply.outcome);
    return p;
}

void klab_point_free(point *p) {
    klab_instance_close(&p->instance);
    g_free(p);
}

static klab_status open_variant(point *p, const point *lender) {
    const klab_instance_settings settings = {.takes_turns = p->request.task == KLAB_OPEN_POINT,
                                             .lender = lender ? &lender->instance : NULL};
    KLAB_TRY(klab_open_variant(&p->instance, &p->problem->whole.fixture, &p->request, settings));
    return klab_note_plan(&p->instance, &p->request, &p->reply);
}

/* The same variant, shape and settled knobs, on the problem that can be checked tightly. */
static klab_status check_shortened(point *p) {
    klab_rated_fixture *shortened = &p->problem->shortened;
    const klab_call *call = &p->instance.call;
    KLAB_SCOPED(klab_instance_close) klab_instance instance = {0};
    KLAB_LOCAL_TEXT(where);
    klab_problem_describe(&shortened->fixture.problem, where);
    klab_phase_enter(KLAB_PHASE_VARIANT, "the short run with %s", where->str);
    const klab_instance_settings same = {
        .variant = call->variant, .block = call->block, .knobs = call->knobs, .entry = p->instance.entry};
    KLAB_TRY(klab_instance_open(&instance, &shortened->fixture, shortened->fixture.inputs, same));
    const klab_status status = klab_explain(&instance, klab_check_repeats(&instance, p->request.budget.max_time));
    if (status.code != KLAB_MISMATCH)
        return klab_failed(status) ? status : klab_rate_fixture(shortened, &instance, "short/");
    p->reply.outcome.error = instance.error;
    p->reply.outcome.tolerance = instance.tolerance;
    return KLAB_FAIL(KLAB_MISMATCH, "in the short run with %s: %s", where->str, status.message);
}

static klab_status check_first(point *p) {
    klab_instance *instance = &p->instance;
    const klab_contents contents = klab_sample_next(instance, instance->fixture->inputs);
    klab_phase_enter(KLAB_PHASE_VARIANT, "the first call");
    KLAB_TRY(klab_explain(instance, klab_sample_awaited(instance, &contents)));
    if (instance->call.variant->ratio)
        p->reply.outcome.ratio = instance->call.variant->ratio(&instance->call);
    KLAB_TRY(klab_rate_fixture(&p->problem->whole, instance, ""));
    if (p->problem->shortened.fixture.inputs->has_answer)
        KLAB_TRY(check_shortened(p));
    return klab_note_strength(p->problem, &p->reply.outcome);
}

static klab_status warm_up(point *p) {
    const klab_fixture *fixture = p->instance.fixture;
    const klab_variant *variant = p->instance.call.variant;
    if (fixture->input_count < 2 || fixture->answered_by == variant ||
        fixture->problem.entry->spec.reference == variant->run)
        p->reply.outcome.missing_checks |= KLAB_MISSING_NEW_INPUTS;
    return klab_explain(&p->instance, klab_sampler_start(&p->sampler));
}

/* After the samples, which the tracer could disturb. */
static klab_status find_kernels(point *p) {
    klab_instance *instance = &p->instance;
    const klab_platform *platform = instance->fixture->platform;
    klab_resources *resources = &p->reply.outcome.resources;
    if (!instance->call.variant->finds_kernels || !platform->tracer || !isnan(resources->registers) ||
        klab_failed(klab_instance_trace(instance, KLAB_TRACE_CONCURRENT)))
        return klab_ok();
    klab_phase_enter(KLAB_PHASE_VARIANT, "the traced call");
    const klab_status status = klab_sample_take(instance, instance->fixture->inputs, KLAB_CACHE_AS_LOADED);
    (void)klab_instance_trace(instance, KLAB_NOT_TRACED);
    if (!klab_failed(status) && instance->last_trace.kernels > 0)
        platform->calls->traced_resources(&platform->device, &instance->last_trace.longest, resources);
    return status.code == KLAB_REFUSED ? klab_ok() : klab_explain(instance, status);
}

klab_status klab_point_end_samples(point *p) {
    klab_sampler_finish(&p->sampler);
    return find_kernels(p);
}

/* A variant that remembers its answers would do no work on the one input. */
static klab_status measure_energy(point *p) {
    klab_outcome *outcome = &p->reply.outcome;
    if (p->sampler.on_new_inputs)
        return klab_ok();
    klab_phase_enter(KLAB_PHASE_VARIANT, "the sustained calls");
    const klab_status status = klab_measure_energy(&p->instance, fmax(ENERGY_SECONDS, p->request.budget.max_time),
                                                   &outcome->joules, &outcome->watts);
    if (status.code == KLAB_MISMATCH)
        return KLAB_FAIL(KLAB_MISMATCH, "wrong after the calls in a row that measure its energy: %s", status.message);
    return status;
}

static klab_status take_samples(point *p) {
    KLAB_TRY(warm_up(p));
    KLAB_TRY(klab_explain(&p->instance, klab_sampler_collect(&p->sampler)));
    return klab_point_end_samples(p);
}

/* Those that `--inputs` asks for beyond the fixture's own pass through its last place. Each meets every poison. */
static klab_status check_further_inputs(klab_instance *instance, size_t count) {
    klab_fixture *fixture = instance->fixture;
    for (size_t number = fixture->input_count - 1; number < count && fixture->input_count > 1; number++) {
        if (klab_fixture_newest(fixture)->number != number)
            KLAB_TRY(klab_fixture_renew(fixture, number));
        for (size_t i = 0; i < KLAB_POISON_COUNT; i++)
            KLAB_TRY(klab_sample_take(instance, klab_fixture_newest(fixture), KLAB_CACHE_AS_LOADED));
    }
    return klab_ok();
}

static klab_status check_again(point *p) {
    klab_instance *instance = &p->instance;
    const double max_time = p->request.budget.max_time;
    klab_phase_enter(KLAB_PHASE_VARIANT, "a repeated call");
    KLAB_TRY(klab_explain(instance, klab_check_repeats(instance, max_time)));
    KLAB_TRY(klab_explain(instance, check_further_inputs(instance, p->request.inputs)));
    return klab_explain(instance, klab_check_streams(instance, max_time));
}

static klab_status check_bounds(point *p) {
    bool was_made = false;
    KLAB_TRY(klab_check_bounds(&p->instance, p->request.budget.max_time, &was_made));
    p->reply.outcome.missing_checks |= was_made ? 0 : KLAB_MISSING_GUARD_PAGES;
    return klab_ok();
}

static klab_status in_range(const char *name, klab_status (*step)(point *p), point *p) {
    klab_range_push(name);
    const klab_status status = step(p);
    klab_range_pop();
    return status;
}

klab_status klab_point_run(point *p, const point *lender) {
    klab_range_push("open");
    const klab_status opened = open_variant(p, lender);
    klab_range_pop();
    KLAB_TRY(opened);
    if (p->request.task == KLAB_FIND_OVERRUN)
        return klab_check_each_bound(&p->instance);
    KLAB_TRY(in_range("check", check_first, p));
    if (p->request.task == KLAB_OPEN_POINT)
        return warm_up(p);
    if (p->request.task == KLAB_MEASURE_POINT)
        KLAB_TRY(take_samples(p));
    KLAB_TRY(in_range("check again", check_again, p));
    if (p->request.task == KLAB_MEASURE_POINT && p->request.measures_energy)
        KLAB_TRY(in_range("energy", measure_energy, p));
    return in_range("guard pages", check_bounds, p);
}

klab_status klab_point_take_sample(point *p, uint64_t number, double *ns) {
    return klab_explain(&p->instance, klab_sampler_take(&p->sampler, number, ns));
}

void klab_point_report(const point *p, klab_reply *reply) {
    *reply = p->reply;
    klab_outcome *outcome = &reply->outcome;
    if (isnan(outcome->error) && p->instance.calls > 0) {
        outcome->error = p->instance.error;
        outcome->tolerance = p->instance.tolerance;
    }
    outcome->inputs = p->instance.inputs_seen;
    reply->warm_ups = p->sampler.warm_ups;
}
