#include "harness/sweep/points.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/io/values.h"
#include "harness/sweep/cross.h"

bool klab_selects_variant(const klab_selection *selection, const klab_variant *variant, klab_backend backend) {
    return variant->backend == backend && klab_selection_has_variant(selection, variant->name);
}

static const void *own(klab_schedule *schedule, const void *bytes, size_t count) {
    if (!schedule->owned)
        schedule->owned = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(schedule->owned, g_memdup2(bytes, count));
    return schedule->owned->pdata[schedule->owned->len - 1];
}

void klab_schedule_intern(klab_schedule *schedule, const GString *text, const char **copy) {
    *copy = own(schedule, text->str, text->len + 1);
}

void klab_point_knobs(const klab_point *point, int64_t knobs[KLAB_MAX_KNOBS]) {
    memset(knobs, 0, KLAB_MAX_KNOBS * sizeof *knobs);
    if (point->knob_values)
        memcpy(knobs, point->knob_values, klab_variant_knob_count(point->variant) * sizeof *knobs);
}

klab_status klab_point_constrain(const klab_point *point, klab_call *call) {
    klab_point_knobs(point, call->knobs);
    KLAB_TRY(klab_call_settle(call));
    if (point->macros)
        memcpy(call->knobs + klab_first_compiled_knob(point->variant), point->compiled_values,
               klab_compiled_knob_count(point->variant) * sizeof *call->knobs);
    return point->variant->constraint ? point->variant->constraint(call) : klab_ok();
}

klab_key klab_point_key(const klab_point *point) {
    return (klab_key){.case_name = point->problem.entry->spec.name,
                      .variant = point->variant->name,
                      .backend = klab_backend_name(point->problem.backend),
                      .params = point->problem.params,
                      .block = point->block_text,
                      .knobs = point->knob_text,
                      .cache = point->problem.hot ? "hot" : "cold"};
}

/* The values that --knob gives a variant's knobs. */
typedef struct knob_sweep {
    size_t count;
    GPtrArray *of[KLAB_MAX_KNOBS]; /* NULL for a knob that is not swept. */
} knob_sweep;

static void knob_sweep_free(knob_sweep *sweep) {
    for (size_t i = 0; i < sweep->count; i++)
        g_clear_pointer(&sweep->of[i], g_ptr_array_unref);
}

static klab_status read_knob_sweep(const klab_selection *selection, const klab_variant *variant, knob_sweep *sweep) {
    for (size_t i = 0; i < selection->knobs->len; i++) {
        KLAB_LOCAL_WORDS(given);
        const char *setting = klab_word(selection->knobs, i);
        g_autofree char *name = g_strndup(setting, strcspn(setting, "="));
        const klab_status status = klab_expand_integers(setting + strlen(name) + 1, given);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "knob %s: %s", name, status.message);
        const int knob = klab_variant_find_knob(variant, name);
        if (knob < 0)
            continue;
        if ((size_t)knob < klab_first_compiled_knob(variant) && variant->knobs[knob].preset != 0 &&
            klab_words_find(given, "0") >= 0)
            return KLAB_FAIL(KLAB_INVALID, "knob %s cannot be 0: variant %s would get its default, %" PRId64, name,
                             variant->name, variant->knobs[knob].preset);
        sweep->of[knob] = sweep->of[knob] ? sweep->of[knob] : klab_words_new();
        klab_words_add_all(sweep->of[knob], given);
    }
    return klab_ok();
}

static int alphabetically(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void set_macros(klab_schedule *schedule, klab_point *point, const int64_t *values) {
    const size_t count = klab_compiled_knob_count(point->variant);
    KLAB_LOCAL_TEXT(macros);
    bool differs = false;
    for (size_t i = 0; i < count; i++) {
        const klab_compiled_knob *knob = &point->variant->compiled_knobs[i];
        differs = differs || values[i] != knob->value;
        g_string_append_printf(macros, "%s%s=%" PRId64, i ? " " : "", knob->name, values[i]);
    }
    point->compiled_values = differs ? own(schedule, values, count * sizeof *values) : NULL;
    point->macros = differs ? own(schedule, macros->str, macros->len + 1) : NULL;
}

/* A knob at its preset is left at zero, and so out of the key: a later change of the preset then still joins. */
static void set_knobs(klab_schedule *schedule, klab_point *point, const int64_t *values, size_t count) {
    KLAB_LOCAL_WORDS(pairs);
    int64_t knobs[KLAB_MAX_KNOBS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (values[i] == point->variant->knobs[i].preset)
            continue;
        knobs[i] = values[i];
        GString *pair = g_string_new(NULL);
        klab_text_add_escaped(pair, point->variant->knobs[i].name);
        g_string_append_printf(pair, "=%" PRId64, knobs[i]);
        g_ptr_array_add(pairs, g_string_free(pair, FALSE));
    }
    point->knob_text = "";
    point->knob_values = NULL;
    if (pairs->len == 0)
        return;
    g_ptr_array_sort(pairs, alphabetically);
    g_ptr_array_add(pairs, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)pairs->pdata);
    point->knob_text = own(schedule, text, strlen(text) + 1);
    point->knob_values = own(schedule, knobs, count * sizeof *knobs);
}

static klab_status add_point(klab_schedule *schedule, klab_point point) {
    if (schedule->count >= KLAB_MAX_POINTS)
        return KLAB_TOO_MANY_POINTS;
    KLAB_LOCAL_TEXT(name);
    klab_key_name(klab_point_key(&point), name);
    klab_schedule_intern(schedule, name, &point.name);
    KLAB_TRY(klab_array_grow(&schedule->points, &schedule->capacity, schedule->count, sizeof point));
    schedule->points[schedule->count++] = point;
    return klab_ok();
}

static klab_status add_knob_points(klab_schedule *schedule, klab_point point, const knob_sweep *sweep) {
    size_t sizes[KLAB_MAX_KNOBS] = {0};
    size_t digits[KLAB_MAX_KNOBS] = {0};
    int64_t values[KLAB_MAX_KNOBS] = {0};
    for (size_t i = 0; i < sweep->count; i++)
        sizes[i] = sweep->of[i] ? sweep->of[i]->len : 0;
    do {
        for (size_t i = 0; i < sweep->count; i++)
            values[i] =
                sweep->of[i] ? strtoll(klab_word(sweep->of[i], digits[i]), NULL, 10) : point.variant->knobs[i].preset;
        set_knobs(schedule, &point, values, sweep->count);
        set_macros(schedule, &point, values + klab_first_compiled_knob(point.variant));
        KLAB_TRY(add_point(schedule, point));
    } while (klab_odometer_next(digits, sizes, sweep->count));
    return klab_ok();
}

static klab_status add_variant_points(klab_schedule *schedule, klab_point point, const klab_selection *selection,
                                      bool one_shape) {
    KLAB_SCOPED(knob_sweep_free) knob_sweep sweep = {.count = klab_variant_knob_count(point.variant)};
    KLAB_TRY(read_knob_sweep(selection, point.variant, &sweep));
    klab_shape_list shapes = {0};
    if (point.variant->blocks && selection->blocks.count > 0)
        shapes = selection->blocks;
    else if (point.variant->blocks)
        KLAB_TRY(klab_shapes_parse(point.variant->blocks, &shapes));
    if (shapes.count == 0 || (one_shape && selection->blocks.count == 0))
        shapes.count = 1;
    for (size_t i = 0; i < shapes.count; i++) {
        point.block = shapes.shapes[i];
        klab_shape_format(point.block, point.block_text);
        KLAB_TRY(add_knob_points(schedule, point, &sweep));
    }
    return klab_ok();
}

klab_status klab_add_points(klab_schedule *schedule, klab_scheduled_problem problem, const klab_selection *selection,
                            bool one_shape) {
    const klab_entry *entry = problem.entry;
    for (const klab_variant *variant = entry->variants; variant < entry->variants + entry->variant_count; variant++)
        if (klab_selects_variant(selection, variant, problem.backend))
            KLAB_TRY(add_variant_points(schedule, (klab_point){.problem = problem, .variant = variant}, selection,
                                        one_shape));
    return klab_ok();
}
