/* The tuner's search, on simulated timings with seeded noise. */
#include <math.h>

#include <klab/klab.h>

#include "harness/tune/search.h"
#include "tests/support/support.h"

enum { SIDE = 16, COUNT = 1 + SIDE * SIDE, SEEDS = 300 };

/* The default, and one variant with two knobs. A measurement costs its true time. */
typedef struct world {
    klab_candidate candidates[COUNT];
    double times[COUNT];
    int measurements[COUNT];
    klab_stage fails_from[COUNT]; /* KLAB_UNTRIED: never. */
    double noise, spikes, drift;
    uint64_t seed, draws;
    int screened, total;
} world;

static double uniform(world *w) {
    return ((double)(klab_random(w->seed, w->draws++) >> 11) + 0.5) / 0x1p53;
}

static klab_status simulate(void *context, size_t candidate, klab_stage stage, klab_measurement *measurement) {
    world *w = context;
    const double radius = sqrt(-2 * log(uniform(w)));
    const double normal = radius * cos(2 * M_PI * uniform(w));
    const double spike = uniform(w) < w->spikes ? 3 : 1;
    const bool fails = w->fails_from[candidate] && stage >= w->fails_from[candidate];
    w->measurements[candidate]++;
    w->screened += stage == KLAB_SCREENING;
    *measurement =
        (klab_measurement){fails ? NAN : w->times[candidate] * spike * exp(w->noise * normal + w->drift * w->total++),
                           w->times[candidate]};
    return klab_ok();
}

/* The times are in seconds, far above the floor of a paired change. */
static klab_status simulate_pairs(void *context, const size_t *candidates, klab_pairs *pairs) {
    enum { PAIRS = 8 };
    pairs->count = pairs->totals[0] = pairs->totals[1] = PAIRS;
    for (size_t i = 0; i < (size_t)KLAB_PAIR * PAIRS; i++) {
        const size_t place = (i + i / KLAB_PAIR) % KLAB_PAIR;
        klab_measurement measurement;
        KLAB_TRY(simulate(context, candidates[place], KLAB_CONFIRMATION, &measurement));
        pairs->ns[place][i / KLAB_PAIR] = 1e9 * measurement.time;
        pairs->states[place] = isnan(measurement.time) ? KLAB_POINT_ENDED : KLAB_POINT_PASSING;
    }
    return klab_ok();
}

/* The fastest takes 1, at knobs 11 and 4. With no slope, all do. */
static void make_bowl(world *w, uint64_t seed, double noise, double slope, double default_time) {
    *w = (world){.seed = seed, .noise = noise, .times = {default_time}};
    for (size_t i = 1; i < COUNT; i++) {
        const size_t column = (i - 1) % SIDE;
        const size_t row = (i - 1) / SIDE;
        w->candidates[i] = (klab_candidate){
            .group = 1, .place = {0, (double)column / (SIDE - 1), (double)row / (SIDE - 1)}, .is_start = i == 1};
        w->times[i] = 1 + slope * (fabs((double)column - 11) + fabs((double)row - 4));
    }
}

enum { FASTEST = 1 + 4 * SIDE + 11 };

static klab_finding search(world *w, double budget) {
    klab_finding finding;
    assert_ok(klab_search_run(
        &(klab_search){w->candidates, COUNT, budget, simulate, simulate_pairs, true, w, NULL, NULL}, &finding));
    return finding;
}

static void a_small_budget_finds_the_bottom_of_a_bowl(void **state) {
    (void)state;
    int exact = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        world w;
        make_bowl(&w, seed, 0.01, 0.05, 1.3);
        const klab_finding finding = search(&w, 60);
        assert_true(w.screened <= 60 && finding.is_better);
        assert_near(w.times[finding.best], 1, 0.051);
        assert_near(finding.margin, 1.3 / w.times[finding.best] - 1, 0.04);
        exact += finding.best == FASTEST;
    }
    assert_true(exact >= 0.98 * SEEDS);
}

static void a_large_budget_finds_a_needle_and_looks_once_at_the_slow(void **state) {
    (void)state;
    world w;
    make_bowl(&w, 1, 0.01, 0.05, 1);
    w.times[COUNT - 2] = 0.5;
    w.candidates[COUNT - 2].is_lookalike = true;
    assert_int_equal(search(&w, 1e9).best, COUNT - 2);
    for (size_t i = 1; i < COUNT; i++)
        assert_true(i == COUNT - 2 || w.measurements[i] == 1);
}

static void a_slow_variant_gets_one_look_while_others_wait(void **state) {
    (void)state;
    world w;
    make_bowl(&w, 1, 0.01, 0.05, 1);
    for (size_t i = COUNT - SIDE; i < COUNT; i++) {
        w.candidates[i].group = 2;
        w.times[i] = 1000;
    }
    w.candidates[COUNT - SIDE].is_start = true;
    assert_int_equal(search(&w, 150).best, FASTEST);
    for (size_t i = COUNT - SIDE; i < COUNT; i++)
        assert_int_equal(w.measurements[i], i == COUNT - SIDE);
}

static void a_variant_that_always_fails_does_not_use_up_the_budget(void **state) {
    (void)state;
    world w;
    make_bowl(&w, 1, 0.01, 0.05, 1);
    for (size_t i = COUNT / 2; i < COUNT; i++) {
        w.candidates[i].group = 2;
        w.fails_from[i] = KLAB_SCREENING;
    }
    w.candidates[COUNT / 2].is_start = true;
    assert_int_equal(search(&w, 80).best, FASTEST);
}

/* The luckiest of 256 equal candidates looks 14% faster at this noise. */
static void luck_gives_neither_a_winner_nor_a_margin(void **state) {
    (void)state;
    const double drifts[] = {0, -0.01, 0.01};
    for (size_t i = 0; i < KLAB_LENGTH(drifts); i++) {
        int false_wins = 0;
        double margins = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            world w;
            make_bowl(&w, seed, 0.05, 0, 1);
            w.drift = drifts[i];
            const klab_finding finding = search(&w, 1e9);
            false_wins += finding.is_better;
            margins += finding.margin;
        }
        assert_true(false_wins <= 0.03 * SEEDS);
        /* Giving up early on one that is behind leans the margin a little against it, and never in its favour. */
        assert_true(margins / SEEDS < 0.002 && margins / SEEDS > -0.02);
    }
}

static void a_real_gain_shows_through_disturbances(void **state) {
    (void)state;
    int found = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        world w;
        make_bowl(&w, seed, 0.02, 0.02, 1.2);
        w.spikes = 0.1;
        const klab_finding finding = search(&w, 100);
        found += finding.is_better && w.times[finding.best] < 1.05;
    }
    assert_true(found >= 0.95 * SEEDS);
}

static void a_candidate_that_ever_fails_never_wins(void **state) {
    (void)state;
    for (klab_stage stage = KLAB_SCREENING; stage <= KLAB_CONFIRMATION; stage++) {
        world w;
        make_bowl(&w, 1, 0.001, 0.05, 2);
        for (size_t i = 1; i < COUNT; i++)
            w.fails_from[i] = w.times[i] < 1.11 ? stage : KLAB_UNTRIED;
        const klab_finding finding = search(&w, 1e9);
        assert_near(w.times[finding.best], 1.15, 1e-9);
        assert_true(finding.is_better && isnan(klab_candidate_time(&w.candidates[FASTEST])));
    }
}

static void failures_of_the_default_or_of_all_leave_no_margin(void **state) {
    (void)state;
    world w;
    make_bowl(&w, 1, 0.001, 0.05, 2);
    w.fails_from[0] = w.fails_from[1] = KLAB_SCREENING;
    klab_finding finding = search(&w, 100);
    assert_true(finding.best == FASTEST && isnan(finding.margin) && !finding.is_better);
    for (size_t i = 0; i < COUNT; i++)
        w.fails_from[i] = i ? KLAB_FINALS : KLAB_UNTRIED;
    finding = search(&w, 100);
    assert_true(finding.best == 0 && isnan(finding.margin));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_budget_finds_the_bottom_of_a_bowl),
        cmocka_unit_test(a_large_budget_finds_a_needle_and_looks_once_at_the_slow),
        cmocka_unit_test(a_slow_variant_gets_one_look_while_others_wait),
        cmocka_unit_test(a_variant_that_always_fails_does_not_use_up_the_budget),
        cmocka_unit_test(luck_gives_neither_a_winner_nor_a_margin),
        cmocka_unit_test(a_real_gain_shows_through_disturbances),
        cmocka_unit_test(a_candidate_that_ever_fails_never_wins),
        cmocka_unit_test(failures_of_the_default_or_of_all_leave_no_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
