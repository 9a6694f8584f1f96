#include "harness/profile/stage.h"

#include <stdlib.h>

#include "base/device/planning.h"
#include "harness/check/answer.h"
#include "harness/check/sample.h"

static const double COPIES_SHARE = 0.25;

bool klab_same_problem(const klab_request *a, const klab_request *b) {
    return a->entry == b->entry && strcmp(a->params, b->params) == 0;
}

klab_status klab_trial_build_for(klab_trial *trial, klab_rig *rig, const klab_catalog *catalog,
                                 const klab_request *request) {
    if (request->entry >= catalog->count || request->variant >= catalog->entries[request->entry].variant_count)
        return KLAB_FAIL(KLAB_INVALID, "this executable was rebuilt while it ran; run it again");
    KLAB_TRY(klab_trial_open(trial, rig, &catalog->entries[request->entry], request->params,
                             (klab_trial_settings){.seed = request->seed,
                                                   .barred_stand_ins = request->barred_stand_ins,
                                                   .one_input = true}));
    return klab_trial_build(trial);
}

klab_status klab_attempt_plan_for(klab_attempt *attempt, klab_trial *trial, const klab_request *request) {
    return klab_attempt_plan(attempt, trial, &trial->problem.entry->variants[request->variant], request->block,
                             request->knobs);
}

static bool needs_restore(const klab_trial *trial, const klab_request *request) {
    for (size_t i = 0; i < trial->layout.count; i++)
        if (trial->layout.buffers[i].role == KLAB_INOUT)
            return true;
    return trial->problem.entry->variants[request->variant].pack;
}

static void close_copy(const klab_staged *staged, klab_staged_copy *copy) {
    klab_attempt_close(&copy->attempt);
    for (size_t i = 0; i < KLAB_MAX_BUFFERS; i++)
        klab_guarded_close(&copy->own[i], staged->trial->rig);
    free(copy);
}

/* The first call loads the modules, which no gate may hold up. The second finds out whether the gate holds. */
static klab_status warm(klab_attempt *attempt) {
    for (int call = 0; call < 2; call++) {
        KLAB_TRY(klab_sample_prepare_bare(attempt));
        KLAB_TRY(klab_sample_bare(attempt));
        KLAB_TRY(klab_call_unpack(&attempt->call));
    }
    return klab_sample_prepare_bare(attempt);
}

static klab_status open_copy(const klab_staged *staged, klab_staged_copy *copy) {
    klab_trial *trial = staged->trial;
    klab_attempt *attempt = &copy->attempt;
    const bool takes_trials_buffers = staged->owns_trial && staged->copy_count == 0;
    KLAB_TRY(klab_attempt_plan_for(attempt, trial, &staged->point->request));
    for (size_t i = 0; i < trial->layout.count && !takes_trials_buffers; i++) {
        if (trial->layout.buffers[i].role == KLAB_IN)
            continue;
        KLAB_TRY(klab_guarded_open(&copy->own[i], trial->rig, trial->buffers[i].type, trial->buffers[i].bytes, i));
        attempt->slots[i] = &copy->own[i];
    }
    KLAB_TRY(klab_attempt_open(attempt, trial->inputs));
    attempt->gated = staged->point->gated;
    KLAB_TRY(warm(attempt));
    staged->point->gated = attempt->gated;
    return klab_ok();
}

static klab_status add_copy(klab_staged *staged) {
    klab_staged_copy *copy = calloc(1, sizeof *copy);
    if (!copy)
        return KLAB_OUT_OF_MEMORY;
    const klab_status status = open_copy(staged, copy);
    if (klab_failed(status))
        close_copy(staged, copy);
    else
        staged->copies[staged->copy_count++] = copy;
    return status;
}

static void close_staged(klab_staged *staged) {
    for (size_t i = 0; i < staged->copy_count; i++)
        close_copy(staged, staged->copies[i]);
    if (staged->owns_trial) {
        klab_trial_close(staged->trial);
        free(staged->trial);
    }
}

static klab_status open_staged(const klab_stage *stage, klab_staged *staged) {
    const klab_request *request = &staged->point->request;
    if (stage->count > 0 && klab_same_problem(&stage->points[stage->count - 1].point->request, request)) {
        staged->trial = stage->points[stage->count - 1].trial;
    } else {
        staged->trial = calloc(1, sizeof *staged->trial);
        if (!staged->trial)
            return KLAB_OUT_OF_MEMORY;
        staged->owns_trial = true;
        KLAB_TRY(klab_trial_build_for(staged->trial, stage->rig, stage->catalog, request));
    }
    staged->needs_restore = needs_restore(staged->trial, request);
    return add_copy(staged);
}

klab_status klab_stage_add(klab_stage *stage, klab_job_point *point) {
    KLAB_TRY(klab_array_grow(&stage->points, &stage->capacity, stage->count, sizeof *stage->points));
    klab_staged staged = {.point = point};
    const klab_status status = open_staged(stage, &staged);
    if (klab_failed(status))
        close_staged(&staged);
    else
        stage->points[stage->count++] = staged;
    return status;
}

static double copy_bytes(const klab_staged_copy *copy) {
    double bytes = (double)copy->attempt.scratch.bytes;
    const klab_layout *layout = &copy->attempt.trial->layout;
    for (size_t i = 0; i < layout->count; i++)
        bytes += layout->buffers[i].role == KLAB_IN ? 0 : (double)klab_buffer_bytes(&layout->buffers[i]);
    return bytes;
}

klab_status klab_stage_add_copies(klab_stage *stage) {
    double room = COPIES_SHARE * (double)stage->rig->device.memory_bytes;
    for (size_t round = 1; round < KLAB_MAX_COPIES; round++) {
        for (size_t i = 0; i < stage->count; i++) {
            klab_staged *staged = &stage->points[i];
            const double bytes = copy_bytes(staged->copies[0]);
            if (!staged->needs_restore || staged->copy_count >= staged->point->calls || bytes > room)
                continue;
            const klab_status status = add_copy(staged);
            if (klab_failed(status))
                return status.code == KLAB_NO_MEMORY ? klab_ok() : status;
            room -= bytes;
        }
    }
    return klab_ok();
}

/* Last to first, since a problem's first point owns its trial. */
void klab_stage_close(klab_stage *stage) {
    while (stage->count > 0)
        close_staged(&stage->points[--stage->count]);
    free(stage->points);
}
