/* A block of at most 64 bits, coded in one register with no loop. For the GPU and, in tests, the host.
 *
 * The runs are those of runs.h. But only 52 bits follow the header, so each run has a longest length that can matter,
 * and is always coded at that length. Every thread thus runs the same instructions, whatever its values are. A scan's
 * bit is its coefficient's bit of that plane, so it fits the pattern of the run that follows:
 *
 *     run           n = 0     n = 1             n = 2                 n = 3
 *     scan of 1     0 0 1     a 0 a 0 a 1       b 0 a b 0 a b 1       c d a b c d a b ...
 *     scan of 0               a                 b                     c   a b c d a b ...
 *     planes        52        26                17                    13                       at most
 *
 * As every plane after the first with a one costs two bits or more, 32 bits of each coefficient are enough. */
#ifndef KLAB_KERNELS_ZFP_WORD_H
#define KLAB_KERNELS_ZFP_WORD_H

#include "kernels/zfp/bits.h"
#include "kernels/zfp/block.h"
#include "kernels/zfp/interleave.h"

/* ---- Writing. Each run is placed by itself, with the test before it. What does not fit falls off the top. ---- */

/* A coefficient's planes from `first` to `last`, the first in the top bit. */
KLAB_INLINE uint32_t planes_of(uint32_t coefficient, unsigned first, unsigned last) {
    return (coefficient & ~(0x7fffffffU >> last)) << first;
}

KLAB_INLINE uint64_t run_of_one(uint32_t a) {
    const uint32_t bits = reversed(a);
    return (uint64_t)(2 * spread(pick_bytes(bits, 0, 0x4432), 2)) << 32 | (2 * spread(bits, 2) + 1);
}

/* The planes after the scan's. The test before the scan is at bit THIRDS_OFFSET - 3. */
KLAB_INLINE uint64_t run_of_two(uint32_t a, uint32_t b, uint32_t test, uint32_t scan) {
    const uint32_t front = byte_to_thirds(a, 3, 0) | byte_to_thirds(b, 3, 1);
    const uint32_t back = byte_to_thirds(a, 2, 0) | byte_to_thirds(b, 2, 1);
    return (uint64_t)(back >> 8) << 32 | ((back << 24) + front + ((2 * scan + test) << (THIRDS_OFFSET - 3)));
}

/* The scan's plane is the first nibble, whose top the test, the scan and the last coefficient's bit take. */
KLAB_INLINE uint64_t last_run_of(const uint32_t c[BLOCK_VALUES], unsigned plane, uint32_t test, uint32_t scan) {
    uint32_t planes[BLOCK_VALUES];
    for (unsigned i = 0; i < BLOCK_VALUES; i++)
        planes[i] = reversed(c[i] << plane);
    const uint64_t run = halves_to_nibbles(planes);
    return scan ? (run & ~UINT64_C(3)) | 2 * test : (run & ~UINT64_C(15)) | 4 * test;
}

/* The low bits of the result are the block at any length up to 64. The block must come from block_from_values. Its
 * scale puts a one into the top five planes, so that the bits end before plane 30. */
KLAB_INLINE uint64_t word_from_block(zfp_block block) {
    uint32_t c[BLOCK_VALUES], scan[BLOCK_VALUES], others = 2;
    unsigned end[BLOCK_VALUES]; /* The plane at which run n ends: the first with a one in coefficient n or later. */
    for (unsigned n = BLOCK_VALUES; n-- > 0;) {
        c[n] = (uint32_t)(block.coefficients[n] >> 32);
        others |= c[n];
        end[n] = zeros_above_one(others);
        scan[n] = c[n] << end[n] >> 31;
    }
    /* Where each run's test is. After a scan of 0 there is no test, and a 0 is written over that scan instead. */
    const unsigned first = BLOCK_HEADER_BITS + end[0];
    const unsigned second = first + 1 + scan[0] + 2 * (end[1] - end[0]);
    const unsigned third = second + 1 + scan[1] + 3 * (end[2] - end[1]);
    const uint64_t one = run_of_one(planes_of(c[0], end[0], end[1]));
    const uint64_t two =
        run_of_two(planes_of(c[0], end[1] + 1, end[2]), planes_of(c[1], end[1] + 1, end[2]), scan[0], scan[1]);
    const uint64_t word = block.header | shifted_up(one, first) | shifted_up(two, second - (THIRDS_OFFSET - 3)) |
                          shifted_up(last_run_of(c, end[2], scan[1], scan[2]), third + scan[2] - 2);
    return block.header ? word : 0;
}

/* ---- Reading ---- */

typedef struct word_reader {
    uint64_t bits; /* Zeros beyond the block. */
    int left;      /* Negative after a run that has no end. */
    uint64_t stop; /* A bit beyond the block, which ends such a run. */
} word_reader;

/* A scan that the end of the block cuts off takes the coefficient that it has reached for the one. */
KLAB_INLINE void drop_bits(word_reader *reader, unsigned count) {
    reader->left -= (int)count;
    reader->bits >>= count;
    reader->bits = reader->bits >> 32 << 32 | (reader->left == 0 ? 1 : (uint32_t)reader->bits);
}

typedef struct word_run {
    uint64_t bits;
    unsigned length;
} word_run;

/* Up to and including the first one of `ends`, which must have one. */
KLAB_INLINE word_run take_until(word_reader *reader, uint64_t ends) {
    const uint64_t taken = ends ^ (ends - 1);
    const word_run run = {reader->bits & taken, count_ones(taken)};
    drop_bits(reader, run.length);
    return run;
}

/* A run ends with a scan of 0, or with a test of 1. */
KLAB_INLINE word_run take_run(word_reader *reader, unsigned width) {
    const uint64_t flips = reader->stop | 1, places = (2 * multiples_of(width) & (reader->stop - 1)) | flips;
    return take_until(reader, differences(reader->bits, flips, places));
}

/* Every third bit of a run, from bit `first`, which is 0 or 2. */
KLAB_INLINE uint32_t third_of(uint64_t run, unsigned first) {
    return gather_nine((uint32_t)run, first) + (gather_nine((uint32_t)(run >> 27), first) << 9);
}

/* The coefficients get their top plane in bit 0. A plane beyond 31 is beyond the block, and has no bits. */
KLAB_INLINE void take_runs(word_reader reader, unsigned plane, uint32_t c[BLOCK_VALUES]) {
    const word_run one = take_run(&reader, 2);
    c[0] = (gather((uint32_t)one.bits, 2) + (gather((uint32_t)(one.bits >> 32), 2) << 16)) * bit_at(plane);
    plane += (one.length - 1) / 2;

    const word_run two = take_run(&reader, 3);
    const uint32_t later_a = third_of(two.bits, 2) * bit_at(plane);
    c[1] = third_of(two.bits, 0) * bit_at(plane);
    plane += two.length * 43 >> 7; /* A third. */

    /* A scan that reaches the last coefficient leaves its one unsaid. */
    uint32_t last[BLOCK_VALUES];
    nibbles_to_halves((uint32_t)reader.bits % 2 == 0 && reader.left > 0 ? 2 * reader.bits | 2 : reader.bits, last);
    const uint32_t unit = bit_at(plane);
    c[2] = last[0] * unit;
    c[3] = last[1] * unit;
    c[0] += (later_a + last[2] * unit) * 2;
    c[1] += last[3] * bit_at(plane + 1);
}

/* block_to_values' transform, on coefficients whose last two bits are zeros, so that halving them loses nothing. */
KLAB_INLINE void unlift_words(uint32_t c[BLOCK_VALUES]) {
    for (unsigned i = 0; i < BLOCK_VALUES; i++)
        c[i] = (c[i] ^ (uint32_t)ODD_BITS) - (uint32_t)ODD_BITS;
    c[1] += (uint32_t)((int32_t)c[3] >> 1);
    c[3] -= (uint32_t)((int32_t)c[1] >> 1);
    const uint32_t outer = c[0] - c[2], inner = c[0] + c[2], outer_step = c[3] - c[1], inner_step = c[3] + c[1];
    c[0] = outer - outer_step;
    c[1] = inner + inner_step;
    c[2] = inner - inner_step;
    c[3] = outer + outer_step;
}

/* `word` has zeros beyond the block's bits, which may be any. */
KLAB_INLINE void values_from_word(uint64_t word, unsigned block_bits, double values[BLOCK_VALUES]) {
    const unsigned bits = block_bits - BLOCK_HEADER_BITS;
    word_reader reader = {(word >> BLOCK_HEADER_BITS) * ((uint32_t)word % 2), (int)bits, UINT64_C(1) << bits};
    const unsigned empty_planes = take_until(&reader, reader.bits | reader.stop).length - 1;
    /* Four empty planes keep the sums from wrapping. Further ones go into the scale, in pairs, as the base is -2. */
    const unsigned kept = fewer(empty_planes, 4 + empty_planes % 2);
    uint32_t c[BLOCK_VALUES];
    take_runs(reader, kept, c);
    for (unsigned i = 0; i < BLOCK_VALUES; i++)
        c[i] = reversed(c[i]);
    unlift_words(c);
    const double unit = power_with_exponent(1023 + 32 + kept - empty_planes);
    const double scale = scale_of(low_bits((uint32_t)word, BLOCK_HEADER_BITS));
    for (unsigned i = 0; i < BLOCK_VALUES; i++)
        values[i] = scale * (unit * (int32_t)c[i]);
}

#endif
