#include "harness/cli/ab/side_run.h"

#include "base/device/numbers.h"
#include "harness/cli/measure.h"

klab_side_run *klab_side_run_new(klab_run *run) {
    const klab_schedule *schedule = &run->supervisor.schedule;
    klab_side_run *side = g_new0(klab_side_run, 1);
    side->run = run;
    side->names = klab_words_new();
    side->points = g_hash_table_new(g_str_hash, g_str_equal);
    side->local.supervisor = &run->supervisor;
    for (klab_point *point = schedule->points; point < schedule->points + schedule->count; point++) {
        klab_words_add(side->names, point->name);
        g_hash_table_insert(side->points, (char *)point->name, point);
    }
    return side;
}

void klab_side_run_free(klab_side_run *side) {
    g_ptr_array_unref(side->names);
    g_hash_table_unref(side->points);
    g_free(side);
}

static klab_status select_point(klab_side_run *side, const char *name) {
    const klab_point *point = g_hash_table_lookup(side->points, name);
    if (!point)
        return KLAB_FAIL(KLAB_INVALID, "this side has no point %s", name);
    if (point != side->local.point)
        side->local.state = KLAB_POINT_NOT_OPEN;
    side->local.point = point;
    return klab_ok();
}

/* As one repetition. */
static void add_samples(klab_record *record, klab_local_point *local, const double *samples, size_t count) {
    klab_outcome *outcome = &local->reply.outcome;
    outcome->sample_count = count;
    memcpy(outcome->samples, samples, count * sizeof *samples);
    outcome->flags |= KLAB_FLAG_PAIRED;
    klab_record_add(record, local->point, outcome);
    klab_sort(outcome->samples, count);
    record->outcome->flags |= klab_has_converged(outcome->samples, count) ? 0 : KLAB_FLAG_NOT_CONVERGED;
}

/* As in `run`, these checks follow the samples, which must be the first to show a variant its inputs. */
static klab_status check_fully(const klab_local_point *local, klab_outcome *outcome) {
    klab_reply checked;
    KLAB_TRY(klab_supervisor_ask(local->supervisor, local->point, KLAB_CHECK_POINT, &checked));
    if (checked.outcome.grade > outcome->grade) {
        *outcome = checked.outcome;
        return klab_ok();
    }
    outcome->missing_checks |= checked.outcome.missing_checks;
    outcome->inputs = klab_max(outcome->inputs, checked.outcome.inputs);
    outcome->error = fmax(outcome->error, checked.outcome.error);
    return klab_ok();
}

static klab_status store(klab_side_run *side, const klab_instruction *instruction) {
    klab_local_point *local = &side->local;
    klab_outcome *outcome = &local->reply.outcome;
    const size_t pairs = instruction->pair_count;
    if (pairs && instruction->checks_fully)
        KLAB_TRY(check_fully(local, outcome));
    if (!pairs && local->state != KLAB_POINT_ENDED)
        KLAB_TRY(klab_supervisor_ask(local->supervisor, local->point, KLAB_MEASURE_POINT, &local->reply));
    KLAB_SCOPED(klab_record_free) klab_record record = {0};
    if (!pairs || !klab_has_time(outcome->grade)) {
        klab_record_add(&record, local->point, outcome);
    } else {
        add_samples(&record, local, instruction->samples, pairs);
        if (instruction->sample_count > pairs)
            add_samples(&record, local, instruction->samples + pairs, instruction->sample_count - pairs);
    }
    return klab_store_point(side->run, local->point, &record);
}

klab_status klab_side_run_ask(void *side_run, const klab_instruction *instruction, klab_response *response) {
    klab_side_run *side = side_run;
    *response = (klab_response){0};
    if (instruction->name)
        KLAB_TRY(select_point(side, instruction->name));
    if (instruction->step == KLAB_STEP_STORE)
        return store(side, instruction);
    if (instruction->step != KLAB_STEP_RELEASE)
        return klab_local_point_ask(&side->local, instruction, response);
    klab_process_close(&side->local.supervisor->link->process);
    return klab_ok();
}
