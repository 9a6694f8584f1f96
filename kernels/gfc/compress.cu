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
 *                                                                        5. the tile is copied there
 *
 * The values are first copied to shared memory (staging.cuh), and the packed bytes then take their place. A block of
 * 128 threads does steps 1 to 3 twice. An SM so holds twice the tiles, and has work while some wait in the look-back.
 *
 * With eight values a thread, one scan serves 256 of them and no byte is ever stored alone. The tile in which a chunk
 * ends writes its entry of the size table, and a few extra blocks write the rest of the frame, all in one launch. */
#include <cub/block/block_scan.cuh>

#include "kernels/common/lookback.cuh"
#include "kernels/common/prefetch.cuh"
#include "kernels/gfc/buffers.cuh"
#include "kernels/gfc/chunk_sizes.cuh"
#include "kernels/gfc/packing.cuh"
#include "kernels/gfc/staging.cuh"

namespace {

constexpr int VALUES = 8; /* A thread's: their nibbles are one word. */
/* While some blocks wait in the look-back, others must be loading: so as many threads as 40 registers allow. */
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ != 1070
constexpr int SM_THREADS = 1536;
#else
constexpr int SM_THREADS = 1024;
#endif
constexpr int GROUP_THREADS = GFC_GROUP / VALUES;

__host__ __device__ constexpr int tile_values(int threads) {
    return threads * VALUES > 2048 ? threads * VALUES : 2048;
}

struct Residuals {
    uint64_t magnitudes[VALUES];
    unsigned nibbles;
};

template <typename Tile>
__device__ void subtract_predictions(const Tile &tile, unsigned dim, unsigned first, uint64_t (&own)[VALUES]) {
    const int predictors = first / GFC_GROUP * GFC_GROUP - dim;
    if (dim == 1) {
        const uint64_t prediction = tile.value(predictors);
#pragma unroll
        for (int i = 0; i < VALUES; i++)
            own[i] -= prediction;
        return;
    }
    unsigned field = first % GFC_GROUP % dim;
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        own[i] -= tile.value(predictors + field);
        field = field + 1 < dim ? field + 1 : 0;
    }
}

/* gfc_significant_bytes in half the instructions. The highest bit of zero is -1. */
__device__ unsigned significant_bytes(uint64_t magnitude) {
    const unsigned low = magnitude, high = magnitude >> 32;
    unsigned highest_bit;
    asm("bfind.u32 %0, %1;" : "=r"(highest_bit) : "r"(high ? high : low));
    return (highest_bit + (high ? 40 : 8)) / 8;
}

/* Of the tile's values from `first` on. */
template <typename Tile>
__device__ Residuals residuals_of(const Tile &tile, unsigned dim, unsigned first, bool starts_chunk) {
    Residuals own = {};
#pragma unroll
    for (int i = 0; i < VALUES; i += 2) {
        const ulonglong2 pair = tile.pair(first + i);
        own.magnitudes[i] = pair.x;
        own.magnitudes[i + 1] = pair.y;
    }
    if (!starts_chunk)
        subtract_predictions(tile, dim, first, own.magnitudes);

    /* gfc_nibble of all eight at once. Adding 5 to a count of bytes reaches 8 if it is above 2. */
    unsigned signs = 0, counts = 0;
#pragma unroll
    for (int i = VALUES - 1; i >= 0; i--) {
        signs = __funnelshift_l(own.magnitudes[i] >> 32, signs, 4);
        own.magnitudes[i] = gfc_magnitude(own.magnitudes[i]);
        counts = counts * 16 + significant_bytes(own.magnitudes[i]);
    }
    own.nibbles = (signs & 0x88888888) | (counts - ((counts + 0x55555555) >> 3 & 0x11111111));
    return own;
}

/* gfc_length of eight nibbles at once. The largest, 8, still fits in one. */
__device__ unsigned lengths_of(unsigned nibbles) {
    return (nibbles & 0x77777777) + ((nibbles >> 1 | nibbles >> 2) & 0x11111111);
}

__device__ unsigned sum_of_nibbles(unsigned word) {
    return __dp4a((word & 0x0f0f0f0f) + (word >> 4 & 0x0f0f0f0f), 0x01010101u, 0u);
}

/* For a whole warp. A group's first thread also packs the nibbles of all four. */
__device__ Packer pack(unsigned *tile, unsigned at, const Residuals &own, bool leads_group) {
    Packer packer(tile, at);
#pragma unroll
    for (int part = 0; part < GROUP_THREADS; part++) {
        const unsigned nibbles = part ? __shfl_down_sync(FULL_WARP, own.nibbles, part) : own.nibbles;
        if (leads_group)
            packer.append_word(nibbles);
    }
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        packer.append(own.magnitudes[i], lengths_of(own.nibbles) >> 4 * i & 15);
    return packer;
}

/* For a tile that will start a little later. DRAM then stays busy while blocks wait in the look-back, and their own
 * loads are all equally quick, so that no tile waits long for the one before it. */
template <int Threads>
__device__ void prefetch_tile(gfc_geometry geometry, const gfc_word *values, TileRecord *records, unsigned tile) {
    constexpr unsigned TILE_VALUES = tile_values(Threads);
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
    constexpr int TILE_VALUES = tile_values(Threads), GROUPS = TILE_VALUES / GFC_GROUP;
    constexpr int PASSES = TILE_VALUES / (Threads * VALUES);
    /* The values lie this many words in, so that a pass never packs over the group that predicts the next. */
    constexpr int HEADROOM = GROUPS * GFC_NIBBLE_BYTES / 4 + 2 * GFC_GROUP;
    using Scan = cub::BlockScan<unsigned, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage[PASSES];
    __shared__ __align__(CACHE_LINE) unsigned tile[HEADROOM + 2 * TILE_VALUES];
    __shared__ unsigned places[GROUPS + 1];
    __shared__ uint64_t tile_start;
    if (blockIdx.x >= tiles)
        return write_blank_frame(geometry, buffers, (blockIdx.x - tiles) * Threads + threadIdx.x);

    const unsigned tile_first = blockIdx.x * TILE_VALUES;
    const StagedTile<Threads, TILE_VALUES> staged = {reinterpret_cast<gfc_word *>(tile + HEADROOM)};
    staged.request(geometry, buffers.values, tile_first);
    const LookBack look_back(records);
    prefetch_tile<Threads>(geometry, buffers.values, records, blockIdx.x + tiles_ahead);
    staged.await();

    Packer packers[PASSES];
    unsigned size = 0;
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const unsigned first = (pass * Threads + threadIdx.x) * VALUES, group = first / GFC_GROUP;
        const bool is_used = tile_first + first < geometry.padded_values, is_first = threadIdx.x % GROUP_THREADS == 0;
        const bool starts_chunk = (tile_first + group * GFC_GROUP) % geometry.chunk_values == 0;
        const Residuals own = is_used ? residuals_of(staged, geometry.dim, first, starts_chunk) : Residuals{};
        const unsigned bytes = sum_of_nibbles(lengths_of(own.nibbles)) + (is_used && is_first ? GFC_NIBBLE_BYTES : 0);

        unsigned at, pass_size;
        Scan(storage[pass]).ExclusiveSum(bytes, at, pass_size); /* Its barrier frees this pass's values. */
        at += size;
        size += pass_size;
        if (pass == PASSES - 1 && threadIdx.x == 0) {
            look_back.publish_own(size);
            tile[size / 4] = 0; /* The one word that no thread completes. */
            places[GROUPS] = size;
        }
        if (is_first)
            places[group] = at;
        packers[pass] = pack(tile, at, own, is_used && is_first);
    }
    __syncthreads();
#pragma unroll
    for (const Packer &packer : packers)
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
    copy_out<Threads>(reinterpret_cast<const uint4 *>(tile), size,
                      buffers.stream + gfc_frame_bytes(geometry) + placed.start);
    if (threadIdx.x < GROUPS)
        placed.close_chunk(geometry, buffers, look_back, threadIdx.x);
}

size_t tile_count(const klab_call *call) {
    return klab_divide_up(gfc_geometry_of(call).padded_values, tile_values(call->block.x));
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

/* The prefetch runs some 3 us ahead. Beyond a sixth of L2, lines are evicted before their use. */
klab_status run(const klab_call *call) {
    const size_t bytes_ahead = klab_min(size_t(call->device->processors) << 16, call->device->cache_bytes / 8);
    const unsigned tiles_ahead = bytes_ahead / (tile_values(call->block.x) * sizeof(double));
    return tiles_launch(call).start(call->stream, gfc_geometry_of(call), CompressBuffers(call),
                                    static_cast<TileRecord *>(call->state), tile_count(call), tiles_ahead);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_line_block(call->block));
    if (call->block.x != 128 && call->block.x != 256 && call->block.x != 512)
        return KLAB_FAIL(KLAB_REFUSED, "takes blocks of 128, 256 or 512 threads");
    tiles_launch(call).record(plan);
    /* Two passes take longer than one. They pay where the tiles come in waves, and an SM has room for twice as many. */
    const bool has_room = call->device->shared_per_processor >= 228 << 10;
    const bool has_waves = tile_count(call) > size_t(call->device->processors) * 6;
    plan->cost = call->block.x == 128 && has_room && has_waves ? 0.75 : 1;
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
