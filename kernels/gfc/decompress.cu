/* GFC decompression of short chunks: a warp a chunk, which feeds its own ring in shared memory (ring.cuh), and walks
 * and decodes a batch of groups in turn (walk.cuh).
 *
 * Where chunks are many, a warp takes a span of them through one ring. survey.cuh finds where it begins. */
#include "kernels/common/search.cuh"
#include "kernels/gfc/ring.cuh"
#include "kernels/gfc/survey.cuh"
#include "kernels/gfc/walk.cuh"

namespace {

enum { KNOB_BATCH, KNOB_SPAN };

constexpr unsigned MAX_THREADS = 128;

/* Nearly four times what a batch can use up. The rest covers DRAM's latency. */
__host__ __device__ constexpr unsigned ring_bytes(int batch) {
    return 1024 * (batch > 1 ? batch : 2);
}

/* Decodes the chunk that begins at `at`, and returns where its groups end. */
template <int Batch, typename Source>
__device__ unsigned decode_chunk(gfc_geometry geometry, gfc_word *values, unsigned chunk, Source &ring, unsigned at) {
    const unsigned lane = threadIdx.x % WARP, predictor = gfc_predicting_lane(geometry.dim, lane);
    const unsigned first = gfc_chunk_start(geometry, chunk) + lane, groups = gfc_chunk_groups(geometry, chunk);
    const unsigned end = min(geometry.values, gfc_chunk_start(geometry, chunk + 1));
    uint64_t prediction = 0;
    for (unsigned group = 0; group < groups; group += Batch) {
        ring.template prepare<reach_of(Batch)>(at);
        const Walk<Batch, Source> walk(ring, at);
        prediction = walk.decode(ring, predictor, prediction, values, first + group * GFC_GROUP, end);
        at = walk.end(groups - group);
    }
    return at;
}

/* The first `busy` warps take `chunks` chunks each. The chunks after theirs are empty, and only their sizes need
 * reading, so the other warps take one a lane. */
struct Spans {
    unsigned chunks, busy;

    __device__ unsigned first_chunk(unsigned warp) const {
        return warp < busy ? warp * chunks : busy * chunks + (warp - busy) * WARP;
    }
};

/* As many blocks as have room for their rings, up to the 32 warps an SM that usual_span() counts on. */
template <int Batch, bool Bursts>
__global__ void __launch_bounds__(MAX_THREADS, Batch < 8 ? 8 : 6)
    gfc_decompress_warps(gfc_geometry geometry, DecompressBuffers buffers, TileRecord *records, Spans spans) {
    extern __shared__ __align__(16) uint8_t rings[];
    const unsigned lane = threadIdx.x % WARP, warp = thread_in_line() / WARP;
    const unsigned first_chunk = spans.first_chunk(warp), end_chunk = spans.first_chunk(warp + 1);
    const unsigned own_chunk = first_chunk + lane < end_chunk ? first_chunk + lane : geometry.chunks;
    const Survey survey(geometry, buffers, records);
    if (survey.lacks_frame())
        return;
    const Span span = survey.find_span<MAX_THREADS / WARP>(own_chunk, spans.first_chunk(warp - threadIdx.x / WARP));
    if (!survey.holds(span))
        return;

    /* A size beyond any that the groups can reach is cut, so that it cannot overflow a place. */
    const unsigned values = gfc_chunk_start(geometry, end_chunk) - gfc_chunk_start(geometry, first_chunk);
    Ring<ring_bytes(Batch), Bursts> ring(rings + threadIdx.x / WARP * ring_bytes(Batch), buffers.stream + span.start,
                                         klab_min(span.size, values / GFC_GROUP * GFC_GROUP_BOUND));
    unsigned at = ring.begin, own_end = at;
    for (unsigned n = 0; n * geometry.chunk_values < values; n++) {
        at = decode_chunk<Batch>(geometry, buffers.values, first_chunk + n, ring, at);
        own_end = lane >= n ? at : own_end;
    }
    __pipeline_wait_prior(0);
    if (own_chunk < geometry.chunks && own_end - ring.begin != span.own_end)
        survey.condemn(own_chunk);
}

Spans spans_of(const klab_call *call) {
    const unsigned chunks = call->knobs[KNOB_SPAN];
    return {chunks, unsigned(klab_divide_up(gfc_used_chunks(gfc_geometry_of(call)), chunks))};
}

auto warps_launch(const klab_call *call) {
    const Spans spans = spans_of(call);
    const size_t chunks = gfc_geometry_of(call).chunks;
    const size_t left_over = chunks - klab_min(chunks, spans.busy * spans.chunks);
    const size_t warps = call->block.x / WARP, batch = call->knobs[KNOB_BATCH];
    const bool bursts = needs_bursts(call->device, spans.busy, gfc_geometry_of(call).values * sizeof(double));
    return make_launch("gfc_decompress_warps",
                       batch == 1   ? gfc_decompress_warps<1, false>
                       : batch == 4 ? gfc_decompress_warps<4, false>
                       : bursts     ? gfc_decompress_warps<8, true>
                                    : gfc_decompress_warps<8, false>,
                       line_of(klab_divide_up(spans.busy + klab_divide_up(left_over, WARP), warps)), call->block,
                       warps * ring_bytes(batch));
}

klab_status open(klab_call *call) {
    return open_tile_records(call, warps_launch(call).launch.grid.x);
}

klab_status run(const klab_call *call) {
    return warps_launch(call).start(call->stream, gfc_geometry_of(call), DecompressBuffers(call),
                                    static_cast<TileRecord *>(call->state), spans_of(call));
}

/* Too many chunks for 16 warps an SM, and short ones. */
bool is_crowded(const klab_call *call) {
    const gfc_geometry geometry = gfc_geometry_of(call);
    return gfc_used_chunks(geometry) > size_t(call->device->processors) * 16 && geometry.chunk_values < 96 * GFC_GROUP;
}

/* Long chunks go one to a warp. Short ones share it, so that all warps are on the GPU at once. */
size_t usual_span(const klab_call *call) {
    const gfc_geometry geometry = gfc_geometry_of(call);
    const size_t for_length = klab_divide_up(64 * GFC_GROUP, geometry.chunk_values);
    const size_t for_count = klab_divide_up(gfc_used_chunks(geometry), size_t(call->device->processors) * 32);
    return klab_max(is_crowded(call) ? 2 : 1, klab_min(WARP, klab_min(for_length, for_count)));
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    const gfc_geometry geometry = gfc_geometry_of(call);
    const size_t groups = geometry.chunk_values / GFC_GROUP;
    const int batch = groups <= 2 ? 1 : groups <= 6 || is_crowded(call) ? 4 : 8;
    const klab_call batched = with_knob(call, plan, KNOB_BATCH, batch);
    const klab_call settled = with_knob(&batched, plan, KNOB_SPAN, usual_span(call));
    if (settled.knobs[KNOB_BATCH] != 1 && settled.knobs[KNOB_BATCH] % 4 != 0)
        return KLAB_FAIL(KLAB_REFUSED, "a batch is 1, 4 or 8 groups");
    if (klab_min(size_t(settled.knobs[KNOB_SPAN]) * geometry.chunk_values, geometry.padded_values) >
        KLAB_GFC_MAX_CHUNK_VALUES)
        return KLAB_FAIL(KLAB_REFUSED, "a span holds at most %d values", KLAB_GFC_MAX_CHUNK_VALUES);
    warps_launch(&settled).record(plan);
    plan->cost = 1;
    return klab_ok();
}

} // namespace

const klab_variant gfc_decompress_cuda_warps = {
    .name = "warps",
    .backend = KLAB_CUDA,
    .run = run,
    .blocks = "128,32,64",
    .idea = "a warp a chunk, fed by a ring in shared memory; a batch of groups is walked, then decoded at once",
    .knobs = {{"batch", 0, 1, 8, "groups a batch: 1, 4 or 8"}, {"span", 0, 1, WARP, "chunks a warp"}},
    .plan = plan,
    .open = open,
    .close = close_tile_records,
    .tuning = "batch=1,4,8 span=1..32:x2",
};
