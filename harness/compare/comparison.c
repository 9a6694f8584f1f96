#include "harness/compare/comparison.h"

#include <stdlib.h>

#include "harness/compare/losses.h"
#include "harness/results/manifest.h"

static bool has_rounds(const klab_side_point *point) {
    return point && point->round_count > 0;
}

/* A variant that declines a problem has answered. One that found no room has not been tried. */
static bool lacked_memory(const klab_side_point *point) {
    const char *reason = klab_side_text(point, "reason");
    return point->grade == KLAB_SKIPPED &&
           (strstr(reason, " GB") || strstr(reason, "out of memory") || strstr(reason, "out of host memory"));
}

/* Nor has one whose reference failed or ran out of time. */
static bool lacked_reference(const klab_side_point *point) {
    return point->grade == KLAB_SKIPPED && strstr(klab_side_text(point, "reason"), "the reference");
}

static bool has_other_seed(const klab_side *side, uint64_t seed) {
    for (const klab_stored_run *run = side->last_run; run; run = run->earlier)
        if (run->manifest && klab_manifest_seed(run->manifest) != seed)
            return true;
    return false;
}

static const char *why_inputs_differ(const klab_verdicts *comparison, const klab_compared *point) {
    const json_t *manifest = point->sides[KLAB_BASE]->run->manifest;
    const uint64_t seed = klab_manifest_seed(manifest);
    if (manifest &&
        (has_other_seed(&comparison->sides[KLAB_BASE], seed) || has_other_seed(&comparison->sides[KLAB_NEW], seed)))
        return "the inputs differ because the runs had different values of --seed, so the times do not compare";
    return "the inputs differ (input_hash), so the times do not compare";
}

bool klab_methods_differ(const klab_compared *point, klab_timing *one, klab_timing *other) {
    if (!has_rounds(point->sides[KLAB_BASE]) || !has_rounds(point->sides[KLAB_NEW]))
        return false;
    for (int side = 0; side < KLAB_SIDES; side++) {
        *one = point->sides[side]->timing;
        *other = point->sides[side]->other_timing;
        if (other->timer)
            return true;
    }
    *other = *one;
    *one = point->sides[KLAB_BASE]->timing;
    return !klab_same_timing(*one, *other);
}

static klab_verdict unmeasured(klab_compared *point, const char *cause) {
    point->cause = cause;
    return KLAB_VERDICT_UNMEASURED;
}

/* The verdict that needs no statistics, or else UNSURE. */
static klab_verdict verdict_by_status(const klab_verdicts *comparison, klab_compared *point) {
    const klab_side_point *base = point->sides[KLAB_BASE];
    const klab_side_point *new = point->sides[KLAB_NEW];
    if (!new)
        return comparison->gaps[KLAB_NEW]->len ? unmeasured(point, "the new run ended before it, or has lost it")
                                               : KLAB_VERDICT_MISSING;
    if (new->grade >= KLAB_WRONG || (has_rounds(base) && !has_rounds(new)))
        return KLAB_VERDICT_FAILED;
    if (!base)
        return comparison->gaps[KLAB_BASE]->len ? unmeasured(point, "the base run ended before it, or has lost it")
                                                : KLAB_VERDICT_ADDED;
    if (lacked_memory(base) || lacked_memory(new))
        return unmeasured(point, "it did not fit in memory");
    if (lacked_reference(base) || lacked_reference(new))
        return unmeasured(point, "its reference gave no answer");
    if (!has_rounds(new))
        return base->grade == KLAB_SKIPPED ? KLAB_VERDICT_SKIPPED : unmeasured(point, "neither side has a time");
    if (!has_rounds(base))
        return KLAB_VERDICT_FIXED;
    if (base->mixes_inputs || new->mixes_inputs || klab_inputs_differ(base->input_hash, new->input_hash))
        return unmeasured(point, why_inputs_differ(comparison, point));
    return KLAB_VERDICT_UNSURE;
}

/* A weaker check comes first, until it is accepted. */
static void note_change_of_method(klab_compared *point) {
    klab_timing one;
    klab_timing other;
    if (point->verdict != KLAB_VERDICT_UNSURE || !klab_methods_differ(point, &one, &other))
        return;
    point->verdict = unmeasured(point, "the methods differ, so the times do not compare");
    if (!point->loss || point->policy.acceptances[point->loss])
        point->loss = KLAB_LOSS_METHOD;
}

/* The ceilings are not the user's points, so one that only one side measured is not worth a line. */
static void add_point(klab_verdicts *comparison, const klab_side_point *base, const klab_side_point *new) {
    const klab_side_point *either = new ? new : base;
    klab_compared point = {.name = klab_side_label(either),
                           .key = klab_key_of_row(&either->run->results, either->row),
                           .sides = {base, new}};
    point.verdict = verdict_by_status(comparison, &point);
    if (klab_is_ceiling(point.key.case_name) && !(base && new) && point.verdict != KLAB_VERDICT_FAILED)
        return;
    if (new || point.verdict == KLAB_VERDICT_MISSING)
        point.loss = klab_loss_of(&comparison->sides[KLAB_BASE], base, new, NULL);
    point.policy = klab_policy_of(comparison->rules.gate, point.key, comparison->rules.threshold);
    note_change_of_method(&point);
    point.has_change = point.verdict == KLAB_VERDICT_UNSURE;
    comparison->points[comparison->count++] = point;
}

static void join(klab_verdicts *comparison) {
    const klab_side *base = &comparison->sides[KLAB_BASE];
    const klab_side *new = &comparison->sides[KLAB_NEW];
    for (size_t i = 0; i < new->count; i++)
        add_point(comparison, klab_side_find(base, new->points[i].name), &new->points[i]);
    for (size_t i = 0; i < base->count; i++)
        if (!klab_side_find(new, base->points[i].name))
            add_point(comparison, &base->points[i], NULL);
}

bool klab_devices_differ(const klab_compared *point, const char **one, const char **other) {
    if (!point->sides[KLAB_BASE] || !point->sides[KLAB_NEW])
        return false;
    for (int side = 0; side < KLAB_SIDES; side++) {
        *one = klab_side_text(point->sides[side], "device");
        *other = point->sides[side]->other_device;
        if (*other)
            return true;
    }
    *other = *one;
    *one = klab_side_text(point->sides[KLAB_BASE], "device");
    return **one && **other && strcmp(*one, *other) != 0;
}

static const char *last_name(const klab_side *side) {
    return side->count ? klab_side_label(&side->points[side->count - 1]) : "no rows";
}

static klab_status check_comparable(const klab_verdicts *comparison) {
    bool any_common = false;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        const char *one = NULL;
        const char *other = NULL;
        if (!comparison->rules.allows_other_devices && klab_devices_differ(point, &one, &other))
            return KLAB_FAIL(KLAB_INVALID,
                             "the runs are from different devices, %s and %s; "
                             "--allow-different-devices compares them anyway",
                             one, other);
        any_common |= point->sides[KLAB_BASE] && point->sides[KLAB_NEW] && !klab_is_ceiling(point->key.case_name);
    }
    if (!any_common)
        return KLAB_FAIL(KLAB_INVALID,
                         "the runs have no point in common, ceilings aside: the base has %s, and the "
                         "new one %s",
                         last_name(&comparison->sides[KLAB_BASE]), last_name(&comparison->sides[KLAB_NEW]));
    return klab_ok();
}

static void count_gating(klab_verdicts *comparison) {
    bool any_gates = false;
    bool any_on_gpu = false;
    for (size_t i = 0; i < comparison->count; i++) {
        any_gates |= comparison->points[i].policy.gates;
        any_on_gpu |= comparison->points[i].sides[KLAB_NEW] && klab_is_on_gpu(&comparison->points[i]);
    }
    comparison->lacks_gpu =
        !any_on_gpu && comparison->rules.may_have_fallen_back && klab_gate_names_gpu(comparison->rules.gate);
    for (klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        if (!any_gates && comparison->rules.gate_is_implicit && point->policy.is_unnamed)
            point->policy.gates = comparison->gates_all_instead = true;
        comparison->gating += point->policy.gates && point->has_change;
        comparison->excused += point->policy.gates && point->loss == KLAB_LOSS_METHOD && !klab_open_loss(point);
    }
}

static void estimate(const klab_verdicts *comparison, klab_compared *point) {
    const klab_side_point *base = point->sides[KLAB_BASE];
    const klab_side_point *new = point->sides[KLAB_NEW];
    const klab_evidence evidence = {.rounds = {base->rounds, new->rounds},
                                    .counts = {base->round_count, new->round_count},
                                    .is_gpu = klab_is_on_gpu(point),
                                    .took_turns = comparison->is_paired,
                                    .family = point->policy.gates ? comparison->gating : comparison->count};
    point->change = klab_change_of(&evidence, point->policy.threshold);
}

static double accepted_slowdown(const klab_compared *point) {
    const klab_rule *acceptance = point->policy.acceptances[KLAB_NO_LOSS];
    return acceptance ? acceptance->fraction : 0;
}

static void judge(klab_compared *point) {
    static const klab_verdict BY_TREND[] = {[KLAB_SAME] = KLAB_VERDICT_SAME,
                                            [KLAB_FASTER] = KLAB_VERDICT_FASTER,
                                            [KLAB_SLOWER] = KLAB_VERDICT_SLOWER,
                                            [KLAB_UNSURE] = KLAB_VERDICT_UNSURE};
    bool is_open = point->verdict == KLAB_VERDICT_UNMEASURED && point->loss != KLAB_LOSS_METHOD;
    if (point->has_change) {
        point->verdict = BY_TREND[klab_trend_of(&point->change)];
        if (point->verdict == KLAB_VERDICT_SLOWER &&
            expm1(klab_point_change(point)) <= accepted_slowdown(point) + 1e-12)
            point->verdict = KLAB_VERDICT_ACCEPTED;
        is_open = point->verdict != KLAB_VERDICT_SLOWER && klab_leaves_room(&point->change, accepted_slowdown(point));
    }
    point->fails =
        point->verdict == KLAB_VERDICT_FAILED || (point->verdict == KLAB_VERDICT_SLOWER && point->policy.gates);
    point->is_undecided = !point->fails && point->policy.gates && (is_open || klab_open_loss(point));
    /* A weaker check hides any verdict but `slower`. Once it is accepted, it hides only `same`. */
    const bool is_weaker = point->loss == KLAB_LOSS_UNCHECKED || point->loss == KLAB_LOSS_LOOSER;
    if (is_weaker && (point->policy.acceptances[point->loss] ? point->verdict == KLAB_VERDICT_SAME
                                                             : point->verdict != KLAB_VERDICT_SLOWER))
        point->verdict = point->loss == KLAB_LOSS_LOOSER ? KLAB_VERDICT_LOOSER : KLAB_VERDICT_UNCHECKED;
}

bool klab_deserves_round(const klab_compared *point) {
    return point->has_change && point->policy.gates && klab_is_open(&point->change, accepted_slowdown(point));
}

static int by_urgency(const void *left, const void *right) {
    const klab_compared *a = *(klab_compared *const *)left;
    const klab_compared *b = *(klab_compared *const *)right;
    const double differences[] = {b->fails - a->fails,
                                  b->is_undecided - a->is_undecided,
                                  (double)a->verdict - b->verdict,
                                  b->policy.gates - a->policy.gates,
                                  fabs(klab_point_change(b)) - fabs(klab_point_change(a)),
                                  (double)(a - b)};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] != 0)
            return differences[i] > 0 ? 1 : -1;
    return 0;
}

klab_status klab_compare_sides(klab_verdicts *comparison, const klab_side *sides, klab_comparison_rules rules) {
    const size_t most = sides[KLAB_BASE].count + sides[KLAB_NEW].count + 1;
    const char *pairing = klab_json_text(sides[KLAB_BASE].pairing, "id");
    klab_verdicts_free(comparison);
    *comparison =
        (klab_verdicts){.sides = sides,
                        .rules = rules,
                        .gaps = {g_string_new(NULL), g_string_new(NULL)},
                        .points = calloc(most, sizeof(klab_compared)),
                        .ranked = calloc(most, sizeof(klab_compared *)),
                        .is_paired = *pairing && strcmp(pairing, klab_json_text(sides[KLAB_NEW].pairing, "id")) == 0};
    if (!comparison->points || !comparison->ranked)
        return KLAB_OUT_OF_MEMORY;
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_gaps_describe(&sides[side].gaps, comparison->gaps[side]);
    join(comparison);
    KLAB_TRY(check_comparable(comparison));
    count_gating(comparison);
    for (size_t i = 0; i < comparison->count; i++) {
        klab_compared *point = comparison->ranked[i] = &comparison->points[i];
        if (point->has_change)
            estimate(comparison, point);
        judge(point);
        comparison->tally[point->verdict]++;
        comparison->failing += point->fails;
        comparison->undecided += point->is_undecided;
    }
    qsort(comparison->ranked, comparison->count, sizeof(klab_compared *), by_urgency);
    for (size_t i = 0; i < comparison->count; i++)
        comparison->ranked[i]->rank = i + 1;
    return klab_ok();
}

void klab_verdicts_free(klab_verdicts *comparison) {
    free(comparison->points);
    free(comparison->ranked);
    klab_text_free(&comparison->gaps[KLAB_BASE]);
    klab_text_free(&comparison->gaps[KLAB_NEW]);
    *comparison = (klab_verdicts){0};
}
