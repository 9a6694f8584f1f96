/* Small integer helpers, for host code and for kernels. */
#ifndef KLAB_BASE_NUMBERS_H
#define KLAB_BASE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KLAB_INLINE static __host__ __device__ __forceinline__
#else
#define KLAB_INLINE static inline __attribute__((always_inline))
#endif

#define KLAB_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

KLAB_INLINE size_t klab_min(size_t a, size_t b) {
    return a < b ? a : b;
}

KLAB_INLINE size_t klab_max(size_t a, size_t b) {
    return a > b ? a : b;
}

KLAB_INLINE size_t klab_divide_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

KLAB_INLINE size_t klab_round_up(size_t a, size_t multiple) {
    return klab_divide_up(a, multiple) * multiple;
}

/* The size of part `index` when `total` is dealt into `parts` as evenly as can be, the larger parts first. */
KLAB_INLINE size_t klab_share(size_t total, size_t parts, size_t index) {
    return total / parts + (index < total % parts);
}

/* Where that part begins. */
KLAB_INLINE size_t klab_share_start(size_t total, size_t parts, size_t index) {
    return index * (total / parts) + klab_min(index, total % parts);
}

#endif
