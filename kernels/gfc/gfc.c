/* The GFC family: its public handles and its tables of variants.
 *
 *   compress    cuda  baseline  a warp a chunk, a byte at a time                       baseline.cu
 *                     tiles     fixed tiles, packed on chip and placed by a look-back  compress.cu
 *                     single    a block a group, for the smallest inputs               single.cu
 *               cpu   baseline  the plain reference                                    reference.c
 *                     words     threads share the groups; 8-byte stores                cpu_compress.c
 *   decompress  cuda  baseline  a warp a chunk, a byte at a time                       baseline.cu
 *                     warps     a warp a chunk, from a ring in shared memory           decompress.cu
 *                     crew      three warps a chunk, which take turns                  crew.cu
 *                     single    one block, for the smallest inputs                     single.cu
 *               cpu   baseline  the plain reference                                    reference.c
 *                     words     threads share the chunks; 8-byte loads                 cpu_decompress.c
 */
#include "base/device/range.h"
#include "config.h"
#include "kernels/common/handle.h"
#include "kernels/gfc/gfc_internal.h"

static klab_status validate(const void *problem) {
    return klab_gfc_validate(problem);
}

static const klab_family compress_family = {klab_gfc_compress_variants, sizeof(klab_gfc_problem), validate};
static const klab_family decompress_family = {klab_gfc_decompress_variants, sizeof(klab_gfc_problem), validate};

/* The values come last in `buffers`, so that a part without any can leave them out. Counting them settles the whole
 * problem again, so that is done only when it matters. */
static klab_status require_buffers(const klab_handle *handle, const void *const *buffers, size_t count) {
    if (klab_failed(klab_require_distinct(buffers, count))) {
        const bool has_values = klab_gfc_value_count(klab_handle_problem(handle)) > 0;
        KLAB_TRY(klab_require_distinct(buffers, has_values ? count : count - 1));
    }
    for (size_t i = 1; i < count; i++)
        if ((uintptr_t)buffers[i] % sizeof(uint64_t) != 0)
            return KLAB_FAIL(KLAB_INVALID, "every buffer but the stream must be aligned to 8 bytes");
    return klab_ok();
}

klab_status klab_gfc_compress_open(klab_gfc_compressor **compressor, const klab_gfc_problem *problem,
                                   const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &compress_family, problem, options);
    *compressor = (klab_gfc_compressor *)handle;
    return status;
}

klab_status klab_gfc_compress_run(klab_gfc_compressor *compressor, const double *values, void *stream, uint64_t *length,
                                  klab_stream queue) {
    KLAB_RANGE(__func__);
    klab_handle *handle = (klab_handle *)compressor;
    const void *const checked[] = {stream, length, values};
    const void *const buffers[] = {values, stream, length};
    KLAB_TRY(require_buffers(handle, checked, KLAB_LENGTH(checked)));
    return klab_handle_run(handle, buffers, KLAB_LENGTH(buffers), queue);
}

void klab_gfc_compress_close(klab_gfc_compressor *compressor) {
    klab_handle_close((klab_handle *)compressor);
}

klab_status klab_gfc_decompress_open(klab_gfc_decompressor **decompressor, const klab_gfc_problem *problem,
                                     const klab_options *options) {
    klab_handle *handle = NULL;
    const klab_status status = klab_handle_open(&handle, &decompress_family, problem, options);
    *decompressor = (klab_gfc_decompressor *)handle;
    return status;
}

/* On the CPU, where a run ends before it returns. The variants know only the original's format. */
static klab_status check_and_decompress(klab_handle *handle, const void *stream, uint64_t length, double *values,
                                        uint64_t *verdict, klab_stream queue) {
    if (klab_failed(gfc_check_trailer(klab_handle_problem(handle), stream, length))) {
        *verdict = KLAB_GFC_BAD_CHECKSUM;
        return klab_ok();
    }
    const void *const buffers[] = {stream, &length, values, verdict};
    return klab_handle_run(handle, buffers, KLAB_LENGTH(buffers), queue);
}

klab_status klab_gfc_decompress_run(klab_gfc_decompressor *decompressor, const void *stream, const uint64_t *length,
                                    double *values, uint64_t *verdict, klab_stream queue) {
    KLAB_RANGE(__func__);
    klab_handle *handle = (klab_handle *)decompressor;
    const void *const checked[] = {stream, length, verdict, values};
    const void *const buffers[] = {stream, length, values, verdict};
    KLAB_TRY(require_buffers(handle, checked, KLAB_LENGTH(checked)));
    if (handle && klab_handle_call(handle)->device->backend == KLAB_CPU &&
        gfc_has_trailer(klab_handle_problem(handle), stream, *length))
        return check_and_decompress(handle, stream, *length - KLAB_GFC_TRAILER_BYTES, values, verdict, queue);
    return klab_handle_run(handle, buffers, KLAB_LENGTH(buffers), queue);
}

void klab_gfc_decompress_close(klab_gfc_decompressor *decompressor) {
    klab_handle_close((klab_handle *)decompressor);
}

static klab_status compress_auto(const klab_call *call) {
    return klab_gfc_compress_run(call->state, call->buffers[KLAB_GFC_COMPRESS_VALUES],
                                 call->buffers[KLAB_GFC_COMPRESS_STREAM], call->buffers[KLAB_GFC_COMPRESS_LENGTH],
                                 call->stream);
}

static klab_status decompress_auto(const klab_call *call) {
    return klab_gfc_decompress_run(call->state, call->buffers[KLAB_GFC_DECOMPRESS_STREAM],
                                   call->buffers[KLAB_GFC_DECOMPRESS_LENGTH], call->buffers[KLAB_GFC_DECOMPRESS_VALUES],
                                   call->buffers[KLAB_GFC_DECOMPRESS_VERDICT], call->stream);
}

const klab_variant *const klab_gfc_compress_variants[] = {
#if KLAB_HAVE_CUDA
    &gfc_compress_cuda_baseline,
    &gfc_compress_cuda_tiles,
    &gfc_compress_cuda_single,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &compress_family, compress_auto),
#endif
    &gfc_compress_cpu_baseline,
    &gfc_compress_cpu_words,
    KLAB_AUTO_VARIANT(KLAB_CPU, &compress_family, compress_auto),
    NULL,
};

const klab_variant *const klab_gfc_decompress_variants[] = {
#if KLAB_HAVE_CUDA
    &gfc_decompress_cuda_baseline,
    &gfc_decompress_cuda_warps,
    &gfc_decompress_cuda_crew,
    &gfc_decompress_cuda_single,
    KLAB_AUTO_VARIANT(KLAB_CUDA, &decompress_family, decompress_auto),
#endif
    &gfc_decompress_cpu_baseline,
    &gfc_decompress_cpu_words,
    KLAB_AUTO_VARIANT(KLAB_CPU, &decompress_family, decompress_auto),
    NULL,
};
