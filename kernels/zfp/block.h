/* Between a block's four doubles and its four coefficients. The GPU's kernels run this text, and the tests run it on
 * the host as well.
 *
 * The values are scaled by their common exponent to integers of 62 bits, and decorrelated by a lifted transform. The
 * results are written in base -2, which needs no sign, so that their bit planes can be cut off anywhere. */
#ifndef KLAB_KERNELS_ZFP_BLOCK_H
#define KLAB_KERNELS_ZFP_BLOCK_H

#include <string.h>

#include "kernels/zfp/zfp_internal.h"

typedef struct zfp_block {
    unsigned header; /* 0 for a block of zeros. */
    uint64_t coefficients[BLOCK_VALUES];
} zfp_block;

#define ODD_BITS UINT64_C(0xaaaaaaaaaaaaaaaa)

/* Biased. */
KLAB_INLINE unsigned largest_exponent(const double values[BLOCK_VALUES]) {
    uint32_t largest = 0;
    for (int i = 0; i < BLOCK_VALUES; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        const uint32_t in_place = (uint32_t)(bits >> 32) & NONFINITE_EXPONENT << 20;
        largest = in_place > largest ? in_place : largest;
    }
    return largest >> 20;
}

/* For a biased exponent from 1 to 2046. */
KLAB_INLINE double power_with_exponent(unsigned biased) {
    const uint64_t bits = (uint64_t)(biased << 20) << 32;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Sums may wrap, so the integers are held as unsigned. */
KLAB_INLINE uint64_t signed_half(uint64_t value) {
    return (uint64_t)((int64_t)value >> 1);
}

/* One lifting step: a becomes the mean of the two, and b its distance from that. */
KLAB_INLINE void lift(uint64_t *a, uint64_t *b) {
    *a = signed_half(*a + *b);
    *b -= *a;
}

KLAB_INLINE void unlift(uint64_t *a, uint64_t *b) {
    *b += *a;
    *a = 2 * *a - *b;
}

KLAB_INLINE zfp_block block_from_values(const double values[BLOCK_VALUES]) {
    zfp_block block = {0, {0, 0, 0, 0}};
    const unsigned exponent = largest_exponent(values);
    if (exponent < SMALLEST_EXPONENT || exponent == NONFINITE_EXPONENT)
        return block;
    /* ZFP's exponent is frexp's, one above IEEE's. The scale takes 2^that to 2^62. */
    block.header = 2 * (exponent + 1) + 1;
    const double scale = power_with_exponent(2 * 1023 + 61 - exponent);
    uint64_t *c = block.coefficients;
    for (int i = 0; i < BLOCK_VALUES; i++)
        c[i] = (uint64_t)(int64_t)(scale * values[i]);
    lift(&c[0], &c[3]);
    lift(&c[2], &c[1]);
    lift(&c[0], &c[2]);
    lift(&c[3], &c[1]);
    c[3] += signed_half(c[1]);
    c[1] -= signed_half(c[3]);
    for (int i = 0; i < BLOCK_VALUES; i++)
        c[i] = (c[i] + ODD_BITS) ^ ODD_BITS;
    return block;
}

/* From integers to values. It may be subnormal or 0, so it is made of two factors that are neither. */
KLAB_INLINE double scale_of(unsigned header) {
    const unsigned exponents = header / 2 + 1023 - 62;
    return power_with_exponent(exponents / 2) * power_with_exponent(exponents - exponents / 2);
}

KLAB_INLINE void block_to_values(zfp_block block, double values[BLOCK_VALUES]) {
    uint64_t *c = block.coefficients;
    for (int i = 0; i < BLOCK_VALUES; i++)
        c[i] = (c[i] ^ ODD_BITS) - ODD_BITS;
    c[1] += signed_half(c[3]);
    c[3] -= signed_half(c[1]);
    unlift(&c[3], &c[1]);
    unlift(&c[0], &c[2]);
    unlift(&c[2], &c[1]);
    unlift(&c[0], &c[3]);
    const double scale = scale_of(block.header);
    for (int i = 0; i < BLOCK_VALUES; i++)
        values[i] = scale * (double)(int64_t)c[i];
}

/* A member's last block may have fewer than four values. ZFP fills it as a a a a, a b b a, or a b c a. */
KLAB_INLINE void block_gather(const double *from, unsigned count, double values[BLOCK_VALUES]) {
    values[0] = from[0];
    values[1] = count > 1 ? from[1] : values[0];
    values[2] = count > 2 ? from[2] : values[1];
    values[3] = count > 3 ? from[3] : values[0];
}

KLAB_INLINE void block_scatter(const double values[BLOCK_VALUES], unsigned count, double *to) {
    for (unsigned i = 0; i < BLOCK_VALUES; i++)
        if (i < count)
            to[i] = values[i];
}

#endif
