/* A stretch of the stream on its way through a ring in shared memory. One warp's asynchronous 16-byte copies bring it,
 * far ahead of its use. Nothing outside the stretch is read: the odd bytes at its ends go through a register each. */
#ifndef KLAB_GFC_RING_CUH
#define KLAB_GFC_RING_CUH

#include <cuda_pipeline.h>

#include "kernels/common/prefetch.cuh"

/* For any warp. */
template <unsigned Bytes>
struct RingReader {
    uint8_t *memory;

    __device__ unsigned byte(unsigned at) const {
        return memory[at % Bytes];
    }

    /* Eight bytes from any place, out of three aligned words. A funnel shift takes its count modulo 32. */
    __device__ uint64_t bytes(unsigned at) const {
        const unsigned a = word(at), b = word(at + 4), c = word(at + 8);
        return __funnelshift_r(a, b, 8 * at) | uint64_t{__funnelshift_r(b, c, 8 * at)} << 32;
    }

  private:
    __device__ unsigned word(unsigned at) const {
        return *reinterpret_cast<const unsigned *>(memory + (at & (Bytes - 4)));
    }
};

/* For the warp that copies. Places count from the last multiple of PIECE at or before the stretch's start, so that
 * DRAM is asked for aligned pieces. Beyond the stretch's end, the ring holds old bytes.
 *
 * Thousands of warps that each copy a little make DRAM jump about. With `Bursts`, L2 is first asked for each aligned
 * 2 KB as a whole. That lengthens the warp's own work, so it pays only where DRAM is the limit. */
template <unsigned Bytes, bool Bursts>
class Ring : public RingReader<Bytes> {
  public:
    __device__ Ring(uint8_t *memory, const uint8_t *stretch, unsigned size)
        : RingReader<Bytes>{memory}, begin(reinterpret_cast<uintptr_t>(stretch) % PIECE), end(begin + size),
          source(stretch - begin), next_burst(BURST - reinterpret_cast<uintptr_t>(source) % BURST) {
        /* Half of the lanes look at the 16 bytes where the stretch begins, and half at those where it ends. */
        const unsigned lane = threadIdx.x % WARP, edge = lane < COPY ? begin : end;
        const unsigned place = edge / COPY * COPY + lane % COPY;
        const bool is_odd =
            place >= begin && place < end && (lane < COPY ? begin % COPY > 0 : end - end % COPY >= begin);
        odd_place = is_odd ? place : NOWHERE;
        odd_byte = is_odd ? source[place] : 0;
    }

    /* Asks for all that fits after `at`, and waits for `Needed` bytes of that, which may touch two more pieces. */
    template <unsigned Needed>
    __device__ void prepare(unsigned at) {
        __syncwarp();
#pragma unroll 1
        for (; Bursts && next_burst < at + Bytes; next_burst += BURST)
            if (threadIdx.x % WARP == 0 && next_burst + BURST <= end)
                prefetch_burst(source + next_burst, BURST);
        for (; requested + PIECE <= at + Bytes; requested += PIECE)
            request(requested + threadIdx.x % WARP * COPY);
        if (odd_place < requested) {
            this->memory[odd_place % Bytes] = odd_byte;
            odd_place = NOWHERE;
        }
        __pipeline_wait_prior(Bytes / PIECE - (Needed / PIECE + 2));
        __syncwarp();
    }

    const unsigned begin, end;

  private:
    static constexpr unsigned COPY = 16;                         /* What a lane copies at a time. */
    static constexpr unsigned PIECE = Bytes > 4096 ? 1024 : 512; /* What the warp asks for, and waits for. */
    static constexpr unsigned BURST = 2048;
    static constexpr unsigned NOWHERE = ~0u;

    __device__ void request(unsigned at) const {
#pragma unroll
        for (unsigned n = 0; n < PIECE / (WARP * COPY); n++, at += WARP * COPY)
            if (at >= begin && at + COPY <= end)
                __pipeline_memcpy_async(this->memory + at % Bytes, source + at, COPY);
        __pipeline_commit();
    }

    const uint8_t *source;
    unsigned next_burst, requested = 0, odd_place, odd_byte;
};

/* With eight rings for every SM, and more data than L2 holds, DRAM is the limit and not the chains. */
inline bool needs_bursts(const klab_device *device, size_t rings, size_t raw_bytes) {
    return running_arch(device) >= 90 && rings >= size_t(device->processors) * 8 && raw_bytes > 2 * device->cache_bytes;
}

#endif
