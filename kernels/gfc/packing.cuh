/* From a few bytes a thread to a stream at any alignment, through a tile in shared memory. */
#ifndef KLAB_GFC_PACKING_CUH
#define KLAB_GFC_PACKING_CUH

#include "kernels/common/prefetch.cuh"

/* Appends bytes to the tile, storing each word as it is completed. Bytes of the first word that belong to the threads
 * before are stored as zeros, and those threads add theirs afterwards, in `finish`. */
struct Packer {
    unsigned *word;
    unsigned bits, unfinished;

    Packer() = default;
    __device__ Packer(unsigned *tile, unsigned at) : word(tile + at / 4), bits(at % 4 * 8), unfinished(0) {}

    __device__ void append_word(unsigned value) {
        *word++ = unfinished | value << bits;
        unfinished = __funnelshift_l(value, 0, bits);
    }

    /* Bytes of `value` beyond `length` are zero. */
    __device__ void append(uint64_t value, unsigned length) {
        const unsigned low = value, high = value >> 32;
        const unsigned first = unfinished | low << bits, second = __funnelshift_l(low, high, bits);
        const unsigned end = bits + 8 * length;
        if (end >= 32)
            word[0] = first;
        if (end >= 64)
            word[1] = second;
        unfinished = end >= 64 ? __funnelshift_l(high, 0, bits) : end >= 32 ? second : first;
        word += end / 32;
        bits = end % 32;
    }

    /* After a barrier. */
    __device__ void finish() const {
        if (unfinished)
            atomicOr(word, unfinished);
    }
};

/* Pieces of 16 bytes that begin `4 * Words + bits / 8` bytes into the tile's. */
template <int Threads, int Words>
__device__ void copy_pieces(const uint4 *tile, unsigned bits, int count, uint4 *out) {
    const int lead = reinterpret_cast<uintptr_t>(out) % CACHE_LINE / sizeof *out; /* Each warp stores whole lines. */
    int i = int(threadIdx.x) - lead;
#pragma unroll 2
    for (i += i < 0 ? Threads : 0; i < count; i += Threads) {
        const uint4 low = tile[i], high = tile[i + 1];
        const unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        const auto word = [&](int n) { return __funnelshift_r(words[Words + n], words[Words + n + 1], bits); };
        out[i] = make_uint4(word(0), word(1), word(2), word(3));
    }
}

/* Aligned 16-byte pieces of the stream, each from two of the tile's. The bytes at either end go one by one, since the
 * pieces that they lie in are shared with other tiles. `size` is at least 16. */
template <int Threads>
__device__ void copy_out(const uint4 *tile, unsigned size, uint8_t *out) {
    const unsigned head = -reinterpret_cast<uintptr_t>(out) % sizeof *tile, count = (size - head) / sizeof *tile;
    uint4 *aligned = reinterpret_cast<uint4 *>(out + head);
    if (head < 4)
        copy_pieces<Threads, 0>(tile, 8 * head, count, aligned);
    else if (head < 8)
        copy_pieces<Threads, 1>(tile, 8 * head, count, aligned);
    else if (head < 12)
        copy_pieces<Threads, 2>(tile, 8 * head, count, aligned);
    else
        copy_pieces<Threads, 3>(tile, 8 * head, count, aligned);

    const unsigned odd_byte = threadIdx.x < head ? threadIdx.x : count * sizeof *tile + threadIdx.x;
    if (odd_byte < size)
        out[odd_byte] = reinterpret_cast<const uint8_t *>(tile)[odd_byte];
}

#endif
