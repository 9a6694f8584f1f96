/* From a variant descriptor to a planned call. The harness and the kernel families both go through here. */
#ifndef KLAB_BASE_PLANNING_H
#define KLAB_BASE_PLANNING_H

#include <klab/variant.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KLAB_MAX_SHAPES = 256, KLAB_SHAPE_TEXT = 36 };

typedef struct klab_shape_list {
    klab_shape shapes[KLAB_MAX_SHAPES];
    size_t count;
} klab_shape_list;

/* Appends the shapes in "256,32x8,8x8x4" that the list lacks. */
klab_status klab_shapes_parse(const char *text, klab_shape_list *list);

/* Trailing ones are left out, so that a shape has one spelling. No shape gives "". */
void klab_shape_format(klab_shape shape, char text[KLAB_SHAPE_TEXT]);

static inline size_t klab_shape_threads(klab_shape shape) {
    return klab_product((size_t)shape.x * shape.y, shape.z);
}

static inline klab_backend klab_variant_backend(const klab_variant *variant) {
    return variant->backend == KLAB_CPU ? KLAB_CPU : KLAB_CUDA;
}

size_t klab_variant_knob_count(const klab_variant *variant);

/* -1 if the variant has no such knob. */
int klab_variant_find_knob(const klab_variant *variant, const char *name);

/* Fills in the call's default shape and knobs. */
klab_status klab_call_settle(klab_call *call);

/* Does that, asks the variant's constraint, and plans it. Then the call holds the knobs that the plan settled on. */
klab_status klab_call_plan(klab_call *call, klab_plan *plan);

/* Appends " name=value" for each knob that is not zero. */
void klab_knobs_append(const klab_variant *variant, const int64_t *knobs, char *text, size_t capacity);

uint64_t klab_plan_launches(const klab_plan *plan);

/* A call's optional untimed hooks, and its run, each with the launch errors that it left behind. */
klab_status klab_call_open(klab_call *call);
klab_status klab_call_pack(const klab_call *call);
klab_status klab_call_run(const klab_call *call);
klab_status klab_call_unpack(const klab_call *call);
void klab_call_close(klab_call *call);

#ifdef __cplusplus
}
#endif
#endif
