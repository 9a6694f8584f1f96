/* GFC compression at the speed of a copy, whatever the chunk count.
 *
 * Predictions come from the input, so groups depend on each other only for their place in the stream. A block takes a
 * fixed tile of groups, four threads to a group:
 *
 *      thread       0         1         2         3         4    ...
 *      values     0..7      8..15    16..23    24..31    32..39          1. residuals and nibbles, in registers
 *      bytes   |nibbles|r r r|r r r r|r r r r r|r r|nibbles|r r r|       2. a scan of the threads' byte counts
 *              |<------------ the tile, in shared memory ----------      3. each thread packs its bytes, as words
 *                                                                        4. a look-back finds the tile's place
 *                                                                        5. the tile is copied there, as words
 *
 * With eight values a thread, one scan serves 256 of them and no byte is ever stored alone. The tile in which a chunk
 * ends writes its entry of the size table, and a few extra blocks write the rest of the frame, all in one launch. */
#include <cub/block/block_scan.cuh>

#include "kernels/common/lookback.cuh"
#include "kernels/common/prefetch.cuh"
#include "kernels/gfc/buffers.cuh"
#include "kernels/gfc/chunk_sizes.cuh"
#include "kernels/gfc/packing.cuh"

namespace {

constexpr int VALUES = 8; /* A thread's: their nibbles are one word. */
/* While some blocks wait in the look-back, others must be loading: so as many threads as 40 registers allow. */
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ != 1070
constexpr int SM_THREADS = 1536;
#else
constexpr int SM_THREADS = 1024;
#endif
constexpr unsigned SM_VALUES_AHEAD = 2048; /* What is prefetched: on an H100, 2 MB in all, or 1.4 us of reading. */
constexpr int GROUP_THREADS = GFC_GROUP / VALUES;

struct Residuals {
    uint64_t magnitudes[VALUES];
    unsigned nibbles;
};

__device__ void load_values(gfc_geometry geometry, const gfc_word *values, unsigned first, uint64_t (&own)[VALUES]) {
    if (first + VALUES <= geometry.values && reinterpret_cast<uintptr_t>(values) % sizeof(ulonglong2) == 0) {
#pragma unroll
        for (int i = 0; i < VALUES; i += 2) {
            const ulonglong2 pair = __ldg(reinterpret_cast<const ulonglong2 *>(values + first + i));
            own[i] = pair.x;
            own[i + 1] = pair.y;
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        own[i] = gfc_value(geometry, values, first + i);
}

/* The group before is never padding, and another thread has just brought it into L1. */
__device__ void subtract_predictions(gfc_geometry geometry, const gfc_word *values, unsigned first,
                                     uint64_t (&own)[VALUES]) {
    const gfc_word *predictors = values + first / GFC_GROUP * GFC_GROUP - geometry.dim;
    if (geometry.dim == 1) {
        const uint64_t prediction = *predictors;
#pragma unroll
        for (int i = 0; i < VALUES; i++)
            own[i] -= prediction;
        return;
    }
    unsigned field = first % GFC_GROUP % geometry.dim;
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        own[i] -= predictors[field];
        field = field + 1 < geometry.dim ? field + 1 : 0;
    }
}

__device__ Residuals residuals_of(gfc_geometry geometry, const gfc_word *values, unsigned first, bool starts_chunk) {
    Residuals own = {};
    load_values(geometry, values, first, own.magnitudes);
    if (!starts_chunk)
        subtract_predictions(geometry, values, first, own.magnitudes);
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        own.nibbles |= gfc_nibble(own.magnitudes[i]) << 4 * i;
        own.magnitudes[i] = gfc_magnitude(own.magnitudes[i]);
    }
    return own;
}

/* gfc_length of eight nibbles at once. The largest, 8, still fits in one. */
__device__ unsigned lengths_of(unsigned nibbles) {
    return (nibbles & 0x77777777) + ((nibbles >> 1 | nibbles >> 2) & 0x11111111);
}

__device__ unsigned sum_of_nibbles(unsigned word) {
    return __dp4a((word & 0x0f0f0f0f) + (word >> 4 & 0x0f0f0f0f), 0x01010101u, 0u);
}

/* For a tile that will start a little later. DRAM then stays busy while blocks wait in the look-back, and their own
 * loads are all equally quick, so that no tile waits long for the one before it. */
template <int Threads>
__device__ void prefetch_tile(gfc_geometry geometry, const gfc_word *values, TileRecord *records, unsigned tile) {
    constexpr unsigned TILE_VALUES = Threads * VALUES;
    if (tile >= geometry.values / TILE_VALUES)
        return;
    prefetch_lines(values + size_t{tile} * TILE_VALUES, TILE_VALUES * sizeof *values);
    if (threadIdx.x == 0)
        prefetch_line(records + tile);
}

template <int Threads>
__global__ void __launch_bounds__(Threads, SM_THREADS / Threads)
    gfc_compress_tiles(gfc_geometry geometry, CompressBuffers buffers, TileRecord *records, unsigned tiles,
                       unsigned tiles_ahead) {
    constexpr int GROUPS = Threads / GROUP_THREADS;
    using Scan = cub::BlockScan<unsigned, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    __shared__ unsigned tile[GROUPS * GFC_GROUP_BOUND / 4 + 1], places[GROUPS + 1];
    __shared__ uint64_t tile_start;
    if (blockIdx.x >= tiles)
        return write_blank_frame(geometry, buffers, (blockIdx.x - tiles) * Threads + threadIdx.x);

    const LookBack look_back(records);
    prefetch_tile<Threads>(geometry, buffers.values, records, blockIdx.x + tiles_ahead);
    const unsigned first = thread_in_line() * VALUES, group_start = first / GFC_GROUP * GFC_GROUP;
    const bool is_used = first < geometry.padded_values, leads_group = is_used && first == group_start;
    const bool starts_chunk = group_start % geometry.chunk_values == 0;
    const Residuals own = is_used ? residuals_of(geometry, buffers.values, first, starts_chunk) : Residuals{};
    const unsigned lengths = lengths_of(own.nibbles);

    unsigned at, size;
    Scan(storage).ExclusiveSum(sum_of_nibbles(lengths) + (leads_group ? GFC_NIBBLE_BYTES : 0), at, size);
    if (threadIdx.x == 0) {
        look_back.publish_own(size);
        tile[size / 4] = 0; /* The one word that no thread completes. */
        places[GROUPS] = size;
    }
    if (first == group_start)
        places[threadIdx.x / GROUP_THREADS] = at;

    Packer packer(tile, at);
#pragma unroll
    for (int part = 0; part < GROUP_THREADS; part++) {
        const unsigned nibbles = part ? __shfl_down_sync(FULL_WARP, own.nibbles, part) : own.nibbles;
        if (leads_group)
            packer.append_word(nibbles);
    }
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        packer.append(own.magnitudes[i], lengths >> 4 * i & 15);
    __syncthreads();
    packer.finish();

    /* As late as can be, so that the tiles before have had time to publish. */
    if (threadIdx.x < WARP) {
        const uint64_t before = look_back.total_before<1>(size);
        if (threadIdx.x == 0)
            tile_start = before;
    }
    __syncthreads();
    const PlacedTile<GROUPS> placed = {places, tile_start};
    if (threadIdx.x == Threads - 1)
        placed.note_open_chunk(geometry, look_back);
    copy_out<Threads>(tile, size, buffers.stream + gfc_frame_bytes(geometry) + placed.start);
    if (threadIdx.x < GROUPS)
        placed.close_chunk(geometry, buffers, look_back, threadIdx.x);
}

size_t tile_count(const klab_call *call) {
    return klab_divide_up(gfc_geometry_of(call).padded_values, call->block.x * VALUES);
}

auto tiles_launch(const klab_call *call) {
    const gfc_geometry geometry = gfc_geometry_of(call);
    const unsigned threads = call->block.x;
    const size_t extra_blocks = blank_frame_blocks(geometry, threads);
    return make_launch("gfc_compress_tiles",
                       threads == 128   ? gfc_compress_tiles<128>
                       : threads == 256 ? gfc_compress_tiles<256>
                                        : gfc_compress_tiles<512>,
                       line_of(tile_count(call) + extra_blocks), call->block);
}

klab_status open(klab_call *call) {
    return open_tile_records(call, tile_count(call));
}

klab_status run(const klab_call *call) {
    const unsigned tiles_ahead = call->device->processors * SM_VALUES_AHEAD / (call->block.x * VALUES);
    return tiles_launch(call).start(call->stream, gfc_geometry_of(call), CompressBuffers(call),
                                    static_cast<TileRecord *>(call->state), tile_count(call), tiles_ahead);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_line_block(call->block));
    if (call->block.x != 128 && call->block.x != 256 && call->block.x != 512)
        return KLAB_FAIL(KLAB_REFUSED, "takes blocks of 128, 256 or 512 threads");
    tiles_launch(call).record(plan);
    plan->cost = 1;
    return klab_ok();
}

} // namespace

const klab_variant gfc_compress_cuda_tiles = {
    .name = "tiles",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "256,512,128",
    .idea = "fixed tiles, packed in shared memory and placed by a look-back: one pass to the finished stream",
    .plan = plan,
    .open = open,
    .close = close_tile_records,
};
