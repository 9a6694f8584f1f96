/* How the decoder's warps find their chunks, and agree on a verdict, with no launch before theirs.
 *
 * A warp takes a span of up to 32 chunks, and each lane reads the size of one. Sums over the warp, the block and, by a
 * look-back, the blocks before give the span's place. The last block then knows whether the sizes add up to the length.
 * Where chunks are few, it is quicker for each block to add up the sizes before its own than to look back.
 *
 * The first block writes the verdict that the header earns, and says so in its note. Whoever finds damage waits for
 * that note before changing the verdict, so a good stream never waits. */
#ifndef KLAB_GFC_SURVEY_CUH
#define KLAB_GFC_SURVEY_CUH

#include "kernels/common/lookback.cuh"
#include "kernels/common/prefetch.cuh"
#include "kernels/gfc/buffers.cuh"

struct Span {
    uint64_t start; /* In the stream. */
    uint64_t size;
    uint64_t own_end; /* Of this lane's chunk, from `start`. */
};

class Survey {
  public:
    __device__ Survey(gfc_geometry geometry, DecompressBuffers buffers, TileRecord *records)
        : geometry(geometry), buffers(buffers), look_back(records), length(*buffers.length) {}

    __host__ __device__ static bool looks_back(unsigned chunks, unsigned block_threads) {
        return chunks > FEW_CHUNKS * block_threads;
    }

    /* The same in every block, so either all of them write their records or none does. */
    __device__ bool lacks_frame() const {
        if (length < gfc_frame_bytes(geometry) && thread_in_line() == 0)
            *buffers.verdict = KLAB_GFC_BAD_FRAME;
        return length < gfc_frame_bytes(geometry);
    }

    /* For the whole block, of at most `MaxWarps`. `chunk` is this lane's, or any number beyond the last, and
     * `block_chunk` is the block's first. */
    template <int MaxWarps>
    __device__ Span find_span(unsigned chunk, unsigned block_chunk) const {
        __shared__ uint64_t warp_sizes[MaxWarps], earlier_sizes[MaxWarps], block_start;
        const unsigned warp = threadIdx.x / WARP;
        /* A short stream is all in L2 by the time that its chunks are found. */
        if (length <= SHORT_STREAM && thread_in_line() * CACHE_LINE < length)
            prefetch_line(buffers.stream + thread_in_line() * CACHE_LINE);
        const uint64_t size =
            chunk < geometry.chunks ? gfc_size_load(buffers.stream + KLAB_GFC_HEADER_BYTES, chunk) : 0;
        const bool judges_header = blockIdx.x == 0 && threadIdx.x == blockDim.x - 1;
        const bool has_header = !judges_header || buffers.has_header(geometry);
        const bool has_many = looks_back(geometry.chunks, blockDim.x);
        const uint64_t earlier = has_many ? 0 : warp_sum(share_of_sizes(block_chunk));
        Span span = {gfc_frame_bytes(geometry), 0, inclusive_warp_sum(size)};
        span.size = __shfl_sync(FULL_WARP, span.own_end, WARP - 1);
        if (threadIdx.x % WARP == 0) {
            warp_sizes[warp] = span.size;
            earlier_sizes[warp] = earlier;
        }
        __syncthreads();

        uint64_t block_size = 0;
        for (unsigned other = 0; other < blockDim.x / WARP; other++) {
            span.start += earlier_sizes[other] + (other < warp ? warp_sizes[other] : 0);
            block_size += warp_sizes[other];
        }
        if (threadIdx.x == 0)
            look_back.publish_own(block_size);
        if (warp == 0) {
            const uint64_t before = has_many ? look_back.total_before<4>(block_size) : 0;
            if (threadIdx.x == 0)
                block_start = before;
        }
        if (judges_header)
            *buffers.verdict = has_header ? KLAB_GFC_GOOD : KLAB_GFC_BAD_FRAME;
        __syncthreads();
        if (judges_header) {
            __threadfence();
            look_back.leave_note(0);
        }
        __syncwarp();

        span.start += block_start;
        if (thread_in_line() + 1 == size_t{gridDim.x} * blockDim.x && span.start + span.size != length) {
            await_first_verdict();
            atomicExch(buffers.verdict, KLAB_GFC_BAD_FRAME);
        }
        return span;
    }

    /* If not, the frame is bad, and the last block says so. */
    __device__ bool holds(const Span &span) const {
        return span.start + span.size <= length;
    }

    __device__ void condemn(unsigned chunk) const {
        await_first_verdict();
        buffers.condemn(chunk);
    }

  private:
    static constexpr uint64_t SHORT_STREAM = 2 << 20;
    static constexpr unsigned FEW_CHUNKS = 6; /* For each thread of a block. */

    /* This thread's share of the sizes before chunk `end`, if the chunks are few. */
    __device__ uint64_t share_of_sizes(unsigned end) const {
        uint64_t sum = 0;
#pragma unroll
        for (unsigned n = 0; n < FEW_CHUNKS; n++) {
            const unsigned chunk = n * blockDim.x + threadIdx.x;
            sum += chunk < end ? gfc_size_load(buffers.stream + KLAB_GFC_HEADER_BYTES, chunk) : 0;
        }
        return sum;
    }

    __device__ void await_first_verdict() const {
        look_back.await_note(0);
        __threadfence();
    }

    gfc_geometry geometry;
    DecompressBuffers buffers;
    LookBack look_back;
    uint64_t length;
};

#endif
