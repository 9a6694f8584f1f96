#include "harness/check/footprint.h"

#include "base/io/host_memory.h"

/* The kept copies go on the GPU if they and the buffers take at most this share of it, which leaves room for a
 * variant's scratch. Otherwise the GPU reads them from the host, which is slower only for the checks. */
static const double RESIDENT_SHARE = 0.7;
static const double WORTH_SAVING_SHARE = 0.002;

/* Further inputs are cheap while their bytes, their items and their flops each sum to less than this. Going by counts,
 * and not by the clock, gives every run of a problem the same inputs, which matters where a call's time depends on the
 * data. */
static const double CHEAP_WORK = 1 << 24;

/* An `inout` buffer is kept twice for each input, and a fixed one once for all. */
static size_t kept_bytes(const klab_layout *layout, size_t inputs) {
    size_t bytes = 0;
    for (const klab_buffer *buffer = layout->buffers; buffer < layout->buffers + layout->count; buffer++)
        bytes +=
            klab_buffer_bytes(buffer) * (buffer->fixed ? 1 : inputs * (klab_is_input(buffer) + klab_is_output(buffer)));
    return bytes;
}

/* While an input is made, the host also holds the reference's scratch, and the fixed buffers once more. */
static size_t host_bytes(const klab_fixture *fixture, size_t inputs) {
    const klab_layout *layout = &fixture->layout;
    const bool is_home = fixture->home == KLAB_CPU;
    size_t bytes = kept_bytes(layout, is_home ? inputs : 1);
    for (const klab_buffer *buffer = layout->buffers; buffer < layout->buffers + layout->count; buffer++)
        bytes +=
            buffer->role == KLAB_SCRATCH || (buffer->fixed && is_home && inputs > 1) ? klab_buffer_bytes(buffer) : 0;
    return bytes + (fixture->platform->device.backend == KLAB_CPU ? klab_layout_bytes(layout) : 0);
}

static size_t wanted_inputs(const klab_layout *layout) {
    bool can_change = false;
    for (const klab_buffer *buffer = layout->buffers; buffer < layout->buffers + layout->count; buffer++)
        can_change = can_change || (klab_is_input(buffer) && !buffer->fixed && buffer->count > 0);
    const double work = fmax((double)klab_layout_bytes(layout), fmax(layout->work.items, layout->work.flops));
    return can_change ? (size_t)fmax(2, fmin(KLAB_MAX_INPUTS, CHEAP_WORK / work)) : 1;
}

klab_status klab_fixture_allocate(klab_fixture *fixture) {
    const klab_device *device = &fixture->platform->device;
    const klab_layout *layout = &fixture->layout;
    const size_t bytes = klab_layout_bytes(layout);
    if (bytes > device->memory_bytes)
        return KLAB_FAIL(KLAB_NO_MEMORY, "its buffers need %s%.3g GB, and %s has %.3g",
                         bytes == SIZE_MAX ? "over " : "", (double)bytes / 1e9, device->name,
                         (double)device->memory_bytes / 1e9);
    size_t inputs =
        klab_min(wanted_inputs(layout), fixture->settings.most_inputs ? fixture->settings.most_inputs : SIZE_MAX);
    const bool fits = (double)(bytes + kept_bytes(layout, inputs)) <= RESIDENT_SHARE * (double)device->memory_bytes;
    fixture->home = fits && !fixture->settings.copies_on_host ? device->backend : KLAB_CPU;
    while (inputs > 1 && klab_failed(klab_host_memory_allows(host_bytes(fixture, inputs))))
        inputs--;
    KLAB_TRY(klab_host_memory_allows(host_bytes(fixture, inputs)));
    fixture->most_inputs = inputs;
    /* With as much again to spare, for what the references allocate themselves. */
    fixture->makes_inputs_together = fixture->problem.entry->spec.reentrant_reference &&
                                     !klab_failed(klab_host_memory_allows(2 * inputs * host_bytes(fixture, 1)));
    fixture->buffers = g_new0(klab_guarded, layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        const klab_buffer *buffer = &layout->buffers[i];
        KLAB_TRY(
            klab_guarded_open(&fixture->buffers[i], fixture->platform, buffer->type, klab_buffer_bytes(buffer), i));
    }
    return klab_ok();
}

bool klab_fixture_could_save(const klab_fixture *fixture) {
    return fixture->most_inputs > 0 && (fixture->home != KLAB_CPU || fixture->most_inputs > 1) &&
           (double)klab_layout_bytes(&fixture->layout) >
               WORTH_SAVING_SHARE * (double)fixture->platform->device.memory_bytes;
}
