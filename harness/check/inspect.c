#include "harness/check/inspect.h"

#include "harness/check/compare.h"
#include "harness/check/input.h"
#include "harness/check/mismatch.h"
#include "harness/check/phase.h"

static void add(klab_inspection *inspection, size_t slot, klab_region region, klab_comparison comparison) {
    inspection->slots[inspection->count] = slot;
    inspection->regions[inspection->count] = region;
    inspection->comparisons[inspection->count++] = comparison;
}

static void add_band(const klab_attempt *attempt, size_t slot, klab_region region, klab_inspection *inspection) {
    const klab_guarded *buffer = attempt->slots[slot];
    const bool after = region == KLAB_BAND_AFTER;
    add(inspection, slot, region,
        (klab_comparison){.type = klab_type_bits(buffer->type),
                          .got = after ? buffer->data + buffer->bytes : buffer->data - buffer->before,
                          .pattern = klab_attempt_pattern(attempt, slot, region),
                          .count = (after ? buffer->after : buffer->before) / klab_type_width(buffer->type)});
}

/* Outputs come first, and so does their fault in a report. */
klab_status klab_inspect_start(const klab_attempt *attempt, klab_inspection *inspection) {
    const klab_trial *trial = attempt->trial;
    const klab_input *input = attempt->contents.input;
    inspection->count = 0;
    for (size_t i = 0; i < trial->layout.count && input->has_answer; i++) {
        const klab_buffer *buffer = &trial->layout.buffers[i];
        if (klab_is_output(buffer) && buffer->count > 0 && attempt->tolerances[i].kind != KLAB_JUDGED)
            add(inspection, i, KLAB_INSIDE,
                (klab_comparison){.type = buffer->type,
                                  .tolerance = attempt->tolerances[i],
                                  .got = attempt->slots[i]->data,
                                  .want = input->expected[i].data,
                                  .count = input->used[i]});
    }
    for (size_t i = 0; i < attempt->slot_count; i++) {
        const klab_buffer *buffer = klab_attempt_buffer(attempt, i);
        if (buffer->role == KLAB_IN)
            add(inspection, i, KLAB_INSIDE,
                (klab_comparison){.type = klab_type_bits(buffer->type),
                                  .got = attempt->slots[i]->data,
                                  .want = klab_trial_given(trial, input, i),
                                  .count = buffer->count});
        add_band(attempt, i, KLAB_BAND_AFTER, inspection);
        add_band(attempt, i, KLAB_BAND_BEFORE, inspection);
    }
    return trial->rig->calls->compare(trial->rig, inspection->comparisons, inspection->count);
}

static double share_of_bound(double error, double bound) {
    return bound > 0 ? error / bound : error > 0 ? INFINITY : -1;
}

static void note_error(klab_attempt *attempt, double error, double bound) {
    if (isnan(attempt->error) || share_of_bound(error, bound) > share_of_bound(attempt->error, attempt->tolerance)) {
        attempt->error = error;
        attempt->tolerance = bound;
    }
}

static klab_status copy_to_host(const klab_trial *trial, size_t buffer, klab_host_buffers *host, const void *from) {
    KLAB_TRY(klab_trial_need_on_host(trial, host, buffer));
    return klab_trial_copy(trial, buffer, host->at[buffer], from);
}

static klab_status ask_judge(const klab_attempt *attempt) {
    klab_trial *trial = attempt->trial;
    const klab_input *input = attempt->contents.input;
    bool is_wanted = false;
    for (size_t i = 0; i < trial->layout.count; i++)
        is_wanted |= klab_is_output(&trial->layout.buffers[i]) && attempt->tolerances[i].kind == KLAB_JUDGED;
    if (!is_wanted || !input->has_answer)
        return klab_ok();
    for (size_t i = 0; i < trial->layout.count; i++) {
        if (klab_is_input(&trial->layout.buffers[i]))
            KLAB_TRY(copy_to_host(trial, i, &trial->given, klab_trial_given(trial, input, i)));
        if (!klab_is_output(&trial->layout.buffers[i]))
            continue;
        KLAB_TRY(copy_to_host(trial, i, &trial->got, attempt->slots[i]->data));
        KLAB_TRY(copy_to_host(trial, i, &trial->expected, input->expected[i].data));
    }
    klab_call call = klab_host_call(trial, &trial->given);
    call.variant = attempt->call.variant;
    const klab_phase before = *klab_phase_now();
    klab_phase_enter(klab_min(before.kind, KLAB_PHASE_VARIANT), "the case's judge");
    const klab_status status = trial->problem.entry->spec.judge(&call, trial->got.at, trial->expected.at);
    klab_phase_enter(before.kind, "%s", before.name);
    /* A refusal must not pass for a point that was merely skipped. */
    return klab_failed(status) ? KLAB_FAIL(KLAB_MISMATCH, "the case's judge says: %s", status.message) : status;
}

klab_status klab_inspect_finish(klab_attempt *attempt, const klab_inspection *inspection) {
    klab_rig *rig = attempt->trial->rig;
    klab_difference differences[KLAB_MAX_REGIONS];
    size_t failed = inspection->count;
    KLAB_TRY(rig->calls->differences(rig, differences, inspection->count));
    attempt->did_damage = false;
    for (size_t i = inspection->count; i-- > 0;) {
        const klab_comparison *comparison = &inspection->comparisons[i];
        const bool is_output =
            inspection->regions[i] == KLAB_INSIDE && klab_is_output(klab_attempt_buffer(attempt, inspection->slots[i]));
        KLAB_TRY(klab_difference_settle(rig, comparison, &differences[i]));
        if (is_output)
            note_error(attempt, differences[i].worst, klab_tolerance_bound(comparison->tolerance));
        if (differences[i].mismatches) {
            failed = i;
            attempt->did_damage = !is_output;
        }
    }
    return failed == inspection->count ? ask_judge(attempt)
                                       : klab_mismatch(attempt, inspection->slots[failed], inspection->regions[failed],
                                                       &inspection->comparisons[failed], &differences[failed]);
}

klab_status klab_inspect(klab_attempt *attempt) {
    klab_inspection inspection;
    KLAB_TRY(klab_inspect_start(attempt, &inspection));
    return klab_inspect_finish(attempt, &inspection);
}
