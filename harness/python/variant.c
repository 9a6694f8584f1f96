#include "harness/python/variant.h"

#include <locale.h>

#include "base/device/numbers.h"
#include "harness/cases/layout.h"
#include "harness/check/phase.h"
#include "harness/python/callbacks.h"
#include "harness/python/interpreter.h"

/* An open variant's `state`. It is Python's, and keeps an exception for the `unpack` that follows. */
typedef void (*timed_call)(klab_stream stream);

/* ---- A compiled case's problem ---- */

static json_t *value_of(const klab_axis *axis, const void *problem) {
    const char *member = (const char *)problem + axis->offset;
    if (axis->kind == KLAB_DATA)
        return klab_json_string(*(const char *const *)member);
    if (axis->kind == KLAB_REAL)
        return json_real(klab_get(axis->width == sizeof(float) ? KLAB_F32 : KLAB_F64, member, 0));
    const json_int_t integer = klab_axis_integer(axis, problem);
    if (axis->kind == KLAB_INTEGER)
        return json_integer(integer);
    KLAB_LOCAL_WORDS(choices);
    klab_words_split(choices, axis->choices, ',');
    return integer >= 0 && integer < choices->len ? klab_json_string(klab_word(choices, integer)) : json_null();
}

static json_t *describe_buffer(const klab_buffer *buffer) {
    json_t *shape = json_array();
    for (size_t axis = 0; axis < klab_max(buffer->rank, 1); axis++)
        json_array_append_new(shape, json_integer((json_int_t)(buffer->rank ? buffer->shape[axis] : buffer->count)));
    return json_pack("{so si si so}", "name", klab_json_string(buffer->name), "role", buffer->role, "type",
                     buffer->type, "shape", shape);
}

/* The values come from the struct, which the case's `shrink` or `shorten` may have changed. */
static klab_status request_compiled(const klab_call *call, json_t **request) {
    const klab_python_variant *context = call->variant->context;
    const klab_case *spec = context->compiled;
    const klab_entry entry = {.spec = *spec};
    g_autofree klab_layout *layout = g_new(klab_layout, 1);
    KLAB_TRY(klab_layout_describe(layout, &(klab_problem){.entry = &entry, .data = (void *)call->problem}));
    json_t *values = json_object();
    json_t *buffers = json_array();
    json_t *described = json_array();
    for (const klab_axis *axis = spec->axes; axis && axis->name; axis++) {
        const char *dot = strrchr(axis->name, '.');
        json_object_set_new(values, dot ? dot + 1 : axis->name, value_of(axis, call->problem));
    }
    for (size_t i = 0; i < layout->count; i++) {
        json_array_append_new(buffers, klab_python_address(call->buffers[i]));
        json_array_append_new(described, describe_buffer(&layout->buffers[i]));
    }
    g_autofree char *bytes = g_base64_encode(call->problem, spec->problem_size);
    *request = json_pack("{ss sO ss si ss so so so}", "task", "open", "file", json_object_get(context->catalog, "file"),
                         "case", spec->name, "backend", call->variant->backend, "problem", bytes, "values", values,
                         "buffers", buffers, "layout", described);
    return klab_ok();
}

static klab_status name_framework(const klab_call *call, klab_plan *plan) {
    const klab_python_variant *context = call->variant->context;
    g_strlcpy(plan->chosen, klab_json_text(context->given, "chosen"), sizeof plan->chosen);
    return klab_ok();
}

/* ---- Calls ---- */

static bool has_own_arrays(const klab_python_variant *context) {
    return json_is_true(json_object_get(context->given, "has_own_arrays"));
}

static klab_status open_variant(klab_call *call) {
    const klab_python_variant *context = call->variant->context;
    const bool is_guarded = klab_phase_now()->kind >= KLAB_PHASE_GUARD_PAGES;
    if (is_guarded && has_own_arrays(context))
        return KLAB_FAIL(KLAB_REFUSED, "it works on copies, which no guard page lies beside");
    json_t *request = context->compiled ? NULL : klab_python_call_request("open", call);
    if (context->compiled)
        KLAB_TRY(request_compiled(call, &request));
    json_t *knobs = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(context->given, "knobs")); i++)
        json_array_append_new(knobs, json_integer(call->knobs[i]));
    json_object_update_new(request, json_pack("{ss so so si sb}", "variant", call->variant->name, "knobs", knobs,
                                              "stream", klab_python_address(call->stream), "device",
                                              call->device->index, "is_guarded", is_guarded));
    KLAB_LOCAL_JSON(state, NULL);
    KLAB_TRY(klab_python_ask(request, &state));
    call->state = (void *)(uintptr_t)json_integer_value(state); /* NOLINT(performance-no-int-to-ptr) */
    return klab_ok();
}

static klab_status ask_open_variant(const char *task, const klab_call *call) {
    return klab_python_ask(json_pack("{ss so so}", "task", task, "state", klab_python_address(call->state), "stream",
                                     klab_python_address(call->stream)),
                           NULL);
}

static klab_status pack(const klab_call *call) {
    return ask_open_variant("pack", call);
}

static klab_status run(const klab_call *call) {
    const locale_t ours = uselocale(LC_GLOBAL_LOCALE);
    ((timed_call)call->state)(call->stream);
    uselocale(ours);
    return klab_ok();
}

static klab_status unpack(const klab_call *call) {
    return ask_open_variant("unpack", call);
}

static void close_variant(klab_call *call) {
    ask_open_variant("close", call);
}

klab_status klab_python_variant_read(klab_variant *variant, const klab_python_variant *context, klab_backend backend) {
    const json_t *given = context->given;
    const json_t *knobs = json_object_get(given, "knobs");
    *variant =
        (klab_variant){.name = klab_json_text(given, "name"),
                       .backend = backend,
                       .idea = json_string_value(json_object_get(given, "idea")),
                       .tuning = klab_json_text(given, "tuning"),
                       .plan = context->compiled ? name_framework : NULL,
                       .open = open_variant,
                       .pack = pack,
                       .run = run,
                       .unpack = unpack,
                       .close = close_variant,
                       .context = context,
                       .has_own_streams = backend == KLAB_CUDA && has_own_arrays(context),
                       /* A caller's own process may have other uses for CUPTI. */
                       .finds_kernels = json_is_object(json_object_get(context->catalog, "file")),
                       .has_own_threads = backend == KLAB_CPU && !json_is_true(json_object_get(given, "uses_openmp"))};
    if (json_array_size(knobs) > KLAB_MAX_KNOBS)
        return KLAB_FAIL(KLAB_INVALID, "variant %s has more than %d knobs", variant->name, KLAB_MAX_KNOBS);
    for (size_t i = 0; i < json_array_size(knobs); i++) {
        const json_t *knob = json_array_get(knobs, i);
        variant->knobs[i] = (klab_knob){.name = klab_json_text(knob, "name"),
                                        .preset = json_integer_value(json_object_get(knob, "preset")),
                                        .min = INT64_MIN};
    }
    return klab_ok();
}
