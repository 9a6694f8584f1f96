/* A BF16 matrix product on the tensor cores, whose tile sizes are template arguments. cuBLAS is its reference and peer.
 *
 *     klab check gemm.cu -a m,n=1x1,100x77,257x513 -a k=8,72,1000 -- -lcublas
 *     klab tune gemm.cu -a m=n=k=4096 --out tuned --report -- -lcublas
 *     klab run gemm.cu --knob TILE_N=256 --knob TILE_K=64 --report -- -lcublas */
#include <cublas_v2.h>

#include <klab/case.hpp>

#include "product.cuh"

/* Each has its name, its default, and the values that `klab tune` compiles. */
constexpr auto tile_m = KLAB_CONSTANT_KNOB(TILE_M, 128, "64,128,256");
constexpr auto tile_n = KLAB_CONSTANT_KNOB(TILE_N, 128, "64,128,256");
constexpr auto tile_k = KLAB_CONSTANT_KNOB(TILE_K, 32, "32,64");
constexpr auto warp_n = KLAB_CONSTANT_KNOB(WARP_N, 64, "32,64");
constexpr auto stages = KLAB_CONSTANT_KNOB(STAGES, 3, "2..4");
using tiles = tiling<tile_m, tile_n, tile_k, warp_n, stages>;

/* klab asks these before it compiles a candidate, so they take its values from `l`. */
static bool sums_fit(klab::call l) {
    return l.knob(tile_m) * l.knob(tile_n) <= l.device->registers_per_processor / 2;
}

static bool stages_fit(klab::call l) {
    const size_t elements = (l.knob(tile_m) + l.knob(tile_n)) * l.knob(tile_k) * l.knob(stages);
    return elements * sizeof(__nv_bfloat16) <= l.device->shared_per_block;
}

struct blas {
    cublasHandle_t handle;
    explicit blas(cudaStream_t stream) {
        klab::check(cublasCreate(&handle));
        klab::check(cublasSetStream(handle, stream));
        /* Where it splits k, it might otherwise add the parts in BF16. */
        klab::check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    }
    blas(const blas &) = delete;
    ~blas() {
        cublasDestroy(handle);
    }
};

KLAB_CASE(gemm, "m=n=k=512..8192:x2") {
    const int m = c.axis<int>("m"), n = c.axis<int>("n"), k = c.axis<int>("k");
    const int most = 1 << 24;
    c.require(m > 0 && n > 0 && k > 0 && m <= most && n <= most && k <= most, "m, n and k go from 1 to 2^24");

    /* Two sums in FP32 differ by their order, and that can tip the rounding to the next BF16, a part in 128 away. */
    const auto a = c.in<__nv_bfloat16>("a", m, k);
    const auto b = c.in<__nv_bfloat16>("b", n, k);
    const auto result = c.out<__nv_bfloat16>("c", m, n).within(klab::atol_rtol(2e-6 * k, 1.0 / 128));
    c.flops(2.0 * m * n * k, KLAB_BF16);
    c.items(2.0 * m * n * k, "flop");
    c.about("C = A B^T in BF16, with sums in FP32");

    constexpr auto kernel = product<tiles>;
    const auto launch = [=](klab::call l) {
        klab::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, tiles::SHARED_BYTES));
        kernel<<<tiles::blocks(m, n), tiles::THREADS, tiles::SHARED_BYTES, l.stream>>>(a, b, result, m, n, k);
    };
    const auto plan = [=](klab::call, klab_plan &p) {
        const klab_shape grid = {tiles::blocks(m, n), 1, 1}, block = {tiles::THREADS, 1, 1};
        klab_plan_add(&p, {"product", reinterpret_cast<const void *>(kernel), grid, block, tiles::SHARED_BYTES, 1});
    };
    c.variant("mma", launch)
        .plan(plan)
        .knob(tile_m)
        .knob(tile_n)
        .knob(tile_k)
        .knob(warp_n)
        .knob(stages)
        .constraint([](klab::call l) { return l.device->arch >= 80; }, "the GPU must be sm_80 or later")
        .constraint(sums_fit, "a tile's sums may take half of an SM's registers")
        .constraint(stages_fit, "the stages must fit in shared memory")
        .constraint([=](klab::call) { return k % CHUNK == 0; }, "k must be a multiple of 8, for copies of 16 bytes")
        .idea("cp.async stages, ldmatrix and mma.sync");

    /* cuBLAS is column-major, so it is asked for C^T = B A^T. */
    const auto by_cublas = [=](klab::call, blas &library) {
        const float one = 1, zero = 0;
        return cublasGemmEx(library.handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b.data(), CUDA_R_16BF, k, a.data(),
                            CUDA_R_16BF, k, &zero, result.data(), CUDA_R_16BF, n, CUBLAS_COMPUTE_32F,
                            CUBLAS_GEMM_DEFAULT);
    };
    const auto set_up = [](klab::call l) { return blas(l.stream); };
    c.variant("peer-cublas", set_up, by_cublas).as_reference();
}
