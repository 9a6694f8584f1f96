#include "harness/platform/occupancy.h"

#include <cstdio>

#include "base/device/occupancy.h"
#include "base/device/planning.h"

static void note_kernel(const klab_device *device, const klab_kernel_figures *figures, const klab_launch *launch,
                        klab_resources *resources) {
    resources->registers = figures->registers;
    resources->shared_bytes = figures->shared_bytes + launch->shared_bytes;

    klab_occupancy occupancy;
    if (klab_shape_threads(launch->block) == 0 || klab_failed(klab_occupancy_of(device, figures, launch, &occupancy)))
        return;
    resources->occupancy_pct = klab_occupancy_percent(device, launch->block, occupancy.blocks);
    snprintf(resources->limiter, sizeof resources->limiter, "%s", occupancy.limiter);
}

void klab_cuda_resources(const klab_platform *platform, const klab_launch *launch, klab_resources *resources) {
    klab_kernel_figures figures;
    if (klab_failed(klab_cuda_kernel_figures(launch->kernel, &figures)))
        return;
    resources->local_bytes = figures.local_bytes;
    note_kernel(&platform->device, &figures, launch, resources);
}

void klab_cuda_traced_resources(const klab_device *device, const klab_activity *kernel, klab_resources *resources) {
    klab_kernel_figures figures = {};
    figures.registers = kernel->registers;
    figures.barriers = 1;
    figures.carveout = kernel->carveout;
    const klab_launch launch = {nullptr, nullptr, kernel->grid, kernel->block, kernel->shared_bytes, 1};
    note_kernel(device, &figures, &launch, resources);
}
