/* The CPU's variants, which are libzfp. At a fixed rate, a piece of a member that starts at a multiple of 64 blocks
 * also starts on a word of its stream, so threads can take pieces as fields of their own. */
#include <string.h>

#include "base/device/cpu_tuning.h"
#include "kernels/zfp/libzfp.h"
#include "kernels/zfp/zfp_internal.h"

enum { PIECE_BLOCKS = 256, PIECE_VALUES = PIECE_BLOCKS * BLOCK_VALUES };
enum { UPDATES_PER_VALUE = 16 }; /* For klab_thread_parts: libzfp spends some 40 ns on a value. */

typedef struct job {
    zfp_layout layout;
    double *values;
    uint64_t *stream;
    bool compresses;
} job;

/* Copies `values` without the blocks that libzfp cannot code. Returns the first that is not finite, or `count`. */
static size_t copy_codable(double *copy, const double *values, size_t count) {
    size_t first_bad = count;
    for (size_t begin = 0; begin < count; begin += BLOCK_VALUES) {
        const size_t end = klab_min(count, begin + BLOCK_VALUES);
        bool is_finite = true;
        bool is_tiny = true;
        for (size_t i = begin; i < end; i++) {
            first_bad = isfinite(values[i]) ? first_bad : klab_min(first_bad, i);
            is_finite = is_finite && isfinite(values[i]);
            is_tiny = is_tiny && fabs(values[i]) < 0x1p-962;
        }
        for (size_t i = begin; i < end; i++)
            copy[i] = is_finite && !is_tiny ? values[i] : 0;
    }
    return first_bad;
}

/* Returns a verdict. */
static uint64_t code_piece(const job *work, size_t piece, zfp_stream *codec, zfp_field *field) {
    const zfp_layout *layout = &work->layout;
    const size_t member_pieces = klab_divide_up(layout->k, PIECE_VALUES);
    const size_t member = piece / member_pieces;
    const size_t first_block = piece % member_pieces * PIECE_BLOCKS;
    const size_t first = member * layout->k + first_block * BLOCK_VALUES;
    const size_t count = klab_min(PIECE_VALUES, (member + 1) * layout->k - first);
    const size_t first_word = member * layout->member_words + first_block / 64 * layout->block_bits;
    zfp_field_set_size_1d(field, count);
    if (!work->compresses) {
        stream_rseek(codec->stream, 64 * first_word);
        zfp_field_set_pointer(field, work->values + first);
        zfp_decompress(codec, field);
        return KLAB_ZFP_FINITE;
    }
    double codable[PIECE_VALUES];
    const size_t first_bad = copy_codable(codable, work->values + first, count);
    /* A libzfp that is built with words of 8 bits stops short of the end of ours. */
    work->stream[first_word + (klab_divide_up(count, BLOCK_VALUES) * layout->block_bits - 1) / 64] = 0;
    stream_wseek(codec->stream, 64 * first_word);
    zfp_field_set_pointer(field, codable);
    zfp_compress(codec, field);
    return first_bad < count ? first + first_bad : KLAB_ZFP_FINITE;
}

/* False if there is no memory for libzfp's three small structs. */
static bool code_share(const job *work, size_t part, size_t parts, uint64_t *verdict) {
    const zfp_layout *layout = &work->layout;
    const size_t pieces = layout->members * klab_divide_up(layout->k, PIECE_VALUES);
    bitstream *bits = stream_open(work->stream, layout->members * layout->member_words * sizeof *work->stream);
    zfp_stream *codec = zfp_stream_open(bits);
    zfp_field *field = zfp_field_1d(NULL, zfp_type_double, 1);
    const bool is_ready = bits && codec && field;
    if (is_ready)
        zfp_stream_set_rate(codec, (double)layout->block_bits / BLOCK_VALUES, zfp_type_double, 1, 0);
    const size_t end = klab_share_start(pieces, parts, part + 1);
    for (size_t piece = klab_share_start(pieces, parts, part); is_ready && piece < end; piece++)
        *verdict = klab_min(*verdict, code_piece(work, piece, codec, field));
    zfp_field_free(field);
    zfp_stream_close(codec);
    stream_close(bits);
    return is_ready;
}

static klab_status code(const job *work, const klab_device *threads_of, uint64_t *verdict) {
    const size_t updates = klab_product(work->layout.members * work->layout.k, UPDATES_PER_VALUE);
    const size_t parts = threads_of ? klab_thread_parts(threads_of, updates) : 1;
    uint64_t first_bad = KLAB_ZFP_FINITE;
    bool succeeded = true;
    if (parts == 1) {
        succeeded = code_share(work, 0, 1, &first_bad);
    } else {
#pragma omp parallel for schedule(static) reduction(min : first_bad) reduction(&& : succeeded)
        for (size_t part = 0; part < parts; part++)
            succeeded = code_share(work, part, parts, &first_bad) && succeeded;
    }
    if (verdict)
        *verdict = first_bad;
    return succeeded ? klab_ok() : KLAB_FAIL(KLAB_NO_MEMORY, "out of host memory");
}

static klab_status compress(const klab_call *call, const klab_device *threads_of) {
    const job work = {zfp_layout_of(call->problem), call->buffers[KLAB_ZFP_COMPRESS_VALUES],
                      call->buffers[KLAB_ZFP_COMPRESS_STREAM], true};
    return code(&work, threads_of, call->buffers[KLAB_ZFP_COMPRESS_VERDICT]);
}

static klab_status decompress(const klab_call *call, const klab_device *threads_of) {
    const job work = {zfp_layout_of(call->problem), call->buffers[KLAB_ZFP_DECOMPRESS_VALUES],
                      call->buffers[KLAB_ZFP_DECOMPRESS_STREAM], false};
    return code(&work, threads_of, NULL);
}

klab_status klab_zfp_compress_reference(const klab_call *call) {
    return compress(call, NULL);
}

klab_status klab_zfp_decompress_reference(const klab_call *call) {
    return decompress(call, NULL);
}

static klab_status compress_in_threads(const klab_call *call) {
    return compress(call, call->device);
}

static klab_status decompress_in_threads(const klab_call *call) {
    return decompress(call, call->device);
}

#define SERIAL(function)                                                                                               \
    { .name = "baseline", .backend = KLAB_CPU, .run = (function), .idea = "serial libzfp" }
#define THREADED(function)                                                                                             \
    {                                                                                                                  \
        .name = "threads", .backend = KLAB_CPU, .run = (function),                                                     \
        .idea = "libzfp, with members and pieces of long ones dealt out to threads", .plan = klab_plan_always_chosen   \
    }

const klab_variant zfp_compress_cpu_baseline = SERIAL(klab_zfp_compress_reference);
const klab_variant zfp_decompress_cpu_baseline = SERIAL(klab_zfp_decompress_reference);
const klab_variant zfp_compress_cpu_threads = THREADED(compress_in_threads);
const klab_variant zfp_decompress_cpu_threads = THREADED(decompress_in_threads);
