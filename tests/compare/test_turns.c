/* Taking turns, between partners that make their times up. */
#include "harness/compare/change.h"
#include "harness/supervisor/turns.h"
#include "tests/support/support.h"

enum { PAIRS = 200, SETTLED_AFTER = 4 };

/* A card whose clock follows the last few calls. The second side draws more, and is slower once it runs alone. */
typedef struct card {
    unsigned flags;
    double call_ns;
    size_t samples, fails_at;
    size_t last_place, in_a_row;
    size_t leads[KLAB_PAIR], closed[KLAB_PAIR];
} card;

static klab_status answer(void *context, const klab_instruction *instruction, klab_response *response) {
    card *c = context;
    *response = (klab_response){.state = KLAB_POINT_PASSING, .flags = c->flags};
    c->closed[instruction->place] += instruction->step == KLAB_STEP_CLOSE;
    if (instruction->step != KLAB_STEP_SAMPLE)
        return klab_ok();
    c->leads[instruction->place] += c->samples % 2 == 0;
    c->in_a_row = instruction->place == c->last_place ? c->in_a_row + 1 : 1;
    c->last_place = instruction->place;
    response->ns = c->call_ns * (instruction->place == 1 && c->in_a_row > SETTLED_AFTER ? 1.1 : 1);
    response->state = ++c->samples == c->fails_at ? KLAB_POINT_ENDED : KLAB_POINT_PASSING;
    g_usleep(c->samples > (size_t)2 * PAIRS ? 100 : 0);
    return klab_ok();
}

static const klab_pairs *take_turns(card *c) {
    static klab_pairs pairs;
    const klab_partner partners[] = {{answer, c}, {answer, c}};
    const klab_budget budget = {.max_time = 0.04, .exact_samples = PAIRS};
    assert_ok(klab_take_turns(partners, (klab_instruction){0}, budget, &pairs));
    return &pairs;
}

static void each_side_leads_half_of_the_pairs(void **state) {
    (void)state;
    card c = {.call_ns = 1e9};
    const klab_pairs *pairs = take_turns(&c);
    assert_int_equal(pairs->count, PAIRS);
    assert_int_equal(pairs->totals[1], PAIRS);
    assert_int_equal(c.leads[0], PAIRS / 2);
    assert_int_equal(c.closed[0] + c.closed[1], 2);
}

static void a_failure_leaves_no_pairs_and_closes_the_other(void **state) {
    (void)state;
    card c = {.call_ns = 1000, .fails_at = 7};
    const klab_pairs *pairs = take_turns(&c);
    assert_int_equal(pairs->count + pairs->totals[0] + pairs->totals[1], 0);
    assert_int_equal(c.samples, 7);
    assert_int_equal(pairs->states[c.last_place], KLAB_POINT_ENDED);
    assert_int_equal(c.closed[c.last_place], 0);
    assert_int_equal(c.closed[1 - c.last_place], 1);
}

static void under_a_power_cap_each_side_also_runs_alone(void **state) {
    (void)state;
    card c = {.call_ns = 1e9, .flags = KLAB_FLAG_THROTTLED};
    const klab_pairs *pairs = take_turns(&c);
    assert_near(klab_typical_change(pairs->ns[0], pairs->ns[1], PAIRS), 0, 1e-12);
    assert_true(pairs->totals[0] > PAIRS && pairs->totals[1] > PAIRS);
    assert_near(pairs->ns[1][pairs->totals[1] - 1] / pairs->ns[0][pairs->totals[0] - 1], 1.1, 1e-12);

    card idle = {.call_ns = 1e-3, .flags = KLAB_FLAG_THROTTLED};
    assert_int_equal(take_turns(&idle)->totals[0], PAIRS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_side_leads_half_of_the_pairs),
                                       cmocka_unit_test(a_failure_leaves_no_pairs_and_closes_the_other),
                                       cmocka_unit_test(under_a_power_cap_each_side_also_runs_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
