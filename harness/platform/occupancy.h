/* The columns of a row that tell of its main kernel, on the current GPU. */
#ifndef KLAB_HARNESS_OCCUPANCY_H
#define KLAB_HARNESS_OCCUPANCY_H

#include "harness/platform/platform.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A planned launch's registers, memory and theoretical occupancy, and what limits that. Leaves alone the fields that it
 * cannot find out. */
void klab_cuda_resources(const klab_platform *platform, const klab_launch *launch, klab_resources *resources);

/* The same of a kernel that was traced, but for its local memory. */
void klab_cuda_traced_resources(const klab_device *device, const klab_activity *kernel, klab_resources *resources);

#ifdef __cplusplus
}
#endif
#endif
