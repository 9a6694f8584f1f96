#include "harness/platform/settings.h"

#include <float.h>
#include <link.h>
#include <omp.h>
#include <sched.h>
#include <string.h>

#include <klab/klab.h>

#include "config.h"

#if KLAB_HAVE_CUDA
#include <cuda_runtime_api.h>

/* A card that lacks one of these leaves it at zero. */
static uint64_t context_settings(int index) {
    size_t persisting = 0;
    size_t granularity = 0;
    enum cudaFuncCache preference = cudaFuncCachePreferNone;
    cudaMemPool_t pool = NULL;
    uint64_t kept_bytes = 0;
    cudaDeviceGetLimit(&persisting, cudaLimitPersistingL2CacheSize);
    cudaDeviceGetLimit(&granularity, cudaLimitMaxL2FetchGranularity);
    cudaDeviceGetCacheConfig(&preference);
    if (cudaDeviceGetMemPool(&pool, index) == cudaSuccess)
        cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    cudaGetLastError();
    return klab_random(klab_random(persisting, granularity), klab_random(preference, kept_bytes));
}
#endif

static bool flushes_denormals(void) {
    volatile double smallest = DBL_MIN;
    smallest = smallest / 2;
    return smallest == 0;
}

/* The loader takes such a library for the one that the same path names in another folder. */
static int has_relative_path(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    return *library->dlpi_name != '/' && strchr(library->dlpi_name, '/');
}

uint64_t klab_process_settings(const klab_device *device) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    const uint64_t host = klab_random(klab_random((uint64_t)omp_get_max_threads(), (uint64_t)CPU_COUNT(&cpus)),
                                      klab_random(flushes_denormals(), dl_iterate_phdr(has_relative_path, NULL) != 0));
#if KLAB_HAVE_CUDA
    if (device->backend == KLAB_CUDA)
        return klab_random(host, context_settings(device->index));
#else
    (void)device;
#endif
    return host;
}
