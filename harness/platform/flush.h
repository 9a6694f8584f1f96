/* The second half of a GPU's flush. */
#ifndef KLAB_HARNESS_FLUSH_H
#define KLAB_HARNESS_FLUSH_H

#include <klab/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Enqueues a read of the whole buffer through L2. It must hold no zero. */
klab_status klab_cuda_read_through(void *buffer, size_t bytes, klab_stream stream);

#ifdef __cplusplus
}
#endif
#endif
