/* klab tune: searches each problem's variants, shapes and knobs, with the worker checking and timing each candidate. */
#include <unistd.h>

#include "base/io/clock.h"
#include "base/io/files.h"
#include "base/io/names.h"
#include "harness/cli/commands.h"
#include "harness/supervisor/seconds.h"
#include "harness/sweep/points.h"
#include "harness/tune/findings.h"

enum { BUDGET = KLAB_OWN_FLAGS, OUT, REPORT };

static const klab_flag FLAGS[] = {
    {"--budget", BUDGET, "SECONDS", "for screening one problem's candidates (default 5); the finals take longer too",
     0},
    {"--out", OUT, "DIR", "write every candidate's figures to DIR/" KLAB_TUNING_FILE, 'o'},
    {"--report", REPORT, NULL, "draw them afterwards, in DIR/plots", 0},
    {0},
};

static const double DEFAULT_BUDGET = 5;

/* A measurement samples for this share of the budget, within these bounds in seconds. It takes at least three
 * samples. */
typedef struct duration_rule {
    double share, least, most;
} duration_rule;

static const duration_rule SCREENING_DURATION = {0.001, 0.001, 0.01}, FINAL_DURATION = {0.01, 0.004, 0.1};

enum { FAILURES_SHOWN = 5 }; /* For one variant of a problem. A fault often takes all its candidates. */

typedef struct tuner {
    klab_command_options options; /* The supervisor's, whose `budget` each measurement sets. */
    klab_supervisor supervisor;
    klab_link second_link;
    double budget;
    GString *path, *csv;
    klab_tuning_summary summary;
    size_t failures, unshown;
    bool has_searched;
    klab_space *space;
} tuner;

static void tuner_close(tuner *t) {
    klab_link_close(&t->second_link);
    klab_supervisor_close(&t->supervisor);
    klab_text_free(&t->path);
    klab_text_free(&t->csv);
    g_clear_pointer(&t->summary.cells, g_ptr_array_unref);
}

static void note_failure(tuner *t, klab_config *config, const klab_outcome *outcome) {
    KLAB_LOCAL_TEXT(reason);
    g_string_append(reason, outcome->reason);
    klab_schedule_intern(&t->space->points, reason, &config->reason);
    if (outcome->grade < KLAB_WRONG)
        return;
    size_t alike = 0;
    for (const klab_config *other = t->space->configs; other < t->space->configs + t->space->count; other++)
        alike += other->point.variant == config->point.variant && other->grade >= KLAB_WRONG;
    t->failures++;
    t->unshown += alike > FAILURES_SHOWN;
    if (alike > FAILURES_SHOWN)
        return;

    /* The note's command must run this one point, and `tune` would search the knobs that it leaves open. */
    const klab_invocation *invocation = t->supervisor.invocation;
    char *const as_run[] = {invocation->argv[0], "run", NULL};
    t->supervisor.invocation = &(klab_invocation){.argv = as_run, .catalog = invocation->catalog};
    klab_supervisor_note_failure(&t->supervisor, &config->point, outcome->grade, outcome->reason, outcome->inputs);
    t->supervisor.invocation = invocation;
}

static double seconds_for(const tuner *t, duration_rule rule) {
    return fmin(fmax(rule.share * t->budget, rule.least), rule.most);
}

/* Compiling is no part of the budget. Only screening has compilers at work beside it. */
static klab_status await_compilers(tuner *t, const klab_point *point, klab_stage stage) {
    klab_supervisor *supervisor = &t->supervisor;
    klab_rebuild unused;
    if (stage != KLAB_SCREENING || point->problem.backend == KLAB_CPU)
        KLAB_TRY(klab_rebuilder_finish(supervisor->rebuilder));
    return klab_rebuilder_get(supervisor->rebuilder, point, &supervisor->devices[point->problem.backend].device,
                              &unused);
}

/* Compilers would slow a candidate on the CPU, so there the two take turns. */
static klab_status prepare(void *context, const size_t *ranked, size_t count, size_t *chosen) {
    tuner *t = context;
    g_autofree const klab_point **points = g_new(const klab_point *, count);
    bool needs_rebuild = false;
    for (size_t i = 0; i < count; i++) {
        points[i] = &t->space->configs[ranked[i]].point;
        needs_rebuild = needs_rebuild || points[i]->macros;
    }
    if (!needs_rebuild)
        return klab_ok();
    klab_progress_show(&t->supervisor.progress, t->supervisor.done, points[0]->name);
    return klab_rebuilder_first_ready(t->supervisor.rebuilder, points, count, points[0]->problem.backend == KLAB_CUDA,
                                      chosen);
}

static klab_status measure(void *context, size_t candidate, klab_stage stage, klab_measurement *measurement) {
    tuner *t = context;
    klab_config *config = &t->space->configs[candidate];
    const duration_rule length = stage == KLAB_SCREENING ? SCREENING_DURATION : FINAL_DURATION;
    t->options.budget = (klab_budget){.max_time = seconds_for(t, length)};
    klab_reply reply;
    klab_outcome *outcome = &reply.outcome;
    KLAB_TRY(await_compilers(t, &config->point, stage));
    const double started = klab_now();
    KLAB_TRY(klab_supervisor_ask(&t->supervisor, &config->point, KLAB_MEASURE_POINT, &reply));
    *measurement = (klab_measurement){.time = NAN, .spent = klab_now() - started};
    config->grade = outcome->grade;
    if (stage == KLAB_SCREENING)
        klab_supervisor_note_checks(&t->supervisor, &config->point, outcome);
    if (!klab_has_time(outcome->grade)) {
        note_failure(t, config, outcome);
        return klab_ok();
    }
    klab_sort(outcome->samples, outcome->sample_count);
    measurement->time =
        fmax(1, klab_quantile(outcome->samples, outcome->sample_count, 0.5)); /* A coarse clock can give 0. */
    return klab_ok();
}

/* Variants that set themselves up may keep that in static variables, so two such of one build get a worker each. */
static klab_status pair(void *context, const size_t *candidates, klab_pairs *pairs) {
    tuner *t = context;
    klab_config *configs[] = {&t->space->configs[candidates[0]], &t->space->configs[candidates[1]]};
    KLAB_TRY(klab_rebuilder_finish(t->supervisor.rebuilder));
    klab_supervisor other = t->supervisor;
    if (configs[0]->point.variant->open && configs[1]->point.variant->open &&
        g_strcmp0(configs[0]->point.macros, configs[1]->point.macros) == 0) {
        const klab_request describe = {.task = KLAB_DESCRIBE_DEVICE,
                                       .backend = configs[0]->point.problem.backend,
                                       .device = t->options.selection.device};
        klab_reply reply;
        other.link = &t->second_link;
        if (klab_failed(klab_link_ask(other.link, &describe, &reply))) { /* The GPU may admit only one process. */
            pairs->states[0] = pairs->states[1] = KLAB_POINT_NOT_OPEN;
            pairs->count = 0;
            return klab_ok();
        }
    }
    g_autofree klab_local_point *points = g_new0(klab_local_point, KLAB_PAIR);
    for (size_t place = 0; place < KLAB_PAIR; place++) {
        points[place].supervisor = place ? &other : &t->supervisor;
        points[place].point = &configs[place]->point;
    }
    const klab_partner partners[] = {{klab_local_point_ask, &points[0]}, {klab_local_point_ask, &points[1]}};
    const double seconds = seconds_for(t, FINAL_DURATION);
    KLAB_TRY(klab_take_turns(partners, (klab_instruction){.checks_fully = true},
                             (klab_budget){.max_time = seconds, .min_time = seconds}, pairs));
    for (size_t place = 0; place < KLAB_PAIR; place++) {
        if (pairs->states[place] == KLAB_POINT_LACKED_MEMORY) {
            klab_link_close(&t->second_link);
            klab_process_close(&t->supervisor.link->process);
        }
        if (pairs->states[place] == KLAB_POINT_ENDED) {
            configs[place]->grade = points[place].reply.outcome.grade;
            note_failure(t, configs[place], &points[place].reply.outcome);
        }
    }
    return klab_ok();
}

static klab_status extend(klab_search *search) {
    klab_space *space = ((tuner *)search->context)->space;
    const klab_status status = klab_space_extend(space);
    search->candidates = space->candidates;
    search->count = space->count;
    return status;
}

static klab_status tune_problem(tuner *t, const klab_point *points, size_t count) {
    const klab_device *device = &t->supervisor.devices[points->problem.backend].device;
    KLAB_SCOPED(klab_space_free) klab_space space = {.can_rebuild = !klab_why_not_rebuilt(t->supervisor.rebuilder)};
    KLAB_LOCAL_TEXT(text);
    klab_finding finding;
    KLAB_TRY(klab_space_build(&space, points, count, &t->options.selection, device));
    t->space = &space;
    const bool is_gpu = device->backend == KLAB_CUDA;
    klab_search search = {space.candidates, space.count, t->budget, measure, pair, is_gpu, t, extend, prepare};
    const klab_status searched = klab_search_run(&search, &finding);
    klab_link_close(&t->second_link);
    t->space = NULL;
    KLAB_TRY(searched);
    t->has_searched |= finding.best || (space.has_selected_default && !space.candidates->has_failed);

    if (t->path->len) {
        klab_tuning_add_rows(&space, finding, device->name, t->csv);
        KLAB_TRY(klab_file_write(t->path->str, t->csv));
    }
    klab_tuning_describe(&points->problem, &space, finding, text);
    klab_progress_clear(&t->supervisor.progress);
    printf("%s%s", t->supervisor.done ? "\n" : "", text->str);
    fflush(stdout);
    klab_tuning_summary_add(&t->summary, &space, finding);
    return klab_ok();
}

static klab_status tune_problems(tuner *t) {
    const klab_schedule *schedule = &t->supervisor.schedule;
    size_t problems = 0;
    for (size_t first = 0; first < schedule->count; first = klab_schedule_problem_end(schedule, first))
        problems++;
    t->supervisor.progress = klab_progress_start(t->options.quiet ? NULL : stderr, problems);
    for (size_t first = 0, end = 0; first < schedule->count; first = end, t->supervisor.done++) {
        end = klab_schedule_problem_end(schedule, first);
        KLAB_TRY(tune_problem(t, schedule->points + first, end - first));
    }
    return klab_ok();
}

/* Finding out now spares a search whose figures could not be written. */
static klab_status prepare_output(const klab_given *out, GString *path) {
    if (!out)
        return klab_ok();
    KLAB_TRY(klab_make_folder(out->value));
    klab_path_join(path, out->value, KLAB_TUNING_FILE);
    return access(out->value, W_OK) == 0 ? klab_ok() : klab_file_error("write in", out->value);
}

static void note_fixed_knobs(const klab_supervisor *supervisor, GString *text) {
    const char *reason = klab_why_not_rebuilt(supervisor->rebuilder);
    KLAB_LOCAL_WORDS(names);
    for (size_t i = 0; reason && i < supervisor->schedule.count; i++) {
        const klab_variant *variant = supervisor->schedule.points[i].variant;
        for (size_t knob = 0; knob < klab_compiled_knob_count(variant); knob++)
            klab_names_add(names, variant->compiled_knobs[knob].name);
    }
    if (names->len == 0)
        return;
    g_string_append_printf(text, "Not tuned, since klab cannot compile %s:", reason);
    klab_text_add_shell_words(text, names);
    g_string_append(text, ". Name the source files of the cases, without a `main`.\n");
}

static klab_status command_tune(klab_invocation *invocation, const klab_command_options *options) {
    KLAB_SCOPED(tuner_close)
    tuner t = {.options = *options,
               .budget = DEFAULT_BUDGET,
               .path = g_string_new(NULL),
               .csv = g_string_new(NULL),
               .summary.cells = klab_words_new()};
    const klab_given *budget = klab_options_find(options, BUDGET);
    const klab_given *out = klab_options_find(options, OUT);
    if (!out && klab_options_find(options, REPORT))
        return KLAB_FAIL(KLAB_INVALID, "--report needs --out DIR, for the figures and the plots");
    if (budget)
        KLAB_TRY(klab_parse_seconds("--budget", budget->value, false, &t.budget));
    KLAB_TRY(klab_supervisor_open(&t.supervisor, invocation, &t.options, false));
    t.supervisor.rebuilds_on_demand = true;
    t.second_link = klab_link_for(invocation, options);
    t.second_link.in_process = false;
    KLAB_TRY(prepare_output(out, t.path));
    const klab_status status = tune_problems(&t);
    klab_progress_clear(&t.supervisor.progress);

    KLAB_LOCAL_TEXT(text);
    klab_tuning_summary_format(&t.summary, text);
    klab_supervisor_add_notes(&t.supervisor, text);
    note_fixed_knobs(&t.supervisor, text);
    if (t.unshown)
        g_string_append_printf(text, "%zu more candidates of those variants failed too.\n", t.unshown);
    if (t.csv->len && !klab_failed(status)) {
        g_string_append(text, "Figures: ");
        klab_text_add_printable(text, t.path->str);
        g_string_append(text, "\n");
    }
    fputs(text->str, stdout);
    invocation->exit_status = t.failures ? KLAB_EXIT_FAILED : KLAB_EXIT_FINE;
    KLAB_TRY(status);
    KLAB_TRY(klab_supervisor_require_answers(&t.supervisor));
    if (t.supervisor.done > 0 && !t.has_searched && !t.failures)
        return KLAB_FAIL(KLAB_INVALID, "none of the selected shapes and knobs can run");
    if (!out || !klab_options_find(options, REPORT))
        return klab_ok();
    const klab_report_request request = {
        .runs = &out->value, .run_count = 1, .program = invocation->argv[0], .interrupt = invocation->interrupt};
    KLAB_TRY(klab_report_tuning(&request, g_string_truncate(text, 0)));
    return klab_print(text);
}

const klab_command klab_tune_command = {
    .name = "tune",
    .operands = "[FILE] [REGEX]",
    .about = "search block shapes and knobs for the fastest, and say by how much it beats the default",
    .example = "tune wave -a nx=ny=2048 -a steps=48 --variant strips",
    .run = command_tune,
    .syntax = {.tables = {klab_selection_flags, FLAGS, klab_timer_flags, klab_worker_flags, klab_help_flags},
               .takes_cases = true},
};
