#include "harness/timing/occupancy.h"

#include <cuda_occupancy.h>

#include <cstdio>

#include "base/device/launch.cuh"

namespace {

/* Several limits can bind at once. */
void name_limiters(unsigned factors, char *text, size_t capacity) {
    const struct {
        unsigned factor;
        const char *name;
    } limits[] = {{OCC_LIMIT_WARPS, "warps"},
                  {OCC_LIMIT_REGISTERS, "registers"},
                  {OCC_LIMIT_SHARED_MEMORY, "shared"},
                  {OCC_LIMIT_BLOCKS, "blocks"},
                  {OCC_LIMIT_BARRIERS, "barriers"}};
    size_t used = 0;
    for (const auto &limit : limits)
        if (factors & limit.factor)
            used += snprintf(text + used, capacity - used, "%s%s", used ? "+" : "", limit.name);
}

} // namespace

void klab_cuda_resources(const klab_rig *rig, const klab_launch *launch, klab_resources *resources) {
    cudaFuncAttributes attributes;
    cudaDeviceProp properties;
    if (klab_failed(klab_cuda_status(cudaFuncGetAttributes(&attributes, launch->kernel), "inspecting a kernel")))
        return;
    resources->registers = attributes.numRegs;
    resources->shared_bytes = attributes.sharedSizeBytes + launch->shared_bytes;
    resources->local_bytes = attributes.localSizeBytes;

    const int threads = int(klab_shape_threads(launch->block));
    if (threads == 0 || cudaGetDeviceProperties(&properties, rig->device.index) != cudaSuccess)
        return;
    const cudaOccDeviceProp device(properties);
    const cudaOccFuncAttributes kernel(attributes);
    cudaOccDeviceState state;
    if (attributes.preferredShmemCarveout >= 0)
        state.carveoutConfig = attributes.preferredShmemCarveout;
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, launch->shared_bytes) !=
        CUDA_OCC_SUCCESS)
        return;
    resources->occupancy_pct = 100.0 * result.activeBlocksPerMultiprocessor * klab_round_up(threads, WARP) /
                               properties.maxThreadsPerMultiProcessor;
    name_limiters(result.limitingFactors, resources->limiter, sizeof resources->limiter);
}
