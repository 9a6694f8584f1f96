/* Folding the mask into the moduli, in a form that the CPU's vector loops can use. */
#ifndef KLAB_ELASTIC_CPU_MATERIAL_H
#define KLAB_ELASTIC_CPU_MATERIAL_H

#include <string.h>

#include "kernels/elastic/elastic_internal.h"

/* By its bits: of `is_solid ? modulus : 0` the compiler makes a branch, and then does not vectorise. */
KLAB_INLINE float zero_unless(bool is_solid, float modulus) {
    uint32_t bits = 0;
    memcpy(&bits, &modulus, sizeof bits);
    bits &= -(uint32_t)is_solid;
    memcpy(&modulus, &bits, sizeof bits);
    return modulus;
}

#endif
