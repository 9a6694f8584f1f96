#include "harness/python/cases.h"

#include "base/io/names.h"
#include "harness/python/callbacks.h"
#include "harness/python/variant.h"

static void *allocate(klab_python_cases *cases, size_t count, size_t bytes) {
    g_ptr_array_add(cases->memory, g_malloc0_n(count, bytes));
    return cases->memory->pdata[cases->memory->len - 1];
}

/* NULL where there is no such string. */
static const char *optional_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static const klab_axis *read_axes(klab_python_cases *cases, const json_t *list) {
    klab_axis *axes = allocate(cases, json_array_size(list) + 1, sizeof *axes);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *axis = json_array_get(list, i);
        axes[i] = (klab_axis){.name = klab_json_text(axis, "name"),
                              .kind = (klab_axis_kind)json_integer_value(json_object_get(axis, "kind")),
                              .offset = i * sizeof(klab_python_value),
                              .width = sizeof(klab_python_value),
                              .is_signed = true,
                              .choices = optional_text(axis, "choices"),
                              .values = optional_text(axis, "values")};
    }
    return axes;
}

/* A compiled case's own peers come first. Each Python function is there once for each back end. */
static klab_status read_variants(klab_python_cases *cases, const json_t *given, const klab_case *compiled,
                                 const klab_variant *const **variants) {
    const json_t *listed = json_object_get(given, "variants");
    const json_int_t backends = json_integer_value(json_object_get(given, "backend"));
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (const klab_variant *const *peer = compiled ? compiled->peers : NULL; peer && *peer; peer++)
        g_ptr_array_add(list, (void *)*peer);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        klab_python_variant *context = allocate(cases, 1, sizeof *context);
        *context = (klab_python_variant){cases->catalog, json_array_get(listed, i), compiled};
        for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++) {
            if (!(backends & backend))
                continue;
            g_ptr_array_add(list, allocate(cases, 1, sizeof(klab_variant)));
            KLAB_TRY(klab_python_variant_read(list->pdata[list->len - 1], context, backend));
        }
    }
    *variants = memcpy(allocate(cases, list->len + 1, sizeof(void *)), list->pdata, list->len * sizeof(void *));
    return klab_ok();
}

static klab_status extend_case(klab_python_cases *cases, const json_t *given, const klab_case *const *compiled,
                               klab_case *spec) {
    KLAB_LOCAL_WORDS(names);
    for (; *compiled && strcmp((*compiled)->name, spec->name) != 0; compiled++)
        klab_words_add(names, (*compiled)->name);
    if (!*compiled)
        return klab_unknown_name("case to extend", spec->name, names);
    *spec = **compiled;
    return read_variants(cases, given, *compiled, &spec->peers);
}

static klab_status read_case(klab_python_cases *cases, const json_t *given, const klab_case *const *compiled,
                             klab_case *spec) {
    *spec = (klab_case){.name = klab_json_text(given, "name"), .fault = optional_text(given, "fault")};
    if (spec->fault)
        return klab_ok();
    if (compiled && is_set(given, "is_extension"))
        return extend_case(cases, given, compiled, spec);
    KLAB_TRY(read_variants(cases, given, NULL, &spec->variants));
    klab_sweep *sweeps = allocate(cases, 2, sizeof *sweeps);
    sweeps[0] = (klab_sweep){.suites = KLAB_QUICK | KLAB_DEFAULT | KLAB_TARGETS | KLAB_FULL,
                             .axes = optional_text(given, "sweep")};
    const klab_python_case context = {.catalog = cases->catalog, .given = given};
    spec->context = memcpy(allocate(cases, 1, sizeof context), &context, sizeof context);
    spec->about = optional_text(given, "about");
    spec->problem_size = sizeof(klab_python_problem);
    spec->axes = read_axes(cases, json_object_get(given, "axes"));
    spec->sweeps = sweeps[0].axes ? sweeps : NULL;
    klab_python_set_case_calls(spec, is_set(given, "has_reference"));
    return klab_ok();
}

klab_status klab_python_cases_read(klab_python_cases *cases, json_t *catalog, const klab_case *const *compiled) {
    const json_t *given = json_object_get(catalog, "cases");
    *cases = (klab_python_cases){
        .catalog = json_incref(catalog), .list = g_ptr_array_new(), .memory = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < json_array_size(given); i++) {
        g_ptr_array_add(cases->list, allocate(cases, 1, sizeof(klab_case)));
        KLAB_TRY(read_case(cases, json_array_get(given, i), compiled, cases->list->pdata[i]));
    }
    g_ptr_array_add(cases->list, NULL);
    return klab_ok();
}

void klab_python_cases_free(klab_python_cases *cases) {
    g_clear_pointer(&cases->list, g_ptr_array_unref);
    g_clear_pointer(&cases->memory, g_ptr_array_unref);
    g_clear_pointer(&cases->catalog, json_decref);
}
