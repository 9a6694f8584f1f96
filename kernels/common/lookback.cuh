/* A prefix sum across the blocks of one launch: the decoupled look-back of Merrill and Garland (2016). CUB uses it
 * inside its device-wide scans, but has no public form that a kernel of our own can call.
 *
 * Each tile has a word, zeroed before the launch. It first publishes its own total there, and later the total of all
 * tiles up to it. To find that, it adds up the words before its own, back to the first that already has the second
 * kind. Blocks start in the order of their index, so a tile only ever waits for ones that are running. */
#ifndef KLAB_KERNELS_LOOKBACK_CUH
#define KLAB_KERNELS_LOOKBACK_CUH

#include "base/device/launch.cuh"

class LookBack {
  public:
    explicit LookBack(uint64_t *words) : words(words) {}

    /* For one thread. */
    __device__ void publish_own(size_t tile, uint64_t own) const {
        words[tile] = OWN | own;
    }

    /* For one whole warp, after `publish_own`. Returns the total of the tiles before this one. */
    __device__ uint64_t total_before(size_t tile, uint64_t own) const {
        const unsigned lane = threadIdx.x % WARP;
        uint64_t sum = 0;
        unsigned finished = 0;
        for (ptrdiff_t other = ptrdiff_t(tile) - 1 - lane; !finished; other -= WARP) {
            uint64_t word;
            do
                word = other >= 0 ? uint64_t{words[other]} : uint64_t{THROUGH};
            while (__any_sync(FULL_WARP, word == 0));
            finished = __ballot_sync(FULL_WARP, (word & THROUGH) != 0);
            if (!finished || lane < __ffs(finished))
                sum += word & ~(OWN | THROUGH);
        }
        for (unsigned distance = WARP / 2; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(FULL_WARP, sum, distance);
        if (lane == 0)
            words[tile] = THROUGH | (sum + own);
        return sum;
    }

  private:
    /* The flag and the number share a word, so neither can be seen without the other, and no fence is needed. */
    static constexpr uint64_t OWN = uint64_t{1} << 62, THROUGH = uint64_t{1} << 63;

    volatile uint64_t *words;
};

#endif
