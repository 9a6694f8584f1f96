#include "harness/tune/findings.h"

#include <inttypes.h>

#include "base/device/numbers.h"
#include "base/io/columns.h"
#include "harness/report/duration.h"
#include "harness/results/rows.h"

static const double FAR_BEHIND = 0.05;

static double time_of(const klab_space *space, size_t index) {
    return klab_candidate_time(&space->candidates[index]);
}

/* `auto` and the variant that it chose are the same work, whatever the timings say. */
static bool is_defaults_twin(const klab_space *space, klab_finding finding) {
    return finding.best && strcmp(space->configs[finding.best].label, space->configs[0].label) == 0;
}

static bool beats_default(const klab_space *space, klab_finding finding) {
    return finding.best &&
           (space->candidates[0].has_failed || (finding.is_better && !is_defaults_twin(space, finding)));
}

/* SIZE_MAX if nothing ran. */
static size_t winner_of(const klab_space *space, klab_finding finding) {
    if (space->count == 0)
        return SIZE_MAX;
    return beats_default(space, finding) ? finding.best : space->candidates[0].has_failed ? SIZE_MAX : 0;
}

static void add_time(GString *text, double ns) {
    klab_add_duration(text, ns, 4);
}

static void add_name(GString *text, const klab_config *config) {
    const char *variant = config->point.variant->name;
    const size_t length = strlen(variant);
    const bool is_own = strncmp(config->label, variant, length) == 0 && strchr(" ", config->label[length]);
    g_string_append_printf(text, "%s%s%s", is_own ? "" : variant, is_own ? "" : ": ", config->label);
}

/* With the knobs as they were settled, so that the flags still mean the same after the defaults have changed. */
static void add_flags(GString *text, const klab_config *config) {
    const klab_variant *variant = config->point.variant;
    g_string_append(text, "--variant ");
    klab_text_add_shell_word(text, variant->name);
    if (*config->point.block_text)
        g_string_append_printf(text, " --block %s", config->point.block_text);
    for (size_t i = 0; i < klab_variant_knob_count(variant); i++) {
        if (!klab_has_value(variant, config->knobs, i))
            continue;
        KLAB_LOCAL_TEXT(setting);
        g_string_append_printf(setting, "%s=%" PRId64, variant->knobs[i].name, config->knobs[i]);
        g_string_append(text, " --knob ");
        klab_text_add_shell_word(text, setting->str);
    }
}

static void add_margin(GString *text, const klab_space *space, klab_finding finding) {
    if (isnan(finding.margin))
        return;
    if (is_defaults_twin(space, finding))
        g_string_append(text, ", no better than the default, which chose it");
    else if (finding.is_better)
        g_string_append_printf(text, ", %.1f%% faster than the default", 100 * finding.margin);
    else if (finding.margin < -FAR_BEHIND)
        g_string_append_printf(text, ", no better than the default: it takes %.1f%% longer",
                               100 / (1 + finding.margin) - 100);
    else
        g_string_append_printf(text, ", no better than the default (%+.1f%%)", 100 * finding.margin);
}

static void add_line(GString *text, const char *title, GString *words) {
    g_string_append(text, title);
    klab_text_add_printable(text, words->str);
    g_string_append(text, "\n");
    g_string_truncate(words, 0);
}

static void add_config(GString *words, const klab_space *space, size_t index) {
    const klab_config *config = &space->configs[index];
    add_name(words, config);
    if (space->candidates[index].has_failed) {
        g_string_append_printf(words, ", %s: %s", klab_grade_name(config->grade), config->reason);
        return;
    }
    g_string_append_printf(words, config->grade == KLAB_UNCHECKED ? ", unchecked, " : ", ");
    add_time(words, time_of(space, index));
}

static size_t count_tried(const klab_space *space) {
    size_t tried = 0;
    for (size_t i = 0; i < space->count; i++)
        tried += space->candidates[i].stage != KLAB_UNTRIED;
    return tried;
}

static bool did_not_compile(const klab_config *config) {
    return config->grade == KLAB_SKIPPED && g_str_has_prefix(config->reason, KLAB_DID_NOT_COMPILE);
}

static void add_counts(GString *words, const klab_space *space) {
    size_t counts[KLAB_GRADE_COUNT] = {0};
    size_t uncompiled = 0;
    for (size_t i = 0; i < space->count; i++)
        ++*(did_not_compile(&space->configs[i]) ? &uncompiled : &counts[space->configs[i].grade]);
    g_string_append_printf(words, "%zu of %zu candidates", count_tried(space), space->count);
    for (klab_grade grade = KLAB_SKIPPED; grade < KLAB_GRADE_COUNT; grade++)
        if (counts[grade])
            g_string_append_printf(words, ", %zu %s", counts[grade], klab_grade_name(grade));
    if (uncompiled)
        g_string_append_printf(words, ", %zu did not compile", uncompiled);
    if (space->constrained)
        g_string_append_printf(words, "; %zu more break%s a constraint", space->constrained,
                               space->constrained == 1 ? "s" : "");
    if (space->refused)
        g_string_append_printf(words, "; %zu more cannot launch", space->refused);
    if (count_tried(space) < space->count)
        g_string_append(words, "; a larger --budget tries more");
}

void klab_tuning_describe(const klab_scheduled_problem *problem, const klab_space *space, klab_finding finding,
                          GString *text) {
    KLAB_LOCAL_TEXT(words);
    g_string_append_printf(words, "%s%s%s (%s)", problem->entry->spec.name, *problem->params ? " " : "",
                           problem->params, klab_backend_name(problem->backend));
    add_line(text, "", words);
    if (space->count > 0) {
        add_config(words, space, KLAB_DEFAULT_CANDIDATE);
        add_line(text, "  default  ", words);
    }
    if (finding.best) {
        add_config(words, space, finding.best);
        add_margin(words, space, finding);
        add_line(text, beats_default(space, finding) ? "  winner   " : "  best     ", words);
    } else if (space->count <= 1 && klab_failed(space->first_refusal)) {
        g_string_append(words, space->first_refusal.message);
        add_line(text, "  refused  ", words);
    }
    /* A user who searches one variant wants its best flags, even where `auto` knows a faster one. */
    const bool shows_best = finding.best && space->candidates[finding.best].group != space->candidates[0].group;
    const size_t shown = shows_best ? finding.best : winner_of(space, finding);
    if (shown != SIZE_MAX) {
        add_flags(words, &space->configs[shown]);
        add_line(text, shown == 0 && finding.best ? "  keep     " : "  flags    ", words);
    }
    add_counts(words, space);
    add_line(text, "  tried    ", words);
    /* A slip in the source can take every candidate, so the compiler is heard once. */
    for (size_t i = 1; i < space->count; i++) {
        if (did_not_compile(&space->configs[i])) {
            add_config(words, space, i);
            add_line(text, "  such as  ", words);
            break;
        }
    }
}

static void add_row(GString *csv, const klab_space *space, size_t index, klab_finding finding, const char *device) {
    static const char *const STAGES[] = {"", "screening", "finals", "confirmation"};
    const klab_config *config = &space->configs[index];
    const klab_candidate *candidate = &space->candidates[index];
    const klab_key key = klab_point_key(&config->point);
    const bool has_won = index == winner_of(space, finding);
    const char *const cells[] = {key.case_name,
                                 key.variant,
                                 key.backend,
                                 key.params,
                                 key.block,
                                 key.knobs,
                                 key.cache,
                                 config->label,
                                 candidate->stage == KLAB_UNTRIED ? "untried" : klab_grade_name(config->grade),
                                 config->reason,
                                 STAGES[candidate->stage],
                                 index == 0 ? "1" : "0",
                                 has_won ? "1" : "0"};
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++)
        klab_csv_text(csv, cells[i]);
    klab_csv_number(csv, time_of(space, index), 7);
    for (klab_stage stage = KLAB_SCREENING; stage <= KLAB_CONFIRMATION; stage++)
        klab_csv_number(csv, candidate->has_failed ? NAN : candidate->times[stage], 7);
    const bool has_margin = index && index == finding.best && !is_defaults_twin(space, finding);
    klab_csv_number(csv, has_margin ? 100 * finding.margin : NAN, 4);
    klab_csv_text(csv, device);
    klab_csv_end_row(csv);
}

void klab_tuning_add_rows(const klab_space *space, klab_finding finding, const char *device, GString *csv) {
    if (csv->len == 0) {
        g_string_append(csv, "case,variant,backend,params,block,knobs,cache,settings,status,reason,stage,is_default,"
                             "is_winner,median_ns,screening_ns,finals_ns,confirmation_ns,margin_pct,device,");
        klab_csv_end_row(csv);
    }
    for (size_t i = 0; i < space->count; i++)
        add_row(csv, space, i, finding, device);
}

static const char *const TITLES[] = {"case", "problem", "default", "time", "winner", "time", "margin", "tried"};

void klab_tuning_summary_add(klab_tuning_summary *summary, const klab_space *space, klab_finding finding) {
    if (space->count == 0)
        return;
    for (size_t i = 0; i < KLAB_LENGTH(TITLES) && summary->problems == 0; i++)
        klab_words_add(summary->cells, TITLES[i]);
    const bool has_default = !space->candidates[0].has_failed;
    const bool is_beaten = beats_default(space, finding);
    const double margin = is_beaten && has_default ? finding.margin : 0;
    summary->problems++;
    summary->compared += has_default;
    summary->far_behind += margin > FAR_BEHIND;
    summary->largest_margin = fmax(summary->largest_margin, margin);

    GString *cells[KLAB_LENGTH(TITLES)];
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++)
        cells[i] = g_string_new(NULL);
    g_string_append(cells[0], space->configs->point.problem.entry->spec.name);
    g_string_append(cells[1], space->configs->point.problem.params);
    add_name(cells[2], space->configs);
    if (has_default)
        add_time(cells[3], time_of(space, 0));
    else
        g_string_append(cells[3], klab_grade_name(space->configs->grade));
    g_string_append(cells[4], is_beaten ? space->configs[finding.best].label : has_default ? "the default" : "none");
    if (is_beaten)
        add_time(cells[5], time_of(space, finding.best));
    if (margin > 0)
        g_string_append_printf(cells[6], "%.1f%%", 100 * margin);
    g_string_append_printf(cells[7], "%zu/%zu", count_tried(space), space->count);
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++)
        g_ptr_array_add(summary->cells, g_string_free(cells[i], false));
}

void klab_tuning_summary_format(const klab_tuning_summary *summary, GString *text) {
    if (summary->problems < 2)
        return;
    g_string_append(text, "\n");
    klab_columns_format(summary->cells, "lllrlrrr", text);
    g_string_append_printf(text, "The default is within %.0f%% of the winner in %zu of %zu problems", 100 * FAR_BEHIND,
                           summary->compared - summary->far_behind, summary->problems);
    g_string_append_printf(text, summary->largest_margin > 0 ? "; the largest margin is %.1f%%.\n" : ".\n",
                           100 * summary->largest_margin);
}
