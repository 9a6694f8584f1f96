/* What the GFC variants share: the geometry of a part, and the coding of one residual. */
#ifndef KLAB_GFC_INTERNAL_H
#define KLAB_GFC_INTERNAL_H

#include <klab/gfc.h>

#include "base/device/numbers.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GFC_GROUP = 32,        /* Values. */
    GFC_NIBBLE_BYTES = 16, /* What a group begins with, and so the least that it takes. */
    GFC_GROUP_BOUND = GFC_NIBBLE_BYTES + 8 * GFC_GROUP,
    GFC_SIGN = 8, /* A nibble is sign | code. */
    GFC_CODE = 7
};

/* Doubles, seen as their bits. */
typedef uint64_t __attribute__((may_alias)) gfc_word;

/* The call's part. Values and chunks are counted from the part's start. No count exceeds 2^31; byte offsets do. */
typedef struct gfc_geometry {
    uint32_t values;        /* Those in the buffer. May be 0. */
    uint32_t padded_values; /* Rounded up to whole groups. */
    uint32_t chunks;        /* At least 1. Those after the last value are empty. */
    uint32_t chunk_values;  /* Of a full chunk: whole groups, at least one. */
    uint32_t dim;
    uint32_t first_value; /* Where the part begins in the whole, which the padding depends on. */
    bool pads_with_zeros; /* The last group is also the first of its chunk. */
    uint8_t header[KLAB_GFC_HEADER_BYTES];
} gfc_geometry;

/* Of a valid problem, settled or not. */
gfc_geometry gfc_geometry_for(const klab_gfc_problem *problem);

static inline gfc_geometry gfc_geometry_of(const klab_call *call) {
    return gfc_geometry_for((const klab_gfc_problem *)call->problem);
}

/* The header and the size table: where the first chunk begins. */
KLAB_INLINE size_t gfc_frame_bytes(gfc_geometry geometry) {
    return KLAB_GFC_HEADER_BYTES + (size_t)KLAB_GFC_SIZE_BYTES * geometry.chunks;
}

/* A chunk's first value. It ends where the next one begins, so `chunk` may be `geometry.chunks`. */
KLAB_INLINE uint32_t gfc_chunk_start(gfc_geometry geometry, uint32_t chunk) {
    return (uint32_t)klab_min((size_t)chunk * geometry.chunk_values, geometry.padded_values);
}

KLAB_INLINE uint32_t gfc_chunk_groups(gfc_geometry geometry, uint32_t chunk) {
    return (gfc_chunk_start(geometry, chunk + 1) - gfc_chunk_start(geometry, chunk)) / GFC_GROUP;
}

/* The chunks that hold values. */
KLAB_INLINE uint32_t gfc_used_chunks(gfc_geometry geometry) {
    return (geometry.padded_values + geometry.chunk_values - 1) / geometry.chunk_values;
}

/* Value `i` below `padded_values`. Padding repeats values of the group before, which is then in the same chunk. */
KLAB_INLINE uint64_t gfc_value(gfc_geometry geometry, const gfc_word *values, uint32_t i) {
    if (i < geometry.values)
        return values[i];
    if (geometry.pads_with_zeros)
        return 0;
    return values[i - i % GFC_GROUP - geometry.dim + (geometry.first_value + i) % geometry.dim];
}

/* The lane of the group before that predicts `lane`. A chunk's first group is predicted by zeros. */
KLAB_INLINE uint32_t gfc_predicting_lane(uint32_t dim, uint32_t lane) {
    return GFC_GROUP - dim + lane % dim;
}

/* The residual is the value minus its prediction, wrapping. Its magnitude is what is stored. */
KLAB_INLINE uint64_t gfc_magnitude(uint64_t residual) {
    return (int64_t)residual < 0 ? 0 - residual : residual;
}

KLAB_INLINE uint32_t gfc_significant_bytes(uint64_t magnitude) {
#ifdef __CUDA_ARCH__
    const int zeros = __clzll((long long)magnitude);
#else
    const int zeros = magnitude ? __builtin_clzll(magnitude) : 64;
#endif
    return (uint32_t)(71 - zeros) / 8;
}

/* Nine lengths share eight codes: two bytes are stored as three. */
KLAB_INLINE uint32_t gfc_nibble(uint64_t residual) {
    const uint32_t bytes = gfc_significant_bytes(gfc_magnitude(residual));
    return (uint32_t)(residual >> 63) * GFC_SIGN + bytes - (bytes > 2);
}

/* The residual bytes that follow for a nibble: 0, 1, 3, 4, 5, 6, 7 or 8. */
KLAB_INLINE uint32_t gfc_length(uint32_t nibble) {
    const uint32_t code = nibble & GFC_CODE;
    return code + (code >= 2);
}

KLAB_INLINE uint64_t gfc_residual(uint32_t nibble, uint64_t magnitude) {
    return nibble & GFC_SIGN ? 0 - magnitude : magnitude;
}

/* An entry of the size table, which has no alignment. `sizes` is the stream after its header. */
KLAB_INLINE uint32_t gfc_size_load(const uint8_t *sizes, size_t chunk) {
    const uint8_t *entry = sizes + KLAB_GFC_SIZE_BYTES * chunk;
    return entry[0] | (uint32_t)entry[1] << 8 | (uint32_t)entry[2] << 16 | (uint32_t)entry[3] << 24;
}

KLAB_INLINE void gfc_size_store(uint8_t *sizes, size_t chunk, uint32_t size) {
    for (size_t byte = 0; byte < KLAB_GFC_SIZE_BYTES; byte++)
        sizes[KLAB_GFC_SIZE_BYTES * chunk + byte] = (uint8_t)(size >> 8 * byte);
}

/* Whether a stream in host memory escapes KLAB_GFC_BAD_FRAME. */
bool gfc_frame_is_good(gfc_geometry geometry, const uint8_t *stream, uint64_t length);

/* Whether `count` bytes of host memory are a stream with a good frame, and then a trailer. */
bool gfc_has_trailer(const klab_gfc_problem *problem, const uint8_t *stream, uint64_t count);

/* Of the trailer that follows a stream of `length` bytes. */
klab_status gfc_check_trailer(const klab_gfc_problem *problem, const uint8_t *stream, uint64_t length);

#define GFC_CHECKSUM_MISMATCH KLAB_FAIL(KLAB_INVALID, "the stream is damaged: its checksum does not match")

extern const klab_variant gfc_compress_cpu_baseline, gfc_compress_cpu_words;
extern const klab_variant gfc_decompress_cpu_baseline, gfc_decompress_cpu_words;
extern const klab_variant gfc_compress_cuda_baseline, gfc_compress_cuda_tiles, gfc_compress_cuda_single;
extern const klab_variant gfc_decompress_cuda_baseline, gfc_decompress_cuda_warps, gfc_decompress_cuda_crew;
extern const klab_variant gfc_decompress_cuda_single;

#ifdef __cplusplus
}
#endif
#endif
