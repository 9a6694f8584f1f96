/* The values that tuning tries for each of a variant's knobs. */
#ifndef KLAB_HARNESS_TUNE_VALUES_H
#define KLAB_HARNESS_TUNE_VALUES_H

#include "harness/sweep/selection.h"

enum { KLAB_MOST_CANDIDATES = 10000 }; /* For one variant, unless the user's own lists make more. */
enum { KLAB_MOST_THINNED_KNOBS = 6 };  /* Thinning would leave more knobs little but the ends of their ranges. */

/* Appends a "name=0,4,8" for each knob, as --knob takes it. The values are the user's; or else the variant's `tuning`,
 * or a spread over the knob's range, and its default. Those are thinned if `shapes` times them all is too many, and
 * the variant has at most KLAB_MOST_THINNED_KNOBS. A compiled knob has its own values for a spread, and without
 * `can_rebuild` only the one that it was compiled with. */
klab_status klab_tuning_values(const klab_variant *variant, const klab_selection *selection, size_t shapes,
                               bool can_rebuild, GPtrArray *settings);

#endif
