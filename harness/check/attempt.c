#include "harness/check/attempt.h"

#include <unistd.h>

#include "base/device/planning.h"
#include "base/io/clock.h"
#include "base/io/host_memory.h"
#include "harness/check/inspect.h"

/* All ones is a NaN in every float type. Any byte can be the right answer for an integer, so those get another poison
 * in the second check: an element that was never written cannot match both. */
enum { FIRST_POISON = 0xff, SECOND_POISON = 0xa5 };

enum { ESCAPE_MICROSECONDS = 1000 }; /* Time for work on another stream to get ahead of the gate. */

static klab_status copy_inputs(const klab_trial *trial, klab_role role) {
    const klab_rig *rig = trial->rig;
    for (size_t i = 0; i < trial->layout.count; i++)
        if (trial->layout.buffers[i].role == role)
            KLAB_TRY(klab_copy(rig->device.backend, trial->buffers[i].data, trial->inputs[i].data,
                               trial->buffers[i].bytes, rig->stream));
    return klab_ok();
}

/* An earlier point may have damaged the inputs or the guards. */
static klab_status reset_buffers(const klab_attempt *attempt) {
    const klab_trial *trial = attempt->trial;
    for (size_t i = 0; i < trial->layout.count; i++)
        KLAB_TRY(klab_guarded_arm(&trial->buffers[i], trial->rig));
    KLAB_TRY(klab_guarded_arm(&attempt->scratch, trial->rig));
    KLAB_TRY(copy_inputs(trial, KLAB_IN));
    KLAB_TRY(copy_inputs(trial, KLAB_INOUT));
    return trial->rig->calls->wait_all(trial->rig);
}

static klab_status open_variant(klab_attempt *attempt) {
    klab_rig *rig = attempt->trial->rig;
    const double started = klab_now();
    KLAB_TRY(klab_call_open(&attempt->call));
    attempt->is_open = true;
    KLAB_TRY(rig->calls->wait_all(rig));
    if (attempt->call.variant->open)
        attempt->setup_ns = 1e9 * (klab_now() - started);
    return klab_ok();
}

klab_status klab_attempt_open(klab_attempt *attempt, klab_trial *trial, const klab_variant *variant, klab_shape block,
                              const int64_t *knobs) {
    const klab_rig *rig = trial->rig;
    *attempt = (klab_attempt){.trial = trial, .setup_ns = NAN};
    klab_call *call = &attempt->call;
    *call = (klab_call){.size = sizeof *call,
                        .variant = variant,
                        .device = &rig->device,
                        .problem = trial->problem.data,
                        .block = block};
    if (knobs)
        memcpy(call->knobs, knobs, sizeof call->knobs);
    KLAB_TRY(klab_call_plan(call, &attempt->plan));

    const size_t scratch_bytes = attempt->plan.scratch_bytes;
    if (scratch_bytes && rig->device.backend == KLAB_CPU)
        KLAB_TRY(klab_host_memory_allows(scratch_bytes));
    if (scratch_bytes)
        KLAB_TRY(klab_guarded_open(&attempt->scratch, rig, KLAB_BYTES, scratch_bytes, KLAB_MAX_BUFFERS + 1));
    call->scratch = attempt->scratch.data;
    call->stream = rig->stream;
    for (size_t i = 0; i < trial->layout.count; i++)
        call->buffers[i] = trial->buffers[i].data;
    KLAB_TRY(reset_buffers(attempt)); /* `open` may read the inputs, to group or to analyse them. */
    return open_variant(attempt);
}

void klab_attempt_close(klab_attempt *attempt) {
    if (attempt->is_open)
        klab_call_close(&attempt->call);
    if (attempt->trial)
        klab_guarded_close(&attempt->scratch, attempt->trial->rig);
    *attempt = (klab_attempt){0};
}

klab_status klab_attempt_restore(const klab_attempt *attempt) {
    KLAB_TRY(copy_inputs(attempt->trial, KLAB_INOUT));
    return klab_call_pack(&attempt->call);
}

static klab_status poison_and_restore(const klab_attempt *attempt, unsigned char integer_poison) {
    const klab_trial *trial = attempt->trial;
    const klab_rig *rig = trial->rig;
    for (size_t i = 0; i < trial->layout.count; i++) {
        const klab_buffer *buffer = &trial->layout.buffers[i];
        if (!klab_is_input(buffer))
            KLAB_TRY(klab_fill(rig->device.backend, trial->buffers[i].data,
                               klab_type_is_float(buffer->type) ? FIRST_POISON : integer_poison,
                               trial->buffers[i].bytes, rig->stream));
    }
    KLAB_TRY(klab_fill(rig->device.backend, attempt->scratch.data, FIRST_POISON, attempt->scratch.bytes, rig->stream));
    return klab_attempt_restore(attempt);
}

static klab_status check_awaited(klab_attempt *attempt, unsigned char integer_poison, klab_verdict *verdict) {
    klab_rig *rig = attempt->trial->rig;
    KLAB_TRY(poison_and_restore(attempt, integer_poison));
    KLAB_TRY(rig->calls->wait_all(rig));
    KLAB_TRY(klab_call_run(&attempt->call));
    KLAB_TRY(rig->calls->wait_all(rig));
    KLAB_TRY(klab_call_unpack(&attempt->call));
    KLAB_TRY(rig->calls->wait_all(rig));
    return klab_inspect(attempt, verdict);
}

klab_status klab_attempt_check(klab_attempt *attempt, klab_verdict *verdict) {
    return check_awaited(attempt, FIRST_POISON, verdict);
}

static klab_status run_in_stream_order(const klab_attempt *attempt, bool gated) {
    klab_rig *rig = attempt->trial->rig;
    KLAB_TRY(poison_and_restore(attempt, SECOND_POISON));
    if (!gated)
        KLAB_TRY(rig->calls->wait_all(rig));
    KLAB_TRY(klab_call_run(&attempt->call));
    if (gated)
        usleep(ESCAPE_MICROSECONDS);
    return klab_ok();
}

static klab_status check_in_stream_order(klab_attempt *attempt, bool gated, klab_verdict *verdict) {
    klab_rig *rig = attempt->trial->rig;
    if (gated)
        KLAB_TRY(rig->calls->gate_close(rig));
    const klab_status status = run_in_stream_order(attempt, gated);
    if (gated)
        rig->calls->gate_open(rig);
    KLAB_TRY(status);
    KLAB_TRY(klab_call_unpack(&attempt->call));
    KLAB_TRY(klab_inspect(attempt, verdict));
    return rig->calls->wait_all(rig);
}

klab_status klab_attempt_recheck(klab_attempt *attempt, bool gated, klab_verdict *verdict) {
    klab_rig *rig = attempt->trial->rig;
    KLAB_TRY(check_in_stream_order(attempt, gated, verdict));
    /* A variant that waits for the device itself outlasted the gate, and is judged without it. */
    if (gated && rig->calls->gate_timed_out(rig))
        KLAB_TRY(check_in_stream_order(attempt, false, verdict));
    if (verdict->is_right)
        return klab_ok();

    klab_verdict awaited = {0};
    if (rig->device.backend == KLAB_CUDA)
        KLAB_TRY(check_awaited(attempt, SECOND_POISON, &awaited));
    klab_verdict_prefix(verdict, awaited.is_right ? "right only when the whole device is awaited, so its work escapes "
                                                    "call->stream and the timer, or it has a race"
                                                  : "right at first, but not when run again");
    return klab_ok();
}
