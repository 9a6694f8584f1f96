#include "base/device/planning.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCK_THREADS = 1024, MAX_EXTENT = 1 << 20 };

/* Returns where the shape ends, or NULL. */
static const char *parse_shape(const char *text, klab_shape *shape) {
    unsigned extents[3] = {1, 1, 1};
    for (int axis = 0; axis < 3; axis++) {
        char *end = NULL;
        if (!isdigit((unsigned char)*text))
            return NULL;
        const unsigned long extent = strtoul(text, &end, 10);
        if (extent == 0 || extent > MAX_EXTENT)
            return NULL;
        extents[axis] = (unsigned)extent;
        if (*end != 'x' && *end != 'X') {
            *shape = (klab_shape){extents[0], extents[1], extents[2]};
            return end;
        }
        text = end + 1;
    }
    return NULL;
}

static bool holds(const klab_shape_list *list, klab_shape shape) {
    for (size_t i = 0; i < list->count; i++)
        if (memcmp(&list->shapes[i], &shape, sizeof shape) == 0)
            return true;
    return false;
}

klab_status klab_shapes_parse(const char *text, klab_shape_list *list) {
    for (const char *at = text;; at++) {
        klab_shape shape;
        at = parse_shape(at + strspn(at, " "), &shape);
        if (!at || (*at != ',' && *at != '\0'))
            return KLAB_FAIL(KLAB_INVALID, "'%s' is not a list of block shapes such as 256,32x8,8x8x4", text);
        if (!holds(list, shape)) {
            if (list->count == KLAB_MAX_SHAPES)
                return KLAB_FAIL(KLAB_INVALID, "more than %d block shapes", KLAB_MAX_SHAPES);
            list->shapes[list->count++] = shape;
        }
        if (*at == '\0')
            return klab_ok();
    }
}

void klab_shape_format(klab_shape shape, char text[KLAB_SHAPE_TEXT]) {
    if (shape.x == 0)
        text[0] = '\0';
    else if (shape.z > 1)
        snprintf(text, KLAB_SHAPE_TEXT, "%ux%ux%u", shape.x, shape.y, shape.z);
    else if (shape.y > 1)
        snprintf(text, KLAB_SHAPE_TEXT, "%ux%u", shape.x, shape.y);
    else
        snprintf(text, KLAB_SHAPE_TEXT, "%u", shape.x);
}

size_t klab_variant_knob_count(const klab_variant *variant) {
    size_t count = 0;
    while (count < KLAB_MAX_KNOBS && variant->knobs[count].name)
        count++;
    return count;
}

int klab_variant_find_knob(const klab_variant *variant, const char *name) {
    for (size_t i = 0; i < klab_variant_knob_count(variant); i++)
        if (strcmp(variant->knobs[i].name, name) == 0)
            return (int)i;
    return -1;
}

void klab_plan_add(klab_plan *plan, klab_launch launch) {
    if (launch.count == 0)
        launch.count = 1;
    for (size_t i = 0; i < plan->launch_count; i++) {
        if (plan->launches[i].kernel == launch.kernel) {
            plan->launches[i].count += launch.count;
            return;
        }
    }
    if (plan->launch_count < KLAB_MAX_LAUNCHES)
        plan->launches[plan->launch_count++] = launch;
    else
        plan->launches[KLAB_MAX_LAUNCHES - 1].count += launch.count; /* Keeps the total right. */
}

uint64_t klab_plan_launches(const klab_plan *plan) {
    uint64_t total = 0;
    for (size_t i = 0; i < plan->launch_count; i++)
        total += plan->launches[i].count;
    return total;
}

static klab_status settle_block(klab_call *call) {
    const klab_variant *variant = call->variant;
    if (!variant->blocks) {
        call->block = (klab_shape){0};
        return klab_ok();
    }
    if (call->block.x == 0) {
        klab_shape_list list = {0};
        KLAB_TRY(klab_shapes_parse(variant->blocks, &list));
        call->block = list.shapes[0];
    }
    call->block.y += call->block.y == 0;
    call->block.z += call->block.z == 0;
    if (klab_variant_backend(variant) == KLAB_CUDA && klab_shape_threads(call->block) > MAX_BLOCK_THREADS)
        return KLAB_FAIL(KLAB_REFUSED, "a block of %zu threads cannot launch: the limit is %d",
                         klab_shape_threads(call->block), MAX_BLOCK_THREADS);
    return klab_ok();
}

static klab_status settle_knobs(klab_call *call) {
    for (size_t i = 0; i < klab_variant_knob_count(call->variant); i++) {
        const klab_knob *knob = &call->variant->knobs[i];
        const int64_t value = call->knobs[i];
        if (value == 0)
            call->knobs[i] = knob->preset;
        else if (value < knob->min || (knob->max && value > knob->max))
            return KLAB_FAIL(KLAB_REFUSED, "%s=%" PRId64 " is outside %" PRId64 "..%" PRId64, knob->name, value,
                             knob->min, knob->max ? knob->max : INT64_MAX);
    }
    return klab_ok();
}

klab_status klab_call_settle(klab_call *call) {
    KLAB_TRY(settle_block(call));
    return settle_knobs(call);
}

klab_status klab_call_plan(klab_call *call, klab_plan *plan) {
    const klab_variant *variant = call->variant;
    *plan = (klab_plan){0};
    KLAB_TRY(klab_call_settle(call));
    if (variant->constraint)
        KLAB_TRY(variant->constraint(call));
    memcpy(plan->knobs, call->knobs, sizeof plan->knobs);
    if (variant->plan)
        KLAB_TRY(variant->plan(call, plan));
    if (plan->launch_count == 0 && variant->kernel)
        klab_plan_add(plan, (klab_launch){.name = variant->name, .kernel = variant->kernel, .block = call->block});
    memcpy(call->knobs, plan->knobs, sizeof call->knobs);
    return klab_ok();
}

void klab_knobs_append(const klab_variant *variant, const int64_t *knobs, char *text, size_t capacity) {
    for (size_t i = 0; i < klab_variant_knob_count(variant); i++) {
        const size_t used = strlen(text);
        if (knobs[i])
            snprintf(text + used, capacity - used, "%s%s=%" PRId64, used ? " " : "", variant->knobs[i].name, knobs[i]);
    }
}

static klab_status invoke(klab_call_function function, const klab_call *call) {
    if (!function)
        return klab_ok();
    const klab_status status = function(call);
    const klab_status launches = klab_launch_status(klab_variant_backend(call->variant));
    return status.code != KLAB_OK ? status : launches;
}

klab_status klab_call_open(klab_call *call) {
    return call->variant->open ? call->variant->open(call) : klab_ok();
}

klab_status klab_call_pack(const klab_call *call) {
    return invoke(call->variant->pack, call);
}

klab_status klab_call_run(const klab_call *call) {
    return invoke(call->variant->run, call);
}

klab_status klab_call_unpack(const klab_call *call) {
    return invoke(call->variant->unpack, call);
}

void klab_call_close(klab_call *call) {
    if (call->variant->close)
        call->variant->close(call);
    call->state = NULL;
}
