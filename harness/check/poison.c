#include "harness/check/poison.h"

#include "harness/cases/elements.h"

/* There are so many ordinary values. They stay between 1 and 2 as floats, and below 0x60 as bytes and as FP8, which has
 * too few values between 1 and 2. The number is prime, so that places at a regular distance differ too. */
enum { ORDINARY_VALUES = 61 };

/* Plain bytes, such as scratch, may be read as any type. Repeated, these are of their kind in every float type. */
static uint64_t byte_bits(klab_poison poison, size_t place) {
    const uint64_t bits[] = {0xff, 0x7b, 0xfb, 0x20 + place, 0, 0x04, 0x84};
    return bits[poison];
}

static uint64_t float_bits(klab_poison poison, klab_type type, size_t place) {
    const klab_type_facts facts = klab_facts_of(type);
    const int fraction_bits = facts.fraction_bits;
    const uint64_t sign = klab_sign_bit(type);
    const uint64_t least_normal = UINT64_C(1) << fraction_bits; /* A subnormal would slow a CPU that only skims it. */
    const uint64_t largest = klab_largest_float_bits(facts);
    const uint64_t one = sign / 2 - least_normal;
    const uint64_t ordinary =
        klab_type_is_fp8(type) ? byte_bits(KLAB_POISON_ORDINARY, place) : one + (place + 1) * least_normal / 64;
    const uint64_t bits[] = {sign | (sign - 1),  largest, sign | largest, ordinary, 0, least_normal,
                             sign | least_normal};
    return bits[poison];
}

static uint64_t integer_bits(klab_poison poison, klab_type type, size_t place) {
    const uint64_t sign = klab_sign_bit(type);
    const uint64_t ones = sign | (sign - 1);
    const uint64_t bits[] = {ones, sign - 1, sign, 0x20 + place, 0, 1, ones - 1};
    return bits[poison];
}

uint64_t klab_poison_pattern(klab_poison poison, klab_type type, size_t place) {
    place %= ORDINARY_VALUES;
    uint64_t pattern = type == KLAB_BYTES         ? byte_bits(poison, place)
                       : klab_type_is_float(type) ? float_bits(poison, type, place)
                                                  : integer_bits(poison, type, place);
    for (size_t bits = 8 * klab_type_width(type); bits < 64; bits *= 2)
        pattern |= pattern << bits;
    return pattern;
}
