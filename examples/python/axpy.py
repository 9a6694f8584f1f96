"""A raw CUDA kernel through CuPy: klab run axpy.py"""

import cupy as cp

import klab

KERNEL = cp.RawKernel(
    r"""
    extern "C" __global__ void axpy(long long n, float a, const float *x, float *y) {
        const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n)
            y[i] += a * x[i];
    }""",
    "axpy",
)


@klab.case(n="1000,2^12..2^24:4")
def axpy(n: int) -> tuple[float, cp.ndarray, cp.ndarray]:
    x, y = (cp.random.standard_normal(n, dtype=cp.float32) for _ in range(2))
    return 1.5, x, klab.inout(y)


axpy.work(flops=lambda n: 2 * n)


@axpy.reference
def exact(a: float, x: cp.ndarray, y: cp.ndarray) -> None:
    y += a * x


@axpy.variant(threads=[256, 64, 128, 512, 1024])
def raw(a: float, x: cp.ndarray, y: cp.ndarray, threads: int) -> None:
    """A thread for each element."""
    KERNEL((-(-x.size // threads),), (threads,), (cp.int64(x.size), cp.float32(a), x, y))
