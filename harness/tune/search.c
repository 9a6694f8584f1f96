#include "harness/tune/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"
#include "base/io/text.h"
#include "harness/compare/change.h"

enum { BLIND_TRIES = 8, FINALISTS = 5, FINAL_ROUNDS = 3, FEWEST_PAIRED_ROUNDS = 3, MOST_PAIRED_ROUNDS = 12 };

static const double FINALIST_REACH = 1.25, STILL_IN_THE_RACE = 1.15; /* Over the best time. */

/* What a guess at an untried candidate's time is multiplied by: for each coordinate that differs from a measured one,
 * for the length of that step, and for a lookalike. */
static const double PER_COORDINATE = 1.05, PER_LENGTH = 0.2, LOOKALIKE = 1e6;

double klab_candidate_time(const klab_candidate *candidate) {
    for (klab_stage stage = KLAB_CONFIRMATION; stage > KLAB_UNTRIED && !candidate->has_failed; stage--)
        if (!isnan(candidate->times[stage]))
            return candidate->times[stage];
    return NAN;
}

static klab_status measure_at(const klab_search *search, size_t index, klab_stage stage,
                              klab_measurement *measurement) {
    klab_candidate *candidate = &search->candidates[index];
    KLAB_TRY(search->measure(search->context, index, stage, measurement));
    candidate->stage = stage;
    candidate->has_failed |= isnan(measurement->time);
    return klab_ok();
}

/* ---- Screening ---- */

/* The variant's estimate is what tuning is meant to correct, so it gets only half of its say. */
static double guess_from(const klab_candidate *measured, const klab_candidate *untried) {
    double guess = measured->times[KLAB_SCREENING] * (untried->is_lookalike ? LOOKALIKE : 1);
    if (measured->cost > 0 && untried->cost > 0)
        guess *= sqrt(untried->cost / measured->cost);
    for (size_t i = 0; i < KLAB_COORDINATES; i++)
        if (measured->place[i] != untried->place[i])
            guess *= PER_COORDINATE + PER_LENGTH * fabs(measured->place[i] - untried->place[i]);
    return guess;
}

/* Marks the candidates that have no guess yet as untried, and gives them one. */
static void admit_new(const klab_search *search, GArray *guesses) {
    const size_t known = guesses->len;
    for (klab_candidate *added = search->candidates + known; added < search->candidates + search->count; added++) {
        added->stage = KLAB_UNTRIED;
        added->has_failed = false;
        for (size_t stage = 0; stage < KLAB_LENGTH(added->times); stage++)
            added->times[stage] = NAN;
        double guess = INFINITY;
        for (const klab_candidate *other = search->candidates; other < search->candidates + known; other++)
            if (other->group == added->group && !isnan(other->times[KLAB_SCREENING]))
                guess = fmin(guess, guess_from(other, added));
        g_array_append_val(guesses, guess);
    }
}

static klab_status screen_one(const klab_search *search, size_t index, double *guesses, double *spent) {
    klab_candidate *measured = &search->candidates[index];
    klab_measurement measurement;
    KLAB_TRY(measure_at(search, index, KLAB_SCREENING, &measurement));
    measured->times[KLAB_SCREENING] = measurement.time;
    *spent += index == KLAB_DEFAULT_CANDIDATE ? 0 : measurement.spent;
    for (size_t i = 0; i < search->count && !measured->has_failed; i++)
        if (search->candidates[i].group == measured->group)
            guesses[i] = fmin(guesses[i], guess_from(measured, &search->candidates[i]));
    return klab_ok();
}

/* Nothing is known of a group in which all have failed so far. It goes first for a few tries, and then last, since it
 * may fail throughout. 0 once all are screened. */
static size_t most_promising(const klab_search *search, const double *guesses, size_t *blind_tries) {
    size_t best = 0;
    for (size_t i = 1; i < search->count; i++) {
        if (search->candidates[i].stage != KLAB_UNTRIED)
            continue;
        if (isinf(guesses[i]) && *blind_tries < BLIND_TRIES) {
            ++*blind_tries;
            return i;
        }
        best = best == 0 || guesses[i] < guesses[best] ? i : best;
    }
    return best;
}

static int by_guess(const void *a, const void *b, void *guesses) {
    const double one = ((const double *)guesses)[*(const size_t *)a];
    const double other = ((const double *)guesses)[*(const size_t *)b];
    return (one > other) - (one < other);
}

/* Another may take the place of `*next`, if that is not ready. */
static klab_status prepare_next(const klab_search *search, double *guesses, size_t *next) {
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 1; i < search->count; i++)
        if (search->candidates[i].stage == KLAB_UNTRIED && i != *next)
            g_array_append_val(ranked, i);
    g_array_sort_with_data(ranked, by_guess, guesses);
    g_array_prepend_val(ranked, *next);
    size_t chosen = 0;
    KLAB_TRY(search->prepare(search->context, &g_array_index(ranked, size_t, 0), ranked->len, &chosen));
    *next = g_array_index(ranked, size_t, chosen);
    return klab_ok();
}

/* Taking the best guess each time walks along each knob from the fastest so far, moves on as soon as one is faster, and
 * leaves a slow variant until last. With budget enough, it tries them all. */
static klab_status screen(klab_search *search) {
    g_autoptr(GArray) guesses = g_array_new(false, false, sizeof(double));
    admit_new(search, guesses);
    double spent = 0;
    for (size_t i = 0; i < search->count; i++)
        if (i == KLAB_DEFAULT_CANDIDATE || search->candidates[i].is_start)
            KLAB_TRY(screen_one(search, i, &g_array_index(guesses, double, 0), &spent));
    /* One slow baseline must not leave the others with nothing. */
    spent = fmin(spent, search->budget / 2);
    for (size_t blind_tries = 0;;) {
        if (search->extend)
            KLAB_TRY(search->extend(search));
        admit_new(search, guesses);
        size_t next = most_promising(search, &g_array_index(guesses, double, 0), &blind_tries);
        if (next == 0 || spent >= search->budget)
            return klab_ok();
        if (search->prepare)
            KLAB_TRY(prepare_next(search, &g_array_index(guesses, double, 0), &next));
        KLAB_TRY(screen_one(search, next, &g_array_index(guesses, double, 0), &spent));
    }
}

/* ---- Finals ---- */

typedef struct finalist {
    size_t index;
    double times[FINAL_ROUNDS];
} finalist;

static double screened_time(const klab_search *search, size_t index) {
    return search->candidates[index].times[KLAB_SCREENING];
}

static size_t pick_finalists(const klab_search *search, finalist *finalists) {
    size_t count = 0;
    for (size_t i = 1; i < search->count; i++) {
        if (search->candidates[i].stage == KLAB_UNTRIED || search->candidates[i].has_failed)
            continue;
        size_t place = count;
        for (; place > 0 && screened_time(search, i) < screened_time(search, finalists[place - 1].index); place--)
            finalists[place] = finalists[place - 1];
        finalists[place].index = i;
        count = klab_min(count + 1, FINALISTS);
    }
    while (count > 1 && screened_time(search, finalists[count - 1].index) >
                            FINALIST_REACH * screened_time(search, finalists[0].index))
        count--;
    return count;
}

/* A disturbance only ever adds time, so a finalist stays while its best round is near the leader's median. */
static size_t drop_stragglers(const klab_search *search, finalist *finalists, size_t count, size_t rounds) {
    double leader = INFINITY;
    for (size_t i = 0; i < count; i++)
        leader = fmin(leader, klab_candidate_time(&search->candidates[finalists[i].index]));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double fastest = INFINITY;
        for (size_t round = 0; round < rounds; round++)
            fastest = fmin(fastest, finalists[i].times[round]);
        if (!search->candidates[finalists[i].index].has_failed && (rounds < 2 || fastest <= STILL_IN_THE_RACE * leader))
            finalists[kept++] = finalists[i];
    }
    return kept;
}

/* `*winner` is 0 if all of them failed. */
static klab_status hold_finals(const klab_search *search, finalist *finalists, size_t count, size_t *winner) {
    for (size_t round = 0; round < FINAL_ROUNDS && count > 1; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            finalist *next = &finalists[round % 2 ? count - 1 - turn : turn];
            klab_measurement measurement;
            KLAB_TRY(measure_at(search, next->index, KLAB_FINALS, &measurement));
            next->times[round] = measurement.time;
            search->candidates[next->index].times[KLAB_FINALS] =
                isnan(measurement.time) ? NAN : klab_median(next->times, round + 1);
        }
        count = drop_stragglers(search, finalists, count, round + 1);
    }
    *winner = count ? finalists[0].index : 0;
    for (size_t i = 1; i < count; i++)
        if (search->candidates[finalists[i].index].times[KLAB_FINALS] < search->candidates[*winner].times[KLAB_FINALS])
            *winner = finalists[i].index;
    return klab_ok();
}

/* ---- Confirmation ---- */

static klab_round round_of(const klab_pairs *pairs, size_t place, size_t number) {
    const double *ns = pairs->ns[place];
    const size_t alone = pairs->totals[place] - pairs->count;
    return (klab_round){.number = number,
                        .time = log(klab_median(ns, pairs->count)),
                        .paired = ns,
                        .pairs = pairs->count,
                        .has_long_turn = alone > 0,
                        .mean =
                            alone ? klab_log_mean_of(ns + pairs->count, alone) : klab_log_mean_of(ns, pairs->count)};
}

/* Where the two cannot be open together, each is measured alone, and that counts as one pair. */
static klab_status take_round(const klab_search *search, const size_t *order, klab_pairs *pairs) {
    KLAB_TRY(search->pair(search->context, order, pairs));
    for (size_t place = 0; place < KLAB_PAIR; place++) {
        search->candidates[order[place]].stage = KLAB_CONFIRMATION;
        search->candidates[order[place]].has_failed |= pairs->states[place] == KLAB_POINT_ENDED;
    }
    if (pairs->count || pairs->states[0] == KLAB_POINT_ENDED || pairs->states[1] == KLAB_POINT_ENDED)
        return klab_ok();
    for (size_t place = 0; place < KLAB_PAIR; place++) {
        klab_measurement measurement;
        KLAB_TRY(measure_at(search, order[place], KLAB_CONFIRMATION, &measurement));
        pairs->ns[place][0] = measurement.time;
    }
    pairs->count = pairs->totals[0] = pairs->totals[1] = 1;
    return klab_ok();
}

/* As `klab ab` would compare them, with the winner as the base: it is better if the default is slower. */
static klab_status confirm(const klab_search *search, klab_finding *finding) {
    const size_t sides[KLAB_SIDES] = {finding->best, KLAB_DEFAULT_CANDIDATE};
    g_autofree klab_pairs *pairs = g_new(klab_pairs, MOST_PAIRED_ROUNDS);
    klab_round rounds[KLAB_SIDES][MOST_PAIRED_ROUNDS];
    klab_change change = {0};
    if (search->candidates[KLAB_DEFAULT_CANDIDATE].has_failed)
        return klab_ok();
    for (size_t round = 0; round < MOST_PAIRED_ROUNDS; round++) {
        const size_t first = round % 2;
        KLAB_TRY(take_round(search, (const size_t[]){sides[first], sides[1 - first]}, &pairs[round]));
        if (search->candidates[sides[KLAB_BASE]].has_failed || search->candidates[sides[KLAB_NEW]].has_failed)
            return klab_ok();
        for (size_t side = 0; side < KLAB_SIDES; side++)
            rounds[side][round] = round_of(&pairs[round], side ^ first, round);
        const klab_evidence evidence = {
            {rounds[KLAB_BASE], rounds[KLAB_NEW]}, {round + 1, round + 1}, search->is_gpu, true, 1};
        change = klab_change_of(&evidence, 0);
        const bool is_behind = !klab_leaves_room(&change, 0) && change.typical.value < 0;
        if (round + 1 >= FEWEST_PAIRED_ROUNDS && (is_behind || !klab_is_open(&change, 0)))
            break;
    }
    const klab_estimate *estimate = klab_deciding_estimate(&change);
    for (size_t side = 0; side < KLAB_SIDES; side++)
        search->candidates[sides[side]].times[KLAB_CONFIRMATION] = exp(estimate->times[side]);
    finding->margin = expm1(estimate->value);
    finding->is_better = klab_trend_of(&change) == KLAB_SLOWER;
    return klab_ok();
}

klab_status klab_search_run(klab_search *search, klab_finding *finding) {
    *finding = (klab_finding){.margin = NAN};
    if (search->count == 0)
        return klab_ok();
    KLAB_TRY(screen(search));
    /* Each further turn of this loop follows a candidate that failed late, and leaves it out. */
    finalist finalists[FINALISTS + 1];
    for (size_t count = 0; (count = pick_finalists(search, finalists)) > 0; finding->best = 0) {
        KLAB_TRY(hold_finals(search, finalists, count, &finding->best));
        if (finding->best == 0)
            continue;
        KLAB_TRY(confirm(search, finding));
        if (!search->candidates[finding->best].has_failed)
            break;
    }
    return klab_ok();
}
