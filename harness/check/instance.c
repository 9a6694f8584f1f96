#include "harness/check/instance.h"

#include <stdlib.h>

#include "base/device/planning.h"
#include "base/io/clock.h"
#include "base/io/host_memory.h"
#include "harness/cases/rebuild.h"

enum { MAX_BLOCKED_LAUNCHES = 256 }; /* A stream holds about 1000 before the host blocks; copies count too. */

/* A slot's number staggers it in memory. The scratch of a case with few buffers always has this one, so that where it
 * lies does not depend on their count. */
enum { LEAST_SCRATCH_STAGGER = 17 };

/* Profilers serialise launches, which the blocking kernel would deadlock. They announce themselves to CUDA in the
 * environment. */
bool klab_is_profiled(void) {
    static const char *const SIGNS[] = {"CUDA_INJECTION64_PATH", "NSYS_PROFILING_SESSION_ID",
                                        "NV_NSIGHT_INJECTION_PORT_BASE", "NV_SANITIZER_INJECTION_PORT_BASE"};
    for (size_t i = 0; i < KLAB_LENGTH(SIGNS); i++)
        if (getenv(SIGNS[i]))
            return true;
    return false;
}

static klab_status settle_tolerances(klab_instance *instance) {
    const klab_fixture *fixture = instance->fixture;
    const klab_case *spec = &fixture->problem.entry->spec;
    instance->tolerances = g_new0(klab_tolerance, fixture->layout.count);
    for (size_t i = 0; i < fixture->layout.count; i++) {
        const klab_buffer *buffer = &fixture->layout.buffers[i];
        instance->tolerances[i] = buffer->tolerance;
        if (spec->tolerate && klab_is_output(buffer))
            spec->tolerate(fixture->problem.data, instance->call.variant, i, &instance->tolerances[i]);
        KLAB_TRY(klab_tolerance_check(spec, buffer->name, instance->tolerances[i]));
    }
    return klab_ok();
}

static void allocate_lists(klab_instance *instance) {
    instance->slot_count = instance->fixture->layout.count + (instance->plan.scratch_bytes > 0);
    instance->slots = g_new0(klab_guarded *, instance->slot_count);
    instance->own = g_new0(klab_guarded, instance->slot_count);
    const size_t regions = KLAB_REGIONS_OF_SLOT * instance->slot_count;
    instance->writes = g_new(klab_write, regions);
    instance->comparisons = g_new(klab_comparison, regions);
    instance->compared = g_new(klab_slot_region, regions);
    instance->differences = g_new(klab_difference, regions);
}

/* Fixed buffers stay in place from sample to sample, so they must hold the same in both. */
static bool has_same_buffers(const klab_fixture *one, const klab_fixture *other) {
    bool is_same = one->platform == other->platform && one->layout.count == other->layout.count &&
                   one->inputs->hash == other->inputs->hash;
    for (size_t i = 0; i < one->layout.count && is_same; i++) {
        const klab_buffer *a = &one->layout.buffers[i];
        const klab_buffer *b = &other->layout.buffers[i];
        is_same = a->type == b->type && a->count == b->count && a->fixed == b->fixed;
    }
    return is_same;
}

static klab_status open_scratch(klab_instance *instance, const klab_instance *lender) {
    const klab_platform *platform = instance->fixture->platform;
    const size_t slot = instance->fixture->layout.count;
    const size_t bytes = instance->plan.scratch_bytes;
    if (lender && lender->plan.scratch_bytes == bytes) {
        instance->slots[slot] = lender->slots[slot];
        return klab_ok();
    }
    if (platform->device.backend == KLAB_CPU)
        KLAB_TRY(klab_host_memory_allows(bytes));
    instance->slots[slot] = &instance->own[slot];
    return klab_guarded_open(&instance->own[slot], platform, KLAB_BYTES, bytes, klab_max(slot, LEAST_SCRATCH_STAGGER));
}

static klab_status open_slots(klab_instance *instance, klab_instance_settings settings) {
    const klab_fixture *fixture = instance->fixture;
    const klab_instance *lender =
        settings.lender && has_same_buffers(fixture, settings.lender->fixture) ? settings.lender : NULL;
    if (instance->plan.scratch_bytes)
        KLAB_TRY(open_scratch(instance, lender));
    for (size_t i = 0; i < fixture->layout.count; i++) {
        const bool is_own = settings.has_own_outputs && fixture->layout.buffers[i].role != KLAB_IN;
        klab_guarded *shared = lender ? lender->slots[i] : &fixture->buffers[i];
        instance->slots[i] = is_own ? &instance->own[i] : shared;
        if (is_own)
            KLAB_TRY(klab_guarded_open(&instance->own[i], fixture->platform, shared->type, shared->bytes, i));
    }
    return klab_instance_move(instance, KLAB_EVERY_SLOT, KLAB_BETWEEN_BANDS);
}

klab_status klab_instance_open(klab_instance *instance, klab_fixture *fixture, const klab_input *input,
                               klab_instance_settings settings) {
    const klab_platform *platform = fixture->platform;
    *instance = (klab_instance){
        .fixture = fixture, .takes_turns = settings.takes_turns, .setup_ns = NAN, .error = NAN, .tolerance = NAN};
    klab_call *call = &instance->call;
    *call = (klab_call){.variant = settings.variant,
                        .device = &platform->device,
                        .problem = fixture->problem.data,
                        .block = settings.block};
    instance->entry = settings.entry ? settings.entry : fixture->problem.entry;
    if (instance->entry != fixture->problem.entry) {
        KLAB_TRY(klab_rebuild_open_problem(&instance->own_problem, instance->entry, &fixture->problem,
                                           fixture->settings.is_shortened, &fixture->layout));
        call->problem = instance->own_problem.data;
    }
    if (settings.knobs)
        memcpy(call->knobs, settings.knobs, sizeof call->knobs);
    KLAB_TRY(klab_call_plan(call, &instance->plan));
    KLAB_TRY(settle_tolerances(instance));
    call->stream = settings.stream ? settings.stream : platform->stream;
    instance->blocks_stream = platform->block_stream && !settings.variant->synchronises &&
                              !settings.variant->has_own_streams &&
                              klab_plan_launches(&instance->plan) <= MAX_BLOCKED_LAUNCHES && !klab_is_profiled();
    allocate_lists(instance);
    KLAB_TRY(open_slots(instance, settings));
    return klab_instance_reopen(instance, input);
}

static void close_variant(klab_instance *instance) {
    if (instance->opened_on)
        klab_call_close(&instance->call);
    instance->opened_on = NULL;
}

void klab_instance_close(klab_instance *instance) {
    if (instance->trace_mode)
        (void)klab_instance_trace(instance, KLAB_NOT_TRACED);
    close_variant(instance);
    for (size_t i = 0; i < instance->slot_count; i++)
        klab_guarded_close(&instance->own[i], instance->fixture->platform);
    klab_problem_close(&instance->own_problem);
    g_free(instance->tolerances);
    g_free(instance->slots);
    g_free(instance->own);
    g_free(instance->writes);
    g_free(instance->comparisons);
    g_free(instance->compared);
    g_free(instance->differences);
    *instance = (klab_instance){0};
}

klab_status klab_instance_move(klab_instance *instance, size_t slot, klab_guard guard) {
    close_variant(instance);
    for (size_t i = 0; i < instance->slot_count; i++)
        KLAB_TRY(klab_guarded_move(instance->slots[i], instance->fixture->platform,
                                   slot == i || slot == KLAB_EVERY_SLOT ? guard : KLAB_BETWEEN_BANDS));
    return klab_ok();
}

klab_status klab_instance_reopen(klab_instance *instance, const klab_input *input) {
    klab_platform *platform = instance->fixture->platform;
    klab_call *call = &instance->call;
    close_variant(instance);
    for (size_t i = 0; i < instance->slot_count; i++)
        *(i < instance->fixture->layout.count ? &call->buffers[i] : &call->scratch) = instance->slots[i]->data;
    const klab_contents contents = klab_contents_of(input, KLAB_POISON_NAN);
    KLAB_TRY(klab_instance_load(instance, &contents, KLAB_NONE_IN_PLACE));
    KLAB_TRY(platform->calls->wait_all(platform));

    const double started = klab_now();
    KLAB_TRY(klab_call_open(call));
    instance->opened_on = input;
    instance->has_run = false;
    KLAB_TRY(platform->calls->wait_all(platform));
    if (call->variant->open)
        instance->setup_ns = 1e9 * (klab_now() - started);
    return klab_ok();
}

const klab_buffer *klab_instance_buffer(const klab_instance *instance, size_t slot) {
    static const klab_buffer SCRATCH = {.name = "scratch", .role = KLAB_SCRATCH, .type = KLAB_BYTES};
    return slot < instance->fixture->layout.count ? &instance->fixture->layout.buffers[slot] : &SCRATCH;
}

uint64_t klab_instance_pattern(const klab_instance *instance, size_t slot, klab_region region) {
    const klab_contents *contents = &instance->contents;
    const bool is_probed = slot == contents->probe.slot &&
                           (region == KLAB_INSIDE ? contents->probe.is_inside : contents->probe.is_in_bands);
    return klab_poison_pattern(is_probed ? contents->probe.poison : contents->poison, instance->slots[slot]->type,
                               KLAB_REGIONS_OF_SLOT * slot + region);
}

klab_status klab_instance_load(klab_instance *instance, const klab_contents *contents, klab_in_place in_place) {
    klab_write *writes = instance->writes;
    size_t count = 0;
    instance->contents = *contents;
    instance->fixture->in_place = contents->input;
    for (size_t i = 0; i < instance->slot_count; i++) {
        const klab_buffer *buffer = klab_instance_buffer(instance, i);
        const klab_guarded *slot = instance->slots[i];
        const void *given = klab_is_input(buffer) ? klab_fixture_given(instance->fixture, contents->input, i) : NULL;
        if (buffer->role != KLAB_IN || in_place < (buffer->fixed ? KLAB_FIXED_IN_PLACE : KLAB_INPUTS_IN_PLACE))
            writes[count++] =
                (klab_write){slot->data, given, klab_instance_pattern(instance, i, KLAB_INSIDE), slot->bytes};
        writes[count++] = (klab_write){slot->data + slot->bytes, NULL,
                                       klab_instance_pattern(instance, i, KLAB_BAND_AFTER), slot->after};
        writes[count++] = (klab_write){slot->data - slot->before, NULL,
                                       klab_instance_pattern(instance, i, KLAB_BAND_BEFORE), slot->before};
    }
    return instance->fixture->platform->memory->write(instance->fixture->platform, writes, count);
}

klab_status klab_instance_restore(klab_instance *instance) {
    const klab_fixture *fixture = instance->fixture;
    size_t count = 0;
    for (size_t i = 0; i < fixture->layout.count; i++)
        if (fixture->layout.buffers[i].role == KLAB_INOUT)
            instance->writes[count++] =
                (klab_write){instance->slots[i]->data, klab_fixture_given(fixture, instance->contents.input, i), 0,
                             instance->slots[i]->bytes};
    return fixture->platform->memory->write(fixture->platform, instance->writes, count);
}

/* The first traced launch of a kernel may load code, which waits for the device, as its very first does. */
klab_status klab_instance_trace(klab_instance *instance, klab_trace_mode mode) {
    KLAB_TRY(klab_platform_trace(instance->fixture->platform, mode));
    instance->has_run = instance->has_run && mode == instance->trace_mode;
    instance->trace_mode = mode;
    return klab_ok();
}
