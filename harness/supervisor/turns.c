#include "harness/supervisor/turns.h"

#include "base/io/clock.h"

enum { FEWEST_PAIRS = 2, ENOUGH_PAIRS = 20 };

/* Stands for `max_time` while a point is opened. Its warm-up can be short, since a slow ramp moves both sides alike. */
static const double OPENING_SECONDS = 0.01;

/* Of the time that opening took. A point that is dear to open is dear to give another round, so it gets more pairs. */
static const double SAMPLING_SHARE = 0.5;

/* Of `max_time`. An H200's clock answers a new load within 0.1 s, and then swings for a few tenths. */
static const double LONG_TURN = 2.5, SETTLING_SHARE = 1.0 / 3;

/* Of the time that pairs take. Below this, the checks between the calls draw most of the power. */
static const double BUSY_SHARE = 1.0 / 3;

static const double SECONDS_TO_THROTTLE = 0.15; /* Busy pairs go on for this long, so that a cap shows. */

/* ---- One point ---- */

static klab_point_state state_after(const klab_reply *reply) {
    if (reply->is_brief)
        return isnan(reply->ns) ? KLAB_POINT_NOT_OPEN : KLAB_POINT_PASSING;
    return klab_has_time(reply->outcome.grade) ? KLAB_POINT_PASSING
           : reply->outcome.lacked_memory      ? KLAB_POINT_LACKED_MEMORY
                                               : KLAB_POINT_ENDED;
}

klab_status klab_local_point_ask(void *local_point, const klab_instruction *instruction, klab_response *response) {
    klab_local_point *local = local_point;
    klab_request *request = &local->request;
    if (instruction->step == KLAB_STEP_OPEN) {
        KLAB_TRY(klab_supervisor_request(local->supervisor, local->point, KLAB_OPEN_POINT, request));
        request->budget = (klab_budget){.max_time = fmin(request->budget.max_time, OPENING_SECONDS)};
        request->place = instruction->place;
        request->most_inputs = instruction->checks_fully ? 0 : KLAB_SHARED_INPUTS;
    } else {
        request->task = instruction->step == KLAB_STEP_SAMPLE ? KLAB_TAKE_SAMPLE : KLAB_CLOSE_POINT;
        request->number = instruction->number;
    }
    KLAB_TRY(klab_link_ask(local->supervisor->link, request, &local->reply));
    local->state = state_after(&local->reply);
    *response = (klab_response){local->state, local->reply.ns, local->reply.is_brief ? local->reply.flags : 0,
                                request->backend == KLAB_CUDA};
    return klab_ok();
}

/* ---- Two ---- */

typedef struct turns {
    const klab_partner *partners;
    klab_pairs *pairs;
    bool is_gpu;
    unsigned flags;      /* Of both points. */
    double started;      /* When their sampling did. */
    double call_seconds; /* Of all their samples. */
} turns;

static klab_status ask(turns *t, klab_instruction instruction, double *ns) {
    const klab_partner *partner = &t->partners[instruction.place];
    klab_response response;
    KLAB_TRY(partner->ask(partner->context, &instruction, &response));
    t->pairs->states[instruction.place] = response.state;
    t->flags |= response.flags;
    t->is_gpu = response.is_gpu;
    t->call_seconds += ns ? 1e-9 * response.ns : 0;
    if (ns)
        *ns = response.ns;
    return klab_ok();
}

static bool both_pass(const klab_pairs *pairs) {
    return pairs->states[0] == KLAB_POINT_PASSING && pairs->states[1] == KLAB_POINT_PASSING;
}

static bool is_busy(const turns *t) {
    return t->call_seconds >= BUSY_SHARE * (klab_now() - t->started);
}

static bool has_enough(const turns *t, klab_budget budget) {
    const size_t count = t->pairs->count;
    const double elapsed = klab_now() - t->started;
    if (budget.exact_samples || count == KLAB_MAX_SAMPLES)
        return count >= budget.exact_samples;
    const bool wants_more = count < ENOUGH_PAIRS || (t->is_gpu && elapsed < SECONDS_TO_THROTTLE && is_busy(t));
    return count % 2 == 0 && count >= FEWEST_PAIRS && elapsed >= budget.min_time &&
           (!wants_more || elapsed >= budget.max_time);
}

/* Of every two pairs, each side leads one. */
static klab_status take_pairs(turns *t, klab_budget budget) {
    klab_pairs *pairs = t->pairs;
    size_t leader = 0;
    t->started = klab_now();
    for (pairs->count = 0; both_pass(pairs) && !has_enough(t, budget); pairs->count++) {
        leader = pairs->count % 2 ? 1 - leader : g_random_boolean();
        for (size_t i = 0; i < KLAB_PAIR && both_pass(pairs); i++) {
            const klab_instruction sample = {.step = KLAB_STEP_SAMPLE, .place = leader ^ i, .number = pairs->count};
            KLAB_TRY(ask(t, sample, &pairs->ns[sample.place][pairs->count]));
        }
    }
    return klab_ok();
}

/* Under a power cap, sides that alternate quickly share one clock, which hides what a higher draw costs. */
static klab_status take_long_turn(turns *t, size_t place, double seconds) {
    klab_pairs *pairs = t->pairs;
    size_t *total = &pairs->totals[place];
    const double started = klab_now();
    for (uint64_t number = 0; both_pass(pairs) && *total < KLAB_MAX_SAMPLES; number++) {
        const klab_instruction sample = {.step = KLAB_STEP_SAMPLE, .place = place, .number = number};
        KLAB_TRY(ask(t, sample, &pairs->ns[place][*total]));
        *total += klab_now() - started >= SETTLING_SHARE * seconds;
        if (klab_now() - started >= seconds)
            break;
    }
    return klab_ok();
}

static klab_status take_samples(turns *t, klab_budget budget) {
    KLAB_TRY(take_pairs(t, budget));
    const bool is_capped = t->flags & KLAB_FLAG_THROTTLED && is_busy(t);
    t->pairs->totals[0] = t->pairs->totals[1] = t->pairs->count;
    for (size_t place = 0; place < KLAB_PAIR && is_capped; place++)
        KLAB_TRY(take_long_turn(t, place, LONG_TURN * budget.max_time));
    return klab_ok();
}

klab_status klab_take_turns(const klab_partner *partners, klab_instruction opening, klab_budget budget,
                            klab_pairs *pairs) {
    turns t = {.partners = partners, .pairs = pairs, .flags = opening.was_throttled ? KLAB_FLAG_THROTTLED : 0};
    pairs->states[0] = pairs->states[1] = KLAB_POINT_NOT_OPEN;
    const double started = klab_now();
    opening.step = KLAB_STEP_OPEN;
    opening.place = 0;
    KLAB_TRY(ask(&t, opening, NULL));
    opening.place = 1;
    if (pairs->states[0] == KLAB_POINT_PASSING)
        KLAB_TRY(ask(&t, opening, NULL));
    budget.min_time = fmax(budget.min_time, fmin(SAMPLING_SHARE * (klab_now() - started), budget.max_time));
    KLAB_TRY(take_samples(&t, budget));
    for (size_t place = KLAB_PAIR; place-- > 0;)
        if (pairs->states[place] == KLAB_POINT_PASSING)
            KLAB_TRY(ask(&t, (klab_instruction){.step = KLAB_STEP_CLOSE, .place = place}, NULL));
    if (!both_pass(pairs))
        pairs->count = pairs->totals[0] = pairs->totals[1] = 0;
    return klab_ok();
}
