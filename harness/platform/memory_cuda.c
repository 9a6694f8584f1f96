/* On a GPU, kernels write and compare, and only their totals come back. */
#include <glib.h>

#include "base/device/cuda_status.h"
#include "harness/platform/platform.h"

typedef struct cuda_state {
    void *totals, *pinned_totals; /* A klab_difference for each region. */
    int takes_host_pointers;      /* For registered memory. Under WSL2 a kernel needs another address for it. */
} cuda_state;

static klab_status cuda_open(klab_platform *platform) {
    const size_t bytes = KLAB_MAX_REGIONS * sizeof(klab_difference);
    cuda_state *state = platform->memory_state = g_new0(cuda_state, 1);
    KLAB_TRY_CUDA(cudaDeviceGetAttribute(&state->takes_host_pointers, cudaDevAttrCanUseHostPointerForRegisteredMem,
                                         platform->device.index),
                  "describing the GPU");
    KLAB_TRY(klab_alloc(KLAB_CUDA, bytes, &state->totals));
    KLAB_TRY(klab_host_alloc(KLAB_CUDA, bytes, &state->pinned_totals));
    return klab_fill(KLAB_CUDA, state->totals, 0, bytes, platform->stream);
}

static void cuda_close(klab_platform *platform) {
    cuda_state *state = platform->memory_state;
    if (!state)
        return;
    klab_free(KLAB_CUDA, state->totals);
    klab_host_free(KLAB_CUDA, state->pinned_totals);
    g_free(state);
}

/* Turns an address in memory that `cuda_map` registered into the one that a kernel must use. Others stay. */
static klab_status make_reachable(const cuda_state *state, const void **address) {
    if (state->takes_host_pointers || !*address)
        return klab_ok();
    struct cudaPointerAttributes attributes;
    KLAB_TRY_CUDA(cudaPointerGetAttributes(&attributes, *address), "finding an input or an answer");
    if (attributes.type != cudaMemoryTypeHost)
        return klab_ok();
    if (!attributes.devicePointer)
        return KLAB_FAIL(KLAB_NO_MEMORY, "the GPU has no room for the inputs and answers, and cannot read the host's");
    *address = attributes.devicePointer;
    return klab_ok();
}

static klab_status cuda_write(klab_platform *platform, const klab_write *writes, size_t count) {
    klab_write reachable[KLAB_MAX_REGIONS];
    for (size_t i = 0; i < count; i++) {
        reachable[i] = writes[i];
        KLAB_TRY(make_reachable(platform->memory_state, &reachable[i].from));
    }
    return klab_cuda_write(&platform->device, reachable, count, platform->stream);
}

/* The totals are zeroed afterwards, so that nothing comes between a call and its comparison. */
static klab_status cuda_compare(klab_platform *platform, const klab_comparison *comparisons, size_t count) {
    const cuda_state *state = platform->memory_state;
    klab_comparison reachable[KLAB_MAX_REGIONS];
    for (size_t i = 0; i < count; i++) {
        reachable[i] = comparisons[i];
        KLAB_TRY(make_reachable(state, &reachable[i].want));
    }
    KLAB_TRY(klab_cuda_compare(&platform->device, reachable, count, state->totals, platform->stream));
    KLAB_TRY(
        klab_copy(KLAB_CUDA, state->pinned_totals, state->totals, count * sizeof(klab_difference), platform->stream));
    return klab_fill(KLAB_CUDA, state->totals, 0, count * sizeof(klab_difference), platform->stream);
}

static klab_status cuda_differences(klab_platform *platform, klab_difference *differences, size_t count) {
    KLAB_TRY(klab_stream_wait(KLAB_CUDA, platform->stream));
    for (size_t i = 0; i < count; i++) {
        differences[i] = ((const klab_difference *)((cuda_state *)platform->memory_state)->pinned_totals)[i];
        differences[i].first = ~differences[i].first;
    }
    return klab_ok();
}

static klab_status cuda_pages_open(const klab_platform *platform, size_t bytes, klab_pages *pages) {
    return klab_cuda_pages_open(platform->device.index, bytes, pages);
}

static klab_status cuda_map(void *memory, size_t bytes) {
    const klab_status status = klab_cuda_status(cudaHostRegister(memory, bytes, cudaHostRegisterMapped),
                                                "pinning the inputs and answers that the GPU has no room for");
    return klab_failed(status) ? klab_status_recode(KLAB_NO_MEMORY, status) : status;
}

static void cuda_unmap(void *memory) {
    cudaHostUnregister(memory);
}

const klab_memory_calls klab_cuda_memory = {
    .open = cuda_open,
    .close = cuda_close,
    .write = cuda_write,
    .compare = cuda_compare,
    .differences = cuda_differences,
    .pages_open = cuda_pages_open,
    .pages_close = klab_cuda_pages_close,
    .map = cuda_map,
    .unmap = cuda_unmap,
};
