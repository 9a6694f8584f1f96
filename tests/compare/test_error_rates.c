/* The statistics on seeded, simulated timings: how often they raise a false alarm, miss, or cannot decide. */
#include <math.h>
#include <stdio.h>

#include <klab/klab.h>

#include "harness/compare/change.h"
#include "harness/compare/student.h"
#include "tests/support/support.h"

enum { FIRST_ROUNDS = 3, MOST_ROUNDS = 40, PAIRS = 20 };

/* A point, and what the new side does to it. Times are in nanoseconds. */
typedef struct model {
    double ns;
    double slowdown;    /* A fraction. */
    double going_first; /* What that costs a side. */
    double noise;       /* The standard deviation of a sample. */
    double process;     /* And of a side's place in one process. */
    double mode;        /* What each side pays in half of the processes. */
    double preempted;   /* The share of the samples that wait 2 ms for a neighbour. */
    double slow_calls;  /* The share of the new side's calls that take 21 times as long. */
    double drift;       /* Of both sides, as a fraction for each pair. */
    bool is_unpaired;   /* The sides run one after the other. */
    double threshold;   /* 0 for the default. */
    size_t rounds;      /* The most; 0 for 12. */
} model;

/* As on an H200. */
static const model SHORT = {.ns = 4000, .going_first = 120, .noise = 120, .process = 15};
static const model LONG = {.ns = 20000, .going_first = 100, .noise = 180, .process = 20};

static uint64_t draws;

static double uniform(void) {
    return ((double)(klab_random(96, draws++) >> 11) + 0.5) * 0x1p-53;
}

static double normal(void) {
    const double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static klab_round simulate_round(const model *m, int side, size_t number, double *samples) {
    const double own = m->ns * (side == KLAB_NEW ? 1 + m->slowdown : 1) + m->process * normal() +
                       (number % 2 == (size_t)side ? m->going_first : 0) + (uniform() < 0.5 ? m->mode : 0);
    for (size_t i = 0; i < PAIRS; i++) {
        samples[i] = (own + m->noise * normal()) * (1 + m->drift * (double)i);
        samples[i] *= side == KLAB_NEW && uniform() < m->slow_calls ? 21 : 1;
        samples[i] += uniform() < m->preempted ? 2e6 : 0;
    }
    return (klab_round){.number = number,
                        .time = log(own),
                        .spread = 1.35 * m->noise / own,
                        .paired = samples,
                        .pairs = m->is_unpaired ? 0 : PAIRS,
                        .mean = klab_log_mean_of(samples, PAIRS)};
}

/* As `klab ab` does: the first rounds, and then more while the point is open. */
static klab_change compare_point(const model *m, size_t family) {
    static double samples[KLAB_SIDES][MOST_ROUNDS][PAIRS];
    klab_round rounds[KLAB_SIDES][MOST_ROUNDS];
    klab_evidence evidence = {{rounds[KLAB_BASE], rounds[KLAB_NEW]}, {0, 0}, true, true, family};
    const size_t most = m->rounds ? m->rounds : 12;
    for (size_t round = 0;; round++) {
        for (int side = 0; side < KLAB_SIDES; side++)
            rounds[side][evidence.counts[side]++] = simulate_round(m, side, round, samples[side][round]);
        if (round + 1 < klab_min(FIRST_ROUNDS, most))
            continue;
        const klab_change change = klab_change_of(&evidence, m->threshold);
        if (round + 1 == most || !klab_is_open(&change, 0))
            return change;
    }
}

typedef struct tally {
    size_t fail, undecided, pass;
} tally;

/* Of comparisons that each have `points` such points, among 50 that gate. */
static tally simulate(const char *name, model m, size_t comparisons, size_t points) {
    tally t = {0};
    draws = 0;
    for (size_t i = 0; i < comparisons; i++) {
        bool fails = false;
        bool is_undecided = false;
        for (size_t point = 0; point < points; point++) {
            const klab_change change = compare_point(&m, 50);
            fails |= klab_trend_of(&change) == KLAB_SLOWER;
            is_undecided |= klab_leaves_room(&change, 0);
        }
        ++*(fails ? &t.fail : is_undecided ? &t.undecided : &t.pass);
    }
    printf("%s: of %zu, %zu fail, %zu are undecided and %zu pass\n", name, comparisons, t.fail, t.undecided, t.pass);
    return t;
}

static model slowed(model m, double slowdown) {
    m.slowdown = slowdown;
    return m;
}

static void student_quantiles_match_the_tables(void **state) {
    (void)state;
    assert_near(klab_student_quantile(1, 0.025), 12.706, 1e-3);
    assert_near(klab_student_quantile(2, 0.025), 4.303, 1e-3);
    assert_near(klab_student_quantile(7, 0.005), 3.499, 1e-3);
    assert_near(klab_student_quantile(10, 0.0005), 4.587, 1e-3);
    assert_near(klab_student_quantile(120, 0.025), 1.980, 1e-3);
}

static void the_same_code_passes(void **state) {
    (void)state;
    model drifting = LONG;
    drifting.drift = 0.01;
    assert_in_range(simulate("4 us", SHORT, 100, 50).pass, 99, 100);
    assert_in_range(simulate("20 us", LONG, 100, 50).pass, 99, 100);
    assert_in_range(simulate("a drifting clock", drifting, 20, 50).pass, 19, 20);
}

/* With so small a threshold, only the interval stands between chance and an alarm, for all of 40 rounds. */
static void repeated_verdicts_on_many_points_rarely_raise_an_alarm(void **state) {
    (void)state;
    const model m = {.ns = 1e8, .noise = 1e6, .process = 1e6, .threshold = 1e-6, .rounds = MOST_ROUNDS};
    assert_in_range(simulate("no threshold", m, 40, 50).fail, 0, 1);
}

static void small_slowdowns_are_caught(void **state) {
    (void)state;
    assert_in_range(simulate("4 us, 5% slower", slowed(SHORT, 0.05), 200, 1).fail, 195, 200);
    assert_in_range(simulate("20 us, 1.5% slower", slowed(LONG, 0.015), 200, 1).fail, 195, 200);
}

static void a_slowdown_of_the_threshold_rarely_passes(void **state) {
    (void)state;
    model m = slowed(LONG, 0.01);
    m.rounds = MOST_ROUNDS;
    m.going_first = 0;
    assert_in_range(simulate("20 us, 1% slower", m, 1000, 1).pass, 0, 50);
    m.noise *= 20;
    assert_in_range(simulate("the same, in twenty times the noise", m, 1000, 1).pass, 0, 50);
}

static void a_change_below_the_threshold_or_the_floor_is_no_regression(void **state) {
    (void)state;
    assert_int_equal(simulate("20 us, 0.5% slower", slowed(LONG, 0.005), 200, 1).fail, 0);
    assert_int_equal(simulate("4 us, 2% slower", slowed(SHORT, 0.02), 200, 1).fail, 0);
}

static void a_rise_of_the_mean_fails(void **state) {
    (void)state;
    model m = LONG;
    m.slow_calls = 0.2;
    m.rounds = MOST_ROUNDS;
    assert_int_equal(simulate("every fifth call is slow", m, 100, 1).fail, 100);
    m.rounds = FIRST_ROUNDS;
    assert_in_range(simulate("the same, with only the first rounds", m, 100, 1).pass, 0, 10);
    m.rounds = MOST_ROUNDS;
    m.slow_calls = 0.1;
    assert_in_range(simulate("every tenth call is slow", m, 100, 1).fail, 90, 100);
}

static void a_neighbour_neither_raises_an_alarm_nor_hides_one(void **state) {
    (void)state;
    model m = LONG;
    m.preempted = 0.05;
    const tally unchanged = simulate("beside a neighbour", m, 40, 50);
    assert_int_equal(unchanged.fail, 0);
    assert_in_range(unchanged.undecided, 0, 2);
    assert_in_range(simulate("beside it, 3% slower", slowed(m, 0.03), 200, 1).fail, 180, 200);
}

/* All of a side's rounds can fall alike, and then they agree closely on a change that is not there. */
static void modes_of_the_process_are_no_regression(void **state) {
    (void)state;
    model m = {.ns = 10000, .noise = 10, .mode = 500};
    for (m.rounds = 2; m.rounds <= 12; m.rounds += 2) {
        m.is_unpaired = m.rounds % 4 == 0;
        assert_in_range(simulate("two modes", m, 200, 5).fail, 0, 4);
    }
}

static void a_short_budget_costs_decisions_and_not_trust(void **state) {
    (void)state;
    model m = {.ns = 1e5, .noise = 5000, .process = 2000};
    for (m.rounds = 2; m.rounds <= 5; m.rounds++) {
        assert_int_equal(simulate("cut short", m, 20, 50).fail, 0);
        assert_in_range(simulate("cut short, 1% slower", slowed(m, 0.01), 200, 1).pass, 0, 10);
    }
}

static void a_round_that_could_not_be_paired_keeps_the_threshold(void **state) {
    (void)state;
    static double samples[KLAB_SIDES][12][PAIRS];
    klab_round rounds[KLAB_SIDES][12];
    model m = slowed(LONG, 0.025);
    for (size_t round = 0; round < 12; round++) {
        m.is_unpaired = round == 0;
        for (int side = 0; side < KLAB_SIDES; side++)
            rounds[side][round] = simulate_round(&m, side, round, samples[side][round]);
    }
    const klab_change change = klab_change_of(&(klab_evidence){{rounds[0], rounds[1]}, {12, 12}, true, true, 1}, 0);
    assert_int_equal(klab_trend_of(&change), KLAB_SLOWER);
}

/* The same kernel on an H100, at 1965 MHz and then at 1815, in one run a side. */
static void a_deeper_power_cap_is_no_regression(void **state) {
    (void)state;
    const klab_round base = {
        .time = log(2974176), .spread = 0.004, .samples = 10, .over_fastest = 0.002, .is_throttled = true};
    klab_round capped = {
        .time = log(3459184), .spread = 0.09, .samples = 30, .over_fastest = 0.154, .is_throttled = true};
    const klab_evidence point = {{&base, &capped}, {1, 1}, true, .family = 10};
    klab_change change = klab_change_of(&point, 0);
    assert_int_equal(klab_trend_of(&change), KLAB_UNSURE);
    capped.over_fastest = 0.02;
    change = klab_change_of(&point, 0);
    assert_int_equal(klab_trend_of(&change), KLAB_SLOWER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_quantiles_match_the_tables),
        cmocka_unit_test(the_same_code_passes),
        cmocka_unit_test(repeated_verdicts_on_many_points_rarely_raise_an_alarm),
        cmocka_unit_test(small_slowdowns_are_caught),
        cmocka_unit_test(a_slowdown_of_the_threshold_rarely_passes),
        cmocka_unit_test(a_change_below_the_threshold_or_the_floor_is_no_regression),
        cmocka_unit_test(a_rise_of_the_mean_fails),
        cmocka_unit_test(a_neighbour_neither_raises_an_alarm_nor_hides_one),
        cmocka_unit_test(modes_of_the_process_are_no_regression),
        cmocka_unit_test(a_short_budget_costs_decisions_and_not_trust),
        cmocka_unit_test(a_round_that_could_not_be_paired_keeps_the_threshold),
        cmocka_unit_test(a_deeper_power_cap_is_no_regression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
