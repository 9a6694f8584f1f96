/* Lets a variant's `plan` settle the knobs that the caller left open, by trying their values against its cost. */
#ifndef KLAB_KERNELS_SEARCH_CUH
#define KLAB_KERNELS_SEARCH_CUH

#include <initializer_list>

#include "kernels/common/knobs.h"

/* The integers from `first` to `last`, for a range-based for. */
struct KnobValues {
    int first, last;

    struct Iterator {
        int value;
        int operator*() const {
            return value;
        }
        void operator++() {
            value++;
        }
        bool operator!=(Iterator other) const {
            return value != other.value;
        }
    };

    Iterator begin() const {
        return {first};
    }
    Iterator end() const {
        return {last + 1};
    }
};

/* The value that the caller gave, or else the knob's whole range. */
inline KnobValues knob_values(const klab_call *call, int knob) {
    const int given = int(call->knobs[knob]);
    const klab_knob &range = call->variant->knobs[knob];
    return given ? KnobValues{given, given} : KnobValues{int(range.min), int(range.max)};
}

/* Makes `knobs`, the variant's first ones, the plan's if they are the cheapest so far. */
inline void offer(klab_plan *plan, double cost, std::initializer_list<int> knobs) {
    if (plan->cost != 0 && cost >= plan->cost)
        return;
    plan->cost = cost;
    int64_t *slot = plan->knobs;
    for (const int value : knobs)
        *slot++ = value;
}

#endif
