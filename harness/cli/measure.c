#include "harness/cli/measure.h"

#include <klab/gbench.h>

#include "harness/results/columns.h"
#include "harness/results/manifest.h"

/* One problem's points. Google Benchmark cannot be stopped, so after a failure its remaining calls do nothing. */
typedef struct batch {
    klab_run *run;
    const klab_point *points;
    klab_record *records;
    bool *is_stored;
    int repetitions;
    klab_status status;
} batch;

klab_status klab_store_point(klab_run *run, const klab_point *point, const klab_record *record) {
    const klab_backend backend = point->problem.backend;
    KLAB_LOCAL_TEXT(commit);
    KLAB_LOCAL_TEXT(row);
    klab_manifest_commit(run->manifest, commit);
    const klab_provenance provenance = {.device = run->supervisor.devices[backend].device.name,
                                        .commit = commit->str,
                                        .date = klab_json_text(run->manifest, "date")};
    klab_record of_run = *record;
    of_run.uses_cupti = run->supervisor.options->uses_cupti;
    klab_record_row(&of_run, point, &run->ceilings[backend], provenance, row);
    KLAB_TRY(klab_folder_add_point(&run->folder, row, record->sample_rows));
    klab_ceilings_note(&run->ceilings[backend], point->problem.entry->spec.name, record->outcome->items,
                       klab_record_quantile_ns(record, 0.5), klab_record_quantile_ns(record, 0));
    klab_supervisor_note(&run->supervisor, point, record->outcome);
    return klab_ok();
}

/* A point ends with its last repetition, or with the first that gives no time. */
static klab_status repeat_point(batch *b, size_t index, double *seconds) {
    const klab_point *point = &b->points[index];
    klab_record *record = &b->records[index];
    klab_reply reply;
    KLAB_TRY(klab_supervisor_ask(&b->run->supervisor, point, KLAB_MEASURE_POINT, &reply));
    klab_record_add(record, point, &reply.outcome);
    *seconds = record->samples->len ? 1e-9 * klab_record_quantile_ns(record, 0.5) : 0;
    if (record->repetitions < b->repetitions && klab_has_time(reply.outcome.grade))
        return klab_ok();
    b->is_stored[index] = true;
    const klab_status status = klab_store_point(b->run, point, record);
    klab_record_free(record);
    return status;
}

static double on_repetition(void *context, size_t index) {
    batch *b = context;
    double seconds = 0;
    if (!klab_failed(b->status) && !b->is_stored[index])
        b->status = repeat_point(b, index, &seconds);
    b->run->supervisor.done++;
    return seconds;
}

static klab_status measure_problem(klab_run *run, const klab_point *points, size_t count) {
    const klab_command_options *options = run->supervisor.options;
    g_autofree klab_record *records = g_new0(klab_record, count);
    g_autofree bool *is_stored = g_new0(bool, count);
    g_autofree const char **names = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = points[i].name;

    batch b = {run,      points, records, is_stored, points->problem.entry->is_ceiling ? 1 : options->repetitions,
               klab_ok()};
    const klab_status status = klab_gbench_run(&(klab_gbench_batch){.names = names,
                                                                    .count = count,
                                                                    .function = on_repetition,
                                                                    .context = &b,
                                                                    .repetitions = b.repetitions,
                                                                    .interleave = options->interleave});
    for (size_t i = 0; i < count; i++)
        klab_record_free(&records[i]);
    return klab_failed(b.status) ? b.status : status;
}

klab_status klab_measure(klab_run *run) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    klab_status status = klab_ok();
    klab_supervisor_start_progress(&run->supervisor, run->supervisor.options->repetitions);
    for (size_t first = 0, end = 0; first < schedule->count && !klab_failed(status); first = end) {
        end = klab_schedule_problem_end(schedule, first);
        status = measure_problem(run, schedule->points + first, end - first);
    }
    klab_progress_clear(&run->supervisor.progress);
    return status;
}
