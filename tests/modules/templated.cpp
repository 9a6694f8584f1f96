/* Compiled knobs in the typed header. It is also compiled as a .cu file, and then has a kernel. */
#include <klab/case.hpp>

#ifndef OFFSET
#define OFFSET 0
#endif

constexpr auto width = KLAB_CONSTANT_KNOB(WIDTH, 32, "64,2048");

/* A process would have only one of these for all builds, if they exported it. */
inline int64_t &first_width() {
    static int64_t first = width;
    return first;
}

#ifdef __CUDACC__
/* Its shared memory tells which build's kernel it is. */
template <int Width>
__global__ void copy(const int *x, int *y) {
    __shared__ int staged[Width];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    y[31 - threadIdx.x] = staged[31 - threadIdx.x];
}
#endif

KLAB_CASE(copy, "n=32") {
    const size_t n = c.axis("n");
    const auto x = c.in<int>("x", n);
    const auto y = c.out<int>("y", n);
    const auto loop = [=] {
        for (size_t i = 0; i < n; i++)
            y[i] = x[i];
    };
    const auto checked_loop = [=](klab::call l) {
        loop();
        const bool is_own = l.knob(width) == width && l.knob("OFFSET") == OFFSET && first_width() == width;
        return is_own ? klab_ok() : KLAB_FAIL(KLAB_FAULT, "two builds are mixed up");
    };
    const auto is_narrow = [](klab::call l) { return l.knob(width) <= 1024; };
    c.reference(loop);
    c.cpu_variant("loop", checked_loop)
        .knob(width)
        .knob(KLAB_MACRO_KNOB(OFFSET, "0"))
        .constraint(is_narrow, "at most 1024 wide");
#ifdef __CUDACC__
    /* With a width of 64 its launch fails, which only its own build's CUDA runtime sees. */
    c.variant("staged", [=](klab::launch l) { copy<width><<<1, l.block, width == 64 ? 1 << 20 : 0, l.stream>>>(x, y); })
        .blocks("32")
        .kernel(copy<width>)
        .knob(width);
#endif
}
