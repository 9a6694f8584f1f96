/* The kernels that timers.py gives to klab, nvbench and Nsight alike. Each reads `x` and writes `y`. */
#ifndef KLAB_TESTS_TIMED_KERNELS_CUH
#define KLAB_TESTS_TIMED_KERNELS_CUH

#include <cstddef>

constexpr unsigned LANES = 32, THREADS = 256, LOADS = 4;
constexpr size_t WARP_VALUES = LANES * LOADS * 4; /* What one warp of `sum` adds up. */

__host__ __device__ inline unsigned chain_of(unsigned value, size_t rounds) {
    const unsigned step = value | 1;
    for (size_t i = 0; i < rounds; i++)
        value = value * value + step;
    return value;
}

/* One warp, and `n` dependent instructions. */
static __global__ void chain(size_t n, const unsigned *x, unsigned *y) {
    y[threadIdx.x] = chain_of(x[threadIdx.x], n);
}

/* A value a thread, so its blocks are many and short. */
static __global__ void blocks(size_t n, const unsigned *x, unsigned *y) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = x[i] + 1;
}

/* It does little but read. */
static __global__ void sum(const uint4 *x, unsigned *y) {
    const size_t warp = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) / LANES;
    unsigned total = 0;
#pragma unroll
    for (unsigned i = 0; i < LOADS; i++) {
        const uint4 four = x[(warp * LOADS + i) * LANES + threadIdx.x % LANES];
        total += four.x + four.y + four.z + four.w;
    }
    for (unsigned distance = LANES / 2; distance > 0; distance /= 2)
        total += __shfl_down_sync(0xffffffffu, total, distance);
    if (threadIdx.x % LANES == 0)
        y[warp] = total;
}

inline void start_chain(size_t n, const unsigned *x, unsigned *y, cudaStream_t stream) {
    chain<<<1, LANES, 0, stream>>>(n, x, y);
}

inline void start_blocks(size_t n, const unsigned *x, unsigned *y, cudaStream_t stream) {
    blocks<<<unsigned((n + THREADS - 1) / THREADS), THREADS, 0, stream>>>(n, x, y);
}

inline void start_sum(size_t n, const unsigned *x, unsigned *y, cudaStream_t stream) {
    sum<<<unsigned(n / WARP_VALUES / (THREADS / LANES)), THREADS, 0, stream>>>(reinterpret_cast<const uint4 *>(x), y);
}

#endif
