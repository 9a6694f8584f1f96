/* What the supervisor has to tell of its points besides their figures, and the commands that run them again. */
#include <inttypes.h>

#include "harness/results/columns.h"
#include "harness/results/rows.h"
#include "harness/supervisor/supervisor.h"

/* Even with every axis given, a case runs only in a suite that has it. */
static void add_suites(GString *command, unsigned suites) {
    KLAB_LOCAL_WORDS(names);
    klab_words_split(names, KLAB_SUITE_NAMES, ',');
    for (size_t i = 0; i < names->len; i++)
        if (suites >> i & 1)
            g_string_append_printf(command, " --suite %s", klab_word(names, i));
}

/* A fault may show only after as many calls as these gave. */
static void add_long_sampling(const klab_command_options *options, GString *command) {
    const klab_budget budget = options->budget;
    if (budget.max_time > KLAB_DEFAULT_MAX_TIME)
        g_string_append_printf(command, " --max-time %g", budget.max_time);
    if (budget.exact_samples)
        g_string_append_printf(command, " --benchmark_min_time=%zux", budget.exact_samples);
    else if (budget.min_time > 0)
        g_string_append_printf(command, " --benchmark_min_time=%gs", budget.min_time);
    if (budget.min_warmup > 0)
        g_string_append_printf(command, " --benchmark_min_warmup_time=%g", budget.min_warmup);
    if (options->repetitions > 1)
        g_string_append_printf(command, " --benchmark_repetitions=%d", options->repetitions);
}

static void add_rerun_command(const klab_supervisor *supervisor, const klab_point *point, size_t inputs,
                              GString *command) {
    const klab_selection *selection = &supervisor->options->selection;
    klab_key key = klab_point_key(point);
    key.params = point->problem.full; /* With the data files' folders. */
    klab_text_add_shell_word(command, supervisor->invocation->argv[0]);
    g_string_append_printf(command, " %s", supervisor->invocation->argv[1]);
    klab_origin_add_files(&supervisor->options->origin, command);
    klab_key_add_selection(key, command);
    if (selection->device)
        g_string_append_printf(command, " --device %d", selection->device);
    add_suites(command, selection->suites);
    add_long_sampling(supervisor->options, command);
    if (supervisor->options->uses_cupti && point->problem.backend == KLAB_CUDA)
        g_string_append(command, " --timer cupti");
    if (supervisor->options->measures_energy && point->problem.backend == KLAB_CUDA)
        g_string_append(command, " --energy");
    if (supervisor->options->seed != KLAB_DEFAULT_SEED)
        g_string_append_printf(command, " --seed %" PRIu64, supervisor->options->seed);
    if (inputs > 2) /* Any run takes two. */
        g_string_append_printf(command, " --inputs %zu", inputs);
    if (supervisor->options->timeout != KLAB_DEFAULT_TIMEOUT)
        g_string_append_printf(command, " --timeout %g", supervisor->options->timeout);
    klab_origin_add_flags(&supervisor->options->origin, command);
}

static void add_note(GString *notes, const klab_point *point, const char *label, const char *reason) {
    g_string_append_printf(notes, "%s: %s\n    ", label, point->name);
    klab_text_add_printable(notes, reason);
    g_string_append(notes, "\n");
}

void klab_supervisor_note_failure(klab_supervisor *supervisor, const klab_point *point, klab_grade grade,
                                  const char *reason, size_t inputs) {
    KLAB_LOCAL_TEXT(command);
    add_rerun_command(supervisor, point, inputs, command);
    add_note(supervisor->failures, point, klab_grade_name(grade), reason);
    g_string_append(supervisor->failures, "    ");
    klab_text_add_printable(supervisor->failures, command->str);
    g_string_append(supervisor->failures, "\n");
}

static size_t points_in_problem(const klab_schedule *schedule, const klab_point *point) {
    size_t first = (size_t)(point - schedule->points);
    while (first > 0 && schedule->points[first - 1].problem.full == point->problem.full)
        first--;
    return klab_schedule_problem_end(schedule, first) - first;
}

/* Held back until every point of the problem has been refused. */
static void note_refusal(klab_supervisor *supervisor, const klab_point *point, const char *reason) {
    if (supervisor->refused_problem != point->problem.full) {
        supervisor->refused_problem = point->problem.full;
        supervisor->unrefused = points_in_problem(&supervisor->schedule, point);
        g_string_truncate(supervisor->refusals, 0);
    }
    add_note(supervisor->refusals, point, klab_grade_name(KLAB_SKIPPED), reason);
    if (--supervisor->unrefused == 0)
        g_string_append(supervisor->skips, supervisor->refusals->str);
}

/* What is wrong with a case's check is said once for a problem. */
static void note_weakness(klab_supervisor *supervisor, const klab_point *point, const klab_outcome *outcome) {
    KLAB_LOCAL_TEXT(weakness);
    g_string_append_printf(weakness, "%s %s %s", point->problem.entry->spec.name, point->problem.full, outcome->reason);
    if (strcmp(weakness->str, supervisor->last_weakness->str) == 0)
        return;
    g_string_truncate(supervisor->last_weakness, 0);
    g_string_append(supervisor->last_weakness, weakness->str);
    add_note(supervisor->skips, point, klab_grade_name(outcome->grade), outcome->reason);
}

void klab_supervisor_note_checks(klab_supervisor *supervisor, const klab_point *point, const klab_outcome *outcome) {
    supervisor->unanswered += outcome->lacked_answer;
    if (outcome->lacked_answer || (outcome->grade == KLAB_UNCHECKED && outcome->is_too_loose))
        note_weakness(supervisor, point, outcome);
    if (!klab_has_time(outcome->grade) || point->problem.entry->is_ceiling)
        return;
    if (outcome->flags & KLAB_FLAG_FASTER_ON_REPEATS)
        add_note(
            supervisor->skips, point, "faster-on-repeats",
            "it is far faster on an input that it has seen, as if it kept answers; its time is that on new inputs");
    /* Whatever gives the answers lacks these, which is no news. */
    const unsigned missing = outcome->missing_checks & ~(KLAB_MISSING_NEW_INPUTS | KLAB_MISSING_REFERENCE);
    for (unsigned bit = 0; bit < KLAB_MISSING_KINDS && outcome->grade == KLAB_PASSED; bit++)
        supervisor->missing_checks[bit] += missing >> bit & 1;
}

void klab_supervisor_note(klab_supervisor *supervisor, const klab_point *point, const klab_outcome *outcome) {
    const klab_selection *selection = &supervisor->options->selection;
    if (outcome->grade >= KLAB_WRONG)
        klab_supervisor_note_failure(supervisor, point, outcome->grade, outcome->reason, outcome->inputs);
    klab_supervisor_note_checks(supervisor, point, outcome);
    if (outcome->grade != KLAB_SKIPPED || outcome->lacked_answer)
        return;
    /* A specialised variant that declines a size is routine. A lack of memory, or a named point, is not. */
    if (outcome->lacked_memory || !outcome->has_input || selection->variants->len || selection->blocks.count ||
        selection->knobs->len)
        add_note(supervisor->skips, point, klab_grade_name(outcome->grade), outcome->reason);
    else
        note_refusal(supervisor, point, outcome->reason);
}

void klab_supervisor_add_notes(const klab_supervisor *supervisor, GString *text) {
    const size_t start = text->len;
    for (unsigned bit = 0; bit < KLAB_MISSING_KINDS; bit++) {
        const size_t points = supervisor->missing_checks[bit];
        if (points == 0)
            continue;
        g_string_append(text, text->len > start ? ", " : "Checks that could not be made: ");
        klab_add_missing_checks(text, 1U << bit);
        g_string_append_printf(text, " at %zu point%s", points, points == 1 ? "" : "s");
    }
    g_string_append(text, text->len > start ? ".\n" : "");
    g_string_append_printf(text, "%s%s", supervisor->skips->str, supervisor->failures->str);
}

klab_status klab_supervisor_require_answers(const klab_supervisor *supervisor) {
    if (supervisor->unanswered == 0)
        return klab_ok();
    return KLAB_FAIL(KLAB_INVALID, "%zu point%s not tried, because the case's input or reference ran out of time",
                     supervisor->unanswered, supervisor->unanswered == 1 ? " was" : "s were");
}
