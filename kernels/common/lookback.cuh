/* A prefix sum across the blocks of one launch: the decoupled look-back of Merrill and Garland (2016). CUB uses it
 * inside its device-wide scans, but has no public form that a kernel of our own can call.
 *
 * Each tile has a word. It first publishes its own total there, and later the total of all tiles up to it. To find
 * that, it adds up the words before its own, back to the first that already has the second kind. A tile can also leave
 * a note, a number for later tiles to wait for. Blocks start in the order of their index, so a tile only ever waits for
 * ones that are running.
 *
 * No launch is spent on clearing the words. Each carries the parity of the call that wrote it, and a tile learns this
 * call's from what its own word holds. So on one set of records, every call must write the same words. */
#ifndef KLAB_KERNELS_LOOKBACK_CUH
#define KLAB_KERNELS_LOOKBACK_CUH

#include "kernels/common/warp.cuh"

/* A sector each, since many blocks poll neighbouring records at once. */
struct alignas(32) TileRecord {
    uint64_t total, note;
};

/* A variant's `open` and `close`, which keep the records as its state. */
inline klab_status open_tile_records(klab_call *call, size_t tiles) {
    KLAB_TRY(klab_alloc(KLAB_CUDA, tiles * sizeof(TileRecord), &call->state));
    klab_status status = klab_fill(KLAB_CUDA, call->state, 0, tiles * sizeof(TileRecord), call->stream);
    if (!klab_failed(status))
        status = klab_stream_wait(KLAB_CUDA, call->stream);
    if (klab_failed(status))
        klab_free(KLAB_CUDA, call->state);
    return status;
}

inline void close_tile_records(klab_call *call) {
    klab_free(KLAB_CUDA, call->state);
}

/* Of the tile that is this block's. A barrier must lie between making one and `publish_own`. */
class LookBack {
  public:
    __device__ explicit LookBack(TileRecord *records)
        : records(records), is_odd(!(this->records[blockIdx.x].total & ODD)) {}

    /* For one thread. */
    __device__ void publish_own(uint64_t own) const {
        records[blockIdx.x].total = stamp() | own;
    }

    /* For one whole warp, after `publish_own`. Returns the total of the tiles before this one. Each lane asks for
     * `Reach` words at once: more than one pays where hundreds of tiles look back at the same moment. */
    template <int Reach>
    __device__ uint64_t total_before(uint64_t own) const {
        const unsigned lane = threadIdx.x % WARP;
        uint64_t sum = 0;
        unsigned finished = 0;
        for (int other = int(blockIdx.x) - 1 - int(lane); !finished; other -= Reach * WARP) {
            uint64_t words[Reach];
#pragma unroll
            for (int n = 0; n < Reach; n++)
                words[n] = total_of(other - n * int(WARP));
#pragma unroll
            for (int n = 0; n < Reach && !finished; n++) {
                while (!__all_sync(FULL_WARP, is_fresh(words[n])))
                    words[n] = total_of(other - n * int(WARP));
                finished = __ballot_sync(FULL_WARP, (words[n] & THROUGH) != 0);
                if (!finished || lane < __ffs(finished))
                    sum += words[n] & NUMBER;
            }
        }
        sum = warp_sum(sum);
        if (lane == 0)
            records[blockIdx.x].total = stamp() | THROUGH | (sum + own);
        return sum;
    }

    __device__ void leave_note(uint64_t number) const {
        records[blockIdx.x].note = stamp() | number;
    }

    __device__ uint64_t await_note(unsigned tile) const {
        uint64_t word;
        do
            word = records[tile].note;
        while (!is_fresh(word));
        return word & NUMBER;
    }

  private:
    /* The flags and the number share a word, so none can be seen without the others, and no fence is needed. */
    static constexpr uint64_t ODD = uint64_t{1} << 63, THROUGH = uint64_t{1} << 62, NUMBER = THROUGH - 1;

    __device__ uint64_t stamp() const {
        return is_odd ? ODD : 0;
    }

    __device__ bool is_fresh(uint64_t word) const {
        return (word & ODD) == stamp();
    }

    __device__ uint64_t total_of(int tile) const {
        return tile >= 0 ? uint64_t{records[tile].total} : stamp() | THROUGH;
    }

    volatile TileRecord *records;
    bool is_odd;
};

#endif
