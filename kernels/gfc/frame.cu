#include "kernels/gfc/frame.cuh"

#include <cub/block/block_scan.cuh>

namespace {

constexpr unsigned WRITE_THREADS = 256;
constexpr unsigned READ_THREADS = 1024, SIZES_A_THREAD = 8; /* The 8160 chunks that the original can have, at once. */

__global__ void gfc_write_frame(gfc_geometry geometry, CompressBuffers buffers) {
    const unsigned chunk = thread_in_line();
    const unsigned used = klab_divide_up(geometry.padded_values, geometry.chunk_values);
    if (chunk < geometry.chunks)
        gfc_size_store(buffers.stream + KLAB_GFC_HEADER_BYTES, chunk,
                       chunk < used ? buffers.offsets[chunk + 1] - buffers.offsets[chunk] : 0);
    if (chunk > 0)
        return;
#pragma unroll
    for (int i = 0; i < KLAB_GFC_HEADER_BYTES; i++)
        buffers.stream[i] = geometry.header[i];
    *buffers.length = gfc_frame_bytes(geometry) + (used ? buffers.offsets[used] : 0);
}

/* For one block. Returns the sum. */
__device__ uint64_t sum_sizes(gfc_geometry geometry, const uint8_t *stream, uint64_t *offsets) {
    using Scan = cub::BlockScan<uint64_t, READ_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    uint64_t before = 0;
    for (unsigned round = 0; round <= geometry.chunks; round += READ_THREADS * SIZES_A_THREAD) {
        const unsigned first = round + threadIdx.x * SIZES_A_THREAD;
        uint64_t sums[SIZES_A_THREAD], total;
#pragma unroll
        for (unsigned i = 0; i < SIZES_A_THREAD; i++)
            sums[i] = first + i < geometry.chunks ? gfc_size_load(stream + KLAB_GFC_HEADER_BYTES, first + i) : 0;
        Scan(storage).ExclusiveSum(sums, sums, total);
#pragma unroll
        for (unsigned i = 0; i < SIZES_A_THREAD; i++)
            if (first + i <= geometry.chunks)
                offsets[first + i] = before + sums[i];
        before += total;
        __syncthreads();
    }
    return before;
}

__global__ void __launch_bounds__(READ_THREADS)
    gfc_sum_sizes(gfc_geometry geometry, const uint8_t *stream, uint64_t *offsets) {
    sum_sizes(geometry, stream, offsets);
}

__global__ void __launch_bounds__(READ_THREADS) gfc_read_frame(gfc_geometry geometry, DecompressBuffers buffers) {
    const uint64_t length = *buffers.length;
    bool is_good = length >= gfc_frame_bytes(geometry);
    if (is_good) {
#pragma unroll
        for (int i = 0; i < KLAB_GFC_HEADER_BYTES; i++)
            is_good &= buffers.stream[i] == geometry.header[i];
        is_good &= gfc_frame_bytes(geometry) + sum_sizes(geometry, buffers.stream, buffers.offsets) == length;
    }
    if (threadIdx.x == 0)
        *buffers.verdict = is_good ? KLAB_GFC_GOOD : KLAB_GFC_BAD_FRAME;
}

} // namespace

Launch<gfc_geometry, CompressBuffers> write_frame_launch(gfc_geometry geometry) {
    return make_launch("gfc_write_frame", gfc_write_frame, line_of(klab_divide_up(geometry.chunks, WRITE_THREADS)),
                       line_of(WRITE_THREADS));
}

Launch<gfc_geometry, const uint8_t *, uint64_t *> sum_sizes_launch() {
    return make_launch("gfc_sum_sizes", gfc_sum_sizes, line_of(1), line_of(READ_THREADS));
}

Launch<gfc_geometry, DecompressBuffers> read_frame_launch() {
    return make_launch("gfc_read_frame", gfc_read_frame, line_of(1), line_of(READ_THREADS));
}
