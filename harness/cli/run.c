/* klab run: opens the folder, measures, and writes every output from the rows that were stored. */

#include "harness/cli/ab/remote.h"
#include "harness/cli/commands.h"
#include "harness/cli/measure.h"
#include "harness/cli/outputs.h"
#include "harness/report/plots.h"
#include "harness/report/summary.h"
#include "harness/results/pending.h"
#include "harness/results/rows.h"
#include "harness/results/stored.h"
#include "harness/shards/placement.h"

/* Rows from before the run was resumed count, so that it ends as an unbroken run would. */
static klab_status require_a_time(const klab_run *run, const klab_table *results) {
    const char *reason = NULL;
    for (size_t row = 0; row < results->rows; row++) {
        g_autofree char *name = klab_row_name(results, row);
        if (!g_hash_table_contains(run->selected, name))
            continue;
        if (klab_grade_of_row(results, row) != KLAB_SKIPPED)
            return klab_ok();
        reason = reason ? reason : klab_table_text(results, row, "reason");
    }
    return reason ? KLAB_FAIL(KLAB_INVALID, "nothing was timed, since every selected point was skipped: %s", reason)
                  : klab_ok();
}

static klab_status explain_lost_samples(const GPtrArray *points) {
    return KLAB_FAIL(KLAB_INVALID,
                     "%s has lost samples of %u point%s, from %s on. Their rows are kept; to measure them again, "
                     "delete those rows from %s and resume",
                     KLAB_SAMPLES_FILE, points->len, points->len == 1 ? "" : "s", klab_word(points, 0),
                     KLAB_RESULTS_FILE);
}

/* `shortfall` is why a run that got to its end is still no success. */
static klab_status finish_run(klab_run *run, klab_invocation *invocation, bool has_ended, klab_status *shortfall) {
    KLAB_SCOPED(klab_stored_free) klab_stored stored = {0};
    KLAB_LOCAL_WORDS(without_samples);
    KLAB_TRY(klab_stored_read(&stored, run->folder.path->str));
    klab_stored_list_lost_samples(&stored, without_samples);
    if (has_ended)
        *shortfall =
            without_samples->len ? explain_lost_samples(without_samples) : require_a_time(run, &stored.results);
    if (has_ended && !klab_failed(*shortfall))
        *shortfall = klab_supervisor_require_answers(&run->supervisor);
    invocation->exit_status = klab_count_failures(&stored.results) ? KLAB_EXIT_FAILED
                              : klab_failed(*shortfall)            ? KLAB_EXIT_USAGE
                                                                   : KLAB_EXIT_FINE;
    /* The files come first: printing into a pipe whose reader has gone ends the process. */
    const klab_status written = klab_run_write_files(run, &stored, has_ended && without_samples->len == 0);
    KLAB_TRY(klab_run_print_results(run, &stored));
    return written;
}

/* What follows them is for the compiler, or is no flag. */
static bool has_dashes(const klab_invocation *invocation) {
    return g_strv_contains((const char *const *)invocation->argv, "--");
}

static klab_status run_placed(klab_invocation *invocation, const klab_placement *placement) {
    const klab_command_options *options = &placement->options;
    KLAB_SCOPED(klab_remote_close) klab_remote leader = klab_remote_greet(invocation->interrupt);
    const bool takes_turns = leader.socket >= 0;
    invocation->own_workers = takes_turns;
    KLAB_SCOPED(klab_run_close) klab_run run = {0};
    KLAB_TRY(klab_run_open(&run, invocation, options));
    const klab_status measured = takes_turns ? klab_remote_follow(&leader, &run) : klab_measure(&run);
    klab_link_close(run.supervisor.link);
    klab_status shortfall = klab_ok();
    const klab_status finished = finish_run(&run, invocation, !klab_failed(measured), &shortfall);

    KLAB_LOCAL_TEXT(text);
    if (klab_failed(measured)) {
        klab_text_add_shell_word(text, (placement->parent->len ? placement->parent : run.folder.path)->str);
        return KLAB_FAIL(measured.code,
                         "%s; the finished points are kept, and adding --resume --out %s %sdoes the rest",
                         measured.message, text->str, has_dashes(invocation) ? "before the -- " : "");
    }
    KLAB_TRY(finished);
    if (klab_pending_count(run.manifest) > 0)
        fprintf(klab_human_output(options),
                "Not complete: `pending` in %s lists what an earlier selection still lacks.\n", KLAB_MANIFEST_FILE);
    if (!options->report || g_hash_table_size(run.selected) == 0) /* There may be more shards than problems. */
        return shortfall;
    const klab_status drawn =
        klab_draw_plots(invocation->interrupt, run.folder.path->str, NULL, invocation->argv[0], text);
    fputs(text->str, klab_human_output(options));
    return klab_failed(shortfall) ? shortfall : drawn;
}

static klab_status command_run(klab_invocation *invocation, const klab_command_options *options) {
    if (options->list_points)
        return klab_list_command.run(invocation, options);
    KLAB_SCOPED(klab_placement_free) klab_placement placement = {0};
    KLAB_TRY(klab_place(&placement, invocation, options));
    fputs(placement.notes->str, stderr);
    const klab_status status = run_placed(invocation, &placement);
    if (invocation->exit_status != KLAB_EXIT_FINE) {
        fflush(stdout);
        klab_await_other_ranks(&placement, invocation->interrupt);
    }
    return status;
}

const klab_command klab_run_command = {
    .name = "run",
    .operands = "[FILE] [REGEX]",
    .about = "check and time the cases whose names match, and write a run's folder",
    .example = "run wave -a nx=ny=2^8..2^12 -a steps=24 --block 32x8,128 --out mine",
    .run = command_run,
    .syntax = {.tables = {klab_selection_flags, klab_run_flags, klab_timer_flags, klab_worker_flags,
                          klab_benchmark_flags, klab_help_flags},
               .takes_cases = true},
};
