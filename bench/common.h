/* Small things that the case files share. */
#ifndef KLAB_BENCH_COMMON_H
#define KLAB_BENCH_COMMON_H

#include <klab/klab.h>

#define BOTH KLAB_DEFAULT_BACKEND /* In a sweep. */

/* The library reads zero as its default, but a row that said steps=0 would mislead. */
static inline klab_status require_positive(const char *axis, size_t value) {
    return value > 0 ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "%s must be at least 1", axis);
}

/* For a `shrink`: halves a size above `floor`. The result is odd, so that the smaller problem is an awkward one. */
static inline bool halve(size_t *size, size_t floor) {
    if (*size <= floor)
        return false;
    *size = *size / 2 | 1;
    return true;
}

#endif
