/* Counting, shifting, reversing and interleaving the bits of a word. For the GPU and, in tests, the host. */
#ifndef KLAB_KERNELS_ZFP_INTERLEAVE_H
#define KLAB_KERNELS_ZFP_INTERLEAVE_H

#include "base/device/numbers.h"

KLAB_INLINE uint32_t reversed(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __brev(bits);
#else
    uint32_t result = 0;
    for (int i = 0; i < 32; i++)
        result |= (bits >> i & 1) << (31 - i);
    return result;
#endif
}

KLAB_INLINE uint64_t reversed_64(uint64_t bits) {
    return (uint64_t)reversed((uint32_t)bits) << 32 | reversed((uint32_t)(bits >> 32));
}

/* 32 for none. */
KLAB_INLINE unsigned zeros_above(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return (unsigned)__clz((int)bits);
#else
    return bits ? (unsigned)__builtin_clz(bits) : 32;
#endif
}

/* For bits that have a one. It saves an instruction. */
KLAB_INLINE unsigned zeros_above_one(uint32_t bits) {
#ifdef __CUDA_ARCH__
    unsigned zeros;
    asm("bfind.shiftamt.u32 %0, %1;" : "=r"(zeros) : "r"(bits));
    return zeros;
#else
    return (unsigned)__builtin_clz(bits);
#endif
}

KLAB_INLINE unsigned count_ones(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return (unsigned)__popcll(bits);
#else
    return (unsigned)__builtin_popcountll(bits);
#endif
}

KLAB_INLINE unsigned zeros_below(uint32_t bits) {
    return zeros_above(reversed(bits));
}

/* 0 for a count of 64 or more. */
KLAB_INLINE uint64_t shifted_up(uint64_t bits, unsigned count) {
#ifdef __CUDA_ARCH__
    asm("shl.b64 %0, %0, %1;" : "+l"(bits) : "r"(count));
    return bits;
#else
    return count < 64 ? bits << count : 0;
#endif
}

/* 0 beyond bit 31. The compiler cannot see through it, so a product with it stays on the GPU's multiplier. */
KLAB_INLINE uint32_t bit_at(unsigned place) {
    return (uint32_t)shifted_up(1, place);
}

/* One instruction a word, where the compiler takes two if both `b` and the mask are constants. */
KLAB_INLINE uint64_t differences(uint64_t a, uint64_t b, uint64_t mask) {
#ifdef __CUDA_ARCH__
    uint32_t low = (uint32_t)a, high = (uint32_t)(a >> 32);
    asm("lop3.b32 %0, %0, %1, %2, 0x28;" : "+r"(low) : "r"((uint32_t)b), "r"((uint32_t)mask));
    asm("lop3.b32 %0, %0, %1, %2, 0x28;" : "+r"(high) : "r"((uint32_t)(b >> 32)), "r"((uint32_t)(mask >> 32)));
    return (uint64_t)high << 32 | low;
#else
    return (a ^ b) & mask;
#endif
}

/* Each hexadecimal digit of `choice` names a byte of the result: 0 to 3 are those of `low`, 4 to 7 those of `high`. */
KLAB_INLINE uint32_t pick_bytes(uint32_t low, uint32_t high, unsigned choice) {
#ifdef __CUDA_ARCH__
    return __byte_perm(low, high, choice);
#else
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= (uint32_t)(((uint64_t)high << 32 | low) >> 8 * (choice >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
#endif
}

/* Ones at 0, width, 2 width and so on, for a width of 1 to 3. */
KLAB_INLINE uint64_t multiples_of(unsigned width) {
    return width == 1 ? UINT64_MAX : width == 2 ? UINT64_C(0x5555555555555555) : UINT64_C(0x9249249249249249);
}

/* Into places that are empty. The product takes the bits away and adds them again higher up. */
KLAB_INLINE uint32_t move_up(uint32_t bits, uint32_t mask, unsigned distance) {
    return bits + (bits & mask) * ((1U << distance) - 1);
}

/* Bit i goes to bit i x width, for 16 bits at a width of 2, and 10 at a width of 3. */
KLAB_INLINE uint32_t spread(uint32_t bits, unsigned width) {
    if (width == 2)
        return move_up(move_up(move_up(pick_bytes(bits, 0, 0x4140), 0x00f000f0, 4), 0x0c0c0c0c, 2), 0x22222222, 1);
    return move_up(move_up(move_up(move_up(bits & 0x3ff, 0x300, 16), 0xf0, 8), 0xc00c, 4), 0x02082082, 2);
}

/* The way back. A product adds shifted copies, which fall into each other's gaps, so that nothing carries. It closes
 * up the bits in twos or threes, and runs on the GPU's multiplier, beside the busy unit for shifts and masks. */
KLAB_INLINE uint32_t gather(uint32_t bits, unsigned width) {
    if (width == 2) {
        const uint32_t twos = (bits & 0x55555555) * 0x3 & 0x66666666;
        const uint32_t fours = twos * 0x5 & 0x78787878;
        return pick_bytes(fours * 0x22, 0, 0x4431);
    }
    const uint32_t threes = (bits & 0x01249249) * 0x15 & 0x01c0e070;
    return (threes * 0x1041 >> 16 & 0x1ff) | (bits >> 18 & 0x200);
}

/* Bits first, first + 3 and so on, nine of them, for a `first` of up to 7. */
KLAB_INLINE uint32_t gather_nine(uint32_t bits, unsigned first) {
    const uint32_t threes = (bits & 0x01249249U << first) * 0x15 & 0x01c0e070U << first;
    return threes * (0x1041U << (7 - first)) >> 23;
}

enum { THIRDS_OFFSET = 7 };

/* Bit 7 - i of a byte goes to bit THIRDS_OFFSET + first + 3 i. Each of four copies of the byte gives a pair of bits,
 * and each of two copies of a pair gives one. */
KLAB_INLINE uint32_t byte_to_thirds(uint32_t bits, unsigned byte, unsigned first) {
    const uint32_t pairs = pick_bytes(bits, 0, 0x1111 * byte) & 0x030c30c0;
    return pairs * (0x11U << first) & 0x00249249U << (THIRDS_OFFSET + first);
}

/* One instruction, which the compiler does not find if the mask is a constant. */
KLAB_INLINE uint32_t blend(uint32_t mask, uint32_t inside, uint32_t outside) {
#ifdef __CUDA_ARCH__
    uint32_t result;
    asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(result) : "r"(mask), "r"(inside), "r"(outside));
    return result;
#else
    return (inside & mask) | (outside & ~mask);
#endif
}

/* Swaps the bits in `mask` with those `distance` above them. */
KLAB_INLINE uint32_t swap_bits(uint32_t bits, uint32_t mask, unsigned distance) {
    return blend(mask, bits >> distance, blend(mask << distance, bits << distance, bits));
}

/* From four bytes, one a coefficient, to eight nibbles, one a plane; and back. */
KLAB_INLINE uint32_t bytes_to_nibbles(uint32_t bits) {
    bits = swap_bits(swap_bits(bits, 0x00aa00aa, 7), 0x0000cccc, 14);
    return pick_bytes(swap_bits(bits, 0x00f000f0, 4), 0, 0x3120);
}

KLAB_INLINE uint32_t nibbles_to_bytes(uint32_t bits) {
    bits = swap_bits(pick_bytes(bits, 0, 0x3120), 0x00f000f0, 4);
    return swap_bits(swap_bits(bits, 0x0000cccc, 14), 0x00aa00aa, 7);
}

typedef struct word_pair {
    uint32_t low, high;
} word_pair;

/* Swaps the bits of `high` in `mask` with those of `low` that are `distance` above them. */
KLAB_INLINE word_pair swap_across(word_pair pair, uint32_t mask, unsigned distance) {
    const word_pair swapped = {blend(mask, pair.low, pair.high << distance),
                               blend(mask, pair.low >> distance, pair.high)};
    return swapped;
}

KLAB_INLINE word_pair shuffle_bytes(word_pair pair, unsigned low, unsigned high) {
    const word_pair shuffled = {pick_bytes(pair.low, pair.high, low), pick_bytes(pair.low, pair.high, high)};
    return shuffled;
}

/* From the low 16 bits of four coefficients to 16 nibbles; and back. Swaps between two words serve both at once. */
KLAB_INLINE uint64_t halves_to_nibbles(const uint32_t halves[4]) {
    word_pair pair = {pick_bytes(halves[0], halves[2], 0x5410), pick_bytes(halves[1], halves[3], 0x5410)};
    pair = shuffle_bytes(swap_across(swap_across(pair, 0x55555555, 1), 0x0f0f0f0f, 4), 0x5140, 0x7362);
    pair = shuffle_bytes(swap_across(pair, 0x33333333, 2), 0x5140, 0x7362);
    return (uint64_t)pair.high << 32 | pair.low;
}

KLAB_INLINE void nibbles_to_halves(uint64_t nibbles, uint32_t halves[4]) {
    word_pair pair = {(uint32_t)nibbles, (uint32_t)(nibbles >> 32)};
    pair = swap_across(shuffle_bytes(pair, 0x6420, 0x7531), 0x33333333, 2);
    pair = swap_across(swap_across(shuffle_bytes(pair, 0x6420, 0x7531), 0x0f0f0f0f, 4), 0x55555555, 1);
    halves[0] = pair.low & 0xffff;
    halves[1] = pair.high & 0xffff;
    halves[2] = pair.low >> 16;
    halves[3] = pair.high >> 16;
}

#endif
