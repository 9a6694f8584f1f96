/* The original's method: one warp walks one chunk, a group at a time. A prefix sum of the lengths places each lane's
 * bytes, which are stored and loaded one by one. (Its prefix sum, which relied on lock-step warps, is shuffles here.)
 *
 * The original's host finds the chunks for the decoder, and gathers the encoder's from their worst-case places. That
 * is `pack` and `unpack` here, and so not timed, whereas the tuned variants pay for it. */
#include "kernels/gfc/frame.cuh"

namespace {

constexpr unsigned GATHER_THREADS = 256;

__device__ unsigned inclusive_sum(unsigned value) {
#pragma unroll
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const unsigned lower = __shfl_up_sync(FULL_WARP, value, distance);
        value += threadIdx.x % WARP >= distance ? lower : 0;
    }
    return value;
}

__device__ size_t worst_case_start(gfc_geometry geometry, unsigned chunk) {
    return size_t{gfc_chunk_start(geometry, chunk)} / GFC_GROUP * GFC_GROUP_BOUND;
}

__global__ void gfc_baseline_compress(gfc_geometry geometry, CompressBuffers buffers, uint8_t *spaced) {
    const unsigned chunk = thread_in_line() / WARP, lane = threadIdx.x % WARP;
    if (chunk >= geometry.chunks)
        return;
    uint8_t *out = spaced + worst_case_start(geometry, chunk);
    const unsigned predictor = gfc_predicting_lane(geometry.dim, lane), end = gfc_chunk_start(geometry, chunk + 1);
    unsigned size = 0;
    uint64_t prediction = 0;
    for (unsigned i = gfc_chunk_start(geometry, chunk) + lane; i < end; i += GFC_GROUP) {
        const uint64_t value = gfc_value(geometry, buffers.values, i), residual = value - prediction;
        prediction = __shfl_sync(FULL_WARP, value, predictor);
        const unsigned nibble = gfc_nibble(residual), length = gfc_length(nibble), through = inclusive_sum(length);
        const unsigned odd_nibble = __shfl_down_sync(FULL_WARP, nibble, 1);
        if (lane % 2 == 0)
            out[size + lane / 2] = nibble | odd_nibble << 4;
        uint8_t *bytes = out + size + GFC_NIBBLE_BYTES + through - length;
        const uint64_t magnitude = gfc_magnitude(residual);
#pragma unroll
        for (unsigned byte = 0; byte < 8; byte++)
            if (byte < length)
                bytes[byte] = magnitude >> 8 * byte;
        size += GFC_NIBBLE_BYTES + __shfl_sync(FULL_WARP, through, WARP - 1);
    }
    if (lane == 0)
        gfc_size_store(buffers.stream + KLAB_GFC_HEADER_BYTES, chunk, size);
}

__global__ void gfc_baseline_gather(gfc_geometry geometry, CompressBuffers buffers, const uint8_t *spaced) {
    const uint64_t start = buffers.offsets[blockIdx.x], size = buffers.offsets[blockIdx.x + 1] - start;
    for (size_t i = threadIdx.x; i < size; i += blockDim.x)
        buffers.stream[gfc_frame_bytes(geometry) + start + i] = spaced[worst_case_start(geometry, blockIdx.x) + i];
}

/* Unlike the original, it never reads beyond its chunk. */
__global__ void gfc_baseline_decompress(gfc_geometry geometry, DecompressBuffers buffers) {
    const unsigned chunk = thread_in_line() / WARP, lane = threadIdx.x % WARP;
    if (chunk >= geometry.chunks || *buffers.verdict == KLAB_GFC_BAD_FRAME)
        return;
    const uint8_t *in = buffers.stream + gfc_frame_bytes(geometry) + buffers.offsets[chunk];
    const unsigned size = buffers.offsets[chunk + 1] - buffers.offsets[chunk];
    const unsigned predictor = gfc_predicting_lane(geometry.dim, lane), end = gfc_chunk_start(geometry, chunk + 1);
    unsigned at = 0, i = gfc_chunk_start(geometry, chunk) + lane;
    for (uint64_t prediction = 0; i < end && at + GFC_NIBBLE_BYTES <= size; i += GFC_GROUP) {
        const unsigned nibble = in[at + lane / 2] >> lane % 2 * 4, length = gfc_length(nibble),
                       through = inclusive_sum(length);
        const uint8_t *bytes = in + at + GFC_NIBBLE_BYTES + through - length;
        at += GFC_NIBBLE_BYTES + __shfl_sync(FULL_WARP, through, WARP - 1);
        if (at > size)
            break;
        uint64_t magnitude = 0;
#pragma unroll
        for (unsigned byte = 0; byte < 8; byte++)
            if (byte < length)
                magnitude |= uint64_t{bytes[byte]} << 8 * byte;
        const uint64_t value = prediction + gfc_residual(nibble, magnitude);
        if (i < geometry.values)
            buffers.values[i] = value;
        prediction = __shfl_sync(FULL_WARP, value, predictor);
    }
    if (lane == 0 && (i < end || at != size))
        buffers.condemn(chunk);
}

klab_shape warp_a_chunk(const klab_call *call) {
    return line_of(klab_divide_up(gfc_geometry_of(call).chunks, call->block.x / WARP));
}

auto compress_launch(const klab_call *call) {
    return make_launch("gfc_baseline_compress", gfc_baseline_compress, warp_a_chunk(call), call->block);
}

auto decompress_launch(const klab_call *call) {
    return make_launch("gfc_baseline_decompress", gfc_baseline_decompress, warp_a_chunk(call), call->block);
}

uint8_t *spaced_chunks(const klab_call *call) {
    return static_cast<uint8_t *>(call->scratch) + offsets_bytes(gfc_geometry_of(call));
}

klab_status compress_run(const klab_call *call) {
    return compress_launch(call).start(call->stream, gfc_geometry_of(call), CompressBuffers(call), spaced_chunks(call));
}

klab_status compress_unpack(const klab_call *call) {
    const gfc_geometry geometry = gfc_geometry_of(call);
    const CompressBuffers buffers(call);
    KLAB_TRY(sum_sizes_launch().start(call->stream, geometry, buffers.stream, buffers.offsets));
    KLAB_TRY(make_launch("gfc_baseline_gather", gfc_baseline_gather, line_of(geometry.chunks), line_of(GATHER_THREADS))
                 .start(call->stream, geometry, buffers, spaced_chunks(call)));
    return write_frame_launch(geometry).start(call->stream, geometry, buffers);
}

klab_status compress_plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, 1024));
    const gfc_geometry geometry = gfc_geometry_of(call);
    compress_launch(call).record(plan);
    plan->scratch_bytes = offsets_bytes(geometry) + size_t{geometry.padded_values} / GFC_GROUP * GFC_GROUP_BOUND;
    return klab_ok();
}

klab_status decompress_pack(const klab_call *call) {
    return read_frame_launch().start(call->stream, gfc_geometry_of(call), DecompressBuffers(call));
}

klab_status decompress_run(const klab_call *call) {
    return decompress_launch(call).start(call->stream, gfc_geometry_of(call), DecompressBuffers(call));
}

klab_status decompress_plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, 1024));
    decompress_launch(call).record(plan);
    plan->scratch_bytes = offsets_bytes(gfc_geometry_of(call));
    return klab_ok();
}

} // namespace

const klab_variant gfc_compress_cuda_baseline = {
    .size = sizeof(klab_variant),
    .name = "baseline",
    .backend = KLAB_CUDA,
    .run = compress_run,
    .blocks = "576,128,1024",
    .idea = "the original: a warp a chunk, byte stores, and chunks left at their worst-case places",
    .plan = compress_plan,
    .unpack = compress_unpack,
};

const klab_variant gfc_decompress_cuda_baseline = {
    .size = sizeof(klab_variant),
    .name = "baseline",
    .backend = KLAB_CUDA,
    .run = decompress_run,
    .blocks = "576,128,1024",
    .idea = "the original: a warp a chunk, with byte loads",
    .plan = decompress_plan,
    .pack = decompress_pack,
};
