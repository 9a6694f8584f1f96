/* The cases for the tensor cores.
 *
 * A product of random values takes a card to its power cap, where the clock drops. Real data often draws less, and
 * would beat a ceiling that was measured so. These factors draw very little: one value in 64 is 1 or -1, and the rest
 * are zero. The dense kernels do all the work even so, the answer is exact in every type, and the reference is
 * quick. */
#include "harness/ceilings/tensor.h"

#include <glib.h>

#include "harness/cases/elements.h"
#include "harness/ceilings/cases.h"

enum { GROUP = 64, ALIGNMENT = 16, LONGEST_SIDE = 1 << 20 };

static const klab_axis AXES[] = {KLAB_INT_AXIS(tensor_problem, rows, .scales = true),
                                 KLAB_INT_AXIS(tensor_problem, columns, .scales = true),
                                 KLAB_INT_AXIS(tensor_problem, depth, .scales = true),
                                 {0}};

static bool is_side(size_t side, size_t multiple) {
    return side > 0 && side <= LONGEST_SIDE && side % multiple == 0;
}

static klab_status describe(const void *data, klab_work *work) {
    const tensor_problem *p = data;
    if (!is_side(p->rows, ALIGNMENT) || !is_side(p->columns, ALIGNMENT) || !is_side(p->depth, GROUP))
        return KLAB_FAIL(KLAB_INVALID, "rows and columns must be multiples of %d, and depth of %d, from there to %d",
                         ALIGNMENT, GROUP, LONGEST_SIDE);
    /* As bytes, which spares the harness rounding random floats that `fill` would only replace. */
    const size_t row_bytes = p->depth * klab_type_width(p->factor_type);
    ceiling_declare_input(work, "left", KLAB_BYTES, p->rows * row_bytes);
    ceiling_declare_input(work, "right", KLAB_BYTES, p->columns * row_bytes);
    klab_declare(work, "product", KLAB_OUT, p->product_type, p->rows * p->columns);
    work->items = work->flops = 2 * (double)p->rows * (double)p->columns * (double)p->depth;
    return klab_ok();
}

static void fill_factor(klab_type type, char *factor, size_t count, uint64_t seed) {
    const size_t group_bytes = GROUP * klab_type_width(type);
#pragma omp parallel for schedule(static)
    for (size_t group = 0; group < count / GROUP; group++) {
        const uint64_t random = klab_random(seed, group);
        memset(factor + group * group_bytes, 0, group_bytes);
        klab_set(type, factor, group * GROUP + random % GROUP, random >> 63 ? -1 : 1);
    }
}

static klab_status fill(const klab_call *call, uint64_t seed) {
    const tensor_problem *p = call->problem;
    fill_factor(p->factor_type, call->buffers[TENSOR_LEFT], p->rows * p->depth, seed);
    fill_factor(p->factor_type, call->buffers[TENSOR_RIGHT], p->columns * p->depth, seed + 1);
    return klab_ok();
}

/* ---- The reference ---- */

typedef struct nonzero {
    uint32_t column;
    float value;
} nonzero;

/* Lists the right factor's nonzeros by k. A thread takes a group of k, so no two add to one list. */
static void list_nonzeros(const tensor_problem *p, const void *right, GArray **by_depth) {
#pragma omp parallel for schedule(static)
    for (size_t first = 0; first < p->depth; first += GROUP) {
        for (size_t k = first; k < first + GROUP; k++)
            by_depth[k] = g_array_new(false, false, sizeof(nonzero));
        for (size_t column = 0; column < p->columns; column++) {
            for (size_t k = first; k < first + GROUP; k++) {
                if (klab_element_bits(p->factor_type, right, column * p->depth + k) == 0)
                    continue;
                const nonzero found = {(uint32_t)column, (float)klab_get(p->factor_type, right, column * p->depth + k)};
                g_array_append_val(by_depth[k], found);
            }
        }
    }
}

static void multiply_row(const klab_call *call, GArray *const *by_depth, size_t row) {
    const tensor_problem *p = call->problem;
    g_autofree float *sums = g_new0(float, p->columns);
    for (size_t k = 0; k < p->depth; k++) {
        if (klab_element_bits(p->factor_type, call->buffers[TENSOR_LEFT], row * p->depth + k) == 0)
            continue;
        const float value = (float)klab_get(p->factor_type, call->buffers[TENSOR_LEFT], row * p->depth + k);
        for (size_t i = 0; i < by_depth[k]->len; i++) {
            const nonzero other = g_array_index(by_depth[k], nonzero, i);
            sums[other.column] += value * other.value;
        }
    }

    /* Rounding each sum to a narrow float would take longer than all the rest. */
    enum { SMALL = 16 };
    uint64_t codes[2 * SMALL + 1] = {0};
    for (int sum = -SMALL; sum <= SMALL; sum++)
        klab_set(p->product_type, &codes[sum + SMALL], 0, sum);
    const size_t width = klab_type_width(p->product_type);
    char *out = (char *)call->buffers[TENSOR_PRODUCT] + row * p->columns * width;
    for (size_t column = 0; column < p->columns; column++) {
        if (fabsf(sums[column]) <= SMALL)
            memcpy(out + column * width, &codes[(int)sums[column] + SMALL], width);
        else
            klab_set(p->product_type, out, column, sums[column]);
    }
}

/* For factors of whole numbers, nearly all of them zero. */
static klab_status reference(const klab_call *call) {
    const tensor_problem *p = call->problem;
    g_autofree GArray **by_depth = g_new0(GArray *, p->depth);
    list_nonzeros(p, call->buffers[TENSOR_RIGHT], by_depth);
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < p->rows; row++)
        multiply_row(call, by_depth, row);
    for (size_t k = 0; k < p->depth; k++)
        g_array_unref(by_depth[k]);
    return klab_ok();
}

/* ---- The cases ---- */

static const klab_variant *const VARIANTS[] = {CUDA_VARIANT(ceiling_tensor_first) CUDA_VARIANT(ceiling_tensor_second)
                                                   CUDA_VARIANT(ceiling_tensor_third) NULL};

/* GeForce cards add up twice as fast in FP16 as in FP32. */
static const klab_variant *const FP16_VARIANTS[] = {
    CUDA_VARIANT(ceiling_tensor_first) CUDA_VARIANT(ceiling_tensor_second) CUDA_VARIANT(ceiling_tensor_half_sums) NULL};

#define TENSOR_CASE(id, factor, product, arch, item_name, variant_list, sizes)                                         \
    const klab_case ceiling_tensor_##id##_case = {                                                                     \
        .name = "ceiling_tensor_" #id,                                                                                 \
        .problem_size = sizeof(tensor_problem),                                                                        \
        .axes = AXES,                                                                                                  \
        .describe = describe,                                                                                          \
        .reference = reference,                                                                                        \
        .variants = (variant_list),                                                                                    \
        .item = (item_name),                                                                                           \
        .about = "the tensor cores in " #id ", by a dense matrix product of cuBLASLt",                                 \
        .sweeps = (const klab_sweep[]){KLAB_SWEEP(EVERY_SUITE, KLAB_CUDA, sizes), {0}},                                \
        .defaults = &(const tensor_problem){.factor_type = (factor), .product_type = (product), .first_arch = (arch)}, \
        .fill = fill,                                                                                                  \
    }

/* Each takes a millisecond or two on an H100, whose 132 SMs get whole waves of tiles from these rows. */
TENSOR_CASE(fp64, KLAB_F64, KLAB_F64, 80, "flop", VARIANTS, "rows=4224 columns=4096 depth=4096");
TENSOR_CASE(tf32, KLAB_F32, KLAB_F32, 80, "flop", VARIANTS, "rows=8448 columns=4096 depth=8192");
TENSOR_CASE(fp16, KLAB_F16, KLAB_F16, 70, "flop", FP16_VARIANTS, "rows=8448 columns=8192 depth=8192");
TENSOR_CASE(bf16, KLAB_BF16, KLAB_BF16, 80, "flop", VARIANTS, "rows=8448 columns=8192 depth=8192");
TENSOR_CASE(fp8, KLAB_E4M3, KLAB_BF16, 89, "flop", VARIANTS, "rows=8448 columns=8192 depth=16384");
TENSOR_CASE(int8, KLAB_I8, KLAB_I32, 75, "op", VARIANTS, "rows=8448 columns=8192 depth=16384");
