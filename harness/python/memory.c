#include "harness/python/memory.h"

#include <glib.h>

#include "harness/check/loans.h"

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_UNSIGNED = 1 };

/* DLPack's layout, and after it what `shape` and `strides` point to. */
typedef struct managed_tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *context;
    void (*deleter)(struct managed_tensor *tensor);
    int64_t extent, stride;
} managed_tensor;

static void end_loan(managed_tensor *tensor) {
    klab_loan_return(tensor->data);
    g_free(tensor);
}

void *klab_python_lend(void *address, size_t bytes, int gpu) {
    managed_tensor *tensor = g_new(managed_tensor, 1);
    *tensor = (managed_tensor){.data = address,
                               .device_type = gpu < 0 ? DLPACK_CPU : DLPACK_CUDA,
                               .device_id = MAX(gpu, 0),
                               .rank = 1,
                               .type_code = DLPACK_UNSIGNED,
                               .type_bits = 8,
                               .type_lanes = 1,
                               .shape = &tensor->extent,
                               .strides = &tensor->stride,
                               .deleter = end_loan,
                               .extent = (int64_t)bytes,
                               .stride = 1};
    klab_loan_take(address);
    return tensor;
}

static void free_on_gpu(void *address) {
    klab_free(KLAB_CUDA, address);
}

static void free_on_host(void *address) {
    klab_free(KLAB_CPU, address);
}

void klab_python_free_memory(klab_backend backend, void *address, size_t bytes) {
    klab_release_after_loans((klab_span){address, bytes}, (klab_span){0},
                             backend == KLAB_CUDA ? free_on_gpu : free_on_host, address);
}
