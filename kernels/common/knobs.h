/* Lets a variant's `plan` settle a knob that has one good value. search.cuh tries many. */
#ifndef KLAB_KERNELS_KNOBS_H
#define KLAB_KERNELS_KNOBS_H

#include <klab/variant.h>

/* Settles it in the plan unless the caller has, and gives the call with it. */
static inline klab_call with_knob(const klab_call *call, klab_plan *plan, int knob, int64_t value) {
    klab_call settled = *call;
    settled.knobs[knob] = plan->knobs[knob] = call->knobs[knob] ? call->knobs[knob] : value;
    return settled;
}

#endif
