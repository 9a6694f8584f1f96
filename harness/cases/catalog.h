/* A module's cases, checked, and with their defaults filled in. */
#ifndef KLAB_HARNESS_CATALOG_H
#define KLAB_HARNESS_CATALOG_H

#include <klab/klab.h>

#include "base/io/text.h"

enum { KLAB_MAX_AXES = 16 };

typedef struct klab_entry {
    klab_case spec; /* Its `axes`, `variants` and `sweeps` are replaced by those below. */
    bool is_ceiling;
    klab_axis axes[KLAB_MAX_AXES];
    size_t axis_count;
    klab_variant *variants;
    size_t variant_count;
    klab_sweep *sweeps;
    size_t sweep_count;
} klab_entry;

typedef struct klab_catalog {
    klab_entry *entries;
    size_t count;
} klab_catalog;

/* Start from {0}. `cases` ends with NULL. A mistake in a case is named here, before anything runs. */
klab_status klab_catalog_add(klab_catalog *catalog, const klab_case *const *cases, bool are_ceilings);
void klab_catalog_free(klab_catalog *catalog);

/* -1 if the case has no axis of that name. */
int klab_entry_find_axis(const klab_entry *entry, const char *name, size_t length);

/* The variant that the case names as its reference, or NULL if it has none on that back end. */
const klab_variant *klab_reference_variant(const klab_entry *entry, klab_backend backend);

/* In a catalog, a variant's compiled knobs are also the last of its `knobs`, with their values as presets. */
size_t klab_compiled_knob_count(const klab_variant *variant);
size_t klab_first_compiled_knob(const klab_variant *variant);

/* Appends " name=value" for the knobs that a point's key leaves out, as far as `capacity` goes. `variant` is the first
 * build's. */
void klab_append_open_knobs(const klab_variant *variant, const int64_t *given, const int64_t *settled, char *text,
                            size_t capacity);

bool klab_is_baseline(const char *variant_name);
bool klab_is_auto(const char *variant_name);
bool klab_is_peer(const char *variant_name);

#endif
