/* klab run: opens the folder, measures, and writes every output from the rows that were stored. */
#include <stdlib.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/cases/axes.h"
#include "harness/cli/commands.h"
#include "harness/cli/measure.h"
#include "harness/report/gallery.h"
#include "harness/report/plots.h"
#include "harness/report/summary.h"
#include "harness/results/benchmark_json.h"
#include "harness/results/manifest.h"
#include "harness/results/pending.h"
#include "harness/results/record.h"
#include "harness/results/stored.h"
#include "harness/shards/dealing.h"
#include "harness/shards/placement.h"

static void run_close(klab_run *run) {
    klab_supervisor_close(&run->supervisor);
    klab_folder_close(&run->folder);
    json_decref(run->manifest);
}

/* Finding out now spares a whole run whose extra output could not be written. */
static klab_status prepare_extra_output(const char *path) {
    KLAB_LOCAL_TEXT(folder);
    KLAB_TRY(klab_make_folder(klab_folder_of(&folder, path)));
    KLAB_LOCAL_TEXT(inside);
    if (access(klab_path_join(&inside, path, "."), F_OK) == 0)
        return KLAB_FAIL(KLAB_INVALID, "--benchmark_out names a file, and %s is a folder", path);
    return access(access(path, F_OK) == 0 ? path : klab_text_get(&folder), W_OK) == 0 ? klab_ok()
                                                                                      : klab_file_error("write", path);
}

/* A failure from before the run was resumed still sets its exit status, so it is still shown. */
static void note_stored_point(klab_run *run, const klab_point *point, const klab_table *results, size_t row) {
    for (klab_grade grade = KLAB_WRONG; grade <= KLAB_CRASHED; grade++)
        if (strcmp(klab_table_text(results, row, "status"), klab_grade_name(grade)) == 0)
            klab_supervisor_note_failure(&run->supervisor, point, grade, klab_table_text(results, row, "reason"), 0);
}

/* On disk before the first is measured, since a run that is killed writes nothing more. */
static klab_status record_pending(klab_run *run, const klab_table *results) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    for (const klab_point *point = schedule->points; point < schedule->points + schedule->count; point++)
        if (!point->problem.entry->is_ceiling)
            KLAB_TRY(klab_pending_add(run->manifest, point->name));
    KLAB_TRY(klab_pending_update(run->manifest, results));
    return klab_folder_write_json(&run->folder, KLAB_MANIFEST_FILE, run->manifest);
}

/* Takes the stored points off the schedule, and their ceilings as this run's. */
static klab_status skip_stored_points(klab_run *run) {
    klab_schedule *schedule = &run->supervisor.schedule;
    KLAB_LOCAL_TABLE(results);
    KLAB_LOCAL_JSON(stored, json_object());
    KLAB_TRY(klab_folder_read_table(&run->folder, KLAB_RESULTS_FILE, &results));
    for (size_t row = 0; row < results.rows; row++) {
        KLAB_LOCAL_TEXT(name);
        klab_key_name(klab_key_of_row(&results, row), &name);
        KLAB_TRY(klab_json_put(stored, klab_text_get(&name), json_integer((json_int_t)row)));
    }
    klab_ceilings_note_rows(run->ceilings, &results);
    KLAB_SCOPED(klab_free_pointer) bool *keep = calloc(schedule->count + 1, sizeof *keep);
    if (!keep)
        return KLAB_OUT_OF_MEMORY;
    for (size_t i = 0; i < schedule->count; i++) {
        const json_t *row = json_object_get(stored, schedule->points[i].name);
        keep[i] = !row;
        if (row)
            note_stored_point(run, &schedule->points[i], &results, (size_t)json_integer_value(row));
    }
    klab_schedule_keep(schedule, keep);
    return record_pending(run, &results);
}

/* A run that is only compared with another has no use for limits, and the ceilings may take longer than it does. */
static bool wants_ceilings(void) {
    const char *setting = getenv("KLAB_CEILINGS");
    return !setting || strcmp(setting, "0") != 0;
}

static klab_status record_inputs(json_t *manifest, const klab_scheduled_problem *scheduled) {
    KLAB_SCOPED(klab_problem_close) klab_problem problem = {0};
    KLAB_LOCAL_WORDS(files);
    KLAB_TRY(klab_problem_open(&problem, scheduled->entry, scheduled->full));
    KLAB_TRY(klab_problem_files(&problem, &files));
    for (size_t i = 0; i < files.count; i++)
        KLAB_TRY(klab_manifest_add_input(manifest, files.at[i]));
    return klab_ok();
}

static klab_status describe_run(klab_run *run) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    const klab_selection *selection = &run->supervisor.options->selection;
    KLAB_TRY(klab_manifest_create(run->supervisor.invocation->argv, run->supervisor.options->seed, &run->manifest));
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++) {
        const klab_supervised_device *used = &run->supervisor.devices[backend];
        if (klab_schedule_backends(schedule) & backend)
            KLAB_TRY(klab_manifest_add_device(run->manifest, &used->device, used->driver));
    }
    for (size_t first = 0; first < schedule->count; first = klab_schedule_problem_end(schedule, first))
        KLAB_TRY(record_inputs(run->manifest, &schedule->points[first].problem));
    return selection->shards
               ? klab_manifest_add_shard(run->manifest, klab_name_shard(selection->shard, selection->shards).text)
               : klab_ok();
}

static klab_status open_run(klab_run *run, const klab_invocation *invocation, const klab_command_options *options) {
    KLAB_TRY(klab_supervisor_open(&run->supervisor, invocation, options, wants_ceilings()));
    KLAB_TRY(describe_run(run));
    if (options->benchmark_out)
        KLAB_TRY(prepare_extra_output(options->benchmark_out));
    if (options->benchmark_out && options->out && klab_folder_owns(options->out, options->benchmark_out))
        return KLAB_FAIL(KLAB_INVALID, "--benchmark_out would replace the run's own %s; give it another name",
                         klab_base_name(options->benchmark_out));
    KLAB_TRY(klab_folder_open(&run->folder, options->out, options->folder_mode, &run->manifest));
    KLAB_LOCAL_TEXT(plots);
    if (options->folder_mode == KLAB_FOLDER_OVERWRITE)
        KLAB_TRY(klab_gallery_clear(klab_path_join(&plots, klab_text_get(&run->folder.path), KLAB_PLOTS_FOLDER)));
    if (options->selection.shards)
        KLAB_TRY(klab_dealing_record(&run->supervisor.schedule, options->selection.shards,
                                     klab_text_get(&run->folder.path)));
    return skip_stored_points(run);
}

static klab_status format_benchmarks(const klab_run *run, const klab_stored *stored, const char *format,
                                     klab_benchmark_style style, klab_text *text) {
    KLAB_LOCAL_JSON(document, NULL);
    style.context = &run->supervisor.options->context;
    KLAB_TRY(klab_benchmark_json(&stored->results, &stored->samples, run->manifest, style, &document));
    if (strcmp(format, "json") == 0)
        return klab_json_format(document, text);
    (strcmp(format, "csv") == 0 ? klab_benchmark_csv : klab_benchmark_console)(document, text);
    return klab_text_status(text);
}

static klab_status write_benchmarks(const klab_run *run, const klab_stored *stored, const char *format,
                                    klab_benchmark_style style, const char *path) {
    KLAB_LOCAL_TEXT(text);
    KLAB_TRY(format_benchmarks(run, stored, format, style, &text));
    return klab_file_write(path, &text);
}

static klab_status write_files(klab_run *run, const klab_stored *stored, bool has_ended) {
    const klab_command_options *options = run->supervisor.options;
    KLAB_LOCAL_TEXT(path);
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++)
        KLAB_TRY(klab_manifest_set_ceilings(run->manifest, backend, &run->ceilings[backend]));
    KLAB_TRY(klab_pending_update(run->manifest, &stored->results));
    const bool complete = has_ended && klab_pending_count(run->manifest) == 0;
    KLAB_TRY(klab_json_put(run->manifest, "complete", json_boolean(complete)));
    KLAB_TRY(klab_folder_write_json(&run->folder, KLAB_MANIFEST_FILE, run->manifest));
    KLAB_TRY(write_benchmarks(run, stored, "json", (klab_benchmark_style){.time_unit = "ns"},
                              klab_path_join(&path, klab_text_get(&run->folder.path), KLAB_BENCHMARK_FILE)));
    if (!options->benchmark_out)
        return klab_ok();
    const klab_benchmark_style style = {.time_unit = options->time_unit,
                                        .aggregates_only = options->file_aggregates_only};
    return write_benchmarks(run, stored, options->out_format, style, options->benchmark_out);
}

/* With --benchmark_format, standard output is for a program, and what is meant for people goes to standard error. */
static FILE *human_output(const klab_command_options *options) {
    return options->console_format ? stderr : stdout;
}

static klab_status print_results(const klab_run *run, const klab_stored *stored) {
    const klab_command_options *options = run->supervisor.options;
    KLAB_LOCAL_TEXT(text);
    if (options->console_format) {
        const klab_benchmark_style style = {.time_unit = options->time_unit,
                                            .aggregates_only =
                                                options->file_aggregates_only || options->console_aggregates_only};
        KLAB_TRY(format_benchmarks(run, stored, options->console_format, style, &text));
        fputs(klab_text_get(&text), stdout);
        klab_text_clear(&text);
    }
    KLAB_TRY(klab_summary(&stored->results, &text));
    klab_schedule_explain_omissions(&run->supervisor.schedule, &text);
    klab_supervisor_add_notes(&run->supervisor, &text);
    klab_text_add(&text, "Results: ");
    klab_text_add_printable(&text, klab_text_get(&run->folder.path));
    fprintf(human_output(options), "%s\n", klab_text_get(&text));
    return klab_ok();
}

static klab_status finish_run(klab_run *run, klab_invocation *invocation, bool has_ended, size_t *rows) {
    KLAB_SCOPED(klab_stored_free) klab_stored stored = {0};
    KLAB_TRY(klab_stored_read(&stored, klab_text_get(&run->folder.path)));
    *rows = stored.results.rows;
    invocation->exit_status = klab_count_failures(&stored.results) ? KLAB_EXIT_FAILED : KLAB_EXIT_FINE;
    /* The files come first: printing into a pipe whose reader has gone ends the process. */
    const klab_status written = write_files(run, &stored, has_ended);
    KLAB_TRY(print_results(run, &stored));
    return written;
}

static klab_status run_placed(klab_invocation *invocation, const klab_placement *placement) {
    const klab_command_options *options = &placement->options;
    KLAB_SCOPED(run_close) klab_run run = {0};
    KLAB_TRY(open_run(&run, invocation, options));
    const klab_status measured = klab_measure(&run);
    klab_link_close(&run.supervisor.link);
    size_t rows = 0;
    const klab_status finished = finish_run(&run, invocation, !klab_failed(measured), &rows);

    KLAB_LOCAL_TEXT(text);
    if (klab_failed(measured)) {
        klab_text_add_shell_word(&text,
                                 klab_text_get(placement->parent.length ? &placement->parent : &run.folder.path));
        return KLAB_FAIL(measured.code, "%s; the finished points are kept, and adding --resume --out %s does the rest",
                         measured.message, klab_text_get(&text));
    }
    KLAB_TRY(finished);
    KLAB_TRY(klab_supervisor_require_answers(&run.supervisor));
    if (klab_pending_count(run.manifest) > 0)
        fprintf(human_output(options), "Not complete: `pending` in %s lists what an earlier selection still lacks.\n",
                KLAB_MANIFEST_FILE);
    if (!options->report || rows == 0) /* There may be more shards than problems. */
        return klab_ok();
    KLAB_TRY(klab_draw_plots(invocation->interrupt, klab_text_get(&run.folder.path), NULL, invocation->argv[0], &text));
    fputs(klab_text_get(&text), human_output(options));
    return klab_ok();
}

static klab_status command_run(klab_invocation *invocation, const klab_command_options *options) {
    if (options->list_points)
        return klab_list_command.run(invocation, options);
    KLAB_SCOPED(klab_placement_free) klab_placement placement = {0};
    KLAB_TRY(klab_place(&placement, invocation, options));
    fputs(klab_text_get(&placement.notes), stderr);
    const klab_status status = run_placed(invocation, &placement);
    if (invocation->exit_status == KLAB_EXIT_FAILED) {
        fflush(stdout);
        klab_await_other_ranks(&placement, invocation->interrupt);
    }
    return status;
}

const klab_command klab_run_command = {
    .name = "run",
    .operands = "[REGEX]",
    .about = "check and time the cases whose names match, and write a run's folder",
    .example = "run wave -a nx=ny=2^8..2^12 -a steps=24 --block 32x8,128 --out mine",
    .run = command_run,
    .syntax = {.tables = {klab_selection_flags, klab_run_flags, klab_worker_flags, klab_benchmark_flags,
                          klab_help_flags}},
};
