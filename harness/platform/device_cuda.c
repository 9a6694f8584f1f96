/* A GPU as a device: the blocking kernel, an L2 flush, CUPTI and NVML. */
#include <glib.h>
#include <stdio.h>

#include "base/device/cuda_status.h"
#include "harness/platform/driver.h"
#include "harness/platform/flush.h"
#include "harness/platform/nvml.h"
#include "harness/platform/occupancy.h"

typedef struct cuda_state {
    void *flush_buffer;
    size_t flush_bytes;
    bool has_persisting_lines;
    klab_nvml nvml;
} cuda_state;

static klab_status name_driver(klab_platform *platform, cuda_state *state) {
    char bus_id[32];
    char release[32];
    int version = 0;
    KLAB_TRY_CUDA(cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, platform->device.index), "describing the GPU");
    KLAB_TRY_CUDA(cudaDriverGetVersion(&version), "describing the GPU");
    klab_nvml_open(&state->nvml, bus_id, release, sizeof release);
    CUdevice device = 0;
    CUuuid uuid;
    if (DRIVER(cuDeviceGet)(&device, platform->device.index) == CUDA_SUCCESS &&
        DRIVER(cuDeviceGetUuid_v2)(&uuid, device) == CUDA_SUCCESS) /* Under MIG, the instance's. */
        klab_nvml_find_instance(&state->nvml, (const unsigned char *)uuid.bytes);
    snprintf(platform->driver, sizeof platform->driver, "%s%sCUDA %d.%d", release, *release ? ", " : "", version / 1000,
             version % 1000 / 10);
    return klab_ok();
}

/* Cards before sm_80 have none. The reset is tried too, since a slice of a card or a shared one may not offer it. */
static bool has_persisting_lines(int index) {
    int bytes = 0;
    const bool has = cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxPersistingL2CacheSize, index) == cudaSuccess &&
                     bytes > 0 && cudaCtxResetPersistingL2Cache() == cudaSuccess;
    cudaGetLastError();
    return has;
}

static klab_status cuda_open(klab_platform *platform) {
    cuda_state *state = platform->state = g_new0(cuda_state, 1);
    void *flags = NULL;
    KLAB_TRY_CUDA(cudaHostAlloc(&flags, sizeof(klab_block_flags), cudaHostAllocMapped),
                  "setting up the blocking kernel");
    platform->block_flags = flags;
    platform->block_stream = klab_block_stream;
    platform->profiler = &klab_cuda_profiler_hooks;
    platform->tracer = &klab_cupti_tracer;
    state->has_persisting_lines = has_persisting_lines(platform->device.index);
    /* Replacement is not strictly by age, so once is not enough. */
    state->flush_bytes = 2 * platform->device.cache_bytes;
    KLAB_TRY(klab_alloc(KLAB_CUDA, state->flush_bytes, &state->flush_buffer));
    return name_driver(platform, state);
}

static void cuda_close(klab_platform *platform) {
    cuda_state *state = platform->state;
    if (!state)
        return;
    cudaFreeHost(platform->block_flags);
    klab_free(KLAB_CUDA, state->flush_buffer);
    klab_nvml_close(&state->nvml);
    g_free(state);
}

/* Persisting lines would outlast the rest. Their reset is in no stream, and is done when it returns; it leaves a
 * variant's window and the room that it set aside as they are. Writing then evicts all lines, and reading evicts the
 * dirty ones that this leaves, which the timed call would otherwise pay to write back. */
static klab_status cuda_flush(klab_platform *platform) {
    const cuda_state *state = platform->state;
    if (state->has_persisting_lines)
        KLAB_TRY_CUDA(cudaCtxResetPersistingL2Cache(), "flushing the cache");
    KLAB_TRY(klab_fill(KLAB_CUDA, state->flush_buffer, 0x5a, state->flush_bytes, platform->stream));
    return klab_cuda_read_through(state->flush_buffer, state->flush_bytes, platform->stream);
}

static klab_status cuda_wait_all(klab_platform *platform) {
    (void)platform;
    return klab_cuda_status(cudaDeviceSynchronize(), "running");
}

static klab_conditions cuda_conditions(const klab_platform *platform) {
    return klab_nvml_read(&((const cuda_state *)platform->state)->nvml);
}

static klab_status cuda_energy(const klab_platform *platform, double *joules) {
    return klab_nvml_energy(&((const cuda_state *)platform->state)->nvml, joules);
}

const klab_device_calls klab_cuda_device = {
    .open = cuda_open,
    .close = cuda_close,
    .wait_all = cuda_wait_all,
    .flush = cuda_flush,
    .resources = klab_cuda_resources,
    .traced_resources = klab_cuda_traced_resources,
    .conditions = cuda_conditions,
    .energy = cuda_energy,
};
