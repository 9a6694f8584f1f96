#include "harness/check/guarded.h"

#include <glib.h>

#include "harness/check/loans.h"

enum {
    ALIGNMENT = 256,
    BAND_BYTES = 16 << 10, /* A last block of 1024 threads, 16 bytes each, that lacks its bounds check. */
    STAGGER_BYTES = 768,   /* Large host allocations all begin on a huge page, and would compete for cache sets. */

    /* A large buffer moves about within its pages, so guard pages take no more memory. A small one is timed where a
     * user's would be, beside others in the allocator's pages, and gets its own only for the guards. */
    PAGED_BYTES = 8 << 20
};

static size_t room_for(const klab_guarded *buffer) {
    return klab_sum(buffer->bytes, buffer->lead + BAND_BYTES + ALIGNMENT);
}

static klab_status open_pages(klab_guarded *buffer, const klab_platform *platform) {
    const klab_status status = platform->memory->pages_open(platform, room_for(buffer), &buffer->pages);
    if (klab_failed(status))
        platform->memory->pages_close(&buffer->pages);
    return status;
}

klab_status klab_guarded_open(klab_guarded *buffer, const klab_platform *platform, klab_type type, size_t bytes,
                              size_t slot) {
    *buffer = (klab_guarded){.bytes = bytes,
                             .type = type,
                             .lead = BAND_BYTES + (platform->device.backend == KLAB_CPU ? slot * STAGGER_BYTES : 0)};
    if (bytes < PAGED_BYTES || bytes > platform->device.memory_bytes || klab_failed(open_pages(buffer, platform)))
        KLAB_TRY(klab_alloc(platform->device.backend, room_for(buffer), &buffer->allocation));
    return klab_guarded_move(buffer, platform, KLAB_BETWEEN_BANDS);
}

/* It may outlast its platform. */
typedef struct closed_buffer {
    klab_backend backend;
    void *allocation;
    klab_pages pages;
    void (*close_pages)(klab_pages *pages);
} closed_buffer;

static void release(void *memory) {
    g_autofree closed_buffer *closed = memory;
    klab_free(closed->backend, closed->allocation);
    closed->close_pages(&closed->pages);
}

void klab_guarded_close(klab_guarded *buffer, const klab_platform *platform) {
    const closed_buffer closed = {platform->device.backend, buffer->allocation, buffer->pages,
                                  platform->memory->pages_close};
    klab_release_after_loans((klab_span){buffer->allocation, buffer->allocation ? room_for(buffer) : 0},
                             (klab_span){buffer->pages.start, buffer->pages.bytes}, release,
                             g_memdup2(&closed, sizeof closed));
    *buffer = (klab_guarded){0};
}

klab_status klab_guarded_move(klab_guarded *buffer, const klab_platform *platform, klab_guard guard) {
    if (!buffer->allocation && !buffer->pages.start)
        return klab_ok();
    if (guard != KLAB_BETWEEN_BANDS && !buffer->pages.start)
        KLAB_TRY(open_pages(buffer, platform));
    const size_t aligned_bytes = klab_round_up(buffer->bytes, ALIGNMENT);
    buffer->before = guard == KLAB_PAGE_BEFORE ? 0 : BAND_BYTES;
    buffer->after = guard == KLAB_PAGE_AFTER ? aligned_bytes - buffer->bytes : BAND_BYTES;
    if (guard == KLAB_BETWEEN_BANDS)
        buffer->data = (buffer->allocation ? (char *)buffer->allocation : buffer->pages.start) + buffer->lead;
    else
        buffer->data = buffer->pages.start + (guard == KLAB_PAGE_AFTER ? buffer->pages.bytes - aligned_bytes : 0);
    return klab_ok();
}
