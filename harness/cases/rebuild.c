#include "harness/cases/rebuild.h"

#include <inttypes.h>
#include <string.h>

#include "base/device/planning.h"
#include "base/device/runtimes.h"
#include "config.h"
#include "harness/module/module.h"

typedef struct loaded_rebuild {
    klab_loaded module;
    klab_catalog catalog;
    klab_status status;
} loaded_rebuild;

/* From its path to each. A module's code is never unloaded, so this is the process's too. */
static GHashTable *loaded_rebuilds;

size_t klab_rebuilds_loaded(void) {
    return loaded_rebuilds ? g_hash_table_size(loaded_rebuilds) : 0;
}

static klab_status load(loaded_rebuild *loaded) {
    KLAB_TRY(klab_module_load(&loaded->module));
    if (!loaded->module.cases)
        return KLAB_FAIL(KLAB_INVALID, "with these values its source has a `main`");
    return klab_catalog_add(&loaded->catalog, (const klab_case *const *)loaded->module.cases->pdata, false);
}

static const loaded_rebuild *find_or_load(const char *path) {
    if (!loaded_rebuilds)
        loaded_rebuilds = g_hash_table_new(g_str_hash, g_str_equal);
    loaded_rebuild *loaded = g_hash_table_lookup(loaded_rebuilds, path);
    if (loaded)
        return loaded;
    loaded = g_new0(loaded_rebuild, 1);
    loaded->module = (klab_loaded){.path = g_strdup(path), .is_rebuild = true};
    loaded->status = load(loaded);
    g_hash_table_insert(loaded_rebuilds, loaded->module.path, loaded);
    return loaded;
}

static klab_status find_namesakes(const klab_catalog *catalog, const klab_entry **entry, const klab_variant **variant) {
    for (const klab_entry *own = catalog->entries; own < catalog->entries + catalog->count; own++) {
        if (strcmp(own->spec.name, (*entry)->spec.name) != 0)
            continue;
        if (own->spec.fault)
            return KLAB_FAIL(KLAB_REFUSED, "with these values, case %s: %s", own->spec.name, own->spec.fault);
        for (const klab_variant *found = own->variants; found < own->variants + own->variant_count; found++) {
            if (found->backend == (*variant)->backend && strcmp(found->name, (*variant)->name) == 0) {
                *entry = own;
                *variant = found;
                return klab_ok();
            }
        }
    }
    return KLAB_FAIL(KLAB_REFUSED, "with these values the source has no variant %s", (*variant)->name);
}

/* A time under the name of a value that was not used would be worse than none. */
static klab_status require_values(const klab_rebuild *rebuild, const klab_variant *first, const klab_variant *own) {
    bool has_same_knobs = klab_variant_knob_count(own) == klab_variant_knob_count(first) &&
                          klab_compiled_knob_count(own) == klab_compiled_knob_count(first);
    for (size_t i = 0; has_same_knobs && i < klab_variant_knob_count(first); i++)
        has_same_knobs = strcmp(own->knobs[i].name, first->knobs[i].name) == 0;
    if (!has_same_knobs)
        return KLAB_FAIL(KLAB_INVALID, "variant %s has other knobs with these values, and must have the same with all",
                         own->name);
    for (size_t i = 0; i < klab_compiled_knob_count(own); i++) {
        const klab_compiled_knob *knob = &own->compiled_knobs[i];
        if (knob->value != rebuild->values[i])
            return KLAB_FAIL(KLAB_INVALID,
                             "%s is %" PRId64 " although it was compiled with -D%s=%" PRId64
                             ": put its #define under #ifndef %s",
                             knob->name, knob->value, knob->name, rebuild->values[i], knob->name);
    }
    return klab_ok();
}

void klab_rebuild_resume(const klab_rebuild *rebuild) {
#if KLAB_HAVE_CUDA
    const loaded_rebuild *loaded = loaded_rebuilds ? g_hash_table_lookup(loaded_rebuilds, rebuild->path) : NULL;
    if (loaded && loaded->module.module)
        klab_runtime_adopt_rebuild(&loaded->module.module->runtime);
#else
    (void)rebuild;
#endif
}

klab_status klab_rebuild_enter(const klab_rebuild *rebuild, const klab_entry **entry, const klab_variant **variant) {
    KLAB_TRY(rebuild->refusal);
    if (!*rebuild->path)
        return klab_ok();
    const loaded_rebuild *loaded = find_or_load(rebuild->path);
    const klab_variant *first = *variant;
    KLAB_TRY(loaded->status);
    KLAB_TRY(find_namesakes(&loaded->catalog, entry, variant));
    klab_rebuild_resume(rebuild);
    return require_values(rebuild, first, *variant);
}

/* ---- Problems ---- */

static bool has_same_axes(const klab_entry *one, const klab_entry *other) {
    bool is_same = one->axis_count == other->axis_count;
    for (size_t i = 0; i < one->axis_count && is_same; i++)
        is_same = strcmp(one->axes[i].name, other->axes[i].name) == 0;
    return is_same;
}

static bool is_same_buffer(const klab_buffer *a, const klab_buffer *b) {
    return a->role == b->role && a->type == b->type && a->count == b->count && a->fixed == b->fixed;
}

klab_status klab_rebuild_open_problem(klab_problem *problem, const klab_entry *entry, const klab_problem *model,
                                      bool is_shortened, const klab_layout *layout) {
    KLAB_LOCAL_TEXT(params);
    if (!has_same_axes(entry, model->entry))
        return KLAB_FAIL(KLAB_INVALID, "a compiled knob changes the case's axes, which no knob may");
    KLAB_TRY(klab_params_format(model->entry, (const char *const *)model->values->pdata, KLAB_PARAMS_FULL, params));
    KLAB_TRY(klab_problem_open(problem, entry, params->str));
    if (is_shortened && entry->spec.shorten)
        entry->spec.shorten(problem->data);
    klab_layout own;
    KLAB_TRY(klab_layout_describe(&own, problem));
    for (size_t i = 0; i < MAX(own.count, layout->count); i++)
        if (i >= own.count || i >= layout->count || !is_same_buffer(&own.buffers[i], &layout->buffers[i]))
            return KLAB_FAIL(KLAB_INVALID,
                             "a compiled knob changes the buffer %s, which no knob may; memory that depends on one is "
                             "the variant's scratch",
                             (i < own.count ? &own : layout)->buffers[i].name);
    return klab_ok();
}
