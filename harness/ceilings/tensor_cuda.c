/* The tensor cores' ceilings, through cuBLASLt. It is loaded only here, when a run needs one of them. */
#include <dlfcn.h>
#include <glib.h>
#include <string.h>

#include "harness/ceilings/cublas_config.h"
#include "harness/ceilings/tensor.h"

enum { WORKSPACE_BYTES = 32 << 20 }; /* What NVIDIA recommends for Hopper, and more than older cards use. */

/* A variant's context. */
typedef struct method {
    int rank; /* Among the kernels that cuBLASLt proposes, from 0. */
    bool sums_in_half;
} method;

static klab_status plan_product(const klab_call *call, klab_plan *plan) {
    const tensor_problem *problem = call->problem;
    if (call->device->arch < problem->first_arch)
        return KLAB_FAIL(KLAB_REFUSED, "tensor cores take this type from sm_%d on, and the card is sm_%d",
                         problem->first_arch, call->device->arch);
    plan->scratch_bytes = WORKSPACE_BYTES;
    return klab_ok();
}

#if KLAB_HAVE_CUBLASLT
#include <cublasLt.h>

/* ---- The library ---- */

#define LIBRARY "libcublasLt.so." G_STRINGIFY(CUBLAS_VER_MAJOR)
#define FUNCTIONS(ENTRY)                                                                                               \
    ENTRY(Create)                                                                                                      \
    ENTRY(Destroy)                                                                                                     \
    ENTRY(GetStatusString)                                                                                             \
    ENTRY(Matmul)                                                                                                      \
    ENTRY(MatmulAlgoGetHeuristic)                                                                                      \
    ENTRY(MatmulDescCreate)                                                                                            \
    ENTRY(MatmulDescDestroy)                                                                                           \
    ENTRY(MatmulDescSetAttribute)                                                                                      \
    ENTRY(MatmulPreferenceCreate)                                                                                      \
    ENTRY(MatmulPreferenceDestroy)                                                                                     \
    ENTRY(MatmulPreferenceSetAttribute) ENTRY(MatrixLayoutCreate) ENTRY(MatrixLayoutDestroy)

#define DECLARE(name) __typeof__(&cublasLt##name) name; /* NOLINT(bugprone-macro-parentheses): a member's name. */
static struct { FUNCTIONS(DECLARE) } lt;

/* `function` is the address of a function pointer. */
static klab_status find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address ? klab_ok() : KLAB_FAIL(KLAB_REFUSED, LIBRARY " lacks %s", name);
}

/* It stays loaded, since it holds a CUDA runtime of its own. */
static klab_status load_library(void) {
    static void *library;
    if (!library)
        library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen(KLAB_TOOLKIT_LIBRARIES "/" LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return KLAB_FAIL(KLAB_REFUSED, "cannot load " LIBRARY "; install cuBLAS, or put its folder in LD_LIBRARY_PATH");
#define FIND(name) KLAB_TRY(find(library, "cublasLt" #name, &lt.name));
    FUNCTIONS(FIND)
    return klab_ok();
}

/* Only a kernel that failed is a fault. Whatever else cuBLASLt declines only leaves the ceiling unknown. */
static klab_status from_cublas(cublasStatus_t status, const char *function) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return klab_ok();
    return KLAB_FAIL(status == CUBLAS_STATUS_EXECUTION_FAILED ? KLAB_FAULT : KLAB_REFUSED, "cublasLt%s: %s", function,
                     lt.GetStatusString(status));
}
#define TRY_LT(name, ...) KLAB_TRY(from_cublas(lt.name(__VA_ARGS__), #name))

/* ---- A product ---- */

/* Of the product's scale type. All of its zeros have no bit set. */
typedef union scalar {
    double f64;
    float f32;
    int32_t i32;
    uint16_t f16;
} scalar;

typedef struct arithmetic {
    cublasComputeType_t compute;
    cudaDataType_t scale;
    scalar one;
} arithmetic;

typedef struct product {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layouts[3]; /* In the buffers' order. */
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulAlgo_t kernel;
    scalar one;
} product;

static const cudaDataType_t DATA_TYPES[] = {
    [KLAB_F64] = CUDA_R_64F,      [KLAB_F32] = CUDA_R_32F, [KLAB_F16] = CUDA_R_16F, [KLAB_BF16] = CUDA_R_16BF,
    [KLAB_E4M3] = CUDA_R_8F_E4M3, [KLAB_I8] = CUDA_R_8I,   [KLAB_I32] = CUDA_R_32I};

static arithmetic arithmetic_for(klab_type factor, const method *how) {
    if (how->sums_in_half)
        return (arithmetic){CUBLAS_COMPUTE_16F, CUDA_R_16F, {.f16 = 0x3c00}};
    if (factor == KLAB_F64)
        return (arithmetic){CUBLAS_COMPUTE_64F, CUDA_R_64F, {.f64 = 1}};
    if (factor == KLAB_I8)
        return (arithmetic){CUBLAS_COMPUTE_32I, CUDA_R_32I, {.i32 = 1}};
    return (arithmetic){factor == KLAB_F32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F, {.f32 = 1}};
}

/* cuBLASLt is column-major, and so sees each of our matrices transposed. It computes the product's transpose, as
 * (right as it sees it, transposed) times (left as it sees it): its "TN" form.
 * FP8's scales are left at their default, 1. */
static klab_status describe_product(product *made, const tensor_problem *p, const method *how) {
    const arithmetic types = arithmetic_for(p->factor_type, how);
    const cudaDataType_t factor = DATA_TYPES[p->factor_type];
    const int32_t transposed = CUBLAS_OP_T;
    const int8_t is_fast = 1;
    made->one = types.one;
    TRY_LT(MatmulDescCreate, &made->operation, types.compute, types.scale);
    TRY_LT(MatmulDescSetAttribute, made->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed);
    if (p->factor_type == KLAB_E4M3) /* Without pauses to carry the sums over into FP32. */
        TRY_LT(MatmulDescSetAttribute, made->operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &is_fast, sizeof is_fast);
    TRY_LT(MatrixLayoutCreate, &made->layouts[TENSOR_LEFT], factor, p->depth, p->rows, (int64_t)p->depth);
    TRY_LT(MatrixLayoutCreate, &made->layouts[TENSOR_RIGHT], factor, p->depth, p->columns, (int64_t)p->depth);
    TRY_LT(MatrixLayoutCreate, &made->layouts[TENSOR_PRODUCT], DATA_TYPES[p->product_type], p->columns, p->rows,
           (int64_t)p->columns);
    return klab_ok();
}

/* It assumes that the buffers are aligned to 256 bytes, as the harness's are. */
static klab_status choose_kernel(product *made, int rank) {
    enum { MOST = 8 };
    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    cublasLtMatmulHeuristicResult_t proposed[MOST] = {0};
    int count = 0;
    TRY_LT(Create, &made->handle);
    TRY_LT(MatmulPreferenceCreate, &made->preference);
    TRY_LT(MatmulPreferenceSetAttribute, made->preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes,
           sizeof workspace_bytes);
    TRY_LT(MatmulAlgoGetHeuristic, made->handle, made->operation, made->layouts[TENSOR_RIGHT],
           made->layouts[TENSOR_LEFT], made->layouts[TENSOR_PRODUCT], made->layouts[TENSOR_PRODUCT], made->preference,
           MOST, proposed, &count);
    if (rank >= count || proposed[rank].state != CUBLAS_STATUS_SUCCESS)
        return KLAB_FAIL(KLAB_REFUSED, "cuBLASLt proposes %d kernels for this product", count);
    made->kernel = proposed[rank].algo;
    return klab_ok();
}

static void close_product(klab_call *call) {
    product *made = g_steal_pointer(&call->state);
    if (made->preference)
        lt.MatmulPreferenceDestroy(made->preference);
    for (size_t i = 0; i < G_N_ELEMENTS(made->layouts); i++)
        if (made->layouts[i])
            lt.MatrixLayoutDestroy(made->layouts[i]);
    if (made->operation)
        lt.MatmulDescDestroy(made->operation);
    if (made->handle)
        lt.Destroy(made->handle);
    g_free(made);
}

static klab_status open_product(klab_call *call) {
    const method *how = call->variant->context;
    KLAB_TRY(load_library());
    call->state = g_new0(product, 1);
    klab_status status = describe_product(call->state, call->problem, how);
    if (!klab_failed(status))
        status = choose_kernel(call->state, how->rank);
    if (klab_failed(status))
        close_product(call);
    return status;
}

static klab_status run_product(const klab_call *call) {
    static const scalar ZERO;
    const product *made = call->state;
    void *out = call->buffers[TENSOR_PRODUCT];
    TRY_LT(Matmul, made->handle, made->operation, &made->one, call->buffers[TENSOR_RIGHT], made->layouts[TENSOR_RIGHT],
           call->buffers[TENSOR_LEFT], made->layouts[TENSOR_LEFT], &ZERO, out, made->layouts[TENSOR_PRODUCT], out,
           made->layouts[TENSOR_PRODUCT], &made->kernel, call->scratch, WORKSPACE_BYTES, call->stream);
    return klab_ok();
}

#define PRODUCT_CALLS .run = run_product, .open = open_product, .close = close_product
#else
static klab_status refuse(const klab_call *call) {
    (void)call;
    return KLAB_FAIL(KLAB_REFUSED, "klab was built with a CUDA toolkit that lacks cublasLt.h");
}

#define PRODUCT_CALLS .run = refuse
#endif

#define PRODUCT_VARIANT(variant_name, variant_idea, ...)                                                               \
    {                                                                                                                  \
        .name = (variant_name), .backend = KLAB_CUDA, .idea = (variant_idea), .plan = plan_product,                    \
        .context = &(const method){__VA_ARGS__}, PRODUCT_CALLS                                                         \
    }

const klab_variant ceiling_tensor_first = PRODUCT_VARIANT("first", "cuBLASLt's first choice of a kernel", .rank = 0);
const klab_variant ceiling_tensor_second = PRODUCT_VARIANT("second", "its second choice", .rank = 1);
const klab_variant ceiling_tensor_third = PRODUCT_VARIANT("third", "its third choice", .rank = 2);
const klab_variant ceiling_tensor_half_sums =
    PRODUCT_VARIANT("half-sums", "its first choice for sums in FP16", .sums_in_half = true);
