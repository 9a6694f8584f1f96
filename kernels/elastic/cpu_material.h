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

/* Of the corner that follows `cell` in x and in y. */
KLAB_INLINE float folded_corner_modulus(elastic_grid grid, klab_elastic_material material, size_t cell) {
    const int8_t *mask = material.mask;
    const float *g = material.g;
    const size_t below = cell + grid.nx;
    const bool is_solid =
        elastic_corner_is_solid(grid.mask_any, mask[cell], mask[cell + 1], mask[below], mask[below + 1]);
    return zero_unless(is_solid, elastic_corner_modulus(g[cell], g[cell + 1], g[below], g[below + 1]));
}

#endif
