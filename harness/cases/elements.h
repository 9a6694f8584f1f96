/* The element types, and reading and comparing one element. The CPU's loop and the GPU's kernel both use this text. */
#ifndef KLAB_HARNESS_ELEMENTS_H
#define KLAB_HARNESS_ELEMENTS_H

#include <math.h>
#include <string.h>

#include <klab/klab.h>

#include "base/device/numbers.h"

typedef enum klab_number_kind {
    KLAB_UNSIGNED,
    KLAB_SIGNED,
    KLAB_FLOAT,       /* As in IEEE 754: the highest exponent is for the infinities and the NaNs. */
    KLAB_FINITE_FLOAT /* It has no infinity, and only a magnitude of all ones is NaN. */
} klab_number_kind;

/* All that the harness knows of a type. A float is a sign bit, the exponent, and then so many bits of fraction.
 *
 *    type       bytes  kind  fraction bits */
#define KLAB_ELEMENT_TYPES(ENTRY)                                                                                      \
    ENTRY(KLAB_F64, 8, KLAB_FLOAT, 52)                                                                                 \
    ENTRY(KLAB_F32, 4, KLAB_FLOAT, 23)                                                                                 \
    ENTRY(KLAB_F16, 2, KLAB_FLOAT, 10)                                                                                 \
    ENTRY(KLAB_BF16, 2, KLAB_FLOAT, 7)                                                                                 \
    ENTRY(KLAB_E4M3, 1, KLAB_FINITE_FLOAT, 3)                                                                          \
    ENTRY(KLAB_E5M2, 1, KLAB_FLOAT, 2)                                                                                 \
    ENTRY(KLAB_I8, 1, KLAB_SIGNED, 0)                                                                                  \
    ENTRY(KLAB_I16, 2, KLAB_SIGNED, 0)                                                                                 \
    ENTRY(KLAB_I32, 4, KLAB_SIGNED, 0)                                                                                 \
    ENTRY(KLAB_I64, 8, KLAB_SIGNED, 0)                                                                                 \
    ENTRY(KLAB_U8, 1, KLAB_UNSIGNED, 0)                                                                                \
    ENTRY(KLAB_U16, 2, KLAB_UNSIGNED, 0)                                                                               \
    ENTRY(KLAB_U32, 4, KLAB_UNSIGNED, 0)                                                                               \
    ENTRY(KLAB_U64, 8, KLAB_UNSIGNED, 0)

typedef struct klab_type_facts {
    const char *name; /* NULL for a number that is no type. */
    size_t width;
    klab_number_kind kind;
    int fraction_bits;
} klab_type_facts;

/* For a constant type this folds away, and with it the branches of the functions below. A loop over elements should
 * therefore expand KLAB_ELEMENT_TYPES outside itself. */
KLAB_INLINE klab_type_facts klab_facts_of(klab_type type) {
#define KLAB_RETURN_FACTS(candidate, width, kind, fraction_bits)                                                       \
    if (type == (candidate)) {                                                                                         \
        const klab_type_facts facts = {#candidate, width, kind, fraction_bits};                                        \
        return facts;                                                                                                  \
    }
    KLAB_ELEMENT_TYPES(KLAB_RETURN_FACTS)
#undef KLAB_RETURN_FACTS
    const klab_type_facts none = {NULL, 1, KLAB_UNSIGNED, 0};
    return none;
}

KLAB_INLINE size_t klab_type_width(klab_type type) {
    return klab_facts_of(type).width;
}

KLAB_INLINE bool klab_type_is_float(klab_type type) {
    return klab_facts_of(type).fraction_bits > 0;
}

KLAB_INLINE bool klab_type_is_unsigned(klab_type type) {
    return klab_facts_of(type).kind == KLAB_UNSIGNED;
}

/* The unsigned type of the same width, which compares bits. */
KLAB_INLINE klab_type klab_type_bits(klab_type type) {
    const size_t wanted = klab_type_width(type);
#define KLAB_RETURN_UNSIGNED(candidate, width, kind, fraction_bits)                                                    \
    if (klab_type_is_unsigned(candidate) && (width) == wanted)                                                         \
        return candidate;
    KLAB_ELEMENT_TYPES(KLAB_RETURN_UNSIGNED)
#undef KLAB_RETURN_UNSIGNED
    return type;
}

KLAB_INLINE uint64_t klab_sign_bit(klab_type type) {
    return UINT64_C(1) << (8 * klab_type_width(type) - 1);
}

/* ---- Floats ---- */

/* Whether it is C's own double or float. */
KLAB_INLINE bool klab_type_is_native_float(klab_type type) {
    return klab_type_is_float(type) && klab_type_width(type) >= sizeof(float);
}

KLAB_INLINE bool klab_type_is_fp8(klab_type type) {
    return klab_type_is_float(type) && klab_type_width(type) == 1;
}

/* The bits below the sign. */
KLAB_INLINE uint64_t klab_magnitude_mask(klab_type_facts facts) {
    return (UINT64_C(1) << (8 * facts.width - 1)) - 1;
}

KLAB_INLINE int klab_exponent_bias(klab_type_facts facts) {
    return (int)(klab_magnitude_mask(facts) >> facts.fraction_bits >> 1);
}

/* The bits of the largest finite value. One more is the infinity, or the NaN of a float that has none. */
KLAB_INLINE uint64_t klab_largest_float_bits(klab_type_facts facts) {
    return klab_magnitude_mask(facts) - (facts.kind == KLAB_FLOAT ? UINT64_C(1) << facts.fraction_bits : 1);
}

KLAB_INLINE double klab_float_value(klab_type_facts facts, uint64_t bits) {
    if (facts.width == sizeof(double)) {
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    const int bias = klab_exponent_bias(facts);
    if (bias == 127) { /* A float, or the upper part of one. */
        const uint32_t wide = (uint32_t)bits << (32 - 8 * facts.width);
        float value = 0;
        memcpy(&value, &wide, sizeof value);
        return value;
    }
    const uint32_t magnitude_bits = (uint32_t)(bits & klab_magnitude_mask(facts));
    const uint32_t largest = (uint32_t)klab_largest_float_bits(facts);
    const uint32_t leading_one = 1U << facts.fraction_bits;
    const int exponent = (int)(magnitude_bits >> facts.fraction_bits);
    const double fraction = (double)(magnitude_bits % leading_one);
    const bool is_infinite = facts.kind == KLAB_FLOAT && magnitude_bits == largest + 1;
    const double magnitude = magnitude_bits > largest ? (is_infinite ? (double)INFINITY : (double)NAN)
                             : exponent == 0          ? ldexp(fraction, 1 - bias - facts.fraction_bits)
                                             : ldexp(leading_one + fraction, exponent - bias - facts.fraction_bits);
    return bits > magnitude_bits ? -magnitude : magnitude;
}

/* The nearest float of a type that is narrower than C's. Rounding up may carry into the exponent, as it should.
 * FP8 saturates, as the GPU's conversions do, so that a reference agrees with a kernel. */
static inline uint64_t klab_narrow_float_bits(klab_type_facts facts, double value) {
    const int bias = klab_exponent_bias(facts);
    const uint64_t largest = klab_largest_float_bits(facts);
    const uint64_t overflow = facts.width == 1 ? largest : largest + 1;
    const uint64_t sign = signbit(value) ? klab_magnitude_mask(facts) + 1 : 0;
    if (isnan(value))
        return sign | (largest + 1) | UINT64_C(1) << (facts.fraction_bits - 1);
    if (isinf(value))
        return sign | (facts.kind == KLAB_FLOAT ? largest + 1 : largest);
    const int exponent = value != 0 && ilogb(value) > 1 - bias ? ilogb(value) : 1 - bias;
    const uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), facts.fraction_bits - exponent));
    return sign | klab_min(overflow, ((uint64_t)(exponent + bias - 1) << facts.fraction_bits) + significand);
}

/* ---- Elements ---- */

KLAB_INLINE uint64_t klab_element_bits(klab_type type, const void *buffer, size_t index) {
    typedef uint64_t __attribute__((may_alias)) any_64;
    typedef uint32_t __attribute__((may_alias)) any_32;
    typedef uint16_t __attribute__((may_alias)) any_16;
    switch (klab_type_width(type)) {
    case 8:
        return ((const any_64 *)buffer)[index];
    case 4:
        return ((const any_32 *)buffer)[index];
    case 2:
        return ((const any_16 *)buffer)[index];
    default:
        return ((const uint8_t *)buffer)[index];
    }
}

KLAB_INLINE double klab_element_value(klab_type type, uint64_t bits) {
    if (klab_type_is_float(type))
        return klab_float_value(klab_facts_of(type), bits);
    const uint64_t sign = klab_sign_bit(type);
    return klab_type_is_unsigned(type) ? (double)bits : (double)(int64_t)((bits ^ sign) - sign);
}

/* An element's place among all those of its type: neighbours differ by one, and both zeros share a place. */
KLAB_INLINE uint64_t klab_element_rank(klab_type type, uint64_t bits) {
    const uint64_t sign = klab_sign_bit(type);
    if (!klab_type_is_float(type))
        return klab_type_is_unsigned(type) ? bits : bits ^ sign;
    return bits & sign ? sign - (bits ^ sign) : sign + bits;
}

/* In the tolerance's unit; for KLAB_ATOL_RTOL, as a share of what is allowed. A NaN on either side is infinitely
 * wrong. */
KLAB_INLINE double klab_element_error(klab_type type, klab_tolerance tolerance, uint64_t got_bits, uint64_t want_bits) {
    const double got = klab_element_value(type, got_bits);
    const double want = klab_element_value(type, want_bits);
    if (isnan(got) || isnan(want))
        return INFINITY;
    if (got_bits == want_bits)
        return 0;
    if (isinf(got) || isinf(want))
        return INFINITY;
    double distance = fabs(got - want);
    if (tolerance.kind == KLAB_ULPS || !klab_type_is_float(type)) { /* A double cannot tell large integers apart. */
        const uint64_t a = klab_element_rank(type, got_bits);
        const uint64_t b = klab_element_rank(type, want_bits);
        distance = (double)(a > b ? a - b : b - a);
    }
    if (tolerance.kind == KLAB_RELATIVE && distance > 0)
        return distance / (fabs(want) > tolerance.floor ? fabs(want) : tolerance.floor);
    if (tolerance.kind == KLAB_ATOL_RTOL && distance > 0)
        return distance / (tolerance.bound + tolerance.floor * fabs(want));
    return distance;
}

KLAB_INLINE double klab_tolerance_bound(klab_tolerance tolerance) {
    return tolerance.kind == KLAB_EXACT ? 0 : tolerance.kind == KLAB_ATOL_RTOL ? 1 : tolerance.bound;
}

#endif
