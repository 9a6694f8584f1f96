/* The tolerance of an output for which none is given. Each element may be off by rtol max(|expected|, scale). */
#ifndef KLAB_HARNESS_TOLERANCE_H
#define KLAB_HARNESS_TOLERANCE_H

#include <klab/klab.h>

/* Wide enough for a long sum in the type's own precision, and too narrow for one rounding to the next type down.
 * Zero for an integer. */
double klab_default_rtol(klab_type type);

/* The size of the values that an element near zero was probably the difference of. `row` is the last axis's length.
 * NaN if any element is. */
KLAB_API double klab_scale_of(klab_type type, const void *expected, size_t count, size_t row);

/* Of a float, with room for underflow. */
klab_tolerance klab_scaled_tolerance(klab_type type, double rtol, double scale);

#endif
