/* Comparing on the GPU, so that checking a large output does not mean carrying it to the host. */
#ifndef KLAB_HARNESS_COMPARE_CUDA_H
#define KLAB_HARNESS_COMPARE_CUDA_H

#include "harness/check/elements.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `totals` is device memory to work in. Waits for the stream. */
klab_status klab_cuda_compare(const klab_comparison *comparison, klab_difference *totals, klab_difference *difference,
                              klab_stream stream);

#ifdef __cplusplus
}
#endif
#endif
