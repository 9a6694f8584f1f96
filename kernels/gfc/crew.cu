/* GFC decompression of long chunks: a block of three warps a chunk, so that its chain of groups never rests.
 *
 *      turn          0          1          2          3
 *      feeder      copies     copies     copies     copies       fills the ring, far ahead (ring.cuh)
 *      decoder 0   walks 0    decodes 0  walks 2    decodes 2    batches of eight groups (walk.cuh)
 *      decoder 1              walks 1    decodes 1  walks 3
 *
 * A barrier begins each turn. A batch stays in the registers of the warp that walked it, so all that passes between the
 * decoders is where the next batch begins, and a turn later its predictions. */
#include "kernels/gfc/ring.cuh"
#include "kernels/gfc/survey.cuh"
#include "kernels/gfc/walk.cuh"

namespace {

constexpr unsigned BATCH = 8;
constexpr unsigned DECODERS = 2;
constexpr unsigned THREADS = (1 + DECODERS) * WARP;
constexpr unsigned RING_BYTES = 16 << 10; /* Three batches at their largest. The rest covers DRAM's latency. */

struct Shared {
    alignas(CACHE_LINE) uint8_t ring[RING_BYTES];
    uint64_t predictions[WARP];
    unsigned starts[2]; /* Of the last even batch and the last odd one. */
};

/* Unlike __syncthreads and the quicker `bar.sync`, this barrier may be reached at a different place in each warp. */
__device__ void begin_turn() {
    __barrier_sync_count(1, THREADS);
}

/* For the feeder. Returns the bytes that the chunk's groups took. */
template <bool Bursts>
__device__ unsigned feed(Shared &shared, const uint8_t *stretch, unsigned size, unsigned batches) {
    Ring<RING_BYTES, Bursts> ring(shared.ring, stretch, size);
    shared.predictions[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        shared.starts[0] = ring.begin;
    ring.template prepare<reach_of(BATCH)>(ring.begin);
    begin_turn();

    /* One batch is being decoded, the next is being walked, and a third must be there by the end of the turn. */
    for (unsigned turn = 0, oldest = ring.begin; turn < batches; turn++) {
        ring.template prepare<reach_of(3 * BATCH)>(oldest);
        oldest = shared.starts[turn % 2];
        begin_turn();
    }
    __pipeline_wait_prior(0);
    return shared.starts[batches % 2] - ring.begin;
}

/* For a decoder, which takes every other batch from `batch` on. */
__device__ void decode(Shared &shared, gfc_geometry geometry, gfc_word *values, unsigned batch, unsigned batches) {
    const unsigned lane = threadIdx.x % WARP, predictor = gfc_predicting_lane(geometry.dim, lane);
    const unsigned first = gfc_chunk_start(geometry, blockIdx.x) + lane;
    const unsigned groups = gfc_chunk_groups(geometry, blockIdx.x);
    const unsigned limit = min(geometry.values, gfc_chunk_start(geometry, blockIdx.x + 1));
    const RingReader<RING_BYTES> ring = {shared.ring};
    if (batch > 0)
        begin_turn();
    for (; batch <= batches; batch += DECODERS) {
        begin_turn();
        if (batch == batches)
            return;
        const Walk<BATCH, RingReader<RING_BYTES>> walk(ring, shared.starts[batch % 2]);
        const unsigned end = walk.end(groups - batch * BATCH);
        if (lane == 0)
            shared.starts[(batch + 1) % 2] = end;

        begin_turn();
        /* Never so. But without a branch here, the compiler moves decoding to before the barrier, into the chain. */
        if (batch * BATCH >= groups)
            return;
        shared.predictions[lane] =
            walk.decode(ring, predictor, shared.predictions[lane], values, first + batch * BATCH * GFC_GROUP, limit);
    }
}

template <bool Bursts>
__global__ void __launch_bounds__(THREADS)
    gfc_decompress_crew(gfc_geometry geometry, DecompressBuffers buffers, TileRecord *records) {
    __shared__ Shared shared;
    const unsigned warp = warp_uniform(threadIdx.x / WARP);
    const Survey survey(geometry, buffers, records);
    if (survey.lacks_frame())
        return;
    const Span span = survey.find_span<THREADS / WARP>(threadIdx.x == 0 ? blockIdx.x : geometry.chunks, blockIdx.x);
    if (!survey.holds(span)) /* The decoders' spans are empty, and end where the feeder's does. */
        return;

    const unsigned groups = gfc_chunk_groups(geometry, blockIdx.x), batches = (groups + BATCH - 1) / BATCH;
    if (warp > 0)
        return decode(shared, geometry, buffers.values, warp - 1, batches);
    /* A size beyond any that the groups can reach is cut, so that it cannot overflow a place. */
    const unsigned taken =
        feed<Bursts>(shared, buffers.stream + span.start, klab_min(span.size, groups * GFC_GROUP_BOUND), batches);
    if (threadIdx.x == 0 && taken != span.size)
        survey.condemn(blockIdx.x);
}

auto crew_launch(const klab_call *call) {
    const gfc_geometry geometry = gfc_geometry_of(call);
    const bool bursts = needs_bursts(call->device, geometry.chunks, geometry.values * sizeof(double));
    return make_launch("gfc_decompress_crew", bursts ? gfc_decompress_crew<true> : gfc_decompress_crew<false>,
                       line_of(geometry.chunks), line_of(THREADS));
}

klab_status open(klab_call *call) {
    return open_tile_records(call, gfc_geometry_of(call).chunks);
}

klab_status run(const klab_call *call) {
    return crew_launch(call).start(call->stream, gfc_geometry_of(call), DecompressBuffers(call),
                                   static_cast<TileRecord *>(call->state));
}

/* Blocks that must look back are slow to start, which only long chunks make up for. Before sm_80 copies are not
 * asynchronous, and the few crews that fit on an SM ask for less at once than its `warps` would. */
bool beats_warps(const klab_call *call) {
    const gfc_geometry geometry = gfc_geometry_of(call);
    const size_t groups = geometry.chunk_values / GFC_GROUP, processors = call->device->processors;
    const size_t resident = processors * (call->device->shared_per_processor / sizeof(Shared));
    if (running_arch(call->device) < 80 && geometry.chunks > resident)
        return false;
    if (!Survey::looks_back(geometry.chunks, THREADS))
        return groups > 4;
    return groups >= (geometry.chunks <= 8 * processors ? 64 : 128);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    crew_launch(call).record(plan);
    plan->cost = beats_warps(call) ? 0.75 : 2;
    return klab_ok();
}

} // namespace

const klab_variant gfc_decompress_cuda_crew = {
    .name = "crew",
    .backend = KLAB_CUDA,
    .run = run,
    .idea = "three warps a chunk: one feeds a ring, and two take turns to walk a batch of groups and to decode it",
    .plan = plan,
    .open = open,
    .close = close_tile_records,
};
