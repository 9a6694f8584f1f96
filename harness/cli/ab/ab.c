/* klab ab: its flags, and its rounds. */
#include <stdlib.h>

#include "base/io/clock.h"
#include "base/io/values.h"
#include "harness/cli/ab/agenda.h"
#include "harness/cli/ab/kept.h"
#include "harness/cli/ab/sides.h"
#include "harness/cli/commands.h"
#include "harness/cli/compare.h"
#include "harness/results/names.h"
#include "harness/supervisor/seconds.h"
#include "harness/supervisor/variables.h"

enum { BUDGET = KLAB_COMPARE_IDS, ROUNDS, BASE_DIR, NEW_DIR, SEPARATE, OVERWRITE, QUIET, MAX_TIME, MIN_TIME, TIMER };

static const klab_flag ROUND_FLAGS[] = {
    {"--rounds", ROUNDS, "N", "every point's rounds (default 3, or 2 if --budget is short)", 0},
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
    {"--timer", TIMER, "events|cupti", "the GPU's timer, for both sides", 0},
    {0},
};

static const double BATCH_SECONDS = 10; /* For one side. Sides that run in sequence are about this far apart. */

/* A filter is one argument, and one regular expression, and neither may be very long. */
enum { MOST_FILTER_BYTES = 16000 };

typedef struct experiment {
    const klab_command_options *options;
    klab_gate_file gate;
    klab_comparison_rules rules;
    klab_round_plan plan;
    klab_kept_runs runs;
    char *id; /* Marks the two folders of runs as those of one comparison. */
    klab_verdicts comparison;
    klab_agenda agenda;
    int first_of_odd_rounds;
    size_t batch_points;
} experiment;

static void experiment_free(experiment *e) {
    klab_verdicts_free(&e->comparison);
    klab_kept_runs_close(&e->runs);
    klab_sides_close(&e->plan);
    klab_agenda_free(&e->agenda);
    g_clear_pointer(&e->plan.pairing.throttled, g_hash_table_unref);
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

static klab_status run_pair(experiment *e, size_t round, const char *filter) {
    KLAB_LOCAL_WORDS(arguments);
    list_arguments(e->options, filter, arguments);
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_side_prepare(&e->plan.sides[side], klab_kept_runs_next(&e->runs, side), arguments,
                          e->options->origin.flags);
    e->plan.first = round % 2 ? e->first_of_odd_rounds : 1 - e->first_of_odd_rounds;
    e->plan.pairing.checks_fully = round == 1;
    KLAB_TRY(klab_round_run(&e->plan));
    tell_arrangement(e);
    KLAB_LOCAL_JSON(base, klab_side_describe(&e->plan, KLAB_BASE, e->id));
    KLAB_LOCAL_JSON(new, klab_side_describe(&e->plan, KLAB_NEW, e->id));
    return klab_kept_runs_add(&e->runs, (json_t *[]){base, new});
}

static void show_progress(const experiment *e, size_t round, const char *points) {
    if (!klab_options_find(e->options, QUIET))
        fprintf(stderr, "[%.0f s] round %zu: %s\n", klab_now() - e->agenda.started, round, points);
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

static klab_status judge(experiment *e) {
    const klab_side *side = &e->runs.sides[KLAB_NEW];
    for (const klab_side_point *point = side->points; point < side->points + side->count; point++)
        if (point->round_count && point->rounds[point->round_count - 1].has_long_turn)
            klab_name_set_add(e->plan.pairing.throttled, point->name);
    return klab_compare_sides(&e->comparison, e->runs.sides, e->rules);
}

/* The names are copies, since the sides grow under the comparison while the round runs. */
static klab_status run_next_round(experiment *e, bool *goes_on) {
    KLAB_LOCAL_WORDS(names);
    const size_t round = klab_agenda_next(&e->agenda, &e->comparison, names);
    *goes_on = round > 0;
    for (size_t first = 0, count = 0; first < names->len; first += count) {
        KLAB_LOCAL_TEXT(filter);
        KLAB_LOCAL_TEXT(points);
        count = make_filter(e, names, first, filter);
        if (!(*goes_on = klab_agenda_has_time(&e->agenda, round, count))) {
            show_progress(e, round, "stopped by --budget");
            break;
        }
        if (count < names->len)
            g_string_append_printf(points, "%zu to %zu of ", first + 1, first + count);
        g_string_append_printf(points, "%u %spoint%s", names->len, round > e->agenda.first_rounds ? "open " : "",
                               names->len == 1 ? "" : "s");
        show_progress(e, round, points->str);
        const double started = klab_now();
        KLAB_TRY(run_pair(e, round, filter->str));
        klab_agenda_note_cost(&e->agenda, count, klab_now() - started);
    }
    return judge(e);
}

/* The first round is the whole selection, and shows which points each build has and what they cost. */
static klab_status run_rounds(experiment *e) {
    klab_agenda_start(&e->agenda);
    e->first_of_odd_rounds = g_random_boolean();
    e->plan.pairing.throttled = klab_name_set_new();
    show_progress(e, 1, "all points");
    KLAB_TRY(run_pair(e, 1, NULL));
    tell_of_missing_gpu(e);
    KLAB_TRY(judge(e));
    const double seconds = klab_now() - e->agenda.started;
    klab_agenda_note_cost(&e->agenda, e->comparison.count, seconds);
    e->batch_points = (size_t)ceil((double)e->comparison.count / fmax(1, ceil(seconds / KLAB_SIDES / BATCH_SECONDS)));
    for (bool goes_on = true; goes_on;)
        KLAB_TRY(run_next_round(e, &goes_on));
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
    int64_t first_rounds = KLAB_DEFAULT_ROUNDS;
    if (rounds)
        KLAB_TRY(klab_parse_bounded("--rounds", rounds, KLAB_FEWEST_ROUNDS, 1000, &first_rounds));
    e->agenda = (klab_agenda){.first_rounds = (size_t)first_rounds, .rounds_are_given = rounds};
    if (budget)
        KLAB_TRY(klab_parse_seconds("--budget", budget, false, &e->agenda.budget));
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
