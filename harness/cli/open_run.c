#include "harness/cli/open_run.h"

#include <unistd.h>

#include "base/io/files.h"
#include "harness/cases/axes.h"
#include "harness/report/gallery.h"
#include "harness/results/manifest.h"
#include "harness/results/method.h"
#include "harness/results/names.h"
#include "harness/results/pending.h"
#include "harness/results/rows.h"
#include "harness/shards/assignment.h"

void klab_run_close(klab_run *run) {
    klab_supervisor_close(&run->supervisor);
    klab_folder_close(&run->folder);
    json_decref(run->manifest);
    g_clear_pointer(&run->selected, g_hash_table_unref);
}

/* Finding out now spares a whole run whose extra output could not be written. */
static klab_status prepare_extra_output(const char *path) {
    KLAB_LOCAL_TEXT(folder);
    KLAB_TRY(klab_make_folder(klab_folder_of(folder, path)));
    KLAB_LOCAL_TEXT(inside);
    if (access(klab_path_join(inside, path, "."), F_OK) == 0)
        return KLAB_FAIL(KLAB_INVALID, "--benchmark_out names a file, and %s is a folder", path);
    return access(access(path, F_OK) == 0 ? path : folder->str, W_OK) == 0 ? klab_ok() : klab_file_error("write", path);
}

/* A failure from before the run was resumed still sets its exit status, so it is still shown. */
static void note_stored_point(klab_run *run, const klab_point *point, const klab_table *results, size_t row) {
    if (klab_row_has_failed(results, row))
        klab_supervisor_note_failure(&run->supervisor, point, klab_grade_of_row(results, row),
                                     klab_table_text(results, row, "reason"),
                                     (size_t)fmin(fmax(0, klab_table_number(results, row, "inputs")), 1e4));
}

/* On disk before the first is measured, since a run that is killed writes nothing more. */
static klab_status record_pending(klab_run *run, const klab_table *results) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    for (const klab_point *point = schedule->points; point < schedule->points + schedule->count; point++)
        KLAB_TRY(klab_pending_add(run->manifest, point->name));
    KLAB_TRY(klab_pending_update(run->manifest, results));
    return klab_folder_write_json(&run->folder, KLAB_MANIFEST_FILE, run->manifest);
}

/* Takes the stored points off the schedule, and their ceilings as this run's. */
static klab_status skip_stored_points(klab_run *run) {
    klab_schedule *schedule = &run->supervisor.schedule;
    KLAB_LOCAL_TABLE(results);
    g_autoptr(GHashTable) stored_rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    KLAB_TRY(klab_folder_read_table(&run->folder, KLAB_RESULTS_FILE, &results));
    for (size_t row = 0; row < results.rows; row++)
        g_hash_table_insert(stored_rows, klab_row_name(&results, row), GSIZE_TO_POINTER(row));
    klab_ceilings_note_rows(run->ceilings, &results);
    g_autofree bool *keep = g_new(bool, schedule->count + 1);
    for (size_t i = 0; i < schedule->count; i++) {
        void *row = NULL;
        keep[i] = !g_hash_table_lookup_extended(stored_rows, schedule->points[i].name, NULL, &row);
        if (!keep[i])
            note_stored_point(run, &schedule->points[i], &results, GPOINTER_TO_SIZE(row));
    }
    klab_schedule_keep(schedule, keep);
    return record_pending(run, &results);
}

static klab_status record_inputs(json_t *manifest, const klab_scheduled_problem *scheduled) {
    KLAB_SCOPED(klab_problem_close) klab_problem problem = {0};
    KLAB_LOCAL_WORDS(files);
    KLAB_TRY(klab_problem_open(&problem, scheduled->entry, scheduled->full));
    klab_problem_files(&problem, files);
    for (size_t i = 0; i < files->len; i++)
        KLAB_TRY(klab_manifest_add_input(manifest, klab_word(files, i)));
    return klab_ok();
}

/* The recorded command has the flags that variables stood for. */
static klab_status create_manifest(klab_run *run) {
    const klab_command_options *options = run->supervisor.options;
    char *const *argv = run->supervisor.invocation->argv;
    KLAB_LOCAL_WORDS(words);
    klab_words_add(words, argv[0]);
    klab_words_add(words, argv[1]);
    klab_words_add_all(words, options->implied);
    for (char *const *word = argv + 2; *word; word++)
        klab_words_add(words, *word);
    return klab_manifest_create(words, run->supervisor.invocation->module, &options->origin, options->seed,
                                &run->manifest);
}

/* The ceilings come first, and count only where nothing else was selected. */
static void note_selection(klab_run *run) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    run->selected = klab_name_set_new();
    for (size_t i = 0; i < schedule->count; i++)
        if (!schedule->points[i].problem.entry->is_ceiling ||
            schedule->points[schedule->count - 1].problem.entry->is_ceiling)
            klab_name_set_add(run->selected, schedule->points[i].name);
}

static klab_status describe_run(klab_run *run) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    const klab_selection *selection = &run->supervisor.options->selection;
    KLAB_TRY(create_manifest(run));
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++) {
        const klab_supervised_device *used = &run->supervisor.devices[backend];
        if (klab_schedule_backends(schedule) & backend)
            KLAB_TRY(klab_manifest_add_device(run->manifest, &used->device, used->driver));
    }
    KLAB_TRY(klab_manifest_set_timing(run->manifest, run->supervisor.options->uses_cupti));
    for (size_t first = 0; first < schedule->count; first = klab_schedule_problem_end(schedule, first))
        KLAB_TRY(record_inputs(run->manifest, &schedule->points[first].problem));
    return selection->shards
               ? klab_manifest_add_shard(run->manifest, klab_name_shard(selection->shard, selection->shards).text)
               : klab_ok();
}

klab_status klab_run_open(klab_run *run, const klab_invocation *invocation, const klab_command_options *options) {
    KLAB_TRY(klab_supervisor_open(&run->supervisor, invocation, options, true));
    KLAB_TRY(describe_run(run));
    note_selection(run);
    if (options->benchmark_out)
        KLAB_TRY(prepare_extra_output(options->benchmark_out));
    if (options->benchmark_out && options->out && klab_folder_owns(options->out, options->benchmark_out))
        return KLAB_FAIL(KLAB_INVALID, "--benchmark_out would replace the run's own %s; give it another name",
                         klab_base_name(options->benchmark_out));
    KLAB_TRY(klab_folder_open(&run->folder, options->out, options->folder_mode, &run->manifest));
    KLAB_LOCAL_TEXT(plots);
    if (options->folder_mode == KLAB_FOLDER_OVERWRITE)
        KLAB_TRY(klab_gallery_clear(klab_path_join(plots, run->folder.path->str, KLAB_PLOTS_FOLDER)));
    if (options->selection.shards)
        KLAB_TRY(klab_assignment_record(&run->supervisor.schedule, options->selection.shards, run->folder.path->str));
    return skip_stored_points(run);
}
