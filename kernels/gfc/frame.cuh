/* A stream's frame on the GPU: its header and its size table. Kernels know chunks by `offsets`, where each begins
 * after the frame; there is one more than there are chunks, for the end of the last. */
#ifndef KLAB_GFC_FRAME_CUH
#define KLAB_GFC_FRAME_CUH

#include "base/device/launch.cuh"
#include "kernels/gfc/gfc_internal.h"

inline size_t offsets_bytes(gfc_geometry geometry) {
    return klab_round_up((geometry.chunks + 1) * sizeof(uint64_t), 256);
}

struct CompressBuffers {
    const gfc_word *values;
    uint8_t *stream;
    uint64_t *length, *offsets;

    /* The offsets are the start of scratch. */
    explicit CompressBuffers(const klab_call *call)
        : values(static_cast<const gfc_word *>(call->buffers[KLAB_GFC_COMPRESS_VALUES])),
          stream(static_cast<uint8_t *>(call->buffers[KLAB_GFC_COMPRESS_STREAM])),
          length(static_cast<uint64_t *>(call->buffers[KLAB_GFC_COMPRESS_LENGTH])),
          offsets(static_cast<uint64_t *>(call->scratch)) {}
};

struct DecompressBuffers {
    const uint8_t *stream;
    const uint64_t *length;
    gfc_word *values;
    unsigned long long *verdict;
    uint64_t *offsets;

    explicit DecompressBuffers(const klab_call *call)
        : stream(static_cast<const uint8_t *>(call->buffers[KLAB_GFC_DECOMPRESS_STREAM])),
          length(static_cast<const uint64_t *>(call->buffers[KLAB_GFC_DECOMPRESS_LENGTH])),
          values(static_cast<gfc_word *>(call->buffers[KLAB_GFC_DECOMPRESS_VALUES])),
          verdict(static_cast<unsigned long long *>(call->buffers[KLAB_GFC_DECOMPRESS_VERDICT])),
          offsets(static_cast<uint64_t *>(call->scratch)) {}

    /* Of several damaged chunks, the first is the one reported, whichever is found first. */
    __device__ void condemn(unsigned chunk) const {
        if (atomicCAS(verdict, KLAB_GFC_GOOD, chunk + 1) != KLAB_GFC_GOOD)
            atomicMin(verdict, chunk + 1ull);
    }
};

/* From the offsets of the chunks that hold values, and of the one after them, to the frame and the length. */
Launch<gfc_geometry, CompressBuffers> write_frame_launch(gfc_geometry geometry);

/* From the size table alone to the offsets. */
Launch<gfc_geometry, const uint8_t *, uint64_t *> sum_sizes_launch();

/* From the frame to the offsets and a first verdict. After a good one, every chunk lies inside the stream. */
Launch<gfc_geometry, DecompressBuffers> read_frame_launch();

#endif
