#include "harness/compare/wording.h"

#include <stdlib.h>

#include "base/device/numbers.h"
#include "harness/compare/allowance.h"
#include "harness/results/import/import.h"
#include "harness/results/manifest.h"

static void add_sensitivity(const klab_verdicts *comparison, GString *text) {
    g_autofree double *seen = g_new0(double, comparison->gating + 1);
    size_t count = 0;
    for (const klab_compared *point = comparison->points; count < comparison->gating; point++)
        if (point->has_change && point->policy.gates)
            seen[count++] = 100 * klab_smallest_seen(&point->change);
    if (count == 0)
        return;
    klab_sort(seen, count);
    g_string_append_printf(text, "The smallest slowdown that this comparison could have seen is %.1f%%",
                           seen[count / 2]);
    if (seen[count - 1] >= seen[count / 2] + 0.1)
        g_string_append_printf(text, " at the typical gating point, and %.1f%% at the noisiest", seen[count - 1]);
    g_string_append(text, ".\n");
}

void klab_add_synopsis(const klab_verdicts *comparison, GString *text) {
    add_sensitivity(comparison, text);
    g_string_append_printf(text, "%zu point%s", comparison->count, klab_plural(comparison->count));
    const char *separator = ": ";
    for (klab_verdict verdict = 0; verdict < KLAB_VERDICT_COUNT; verdict++)
        if (comparison->tally[verdict]) {
            g_string_append_printf(text, "%s%zu %s", separator, comparison->tally[verdict], klab_verdict_name(verdict));
            separator = ", ";
        }
    g_string_append(text, ".\n");
}

/* Remarks are gathered a line each. */
static void end_remark(GString *lines, GString *remark) {
    klab_text_add_printable(lines, remark->str);
    g_string_append(lines, remark->len ? "\n" : "");
    g_string_truncate(remark, 0);
}

static void remark_on_rounds(const klab_verdicts *comparison, GString *lines) {
    size_t points[KLAB_PAIRED_SAMPLES + 1] = {0};
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        points[point->change.method] += point->has_change;
        for (int side = 0; side < KLAB_SIDES && point->has_change; side++) {
            fewest = klab_min(fewest, point->sides[side]->round_count);
            most = klab_max(most, point->sides[side]->round_count);
        }
    }
    g_autofree char *count = most > fewest ? g_strdup_printf("%zu to %zu", fewest, most) : g_strdup_printf("%zu", most);
    const bool has_one_worker = json_integer_value(json_object_get(comparison->sides->pairing, "workers")) == 1;
    if (points[KLAB_PAIRED_SAMPLES])
        g_string_append_printf(lines, "The sides' samples were paired, %s, over %s round%s.\n",
                               has_one_worker ? "in one worker" : "with a worker each", count, klab_plural(most));
    if (points[KLAB_PAIRED_SAMPLES] && points[KLAB_SEVERAL_RUNS])
        g_string_append_printf(lines, "At %zu point%s they could not be, and the sides ran one after the other.\n",
                               points[KLAB_SEVERAL_RUNS], klab_plural(points[KLAB_SEVERAL_RUNS]));
    else if (points[KLAB_SEVERAL_RUNS] && comparison->is_paired)
        g_string_append_printf(lines, "The sides ran one after the other, over %s round%s.\n", count,
                               klab_plural(most));
    else if (points[KLAB_SEVERAL_RUNS])
        g_string_append_printf(lines,
                               "Drift was measured over %s runs a side. Runs that did not take turns may share a "
                               "drift that none of them shows.\n",
                               count);
    if (points[KLAB_ONE_RUN])
        g_string_append_printf(lines,
                               "One run a side cannot tell a small change from the drift between runs. At %zu point%s, "
                               "that drift is assumed to be at least %s. klab ab measures it.\n",
                               points[KLAB_ONE_RUN], klab_plural(points[KLAB_ONE_RUN]), KLAB_ALLOWANCE_WORDS);
}

static bool is_imported(const klab_side_point *point) {
    return point && klab_row_is_imported(&point->run->results, point->row);
}

static bool is_lone_time(const klab_side_point *point) {
    return is_imported(point) && point->round_count == 1 && !*klab_side_text(point, "q1_ns");
}

static void remark_on_imports(const klab_verdicts *comparison, GString *lines) {
    const char *tools[KLAB_SIDES] = {NULL, NULL};
    size_t lone_times = 0;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        for (int side = 0; side < KLAB_SIDES; side++)
            if (is_imported(point->sides[side]))
                tools[side] = klab_side_text(point->sides[side], "imported_from");
        lone_times +=
            point->has_change && (is_lone_time(point->sides[KLAB_BASE]) || is_lone_time(point->sides[KLAB_NEW]));
    }
    KLAB_LOCAL_TEXT(remark);
    if (tools[KLAB_BASE] || tools[KLAB_NEW])
        g_string_append_printf(
            remark, "Unchecked: the %s times are from %s's JSON, which does not show that any answer was right.",
            !tools[KLAB_NEW]    ? "base"
            : !tools[KLAB_BASE] ? "new"
                                : "base and new",
            tools[tools[KLAB_NEW] ? KLAB_NEW : KLAB_BASE]);
    end_remark(lines, remark);
    if (lone_times)
        g_string_append_printf(lines,
                               "At %zu point%s a file has one time and no spread, so the interval is assumed, not "
                               "measured. Use --benchmark_repetitions=9, or a folder of several files for each side.\n",
                               lone_times, klab_plural(lone_times));
}

static void remark_on_hashes(const klab_verdicts *comparison, GString *lines) {
    size_t count = 0;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++)
        count += point->has_change &&
                 (point->sides[KLAB_BASE]->has_rounded_hash || point->sides[KLAB_NEW]->has_rounded_hash);
    if (count)
        g_string_append_printf(lines,
                               "The input_hash of %zu point%s was rounded, as by a spreadsheet, so it is not known "
                               "whether both sides had the same inputs.\n",
                               count, klab_plural(count));
}

static bool is_used(const klab_verdicts *comparison, const klab_rule *rule) {
    for (size_t i = 0; i < comparison->count; i++)
        if (klab_rule_matches(rule, comparison->points[i].key))
            return true;
    return false;
}

static void add_thresholds(const klab_verdicts *comparison, GString *remark) {
    double lowest = INFINITY;
    double highest = 0;
    bool meets_floor = false;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        if (!point->has_change)
            continue;
        const double threshold = point->policy.threshold > 0
                                     ? point->policy.threshold
                                     : klab_default_threshold(point->change.method, klab_is_on_gpu(point));
        lowest = fmin(lowest, 100 * threshold);
        highest = fmax(highest, 100 * threshold);
        meets_floor |= point->change.threshold > threshold;
    }
    if (highest == 0)
        return;
    g_string_append_printf(remark, "Threshold: %g%%", lowest);
    if (highest > lowest)
        g_string_append_printf(remark, " to %g%%", highest);
    if (meets_floor)
        g_string_append_printf(remark, ", and at least %d ns", KLAB_FLOOR_NS);
    g_string_append(remark, ". ");
}

static void remark_on_gate(const klab_verdicts *comparison, GString *lines) {
    const klab_gate_file *gate = comparison->rules.gate;
    KLAB_LOCAL_TEXT(remark);
    bool all_gate = true;
    for (size_t i = 0; i < comparison->count; i++)
        all_gate &= comparison->points[i].policy.gates;
    add_thresholds(comparison, remark);
    g_string_append_printf(remark, "Gate file: %s", gate->path ? gate->path : "none");
    if (comparison->gates_all_instead)
        g_string_append(remark, ", which names none of these points");
    if (!gate->path || comparison->gates_all_instead)
        g_string_append(remark, ", so all points but the ceilings and peers gate");
    g_string_append_printf(remark, ".%s", all_gate ? "" : " A verdict in brackets does not gate.");
    end_remark(lines, remark);
    for (const klab_rule *rule = gate->rules; rule < gate->rules + gate->count; rule++)
        if (rule->kind != KLAB_RULE_ALLOW && !is_used(comparison, rule) &&
            !(rule->kind == KLAB_RULE_GATE && comparison->gates_all_instead))
            g_string_append_printf(lines, "Line %zu of the gate file matches none of these points.\n", rule->line);
}

static void remark_on_losses(const klab_verdicts *comparison, GString *lines) {
    bool is_told[KLAB_LOSSES] = {[KLAB_NO_LOSS] = true, [KLAB_LOSS_METHOD] = true};
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        if (is_told[klab_open_loss(point)])
            continue;
        is_told[point->loss] = true;
        KLAB_LOCAL_TEXT(remark);
        g_string_append_printf(remark, "If a point is meant to be %s, say so in the gate file: accept %s case=",
                               klab_loss_name(point->loss), klab_loss_name(point->loss));
        klab_text_add_escaped(remark, point->key.case_name);
        g_string_append(remark, " variant=");
        klab_text_add_escaped(remark, point->key.variant);
        g_string_append(remark, " because REASON");
        end_remark(lines, remark);
    }
}

static void remark_on_methods(const klab_verdicts *comparison, GString *lines) {
    const klab_compared *shown = NULL;
    klab_timing one;
    klab_timing other;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++)
        if (klab_methods_differ(point, &one, &other) && (!shown || klab_open_loss(point) == KLAB_LOSS_METHOD))
            shown = point;
    if (!shown || !klab_methods_differ(shown, &one, &other))
        return;
    KLAB_LOCAL_TEXT(remark);
    g_string_append(remark, "The method changed: ");
    klab_add_timing(remark, one);
    g_string_append(remark, " -> ");
    klab_add_timing(remark, other);
    g_string_append(remark, strcmp(one.flush, other.flush) != 0
                                ? ". The flush goes with the version of klab. Measure both sides with one version, or "
                                  "with --cache hot, which has no flush."
                                : ". Measure both sides with --timer cupti.");
    if (klab_open_loss(shown) == KLAB_LOSS_METHOD)
        g_string_append(remark, " To pass without these times, say so in the gate file: "
                                "accept method backend=cuda because REASON");
    end_remark(lines, remark);
}

static void remark_on_change(const char *what, const json_t *before, const json_t *after, GString *lines) {
    KLAB_LOCAL_TEXT(remark);
    if (json_is_integer(before) && json_is_integer(after) && !json_equal(before, after))
        g_string_append_printf(remark, "The %s changed: %lld -> %lld.", what, (long long)json_integer_value(before),
                               (long long)json_integer_value(after));
    if (json_string_length(before) > 0 && json_string_length(after) > 0 && !json_equal(before, after))
        g_string_append_printf(remark, "The %s changed: %s -> %s.", what, json_string_value(before),
                               json_string_value(after));
    end_remark(lines, remark);
}

/* The first run is the whole selection, where later rounds may lack a back end. */
static const json_t *first_manifest(const klab_side *side) {
    const json_t *manifest = NULL;
    for (const klab_stored_run *run = side->last_run; run; run = run->earlier)
        manifest = run->manifest ? run->manifest : manifest;
    return manifest;
}

static void remark_on_manifests(const klab_verdicts *comparison, GString *lines) {
    static const char *const FACTS[][4] = {{"driver", "devices", "cuda", "driver"},
                                           {"count of SMs", "devices", "cuda", "processors"},
                                           {"count of CPU threads", "devices", "cpu", "processors"},
                                           {"C compiler", "build", "c_compiler"},
                                           {"CUDA compiler", "build", "cuda_compiler"},
                                           {"C compiler's flags", "build", "c_flags"},
                                           {"CUDA compiler's flags", "build", "cuda_flags"},
                                           {"build type", "build", "type"},
                                           {"Python environment", "build", "python"}};
    for (size_t i = 0; i < KLAB_LENGTH(FACTS); i++) {
        const json_t *values[KLAB_SIDES];
        for (int side = 0; side < KLAB_SIDES; side++) {
            values[side] = first_manifest(&comparison->sides[side]);
            for (size_t step = 1; step < KLAB_LENGTH(*FACTS) && FACTS[i][step]; step++)
                values[side] = json_object_get(values[side], FACTS[i][step]);
        }
        remark_on_change(FACTS[i][0], values[KLAB_BASE], values[KLAB_NEW], lines);
    }
    const json_t *base = first_manifest(&comparison->sides[KLAB_BASE]);
    const json_t *new = first_manifest(&comparison->sides[KLAB_NEW]);
    if (base && new &&klab_manifest_seed(base) != klab_manifest_seed(new))
        g_string_append_printf(lines, "The seed changed: %llu -> %llu.\n", (unsigned long long)klab_manifest_seed(base),
                               (unsigned long long)klab_manifest_seed(new));
}

/* The manifest's commit is preferred, since a spreadsheet may have taken the column's for a number. */
static void add_commit(const klab_side *side, const klab_side_point *point, GString *remark) {
    const json_t *manifest = first_manifest(side);
    const char *commit =
        *klab_json_text(manifest, "commit") ? klab_json_text(manifest, "commit") : klab_side_text(point, "commit");
    g_string_append_printf(remark, "%s%s", *commit ? commit : "unknown",
                           json_is_true(json_object_get(manifest, "dirty")) && !strstr(commit, "-dirty") ? "-dirty"
                                                                                                         : "");
}

static void remark_on_commits(const klab_verdicts *comparison, const klab_compared *point, GString *lines) {
    KLAB_LOCAL_TEXT(remark);
    for (int side = 0; side < KLAB_SIDES; side++) {
        g_string_append(remark, side == KLAB_BASE ? "Commits: " : " -> ");
        add_commit(&comparison->sides[side], point->sides[side], remark);
    }
    const char *device = klab_side_text(point->sides[KLAB_NEW], "device");
    g_string_append_printf(remark, "%s%s.", *device ? ", on " : "", device);
    if (strcmp(remark->str, "Commits: unknown -> unknown.") != 0)
        end_remark(lines, remark);
}

static void remark_on_origins(const klab_verdicts *comparison, GString *lines) {
    KLAB_LOCAL_TEXT(remark);
    const klab_compared *end = comparison->points + comparison->count;
    const klab_compared *point = comparison->points;
    while (!point->sides[KLAB_BASE] || !point->sides[KLAB_NEW])
        point++;
    remark_on_commits(comparison, point, lines);
    const char *one = NULL;
    const char *other = NULL;
    while (point < end && !klab_devices_differ(point, &one, &other))
        point++;
    if (point < end)
        g_string_append_printf(remark, "The devices differ: %s and %s.", one, other);
    end_remark(lines, remark);
}

void klab_list_remarks(const klab_verdicts *comparison, GPtrArray *remarks) {
    KLAB_LOCAL_TEXT(lines);
    remark_on_origins(comparison, lines);
    remark_on_manifests(comparison, lines);
    remark_on_methods(comparison, lines);
    remark_on_imports(comparison, lines);
    remark_on_hashes(comparison, lines);
    remark_on_rounds(comparison, lines);
    remark_on_gate(comparison, lines);
    remark_on_losses(comparison, lines);
    lines->str[lines->len - 1] = '\0';
    klab_words_split(remarks, lines->str, '\n');
}
