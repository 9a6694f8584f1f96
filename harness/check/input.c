#include "harness/check/input.h"

#include "base/io/clock.h"
#include "harness/cases/inputs.h"
#include "harness/check/phase.h"

enum { THREADED_BYTES = 1 << 19 };

static void random_bytes(unsigned char *bytes, size_t count, uint64_t seed) {
#pragma omp parallel for schedule(static) if (count > THREADED_BYTES)
    for (size_t word = 0; word < count / 8; word++)
        ((uint64_t *)bytes)[word] = klab_random(seed, word);
    for (size_t at = count / 8 * 8; at < count; at++)
        bytes[at] = (unsigned char)klab_random(seed, at);
}

/* A sum of mixed words, so that threads can share it. */
static uint64_t hash_given(const klab_trial *trial, const size_t *used) {
    uint64_t hash = 0;
    for (size_t i = 0; i < trial->layout.count; i++) {
        const unsigned char *bytes = trial->given.at[i];
        const size_t count = bytes ? used[i] * klab_type_width(trial->layout.buffers[i].type) : 0;
        uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum) if (count > THREADED_BYTES)
        for (size_t word = 0; word < count / 8; word++)
            sum += klab_random(klab_element_bits(KLAB_U64, bytes, word), word);
        for (size_t at = count / 8 * 8; at < count; at++)
            sum += klab_random(bytes[at], at);
        hash = klab_random(hash + sum, i);
    }
    return hash;
}

/* `buffers` may be on the host or on the device. */
static klab_status read_lengths(const klab_trial *trial, void *const *buffers, bool (*is_wanted)(const klab_buffer *),
                                size_t *used) {
    const klab_rig *rig = trial->rig;
    for (size_t i = 0; i < trial->layout.count; i++) {
        const klab_buffer *buffer = &trial->layout.buffers[i];
        if (!buffer->length || !is_wanted(buffer))
            continue;
        uint64_t length = 0;
        KLAB_TRY(klab_copy(rig->device.backend, &length, buffers[buffer->length - trial->layout.buffers], sizeof length,
                           rig->stream));
        KLAB_TRY(klab_stream_wait(rig->device.backend, rig->stream));
        if (length > buffer->count)
            return KLAB_FAIL(KLAB_INVALID, "the case gives %s a length beyond its %zu elements", buffer->name,
                             buffer->count);
        used[i] = length;
    }
    return klab_ok();
}

klab_call klab_host_call(const klab_trial *trial) {
    klab_call call = {.size = sizeof call, .device = &trial->host, .problem = trial->problem.data};
    memcpy(call.buffers, trial->given.at, sizeof call.buffers);
    return call;
}

/* ---- On the host ---- */

static klab_status restore_fixed(const klab_trial *trial) {
    for (size_t i = 0; i < trial->layout.count; i++)
        if (trial->layout.buffers[i].fixed)
            KLAB_TRY(klab_trial_copy(trial, i, trial->given.at[i], trial->inputs->given[i].data));
    return klab_ok();
}

static klab_status call_fill(const klab_trial *trial, klab_status (*fill)(const klab_call *, uint64_t), uint64_t seed) {
    if (!fill)
        return klab_ok();
    const klab_call call = klab_host_call(trial);
    klab_rotate_files(seed == KLAB_DEFAULT_SEED ? 0 : klab_random(seed, 0) | UINT64_C(1) << 63);
    const klab_status status = fill(&call, seed);
    klab_rotate_files(0);
    return status;
}

/* Buffers are random before a case's own `fill`, so that one which it leaves alone is still seeded. */
static klab_status fill_given(klab_trial *trial, klab_input *input) {
    const klab_case *spec = &trial->problem.entry->spec;
    const bool is_first = input->number == 0;
    const uint64_t seed = is_first ? trial->settings.seed : klab_random(trial->settings.seed, input->number);
    for (size_t i = 0; i < trial->layout.count; i++) {
        const klab_buffer *buffer = &trial->layout.buffers[i];
        input->used[i] = buffer->count;
        if (!klab_is_input(buffer))
            continue;
        KLAB_TRY(klab_trial_need_on_host(trial, &trial->given, i));
        if (buffer->fixed && !is_first && spec->refill)
            continue;
        if (klab_type_is_float(buffer->type))
            klab_fill_uniform(buffer->type, trial->given.at[i], buffer->count, -1, 1, seed + 1 + i);
        else
            random_bytes(trial->given.at[i], klab_buffer_bytes(buffer), seed + 1 + i);
    }
    if (!is_first && spec->refill)
        KLAB_TRY(restore_fixed(trial));
    KLAB_TRY(call_fill(trial, !is_first && spec->refill ? spec->refill : spec->fill, seed));
    if (!is_first)
        KLAB_TRY(restore_fixed(trial));
    KLAB_TRY(read_lengths(trial, trial->given.at, klab_is_input, input->used));
    input->hash = hash_given(trial, input->used);
    return klab_ok();
}

/* Its outputs start poisoned, so that it cannot pass by writing nothing. */
static klab_status run_reference(klab_trial *trial, klab_input *input) {
    klab_call call = klab_host_call(trial);
    for (size_t i = 0; i < trial->layout.count; i++) {
        const klab_buffer *buffer = &trial->layout.buffers[i];
        if (buffer->role == KLAB_IN)
            continue;
        KLAB_TRY(klab_trial_need_on_host(trial, &trial->expected, i));
        call.buffers[i] = trial->expected.at[i];
        KLAB_TRY(buffer->role == KLAB_INOUT
                     ? klab_copy(KLAB_CPU, call.buffers[i], trial->given.at[i], klab_buffer_bytes(buffer), NULL)
                     : klab_fill(KLAB_CPU, call.buffers[i], 0xff, klab_buffer_bytes(buffer), NULL));
    }
    klab_phase_enter(KLAB_PHASE_ANSWER, "the reference");
    const double started = klab_now();
    KLAB_TRY(trial->problem.entry->spec.reference(&call));
    trial->reference_seconds = klab_now() - started;
    if (hash_given(trial, input->used) != input->hash)
        return KLAB_FAIL(KLAB_INVALID, "it changed a KLAB_IN buffer; declare that KLAB_INOUT");
    input->has_answer = true;
    return read_lengths(trial, trial->expected.at, klab_is_output, input->used);
}

/* ---- Within the back end's reach ---- */

/* With `host`, that memory is taken if it can serve. Otherwise the copy is new, and still to be written. */
static klab_status open_kept(const klab_trial *trial, size_t buffer, klab_kept *kept, void **host) {
    const size_t bytes = trial->buffers[buffer].bytes;
    kept->home = trial->home;
    if (host && trial->home == KLAB_CPU) {
        kept->data = *host;
        *host = NULL;
    } else {
        KLAB_TRY(klab_alloc(trial->home, bytes, &kept->data));
    }
    if (kept->data && trial->home != trial->rig->device.backend) {
        KLAB_TRY(trial->rig->calls->map(kept->data, bytes));
        kept->is_mapped = true;
    }
    return klab_ok();
}

/* Host memory that is not taken serves the next input, which spares its page faults. */
static klab_status keep(const klab_trial *trial, size_t buffer, klab_kept *kept, void **host) {
    KLAB_TRY(open_kept(trial, buffer, kept, host));
    return *host ? klab_trial_copy(trial, buffer, kept->data, *host) : klab_ok();
}

klab_status klab_input_make(klab_trial *trial, klab_input *input, uint64_t number) {
    klab_phase_enter(KLAB_PHASE_ANSWER, "making the input");
    klab_input_free(trial, input);
    input->number = number;
    trial->next_number = klab_max(trial->next_number, number + 1);
    KLAB_TRY(fill_given(trial, input));
    if (trial->problem.entry->spec.reference && !trial->answered_by)
        KLAB_TRY(run_reference(trial, input));
    for (size_t i = 0; i < trial->layout.count; i++) {
        const klab_buffer *buffer = &trial->layout.buffers[i];
        if (klab_is_input(buffer) && (number == 0 || !buffer->fixed))
            KLAB_TRY(keep(trial, i, &input->given[i], &trial->given.at[i]));
        if (klab_is_output(buffer) && input->has_answer)
            KLAB_TRY(keep(trial, i, &input->expected[i], &trial->expected.at[i]));
    }
    return klab_ok();
}

klab_status klab_input_adopt_outputs(klab_trial *trial, klab_input *input) {
    void *outputs[KLAB_MAX_BUFFERS] = {0};
    for (size_t i = 0; i < trial->layout.count; i++) {
        outputs[i] = trial->buffers[i].data;
        if (!klab_is_output(&trial->layout.buffers[i]))
            continue;
        KLAB_TRY(open_kept(trial, i, &input->expected[i], NULL));
        KLAB_TRY(klab_trial_copy(trial, i, input->expected[i].data, outputs[i]));
    }
    input->has_answer = true;
    return read_lengths(trial, outputs, klab_is_output, input->used);
}
