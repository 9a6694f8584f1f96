/* The table of ceilings, and how much a problem needs of each. */
#ifndef KLAB_HARNESS_NEEDS_H
#define KLAB_HARNESS_NEEDS_H

#include "harness/cases/layout.h"

typedef enum klab_ceiling_kind { KLAB_BANDWIDTH, KLAB_ARITHMETIC, KLAB_OVERHEAD } klab_ceiling_kind;

/* In the order of measuring. The case ceiling_NAME measures one. A case's `needs` can name those with a resource.
 *
 *    id  name  kind  resource */
#define KLAB_CEILING_TABLE(ENTRY)                                                                                      \
    ENTRY(COPY, copy, KLAB_BANDWIDTH, KLAB_NO_RESOURCE)                                                                \
    ENTRY(READ, read, KLAB_BANDWIDTH, KLAB_NO_RESOURCE)                                                                \
    ENTRY(WRITE, write, KLAB_BANDWIDTH, KLAB_NO_RESOURCE)                                                              \
    ENTRY(L2, l2, KLAB_BANDWIDTH, KLAB_L2)                                                                             \
    ENTRY(FP64, fp64, KLAB_ARITHMETIC, KLAB_FP64)                                                                      \
    ENTRY(FP32, fp32, KLAB_ARITHMETIC, KLAB_FP32)                                                                      \
    ENTRY(TENSOR_FP64, tensor_fp64, KLAB_ARITHMETIC, KLAB_TENSOR_FP64)                                                 \
    ENTRY(TENSOR_TF32, tensor_tf32, KLAB_ARITHMETIC, KLAB_TENSOR_TF32)                                                 \
    ENTRY(TENSOR_FP16, tensor_fp16, KLAB_ARITHMETIC, KLAB_TENSOR_FP16)                                                 \
    ENTRY(TENSOR_BF16, tensor_bf16, KLAB_ARITHMETIC, KLAB_TENSOR_BF16)                                                 \
    ENTRY(TENSOR_FP8, tensor_fp8, KLAB_ARITHMETIC, KLAB_TENSOR_FP8)                                                    \
    ENTRY(TENSOR_INT8, tensor_int8, KLAB_ARITHMETIC, KLAB_TENSOR_INT8)                                                 \
    ENTRY(LAUNCH, launch, KLAB_OVERHEAD, KLAB_NO_RESOURCE)                                                             \
    ENTRY(TRANSFER, transfer, KLAB_OVERHEAD, KLAB_NO_RESOURCE)
#define KLAB_NO_RESOURCE KLAB_RESOURCE_COUNT

#define KLAB_CEILING_ID(id, ...) KLAB_CEILING_##id,
typedef enum klab_ceiling { KLAB_CEILING_TABLE(KLAB_CEILING_ID) KLAB_CEILING_COUNT } klab_ceiling;
#undef KLAB_CEILING_ID

/* "copy", "fp64", ... */
const char *klab_ceiling_name(klab_ceiling ceiling);
klab_ceiling_kind klab_kind_of_ceiling(klab_ceiling ceiling);

/* KLAB_CEILING_COUNT if there is none of that name. */
klab_ceiling klab_ceiling_named(const char *name);

/* Checks what `describe` said, adds `flops` to `needs`, and makes `flops` the sum of all arithmetic. */
klab_status klab_work_gather(klab_work *work);

/* Bytes, flops or launches, by ceiling. */
typedef struct klab_needs {
    double of[KLAB_CEILING_COUNT];
} klab_needs;

/* A problem's buffers, as one call meets them. */
typedef struct klab_traffic {
    double read, written; /* The bytes of its inputs, and of its outputs. */
    double cache_bytes;
    bool hot;
} klab_traffic;

klab_needs klab_needs_of(const klab_work *work, klab_backend backend, klab_traffic traffic);

/* A bit for each ceiling that the problem may need, whatever the cache's size and the lengths of its streams. */
unsigned klab_possible_needs(const klab_layout *layout, klab_backend backend, bool hot);

#endif
