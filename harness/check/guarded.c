#include "harness/check/guarded.h"

enum {
    BAND_BYTES = 16 << 10, /* A last block of 1024 threads, 16 bytes each, that lacks its bounds check. */
    STAGGER_BYTES = 768    /* Large host allocations all begin on a huge page, and would compete for cache sets. */
};

typedef struct band {
    _Alignas(8) unsigned char bytes[BAND_BYTES];
} band;

/* Ordinary values of the buffer's type, and different in every band. One constant would miss a kernel that copies a
 * band into the next, and NaN would miss one that adds to it. */
static void fill_band(const klab_guarded *buffer, bool after, band *contents) {
    const klab_type type = klab_type_is_float(buffer->type) ? buffer->type : KLAB_U32;
    const double scale = klab_type_is_float(buffer->type) ? 1 : 0x1p31;
    klab_fill_uniform(type, contents->bytes, BAND_BYTES / klab_type_width(type), scale, 2 * scale,
                      2 * buffer->seed + after);
}

static char *band_at(const klab_guarded *buffer, bool after) {
    return after ? (char *)buffer->data + buffer->bytes : (char *)buffer->data - BAND_BYTES;
}

klab_status klab_guarded_open(klab_guarded *buffer, const klab_rig *rig, klab_type type, size_t bytes, size_t slot) {
    const size_t lead = BAND_BYTES + (rig->device.backend == KLAB_CPU ? slot * STAGGER_BYTES : 0);
    *buffer = (klab_guarded){.bytes = bytes, .type = type, .seed = 1000 + slot};
    KLAB_TRY(klab_alloc(rig->device.backend, klab_sum(bytes, lead + BAND_BYTES), &buffer->allocation));
    buffer->data = (char *)buffer->allocation + lead;
    return klab_ok();
}

void klab_guarded_close(klab_guarded *buffer, const klab_rig *rig) {
    klab_free(rig->device.backend, buffer->allocation);
    *buffer = (klab_guarded){0};
}

static klab_status copy_band(const klab_rig *rig, void *to, const void *from) {
    KLAB_TRY(klab_copy(rig->device.backend, to, from, BAND_BYTES, rig->stream));
    return klab_stream_wait(rig->device.backend, rig->stream);
}

klab_status klab_guarded_arm(const klab_guarded *buffer, const klab_rig *rig) {
    for (int after = 0; after < 2 && buffer->data; after++) {
        band contents;
        fill_band(buffer, after, &contents);
        KLAB_TRY(copy_band(rig, band_at(buffer, after), contents.bytes));
    }
    return klab_ok();
}

klab_status klab_guarded_inspect(const klab_guarded *buffer, const klab_rig *rig, bool *intact, ptrdiff_t *element) {
    const ptrdiff_t width = (ptrdiff_t)klab_type_width(buffer->type);
    *intact = true;
    for (int after = 1; after >= 0 && buffer->data && *intact; after--) {
        band expected;
        band found;
        fill_band(buffer, after, &expected);
        KLAB_TRY(copy_band(rig, found.bytes, band_at(buffer, after)));
        for (ptrdiff_t distance = 0; distance < BAND_BYTES && *intact; distance++) {
            const ptrdiff_t at = after ? distance : BAND_BYTES - 1 - distance;
            *intact = found.bytes[at] == expected.bytes[at];
            *element = after ? ((ptrdiff_t)buffer->bytes + distance) / width : -1 - distance / width;
        }
    }
    return klab_ok();
}
