/* Decoding a batch of groups from a ring, by one warp with a lane a value.
 *
 *      ring    ... |nibbles|residuals...|nibbles|residuals..|nibbles|...        | on its way |
 *                  ^ at                                             ^ a batch ends before here
 *
 * A group is 32 values, stored as a nibble each for sign and length, and then their residuals' bytes (docs/gfc.md).
 * Its place in the stream is known only from the nibbles of the group before, so a chunk is one long chain. To keep its
 * links short, a batch is first only walked, which takes a byte load and one warp reduction a group. All the rest of
 * decoding is then free of the chain, and runs for the whole batch at once. */
#ifndef KLAB_GFC_WALK_CUH
#define KLAB_GFC_WALK_CUH

#include "kernels/common/warp.cuh"
#include "kernels/gfc/gfc_internal.h"

/* How far this many groups can be read beyond their start. The last value is read as three words. */
__host__ __device__ constexpr unsigned reach_of(unsigned groups) {
    return groups * GFC_GROUP_BOUND + 12;
}

/* This lane's value in each group of a batch. Groups past the chunk's end are walked in vain, through old bytes. */
template <int Batch, typename Source>
class Walk {
  public:
    Walk() = default;
    __device__ Walk(const Source &ring, unsigned at) {
        const unsigned lane = threadIdx.x % WARP;
        nibble_places[0] = at + lane / 2;
#pragma unroll
        for (int g = 0; g < Batch; g++) {
            nibbles[g] = ring.byte(nibble_places[g]) >> lane % 2 * 4; /* Higher bits are ignored. */
            const unsigned length = length_of(nibbles[g]);
            nibble_places[g + 1] = nibble_places[g] + GFC_NIBBLE_BYTES + warp_sum(length);
            lengths[g / PACK] += length << g % PACK * 8;
        }
    }

    /* Where the batch ends, if its chunk has this many groups left. */
    __device__ unsigned end(unsigned groups) const {
        unsigned at = start(Batch);
        if (groups < Batch) {
#pragma unroll
            for (int g = 1; g < Batch; g++)
                at = g == groups ? start(g) : at;
        }
        return at;
    }

    /* Stores this lane's values, from index `i` and below `limit`. Returns its prediction for the next batch. */
    __device__ uint64_t decode(const Source &ring, unsigned predictor, uint64_t prediction, gfc_word *values,
                               unsigned i, unsigned limit) const {
        uint64_t own[Batch];
        read_residuals(ring, own);
#pragma unroll
        for (int g = 0; g < Batch; g++) {
            own[g] += prediction;
            prediction = __shfl_sync(FULL_WARP, own[g], predictor);
        }
#pragma unroll
        for (int g = 0; g < Batch; g++)
            if (i + g * GFC_GROUP < limit)
                (values + i)[g * GFC_GROUP] = own[g];
        return prediction;
    }

  private:
    static constexpr int PACK = Batch < 4 ? Batch : 4; /* Groups whose lengths share a word, and a scan. */

    /* gfc_length, from a table of eight bytes. */
    __device__ static unsigned length_of(unsigned nibble) {
        return __byte_perm(0x04030100, 0x08070605, nibble & GFC_CODE);
    }

    __device__ static unsigned byte_of(unsigned word, int n) {
        return __byte_perm(word, 0, 0x4440 + n);
    }

    /* In PTX, unlike C, a shift by all 64 bits is defined. */
    __device__ static uint64_t low_bytes(uint64_t bytes, unsigned count) {
        uint64_t beyond;
        asm("shl.b64 %0, -1, %1;" : "=l"(beyond) : "r"(8 * count));
        return bytes & ~beyond;
    }

    __device__ unsigned start(int g) const {
        return nibble_places[g] - threadIdx.x % WARP / 2;
    }

    /* A scan makes four exclusive sums at once, a byte each. None exceeds 31 x 8, and a carry out of the last lane's
     * inclusive sum is taken back with the subtraction. */
    __device__ void read_residuals(const Source &ring, uint64_t (&residuals)[Batch]) const {
#pragma unroll
        for (int pack = 0; pack < Batch / PACK; pack++) {
            const unsigned places = inclusive_warp_sum(lengths[pack]) - lengths[pack];
#pragma unroll
            for (int n = 0; n < PACK; n++) {
                const int g = pack * PACK + n;
                const uint64_t bytes = ring.bytes(start(g) + GFC_NIBBLE_BYTES + byte_of(places, n));
                residuals[g] = gfc_residual(nibbles[g], low_bytes(bytes, byte_of(lengths[pack], n)));
            }
        }
    }

    unsigned nibble_places[Batch + 1], nibbles[Batch], lengths[Batch / PACK] = {};
};

#endif
