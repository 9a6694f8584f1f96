/* What <klab/case.hpp> does only under nvcc. A variant whose name begins with "wrong" must be found out. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <klab/case.hpp>

namespace {

template <typename Function>
__global__ void for_each(size_t n, Function function) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < n)
        function(i);
}

__global__ void transpose(klab::buffer<const float, 2> a, klab::buffer<float, 2> t) {
    const size_t column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < a.shape[0] && column < a.shape[1])
        t(column, row) = a(row, column);
}

template <typename T>
__global__ void negate(size_t n, const T *x, T *y, size_t each) {
    const size_t first = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) * each;
    for (size_t i = first; i < first + each && i < n; i++)
        y[i] = T(-float(x[i]));
}

/* A graph keeps the buffers' addresses, so it is right only if it is made again when they move. */
struct graph {
    cudaGraphExec_t instance = nullptr;
    template <typename Work>
    graph(cudaStream_t stream, Work work) {
        cudaGraph_t captured = nullptr;
        klab::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        work();
        klab::check(cudaStreamEndCapture(stream, &captured));
        klab::check(cudaGraphInstantiateWithFlags(&instance, captured, 0));
        klab::check(cudaGraphDestroy(captured));
    }
    graph(const graph &) = delete;
    ~graph() {
        cudaGraphExecDestroy(instance);
    }
};

} // namespace

KLAB_CASE(gpu_transpose, "rows=37 columns=70") {
    const size_t rows = c.axis("rows"), columns = c.axis("columns");
    const auto a = c.in<float>("a", rows, columns);
    const auto t = c.out<float>("t", columns, rows);
    c.reference([=] {
        for (size_t i = 0; i < a.size(); i++)
            t(i % columns, i / columns) = a[i];
    });
    const auto start = [=](klab::launch l) { transpose<<<l.grid(columns, rows), l.block, 0, l.stream>>>(a, t); };
    c.variant("views", start).blocks("32x8,16x16").kernel(transpose);
    c.variant("device-lambda", [=](klab::launch l) {
        for_each<<<l.grid(a.size()), l.block, 0, l.stream>>>(
            a.size(), [=] __device__(size_t i) { t(i % columns, i / columns) = a[i]; });
    });
    c.variant(
        "graph", [=](klab::launch l) { return graph(l.stream, [=] { start(l); }); },
        [](klab::call l, graph &made) { return cudaGraphLaunch(made.instance, l.stream); });
    c.variant("wrong-copy",
              [=](klab::call l) { return cudaMemcpyAsync(t, a, a.bytes(), cudaMemcpyDeviceToDevice, l.stream); });
    c.variant("no-memory", [](klab::call) { return cudaErrorMemoryAllocation; });
}

KLAB_CASE_FOR_TYPES(gpu_negate, "n=1000", __half, __nv_bfloat16, float) {
    const size_t n = c.axis("n");
    const auto x = c.in<T>("x", n).uniform(1, 2);
    const auto y = c.out<T>("y", n);
    const auto loop = [=] {
        for (size_t i = 0; i < n; i++)
            y[i] = T(-float(x[i]));
    };
    c.reference(loop);
    c.cpu_variant("loop", loop);
    const auto start = [=](klab::launch l) {
        const size_t each = l.knob("each");
        negate<T><<<l.grid((n + each - 1) / each), l.block, 0, l.stream>>>(n, x, y, each);
    };
    c.variant("threads", start).kernel(negate<T>).knob("each", 2, 1, 8);
    c.variant("through-scratch", [=](klab::launch l) {
         T *const negated = static_cast<T *>(l.scratch);
         for_each<<<l.grid(n), l.block, 0, l.stream>>>(n, [=] __device__(size_t i) { negated[i] = T(-float(x[i])); });
         return cudaMemcpyAsync(y, negated, l.scratch_bytes, cudaMemcpyDeviceToDevice, l.stream);
     }).scratch(y.bytes());
}

/* klab's rounding, in the reference, against CUDA's. The reaches take in the subnormals and both types' overflow. */
KLAB_CASE_FOR_TYPES(gpu_to_fp8, "n=4096 reach=0.01,1000,100000", __nv_fp8_e4m3, __nv_fp8_e5m2) {
    const size_t n = c.axis("n");
    const double reach = c.axis<double>("reach");
    const auto x = c.in<float>("x", n).uniform(-reach, reach);
    const auto factor = c.in<T>("factor", n);
    const auto y = c.out<T>("y", n);
    c.reference([=] {
        const klab_type type = std::is_same_v<T, __nv_fp8_e4m3> ? KLAB_E4M3 : KLAB_E5M2;
        for (size_t i = 0; i < n; i++)
            klab_set(type, y.data(), i, x[i] * float(klab_get(type, factor.data(), i)));
    });
    c.cpu_variant("loop", [=] {
        for (size_t i = 0; i < n; i++)
            y[i] = T(x[i] * float(factor[i]));
    });
    c.variant("threads", [=](klab::launch l) {
        for_each<<<l.grid(n), l.block, 0, l.stream>>>(n,
                                                      [=] __device__(size_t i) { y[i] = T(x[i] * float(factor[i])); });
    });
}
