/* The problem of the tensor cores' ceilings: product[r, c] is the sum over k of left[r, k] right[c, k]. All three are
 * row-major, so both factors run along k, which is the one layout that cuBLASLt takes for FP8 and INT8. */
#ifndef KLAB_HARNESS_CEILING_TENSOR_H
#define KLAB_HARNESS_CEILING_TENSOR_H

#include <klab/klab.h>

typedef struct tensor_problem {
    size_t rows, columns, depth;

    /* The case's own. */
    klab_type factor_type, product_type;
    int first_arch; /* The oldest whose tensor cores take the factors. */
} tensor_problem;

enum { TENSOR_LEFT, TENSOR_RIGHT, TENSOR_PRODUCT };

/* cuBLASLt's first three choices of a kernel, and its first that adds up in FP16. */
extern const klab_variant ceiling_tensor_first, ceiling_tensor_second, ceiling_tensor_third, ceiling_tensor_half_sums;

#endif
