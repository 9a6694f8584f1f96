#include "harness/python/callbacks.h"

#include "harness/cases/elements.h"
#include "harness/cases/layout.h"
#include "harness/cases/tolerance.h"
#include "harness/check/phase.h"
#include "harness/python/interpreter.h"
#include "harness/python/variant.h"

static json_int_t integer_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static json_t *problem_request(const char *task, const void *problem) {
    const klab_python_case *context = klab_context(problem);
    const json_t *axes = json_object_get(context->given, "axes");
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const klab_python_value value = ((const klab_python_problem *)problem)->axes[i];
        const bool is_real = integer_of(json_array_get(axes, i), "kind") == KLAB_REAL;
        json_array_append_new(values, is_real ? json_real(value.real) : json_integer(value.integer));
    }
    return json_pack("{ss sO sO sO so}", "task", task, "file", json_object_get(context->catalog, "file"), "case",
                     json_object_get(context->given, "name"), "backend", json_object_get(context->given, "backend"),
                     "axes", values);
}

json_t *klab_python_call_request(const char *task, const klab_call *call) {
    json_t *request = problem_request(task, call->problem);
    json_t *buffers = json_array();
    for (size_t i = 0; i < ((const klab_python_problem *)call->problem)->buffer_count; i++)
        json_array_append_new(buffers, klab_python_address(call->buffers[i]));
    json_object_set_new(request, "buffers", buffers);
    return request;
}

/* ---- Tolerances ---- */

/* `owner` is the case or the variant. Beside a float, its bounds are not meant for an integer, such as an index. */
static void apply_bounds(const json_t *owner, const klab_python_problem *problem, size_t buffer,
                         klab_tolerance *tolerance) {
    const double atol = klab_json_real(owner, "atol");
    const double rtol = klab_json_real(owner, "rtol");
    const bool is_float = klab_type_is_float(problem->precisions[buffer]);
    if (!isnan(atol) && (is_float || !problem->has_float_output))
        *tolerance = klab_atol_rtol(atol, is_float && !isnan(rtol) ? rtol : 0);
    else if (!isnan(rtol) && is_float)
        *tolerance = klab_scaled_tolerance(problem->precisions[buffer], rtol, problem->scales[buffer]);
}

static void tolerate(const void *problem, const klab_variant *variant, size_t buffer, klab_tolerance *tolerance) {
    apply_bounds(((const klab_python_case *)klab_context(problem))->given, problem, buffer, tolerance);
    apply_bounds(((const klab_python_variant *)variant->context)->given, problem, buffer, tolerance);
}

/* ---- The case ---- */

/* The supervisor runs none of the user's code. It describes a problem only to learn which ceilings it may need. */
static klab_status describe_roughly(const klab_python_case *context, klab_work *work) {
    const json_t *resources = json_object_get(context->given, "resources");
    const klab_buffer *length = klab_declare(work, "length", KLAB_INOUT, KLAB_U64, 1);
    klab_declare(work, "any traffic", KLAB_INOUT, KLAB_BYTES, 1)->length = length;
    for (size_t i = 0; i < json_array_size(resources); i++)
        work->needs[json_integer_value(json_array_get(resources, i)) % KLAB_RESOURCE_COUNT] = 1;
    return klab_ok();
}

static void declare(klab_python_problem *problem, const json_t *given, size_t place, klab_work *work) {
    const json_t *shape = json_object_get(given, "shape");
    const klab_type type = (klab_type)integer_of(given, "type");
    const klab_type precision = problem->precisions[place] = (klab_type)integer_of(given, "precision");
    const double scale = problem->scales[place] = klab_json_real(given, "scale");
    klab_buffer *buffer = klab_declare(work, g_intern_string(klab_json_text(given, "name")),
                                       (klab_role)integer_of(given, "role"), type, (size_t)integer_of(given, "count"));
    buffer->fixed = json_is_true(json_object_get(given, "fixed"));
    buffer->rank = json_array_size(shape) <= KLAB_MAX_RANK ? json_array_size(shape) : 0;
    for (size_t axis = 0; axis < buffer->rank; axis++)
        buffer->shape[axis] = (size_t)json_integer_value(json_array_get(shape, axis));
    buffer->tolerance = klab_scaled_tolerance(precision, klab_default_rtol(precision), scale);
    problem->has_float_output |= klab_is_output(buffer) && klab_type_is_float(type);
}

static klab_status describe(const void *data, klab_work *work) {
    klab_python_problem *problem = (klab_python_problem *)data;
    if (!klab_python_is_attached() || klab_phase_now()->kind != KLAB_PHASE_ANSWER)
        return describe_roughly(klab_context(problem), work);
    KLAB_LOCAL_JSON(answer, NULL);
    KLAB_TRY(klab_python_ask(problem_request("describe", problem), &answer));
    const json_t *buffers = json_object_get(answer, "buffers");
    const json_t *needs = json_object_get(answer, "needs");
    if (json_array_size(buffers) > KLAB_MAX_BUFFERS)
        return KLAB_FAIL(KLAB_INVALID, "it has %zu arrays, and the limit is %d", json_array_size(buffers),
                         KLAB_MAX_BUFFERS);
    problem->buffer_count = json_array_size(buffers);
    for (size_t i = 0; i < problem->buffer_count; i++)
        declare(problem, json_array_get(buffers, i), i, work);
    for (size_t i = 0; i < KLAB_RESOURCE_COUNT; i++)
        work->needs[i] = json_number_value(json_array_get(needs, i));
    work->items = json_number_value(json_object_get(answer, "items"));
    work->bytes = json_number_value(json_object_get(answer, "bytes"));
    return klab_ok();
}

/* Every framework takes a seed of 31 bits. */
static klab_status fill(const klab_call *call, uint64_t seed) {
    json_t *request = klab_python_call_request("fill", call);
    json_object_set_new(request, "seed", json_integer((json_int_t)(seed % INT32_MAX)));
    return klab_python_ask(request, NULL);
}

static klab_status answer(const klab_call *call) {
    return klab_python_ask(klab_python_call_request("answer", call), NULL);
}

void klab_python_set_case_calls(klab_case *spec, bool has_reference) {
    spec->describe = describe;
    spec->fill = fill;
    spec->reference = has_reference ? answer : NULL;
    spec->tolerate = tolerate;
}
