/* The kernels of the error-rate study. */
#ifndef KLAB_TESTS_STUDY_H
#define KLAB_TESTS_STUDY_H

#include <klab/klab.h>

#include "base/device/numbers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Relaxes y = y / 2 + x towards 2 x. Every step waits for the one before it, so the time goes with their count, and
 * after some thirty of them the answer no longer does. */
KLAB_INLINE float study_relax(float x, size_t steps) {
    float y = 0;
    for (unsigned step = 0; step < (unsigned)steps; step++)
        y = 0.5F * y + x;
    return y;
}

/* y = 2 x. The first thread of each block ends with a chain of `steps` steps, which adds its time to the call's. */
void study_launch_victim(size_t n, size_t steps, const float *x, float *y, klab_stream stream);

/* Keeps the GPU's arithmetic and memory busy for about a millisecond, and waits. False if it cannot. */
bool study_load_gpu(void);

#ifdef __cplusplus
}
#endif
#endif
