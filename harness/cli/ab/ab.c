/* klab ab: decides which points get another round, and when to stop. */
#include <stdlib.h>

#include "base/io/clock.h"
#include "base/io/values.h"
#include "harness/cli/ab/kept.h"
#include "harness/cli/ab/sides.h"
#include "harness/cli/commands.h"
#include "harness/cli/compare.h"
#include "harness/supervisor/seconds.h"
#include "harness/supervisor/variables.h"

enum { BUDGET = KLAB_COMPARE_IDS, ROUNDS, BASE_DIR, NEW_DIR, SEPARATE, OVERWRITE, QUIET, MAX_TIME, MIN_TIME };

static const klab_flag ROUND_FLAGS[] = {
    {"--rounds", ROUNDS, "N", "the rounds that every point gets (default 3)", 0},
    {"--budget", BUDGET, "SECONDS", "when to stop adding rounds (default: twice the first rounds' time, or 60)", 0},
    {"--base-dir", BASE_DIR, "DIR", "compile and run the base side in this folder", 0},
    {"--new-dir", NEW_DIR, "DIR", "the same for the new side", 0},
    {"--separate-workers", SEPARATE, NULL, "never load both sides into one process", 0},
    {"--overwrite", OVERWRITE, NULL, "replace the rounds in DIR/base and DIR/new", 0},
    {"--quiet", QUIET, NULL, "no progress", 'q'},
    {0},
};

/* These and klab_point_flags go to both builds, and only if they were given: an older build may lack one. */
static const klab_flag PASSED_FLAGS[] = {
    {"--max-time", MAX_TIME, "SECONDS", "the wall cap on a point's sampling, in each round", 0},
    {"--benchmark_min_time", MIN_TIME, "0.5s|100x", "sample for at least this long, or exactly this many times", 0},
    {0},
};

static const double LEAST_DEFAULT_BUDGET = 60;
static const double BATCH_SECONDS = 10; /* For one side. Sides that run in sequence are about this far apart. */

/* A filter is one argument, and one regular expression, and neither may be very long. */
enum { DEFAULT_ROUNDS = 3, FEWEST_ROUNDS = 2, MOST_ROUNDS = 40, MOST_FILTER_BYTES = 16000 };

typedef struct experiment {
    const klab_command_options *options;
    klab_gate_file gate;
    klab_comparison_rules rules;
    klab_round_plan plan;
    klab_kept_runs runs;
    char *id; /* Marks the two folders of runs as those of one comparison. */
    klab_verdicts comparison;
    int64_t first_rounds;
    bool rounds_are_given;
    double budget; /* 0 until the default is known. */
    double started;
    double pair_seconds, pair_points; /* Of the latest pair. */
    size_t batch_points;
} experiment;

static void experiment_free(experiment *e) {
    klab_verdicts_free(&e->comparison);
    klab_kept_runs_close(&e->runs);
    klab_sides_close(&e->plan);
    g_free(e->id);
    klab_gate_file_free(&e->gate);
}

/* Our own `filter` names points of the user's shard and filter, so it stands for both. */
static void list_arguments(const klab_command_options *options, const char *filter, GPtrArray *arguments) {
    for (size_t i = 0; i < options->given->len; i++) {
        const klab_given *given = &g_array_index(options->given, klab_given, i);
        const char *name = klab_flag_name(given->id < KLAB_SELECTION_IDS ? klab_selection_flags
                                          : given->id < KLAB_OWN_FLAGS   ? klab_point_flags
                                                                         : PASSED_FLAGS,
                                          given->id);
        if (!name || (filter && (strcmp(name, "--shard") == 0 || strcmp(name, "--benchmark_filter") == 0)))
            continue;
        klab_words_add(arguments, name);
        klab_words_add(arguments, given->value);
    }
    if (filter) {
        klab_words_add(arguments, "--benchmark_filter");
        klab_words_add(arguments, filter);
    }
    const char *regex = options->selection.regex;
    if (regex) /* It must not look like a flag. */
        g_ptr_array_add(arguments, g_strdup_printf(*regex == '-' ? "(%s)" : "%s", regex));
}

/* What the sides print is not shown, but for this. */
static void tell_of_missing_gpu(const experiment *e) {
    const char *no_gpu = strstr(e->plan.output->str, "No GPU (");
    if (no_gpu)
        fprintf(stderr, "%.*s\n", (int)strcspn(no_gpu, "\n"), no_gpu);
}

static void tell_arrangement(experiment *e) {
    const char *how = e->plan.arrangement == KLAB_IN_SEQUENCE ? "run one after the other" : "get a worker each";
    if (e->plan.reason && !klab_options_find(e->options, QUIET))
        fprintf(stderr, "The sides %s, since %s.\n", how, e->plan.reason);
    e->plan.reason = NULL;
}

static klab_status run_pair(experiment *e, const char *filter, size_t points) {
    KLAB_LOCAL_WORDS(arguments);
    list_arguments(e->options, filter, arguments);
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_side_prepare(&e->plan.sides[side], klab_kept_runs_next(&e->runs, side), arguments,
                          e->options->origin.flags);
    const double started = klab_now();
    KLAB_TRY(klab_round_run(&e->plan));
    tell_arrangement(e);
    e->pair_seconds = klab_now() - started;
    e->pair_points = (double)points;
    KLAB_LOCAL_JSON(base, klab_side_describe(&e->plan, KLAB_BASE, e->id));
    KLAB_LOCAL_JSON(new, klab_side_describe(&e->plan, KLAB_NEW, e->id));
    return klab_kept_runs_add(&e->runs, (json_t *[]){base, new});
}

static void show_progress(const experiment *e, int64_t round, const char *points) {
    if (!klab_options_find(e->options, QUIET))
        fprintf(stderr, "[%.0f s] round %lld: %s\n", klab_now() - e->started, (long long)round, points);
}

/* Starting two processes takes its time however few the points, so only half of the cost is taken to shrink. */
static bool fits_budget(const experiment *e, int64_t round, size_t points) {
    if (round <= (e->rounds_are_given ? e->first_rounds : FEWEST_ROUNDS) || e->budget == 0)
        return true;
    const double share = (double)points / e->pair_points;
    return klab_now() - e->started + e->pair_seconds * fmax(share, (1 + share) / 2) <= e->budget;
}

/* The names are copied, since the sides grow under the comparison while the round runs. */
static void choose_points(const experiment *e, int64_t round, GPtrArray *names) {
    for (size_t i = 0; i < e->comparison.count; i++) {
        const klab_compared *point = &e->comparison.points[i];
        if (round <= e->first_rounds ? point->has_change && !klab_is_ceiling(point->key.case_name)
                                     : round <= MOST_ROUNDS && klab_deserves_round(point))
            klab_words_add(names, point->name);
    }
}

static size_t make_filter(const experiment *e, const GPtrArray *names, size_t first, GString *filter) {
    size_t count = 0;
    for (; first + count < names->len && count < e->batch_points && filter->len < MOST_FILTER_BYTES; count++) {
        g_string_append(filter, count ? "|" : "^(");
        klab_add_literal_pattern(filter, klab_word(names, first + count));
    }
    g_string_append(filter, ")$");
    return count;
}

static klab_status run_round(experiment *e, int64_t round, bool *goes_on) {
    KLAB_LOCAL_WORDS(names);
    choose_points(e, round, names);
    *goes_on = names->len > 0;
    e->plan.first = 1 - e->plan.first;
    for (size_t first = 0, count = 0; first < names->len; first += count) {
        KLAB_LOCAL_TEXT(filter);
        KLAB_LOCAL_TEXT(points);
        count = make_filter(e, names, first, filter);
        if (!(*goes_on = fits_budget(e, round, count)))
            break;
        if (count < names->len)
            g_string_append_printf(points, "%zu to %zu of ", first + 1, first + count);
        g_string_append_printf(points, "%u %spoint%s", names->len, round > e->first_rounds ? "open " : "",
                               names->len == 1 ? "" : "s");
        show_progress(e, round, points->str);
        KLAB_TRY(run_pair(e, filter->str, count));
    }
    if (!*goes_on && names->len > 0)
        show_progress(e, round, "stopped by --budget");
    return klab_compare_sides(&e->comparison, e->runs.sides, e->rules);
}

/* The first round is the whole selection, and shows which points each build has and what they cost. */
static klab_status run_rounds(experiment *e) {
    e->started = klab_now();
    show_progress(e, 1, "all points");
    e->plan.first = g_random_boolean();
    e->plan.pairing.checks_fully = true;
    KLAB_TRY(run_pair(e, NULL, 0));
    e->plan.pairing.checks_fully = false;
    tell_of_missing_gpu(e);
    KLAB_TRY(klab_compare_sides(&e->comparison, e->runs.sides, e->rules));
    e->pair_points = (double)e->comparison.count;
    const double batches = ceil(e->pair_seconds / KLAB_SIDES / BATCH_SECONDS);
    e->batch_points = (size_t)ceil(e->pair_points / fmax(1, batches));
    bool goes_on = true;
    for (int64_t round = 2; goes_on; round++) {
        if (round > e->first_rounds && e->budget == 0)
            e->budget = fmax(LEAST_DEFAULT_BUDGET, 2 * (klab_now() - e->started));
        KLAB_TRY(run_round(e, round, &goes_on));
    }
    return klab_ok();
}

static klab_status read_flags(experiment *e) {
    const char *rounds = klab_flag_value(e->options, ROUNDS);
    const char *budget = klab_flag_value(e->options, BUDGET);
    if (e->options->operands->len != KLAB_SIDES)
        return KLAB_FAIL(KLAB_INVALID, "ab takes two programs, modules or source files: BASE and NEW");
    const char *regex = e->options->selection.regex;
    if (regex && klab_names_module(regex))
        return KLAB_FAIL(KLAB_INVALID,
                         "ab takes one file for each side, and %s is a third; a file that both sides need follows --",
                         regex);
    e->rounds_are_given = rounds;
    e->first_rounds = DEFAULT_ROUNDS;
    if (rounds)
        KLAB_TRY(klab_parse_bounded("--rounds", rounds, FEWEST_ROUNDS, 1000, &e->first_rounds));
    if (budget)
        KLAB_TRY(klab_parse_seconds("--budget", budget, false, &e->budget));
    KLAB_TRY(klab_read_rules(e->options, &e->gate, &e->rules));
    e->rules.may_have_fallen_back = !e->options->selection.backends;
    return klab_ok();
}

/* As `run` would read it from the flags that it is passed. */
static klab_status read_sampling_budget(experiment *e) {
    KLAB_LOCAL_WORDS(arguments);
    KLAB_SCOPED(klab_options_free) klab_command_options of_run = {0};
    list_arguments(e->options, NULL, arguments);
    KLAB_TRY(
        klab_options_parse(&of_run, &klab_run_command.syntax, (int)arguments->len, (char *const *)arguments->pdata));
    e->plan.pairing.budget = of_run.budget;
    return klab_ok();
}

static klab_status tell_what_is_kept(const experiment *e, klab_status status) {
    KLAB_LOCAL_TEXT(folder);
    klab_text_add_shell_word(folder, e->runs.folder.path->str);
    if (e->comparison.failing + e->comparison.gating == 0)
        return status;
    return KLAB_FAIL(status.code, "%s; the finished rounds are kept, and `compare %s/base %s/new` judges them",
                     status.message, folder->str, folder->str);
}

static klab_status command_ab(klab_invocation *invocation, const klab_command_options *options) {
    KLAB_SCOPED(experiment_free)
    experiment e = {.options = options, .plan.interrupt = invocation->interrupt, .id = g_uuid_string_random()};
    KLAB_TRY(read_flags(&e));
    setenv("KLAB_SHARD", "none", 1); /* Under srun or mpirun, each round would otherwise take itself for a shard. */
    klab_variables_clear();          /* They reach both builds as flags, or neither: an older build ignores most. */
    setenv("KLAB_CEILINGS", "0", 1);
    KLAB_TRY(read_sampling_budget(&e));
    const char *const directories[] = {klab_flag_value(options, BASE_DIR), klab_flag_value(options, NEW_DIR)};
    KLAB_TRY(klab_sides_open(&e.plan, options, directories, klab_options_find(options, QUIET)));
    if (klab_options_find(options, SEPARATE)) {
        e.plan.arrangement = KLAB_WORKER_EACH;
        e.plan.reason = NULL;
    }
    KLAB_TRY(klab_kept_runs_open(&e.runs, klab_flag_value(options, KLAB_COMPARE_OUT),
                                 klab_options_find(options, OVERWRITE)));
    const klab_status status = run_rounds(&e);
    if (e.plan.new_side_died)
        invocation->exit_status = KLAB_EXIT_FAILED;
    if (klab_failed(status))
        return tell_what_is_kept(&e, status);
    return klab_present_comparison(invocation, options, &e.comparison, e.runs.folder.path->str);
}

const klab_command klab_ab_command = {
    .name = "ab",
    .operands = "BASE NEW",
    .about = "time two source files, modules or programs against each other; a REGEX of cases may follow",
    .example = "ab old/saxpy.cu saxpy.cu -a n=2^20 --out verdict",
    .run = command_ab,
    .syntax = {.tables = {klab_selection_flags, ROUND_FLAGS, PASSED_FLAGS, klab_point_flags, klab_comparison_flags,
                          klab_help_flags},
               .leading_operands = KLAB_SIDES},
};
