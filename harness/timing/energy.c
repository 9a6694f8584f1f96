#include "harness/timing/energy.h"

#include <stdatomic.h>

#include "base/device/planning.h"
#include "base/io/clock.h"
#include "harness/check/phase.h"
#include "harness/check/sample.h"

/* Shares of the window: first the clock, the power and the counter follow the new load; and a counter that has not made
 * its steps within the window is waited for. */
static const double SETTLING_SHARE = 0.4, PATIENCE = 3;

/* The device idles for some microseconds after each batch of calls. */
static const double BATCH_SECONDS = 0.02;

enum { FEWEST_STEPS = 3, POLL_MICROSECONDS = 1000 };

void klab_counter_steps_add(klab_counter_steps *steps, double time, double joules) {
    const bool is_step = steps->readings++ > 0 && joules != steps->last_joules;
    steps->last_joules = joules;
    if (!is_step)
        return;
    steps->last_time = time;
    if (steps->steps++ == 0) {
        steps->first_time = time;
        steps->first_joules = joules;
    }
}

double klab_counter_steps_watts(const klab_counter_steps *steps) {
    return steps->steps < 2 ? NAN : (steps->last_joules - steps->first_joules) / (steps->last_time - steps->first_time);
}

/* ---- The counter is read on a thread of its own, since the device would run out of work during a slow reading ---- */

typedef struct meter {
    const klab_platform *platform;
    atomic_bool must_stop, has_enough;
    klab_counter_steps steps;
    klab_status status;
} meter;

static void *watch_counter(void *context) {
    meter *m = context;
    for (double joules = 0; !m->must_stop; g_usleep(POLL_MICROSECONDS)) {
        m->status = m->platform->calls->energy(m->platform, &joules);
        if (klab_failed(m->status))
            break;
        klab_counter_steps_add(&m->steps, klab_now(), joules);
        m->has_enough = m->steps.steps >= FEWEST_STEPS;
    }
    return NULL;
}

/* ---- The load ---- */

typedef struct load {
    klab_instance *instance;
    bool restores, calls;   /* What one turn does. */
    size_t batch, turns;    /* In the next batch, and so far. */
    double seconds, joules; /* Of one turn, in the end. */
} load;

static klab_status take_turn(const load *l) {
    const klab_call *call = &l->instance->call;
    klab_platform *platform = l->instance->fixture->platform;
    if (l->restores) {
        KLAB_TRY(klab_instance_restore(l->instance));
        KLAB_TRY(klab_call_pack(call));
    }
    /* Nothing else keeps a call on other streams apart from the work before and after it. */
    const bool waits = call->variant->has_own_streams || call->variant->synchronises;
    if (waits && l->restores)
        KLAB_TRY(platform->calls->wait_all(platform));
    if (!l->calls)
        return klab_ok();
    KLAB_TRY(klab_call_run(call));
    return waits ? platform->calls->wait_all(platform) : klab_ok();
}

static klab_status run_batch(load *l) {
    klab_platform *platform = l->instance->fixture->platform;
    const double started = klab_now();
    klab_phase_step(l->instance->contents.input->number);
    for (size_t i = 0; i < l->batch; i++)
        KLAB_TRY(take_turn(l));
    KLAB_TRY(platform->calls->wait_all(platform));
    l->turns += l->batch;
    l->batch *= klab_now() - started < BATCH_SECONDS ? 2 : 1;
    return klab_ok();
}

static klab_status sustain(load *l, double seconds) {
    l->batch = 1;
    for (const double settled = klab_now() + SETTLING_SHARE * seconds; klab_now() < settled;)
        KLAB_TRY(run_batch(l));

    meter m = {.platform = l->instance->fixture->platform, .status = klab_ok()};
    GThread *thread = g_thread_new("klab-energy", watch_counter, &m);
    klab_status status = klab_ok();
    const double started = klab_now();
    l->turns = 0;
    while (!klab_failed(status) && (l->turns == 0 || klab_now() - started < (m.has_enough ? 1 : PATIENCE) * seconds))
        status = run_batch(l);
    l->seconds = (klab_now() - started) / (double)l->turns;
    m.must_stop = true;
    g_thread_join(thread);
    KLAB_TRY(status);
    KLAB_TRY(m.status);
    if (!m.has_enough)
        return KLAB_FAIL(KLAB_REFUSED, "the energy counter moved %zu times in %g s, which is too seldom", m.steps.steps,
                         PATIENCE * seconds);
    l->joules = klab_counter_steps_watts(&m.steps) * l->seconds;
    return klab_ok();
}

klab_status klab_require_energy_counter(const klab_platform *platform) {
    double unused = 0;
    return platform->calls->energy ? platform->calls->energy(platform, &unused)
                                   : KLAB_FAIL(KLAB_REFUSED, "klab reads no energy counter on the CPU");
}

static bool needs_restoring(const klab_instance *instance) {
    const klab_layout *layout = &instance->fixture->layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->buffers[i].role == KLAB_INOUT)
            return true;
    return instance->call.variant->pack;
}

/* A call on its own last output could not be checked, and might draw another power. So such a call has its input
 * restored every time, and a phase of that alone is taken off. */
klab_status klab_measure_energy(klab_instance *instance, double seconds, double *joules, double *watts) {
    const klab_contents contents = klab_sample_next(instance, instance->fixture->inputs);
    load whole = {.instance = instance, .restores = needs_restoring(instance), .calls = true};
    load restoring = {.instance = instance, .restores = true};
    KLAB_TRY(klab_require_energy_counter(instance->fixture->platform));
    KLAB_TRY(klab_sample_prepare(instance, &contents, KLAB_FIXED_IN_PLACE));
    if (whole.restores)
        KLAB_TRY(sustain(&restoring, seconds));
    KLAB_TRY(sustain(&whole, seconds));
    instance->calls_in_a_row = 0;
    KLAB_TRY(klab_sample_check(instance, true));
    /* A call that is small beside the restoring is lost in the difference. */
    const bool stands_out = whole.seconds > 1.1 * restoring.seconds && whole.joules > restoring.joules;
    *joules = stands_out ? whole.joules - restoring.joules : NAN;
    *watts = *joules / (whole.seconds - restoring.seconds);
    return klab_ok();
}
