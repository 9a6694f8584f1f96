/* One problem's candidates: its default, and each shape and knob value of the selected variants that plans. */
#ifndef KLAB_HARNESS_TUNE_SPACE_H
#define KLAB_HARNESS_TUNE_SPACE_H

#include "harness/sweep/schedule.h"
#include "harness/timing/outcome.h"
#include "harness/tune/search.h"

typedef struct klab_config {
    klab_point point;
    int64_t knobs[KLAB_MAX_KNOBS]; /* As its plan settled them. */
    const char *label;             /* "strips block=128 depth=8": for `auto`, what it chose. */
    klab_grade grade;              /* These two are the tuner's to set. */
    const char *reason;
} klab_config;

/* Zero leaves a knob to its variant, unless it is a compiled one. */
static inline bool klab_has_value(const klab_variant *variant, const int64_t *knobs, size_t knob) {
    return knobs[knob] != 0 || knob >= klab_first_compiled_knob(variant);
}

/* Start from {0}, and `can_rebuild`. The two arrays run in step, and begin with the default. */
typedef struct klab_space {
    bool can_rebuild;
    klab_schedule points;
    klab_config *configs;
    klab_candidate *candidates;
    size_t count;
    bool has_selected_default; /* It is one of the selected points too, and not only their yardstick. */
    size_t refused;            /* By their plans. */
    size_t constrained;        /* Refused by their variants' constraints. */
    klab_status first_refusal;
    struct klab_space_builder *builder;
} klab_space;

/* `scheduled` are the problem's points in the selection's schedule, which say what variants are searched. The default
 * is `auto` if the case has one, and otherwise the first of those variants that takes the problem as it comes. */
klab_status klab_space_build(klab_space *space, const klab_point *scheduled, size_t count,
                             const klab_selection *selection, const klab_device *device);

/* A variant with too many combinations starts with few candidates. Once those are screened, this adds the next few,
 * around its fastest. The arrays may move. */
klab_status klab_space_extend(klab_space *space);

void klab_space_free(klab_space *space);

/* The last step of building: sets each candidate's `place` and `is_start`. */
void klab_space_place(klab_space *space);

#endif
