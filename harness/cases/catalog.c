#include "harness/cases/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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
    for (const klab_axis *given = entry->spec.axes; given && given->name; given++, entry->axis_count++) {
        klab_axis axis = *given;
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

size_t klab_compiled_knob_count(const klab_variant *variant) {
    size_t count = 0;
    while (count < KLAB_MAX_COMPILED_KNOBS && variant->compiled_knobs[count].name)
        count++;
    return count;
}

size_t klab_first_compiled_knob(const klab_variant *variant) {
    return klab_variant_knob_count(variant) - klab_compiled_knob_count(variant);
}

void klab_append_open_knobs(const klab_variant *variant, const int64_t *given, const int64_t *settled, char *text,
                            size_t capacity) {
    const size_t first_compiled = klab_first_compiled_knob(variant);
    for (size_t i = 0; i < klab_variant_knob_count(variant); i++) {
        const size_t used = strlen(text);
        if (i < first_compiled ? !given[i] && settled[i] : settled[i] == variant->knobs[i].preset)
            snprintf(text + used, capacity - used, "%s%s=%" PRId64, used ? " " : "", variant->knobs[i].name,
                     settled[i]);
    }
}

/* A name becomes part of a compiler's command, which nvcc hands to a shell. */
static klab_status append_compiled_knobs(klab_variant *variant) {
    const size_t first = klab_variant_knob_count(variant);
    if (first + klab_compiled_knob_count(variant) > KLAB_MAX_KNOBS)
        return KLAB_FAIL(KLAB_INVALID, "a variant has more than %d knobs", KLAB_MAX_KNOBS);
    for (size_t i = 0; i < klab_compiled_knob_count(variant); i++) {
        const klab_compiled_knob *knob = &variant->compiled_knobs[i];
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", knob->name, G_REGEX_RAW, 0) || !knob->values)
            return KLAB_FAIL(KLAB_INVALID, "the compiled knob '%s' needs a macro's name, and values to try",
                             knob->name);
        variant->knobs[first + i] = (klab_knob){.name = knob->name, .preset = knob->value, .min = INT64_MIN};
    }
    return klab_ok();
}

static klab_status check_variant(const klab_entry *entry, const klab_variant *variant) {
    if (!variant->name || !*variant->name || !variant->run)
        return KLAB_FAIL(KLAB_INVALID, "variant %zu needs a name and a run function", entry->variant_count);
    for (size_t i = 0; i < entry->variant_count; i++)
        if (entry->variants[i].backend == variant->backend && strcmp(entry->variants[i].name, variant->name) == 0)
            return KLAB_FAIL(KLAB_INVALID, "two %s variants are named '%s'", klab_backend_name(variant->backend),
                             variant->name);
    for (size_t i = 0; i < klab_variant_knob_count(variant); i++)
        if ((size_t)klab_variant_find_knob(variant, variant->knobs[i].name) != i)
            return KLAB_FAIL(KLAB_INVALID, "variant %s has two knobs named '%s'", variant->name,
                             variant->knobs[i].name);
    klab_shape_list shapes = {0};
    return variant->blocks ? klab_shapes_parse(variant->blocks, &shapes) : klab_ok();
}

static klab_status read_variants(klab_entry *entry, const klab_variant *const *given) {
    for (; given && *given; given++) {
        klab_variant variant = **given;
        variant.backend = klab_variant_backend(&variant);
        KLAB_TRY(append_compiled_knobs(&variant));
        KLAB_TRY(check_variant(entry, &variant));
        entry->variants = g_renew(klab_variant, entry->variants, entry->variant_count + 1);
        entry->variants[entry->variant_count++] = variant;
    }
    return klab_ok();
}

static void read_sweeps(klab_entry *entry) {
    while (entry->spec.sweeps && entry->spec.sweeps[entry->sweep_count].axes)
        entry->sweep_count++;
    entry->sweeps = g_memdup2(entry->spec.sweeps, entry->sweep_count * sizeof *entry->sweeps);
    for (size_t i = 0; i < entry->sweep_count; i++)
        entry->sweeps[i].suites = entry->sweeps[i].suites ? entry->sweeps[i].suites : KLAB_DEFAULT;
}

static klab_status read_case(klab_entry *entry) {
    if (entry->spec.fault) /* It stops only the commands that select it. */
        return klab_ok();
    if (!entry->spec.describe)
        return KLAB_FAIL(KLAB_INVALID, "it has no describe function");
    KLAB_TRY(read_axes(entry));
    if (!entry->spec.variants)
        return KLAB_FAIL(KLAB_INVALID, "it has no variants");
    KLAB_TRY(read_variants(entry, entry->spec.variants));
    KLAB_TRY(read_variants(entry, entry->spec.peers));
    if (entry->spec.reference_variant && !klab_reference_variant(entry, KLAB_CUDA) &&
        !klab_reference_variant(entry, KLAB_CPU))
        return KLAB_FAIL(KLAB_INVALID, "its reference_variant is '%s', and no variant has that name",
                         entry->spec.reference_variant);
    read_sweeps(entry);
    return klab_ok();
}

klab_status klab_catalog_add(klab_catalog *catalog, const klab_case *const *cases, bool are_ceilings) {
    for (; cases && *cases; cases++) {
        klab_case spec = **cases;
        if (!spec.name || !*spec.name)
            return KLAB_FAIL(KLAB_INVALID, "a case has no name");
        for (size_t i = 0; i < catalog->count; i++)
            if (strcmp(catalog->entries[i].spec.name, spec.name) == 0)
                return KLAB_FAIL(KLAB_INVALID, "two cases are named '%s'", spec.name);
        spec.item = spec.item ? spec.item : "item";

        catalog->entries = g_renew(klab_entry, catalog->entries, catalog->count + 1);
        klab_entry *entry = &catalog->entries[catalog->count++];
        *entry = (klab_entry){.spec = spec, .is_ceiling = are_ceilings};
        const klab_status status = read_case(entry);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "case %s: %s", spec.name, status.message);
    }
    return klab_ok();
}

void klab_catalog_free(klab_catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++) {
        g_free(catalog->entries[i].variants);
        g_free(catalog->entries[i].sweeps);
    }
    g_free(catalog->entries);
    *catalog = (klab_catalog){0};
}
