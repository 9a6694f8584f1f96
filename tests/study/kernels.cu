#include "tests/study/kernels.h"

constexpr unsigned THREADS = 1024, BLOCKS = 128; /* So few that all are resident at once. */

static __global__ void victim(size_t n, size_t steps, const float *__restrict__ x, float *__restrict__ y) {
    const size_t first = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
#pragma unroll 8
    for (size_t i = first; i < n; i += size_t{gridDim.x} * blockDim.x)
        y[i] = 2 * x[i];
    if (threadIdx.x == 0 && first < n)
        y[first] = study_relax(x[first], steps);
}

void study_launch_victim(size_t n, size_t steps, const float *x, float *y, klab_stream stream) {
    victim<<<static_cast<unsigned>(klab_min(klab_divide_up(n, THREADS), BLOCKS)), THREADS, 0, stream>>>(n, steps, x, y);
}

static __global__ void load(size_t steps, const float *x, float *y) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    y[i] = study_relax(x[i], steps);
}

bool study_load_gpu(void) {
    constexpr size_t COUNT = size_t{1} << 26, STEPS = 200; /* Larger than any L2. */
    static float *values = nullptr;
    if (!values && (cudaMalloc(&values, 2 * COUNT * sizeof(float)) != cudaSuccess ||
                    cudaMemset(values, 0, COUNT * sizeof(float)) != cudaSuccess))
        return false;
    load<<<COUNT / THREADS, THREADS>>>(STEPS, values, values + COUNT);
    return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
}
