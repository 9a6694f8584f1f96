/* The kernels of timers.py, for nvbench's Python package to call. Each function returns a cudaError_t. */
#include "timed_kernels.cuh"

static unsigned *x, *y;

extern "C" int allocate(size_t n) {
    cudaMalloc(&x, n * sizeof *x);
    cudaMalloc(&y, n * sizeof *y);
    cudaMemset(x, 0x5a, n * sizeof *x);
    cudaDeviceSynchronize();
    return cudaGetLastError();
}

#define EXPORT(name)                                                                                                   \
    extern "C" int launch_##name(size_t n, cudaStream_t stream) {                                                      \
        start_##name(n, x, y, stream);                                                                                 \
        return cudaGetLastError();                                                                                     \
    }
EXPORT(chain)
EXPORT(blocks)
EXPORT(sum)
