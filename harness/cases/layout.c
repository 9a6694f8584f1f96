#include "harness/cases/layout.h"

#include <math.h>

#include "harness/cases/elements.h"
#include "harness/cases/needs.h"

klab_buffer *klab_declare(klab_work *work, const char *name, klab_role role, klab_type type, size_t count) {
    klab_layout *layout = (klab_layout *)work;
    klab_buffer *buffer = &layout->buffers[klab_min(layout->count++, KLAB_MAX_BUFFERS)];
    *buffer = (klab_buffer){.name = name ? name : "?", .role = role, .type = type, .count = count};
    return buffer;
}

size_t klab_buffer_bytes(const klab_buffer *buffer) {
    return klab_product(buffer->count, klab_type_width(buffer->type));
}

size_t klab_layout_bytes(const klab_layout *layout) {
    size_t total = 0;
    for (size_t i = 0; i < layout->count; i++)
        total = klab_sum(total, klab_buffer_bytes(&layout->buffers[i]));
    return total;
}

void klab_add_element_name(GString *text, const klab_buffer *buffer, ptrdiff_t index) {
    g_string_append_printf(text, "%s[", buffer->name);
    ptrdiff_t stride = (ptrdiff_t)buffer->count;
    for (size_t axis = 0; axis + 1 < buffer->rank && buffer->count > 0; axis++) {
        stride /= (ptrdiff_t)buffer->shape[axis];
        g_string_append_printf(text, "%td, ", index / stride);
        index %= stride;
    }
    g_string_append_printf(text, "%td]", index);
}

klab_status klab_tolerance_check(const klab_case *spec, const char *name, klab_tolerance tolerance) {
    const double rtol = tolerance.kind == KLAB_ATOL_RTOL ? tolerance.floor : 0;
    if ((unsigned)tolerance.kind > KLAB_JUDGED)
        return KLAB_FAIL(KLAB_INVALID, "the tolerance of buffer %s has no valid kind", name);
    if (!(tolerance.bound >= 0 && rtol >= 0) || isinf(tolerance.bound + rtol))
        return KLAB_FAIL(KLAB_INVALID, "the tolerance of buffer %s must be finite and not negative", name);
    if (tolerance.kind == KLAB_JUDGED && !spec->judge)
        return KLAB_FAIL(KLAB_INVALID, "buffer %s is KLAB_JUDGED, and the case has no judge function", name);
    return klab_ok();
}

static klab_status check_shape(const klab_buffer *buffer) {
    if (buffer->rank > KLAB_MAX_RANK)
        return KLAB_FAIL(KLAB_INVALID, "buffer %s has rank %zu, and the limit is %d", buffer->name, buffer->rank,
                         KLAB_MAX_RANK);
    if (buffer->rank == 0)
        return buffer->shape[0] ? KLAB_FAIL(KLAB_INVALID, "buffer %s has a shape but no rank", buffer->name)
                                : klab_ok();
    size_t product = 1;
    for (size_t axis = 0; axis < buffer->rank; axis++)
        product = klab_product(product, buffer->shape[axis]);
    if (product == buffer->count)
        return klab_ok();
    KLAB_LOCAL_TEXT(shape);
    for (size_t axis = 0; axis < buffer->rank; axis++)
        g_string_append_printf(shape, "%s%zu", axis ? " x " : "", buffer->shape[axis]);
    return KLAB_FAIL(KLAB_INVALID, "buffer %s has %zu elements, which is not the product of its shape, %s",
                     buffer->name, buffer->count, shape->str);
}

static klab_status check_length(const klab_layout *layout, const klab_buffer *buffer) {
    const klab_buffer *length = layout->buffers;
    while (length < layout->buffers + layout->count && length != buffer->length)
        length++;
    if (length == layout->buffers + layout->count || length->type != KLAB_U64 || length->count == 0 ||
        length->role != buffer->role || length->length)
        return KLAB_FAIL(KLAB_INVALID, "the length of %s must be a KLAB_U64 buffer of the same role", buffer->name);
    if (length->fixed != buffer->fixed)
        return KLAB_FAIL(KLAB_INVALID, "%s and its length must both be fixed, or neither", buffer->name);
    return klab_ok();
}

static klab_status check_buffer(const klab_case *spec, const klab_layout *layout, const klab_buffer *buffer) {
    if (!klab_facts_of(buffer->type).name || (unsigned)buffer->role > KLAB_SCRATCH)
        return KLAB_FAIL(KLAB_INVALID, "buffer %s has no valid role or type", buffer->name);
    if (buffer->fixed && buffer->role != KLAB_IN)
        return KLAB_FAIL(KLAB_INVALID, "buffer %s is fixed, which only a KLAB_IN buffer can be", buffer->name);
    KLAB_TRY(klab_tolerance_check(spec, buffer->name, buffer->tolerance));
    if (buffer->tolerance.kind == KLAB_EXACT && buffer->tolerance.bound > 0)
        return KLAB_FAIL(KLAB_INVALID, "the tolerance of buffer %s has a bound but no kind, such as KLAB_ABSOLUTE",
                         buffer->name);
    KLAB_TRY(check_shape(buffer));
    return buffer->length ? check_length(layout, buffer) : klab_ok();
}

klab_status klab_layout_describe(klab_layout *layout, const klab_problem *problem) {
    layout->work = (klab_work){0};
    layout->count = 0;
    if (problem->entry->spec.settle)
        KLAB_TRY(problem->entry->spec.settle(problem->data));
    const klab_status described = problem->entry->spec.describe(problem->data, &layout->work);
    const size_t declared = layout->count;
    layout->count = klab_min(declared, KLAB_MAX_BUFFERS);
    KLAB_TRY(described);
    if (declared > KLAB_MAX_BUFFERS)
        return KLAB_FAIL(KLAB_INVALID, "more than %d buffers are declared", KLAB_MAX_BUFFERS);
    size_t largest = 0;
    bool has_output = false;
    for (size_t i = 0; i < layout->count; i++) {
        KLAB_TRY(check_buffer(&problem->entry->spec, layout, &layout->buffers[i]));
        if (layout->buffers[i].role != KLAB_SCRATCH)
            largest = klab_max(largest, layout->buffers[i].count);
        has_output = has_output || klab_is_output(&layout->buffers[i]);
    }
    if ((problem->entry->spec.reference || problem->entry->spec.reference_variant) && !has_output)
        return KLAB_FAIL(KLAB_INVALID, "it has a reference, but declares no KLAB_OUT or KLAB_INOUT buffer to check");
    klab_work *work = &layout->work;
    work->items = work->items > 0 ? work->items : (double)largest;
    work->scale = work->scale > 0 ? work->scale : work->items;
    return klab_work_gather(work);
}
