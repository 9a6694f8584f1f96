#include "harness/cases/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "base/device/growth.h"
#include "base/device/numbers.h"
#include "base/device/planning.h"

bool klab_is_baseline(const char *variant_name) {
    return strcmp(variant_name, "baseline") == 0;
}

bool klab_is_auto(const char *variant_name) {
    return strcmp(variant_name, "auto") == 0;
}

bool klab_is_peer(const char *variant_name) {
    return strncmp(variant_name, "peer-", strlen("peer-")) == 0;
}

const klab_variant *klab_reference_variant(const klab_entry *entry, klab_backend backend) {
    for (size_t i = 0; i < entry->variant_count && entry->spec.reference_variant; i++)
        if (entry->variants[i].backend == backend &&
            strcmp(entry->variants[i].name, entry->spec.reference_variant) == 0)
            return &entry->variants[i];
    return NULL;
}

int klab_entry_find_axis(const klab_entry *entry, const char *name, size_t length) {
    for (size_t i = 0; i < entry->axis_count; i++)
        if (strlen(entry->axes[i].name) == length && strncmp(entry->axes[i].name, name, length) == 0)
            return (int)i;
    return -1;
}

/* Element `index` of a caller's array, whose stride is the size that its first element declares. */
static void read_element(void *to, size_t size, const void *array, size_t index) {
    klab_struct_read(to, size, array ? (const char *)array + index * klab_struct_size(array, size) : NULL);
}

/* A struct that does not give its size has `assumed_size`, if that is not zero. */
static void read_struct(void *to, size_t size, const void *given, size_t assumed_size) {
    memset(to, 0, size);
    memcpy(to, given, klab_min(size, klab_struct_size(given, assumed_size ? assumed_size : size)));
    memcpy(to, &size, sizeof size);
}

/* `size` is easily taken for the size of the problem, and then hides the fields that follow it. */
static const char *size_hint(const void *given, size_t known_size) {
    return klab_struct_size(given, known_size) < known_size ? "; .size is the sizeof the struct itself, or left out"
                                                            : "";
}

static bool width_suits(const klab_axis *axis) {
    switch (axis->kind) {
    case KLAB_INTEGER:
    case KLAB_CHOICE:
        return axis->width == 1 || axis->width == 2 || axis->width == 4 || axis->width == 8;
    case KLAB_REAL:
        return axis->width == sizeof(float) || axis->width == sizeof(double);
    case KLAB_DATA:
        return axis->width == sizeof(const char *);
    }
    return false;
}

static klab_status check_axis(const klab_entry *entry, const klab_axis *axis) {
    if (!*axis->name || strpbrk(axis->name, " =,%/"))
        return KLAB_FAIL(KLAB_INVALID, "the axis name '%s' is empty or has one of \" =,%%/\"", axis->name);
    if (klab_entry_find_axis(entry, axis->name, strlen(axis->name)) >= 0)
        return KLAB_FAIL(KLAB_INVALID, "two axes are named '%s'", axis->name);
    if (axis->offset + axis->width > entry->spec.problem_size)
        return KLAB_FAIL(KLAB_INVALID, "axis '%s' lies outside the problem: set problem_size to its sizeof",
                         axis->name);
    if (!width_suits(axis))
        return KLAB_FAIL(KLAB_INVALID, "the type of the member for axis '%s' does not suit its kind", axis->name);
    if (axis->kind == KLAB_CHOICE && !axis->choices)
        return KLAB_FAIL(KLAB_INVALID, "axis '%s' has no choices", axis->name);
    return klab_ok();
}

static klab_status read_axes(klab_entry *entry) {
    bool any_scales = false;
    for (;; entry->axis_count++) {
        klab_axis axis;
        read_element(&axis, sizeof axis, entry->spec.axes, entry->axis_count);
        if (!axis.name)
            break;
        if (entry->axis_count == KLAB_MAX_AXES)
            return KLAB_FAIL(KLAB_INVALID, "more than %d axes", KLAB_MAX_AXES);
        const char *dot = strrchr(axis.name, '.'); /* A nested member goes by its own name. */
        axis.name = dot ? dot + 1 : axis.name;
        KLAB_TRY(check_axis(entry, &axis));
        any_scales = any_scales || axis.scales;
        entry->axes[entry->axis_count] = axis;
    }
    for (size_t i = 0; i < entry->axis_count && !any_scales; i++)
        any_scales = entry->axes[i].scales = entry->axes[i].kind == KLAB_INTEGER;
    return klab_ok();
}

static klab_status check_variant(const klab_entry *entry, const klab_variant *variant) {
    if (!variant->name || !*variant->name || !variant->run)
        return KLAB_FAIL(KLAB_INVALID, "variant %zu needs a name and a run function", entry->variant_count);
    for (size_t i = 0; i < entry->variant_count; i++)
        if (entry->variants[i].backend == variant->backend && strcmp(entry->variants[i].name, variant->name) == 0)
            return KLAB_FAIL(KLAB_INVALID, "two %s variants are named '%s'", klab_backend_name(variant->backend),
                             variant->name);
    klab_shape_list shapes = {0};
    return variant->blocks ? klab_shapes_parse(variant->blocks, &shapes) : klab_ok();
}

static klab_status read_variants(klab_entry *entry, const klab_variant *const *given, size_t assumed_size) {
    size_t capacity = entry->variant_count;
    for (; given && *given; given++) {
        klab_variant variant;
        read_struct(&variant, sizeof variant, *given, assumed_size);
        variant.backend = klab_variant_backend(&variant);
        const klab_status status = check_variant(entry, &variant);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "%s%s", status.message, size_hint(*given, sizeof variant));
        KLAB_TRY(klab_array_grow(&entry->variants, &capacity, entry->variant_count, sizeof variant));
        entry->variants[entry->variant_count++] = variant;
    }
    return klab_ok();
}

static klab_status read_sweeps(klab_entry *entry) {
    for (size_t capacity = 0;; entry->sweep_count++) {
        klab_sweep sweep;
        read_element(&sweep, sizeof sweep, entry->spec.sweeps, entry->sweep_count);
        if (!sweep.axes)
            return klab_ok();
        sweep.suites = sweep.suites ? sweep.suites : KLAB_DEFAULT;
        KLAB_TRY(klab_array_grow(&entry->sweeps, &capacity, entry->sweep_count, sizeof sweep));
        entry->sweeps[entry->sweep_count] = sweep;
    }
}

static klab_status read_case(klab_entry *entry, size_t variant_size) {
    if (!entry->spec.describe)
        return KLAB_FAIL(KLAB_INVALID, "it has no describe function");
    KLAB_TRY(read_axes(entry));
    if (!entry->spec.variants)
        return KLAB_FAIL(KLAB_INVALID, "it has no variants");
    KLAB_TRY(read_variants(entry, entry->spec.variants, variant_size));
    KLAB_TRY(read_variants(entry, entry->spec.peers, variant_size));
    if (entry->spec.reference_variant && !klab_reference_variant(entry, KLAB_CUDA) &&
        !klab_reference_variant(entry, KLAB_CPU))
        return KLAB_FAIL(KLAB_INVALID, "its reference_variant is '%s', and no variant has that name",
                         entry->spec.reference_variant);
    return read_sweeps(entry);
}

klab_status klab_catalog_add(klab_catalog *catalog, const klab_case *const *cases, bool are_ceilings) {
    for (; cases && *cases; cases++) {
        klab_case spec;
        read_struct(&spec, sizeof spec, *cases, are_ceilings ? 0 : catalog->case_size);
        if (!spec.name || !*spec.name)
            return KLAB_FAIL(KLAB_INVALID, "a case has no name%s", size_hint(*cases, sizeof spec));
        for (size_t i = 0; i < catalog->count; i++)
            if (strcmp(catalog->entries[i].spec.name, spec.name) == 0)
                return KLAB_FAIL(KLAB_INVALID, "two cases are named '%s'", spec.name);
        spec.item = spec.item ? spec.item : "item";

        KLAB_TRY(klab_array_grow(&catalog->entries, &catalog->capacity, catalog->count, sizeof *catalog->entries));
        klab_entry *entry = &catalog->entries[catalog->count++];
        *entry = (klab_entry){.spec = spec, .is_ceiling = are_ceilings};
        const klab_status status = read_case(entry, are_ceilings ? 0 : catalog->variant_size);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "case %s: %s%s", spec.name, status.message, size_hint(*cases, sizeof spec));
    }
    return klab_ok();
}

void klab_catalog_free(klab_catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++) {
        free(catalog->entries[i].variants);
        free(catalog->entries[i].sweeps);
    }
    free(catalog->entries);
    *catalog = (klab_catalog){0};
}
