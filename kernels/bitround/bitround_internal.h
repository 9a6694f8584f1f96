/* What the bitround variants share. */
#ifndef KLAB_BITROUND_INTERNAL_H
#define KLAB_BITROUND_INTERNAL_H

#include <klab/bitround.h>

#include "base/device/numbers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Doubles, seen as their bits. */
typedef uint64_t __attribute__((may_alias)) bitround_word;

/* Both modes as one branch-free rule: add `half` less one, and one more if the last kept bit is odd; then mask.
 * A carry out of the mantissa raises the exponent, which is the right answer. Truncating adds nothing. */
typedef struct bitround_rule {
    uint64_t kept, almost_half, parity;
    int dropped;
} bitround_rule;

static inline bitround_rule bitround_rule_of(const klab_call *call) {
    const klab_bitround_problem *problem = (const klab_bitround_problem *)call->problem;
    const int dropped = 52 - problem->bits;
    const uint64_t low_bits = (UINT64_C(1) << dropped) - 1;
    const bool rounds = problem->mode == KLAB_BITROUND_NEAREST && dropped > 0;
    const bitround_rule rule = {~low_bits, rounds ? low_bits / 2 : 0, rounds ? 1U : 0U, dropped};
    return rule;
}

KLAB_INLINE uint64_t bitround_apply(bitround_rule rule, uint64_t u) {
    const bool is_nan = (int64_t)(u & INT64_MAX) > INT64_C(0x7ff0000000000000);
    return is_nan ? u : (u + rule.almost_half + ((u >> rule.dropped) & rule.parity)) & rule.kept;
}

static inline size_t bitround_count(const klab_call *call) {
    return ((const klab_bitround_problem *)call->problem)->n;
}

extern const klab_variant bitround_cpu_baseline, bitround_cpu_vectors;
extern const klab_variant bitround_cuda_baseline, bitround_cuda_pairs;

#ifdef __cplusplus
}
#endif
#endif
