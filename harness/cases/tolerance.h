/* The tolerance of an output for which none is given. Each element may be off by rtol (|expected| + scale). */
#ifndef KLAB_HARNESS_TOLERANCE_H
#define KLAB_HARNESS_TOLERANCE_H

#include <klab/klab.h>

/* Wide enough for a long sum in the type's own precision, and too narrow for one rounding to the next type down.
 * Zero for an integer. */
double klab_default_rtol(klab_type type);

/* The size of the values that an element near zero was probably the difference of. `row` is the last axis's length. */
double klab_scale_of(klab_type type, const void *expected, size_t count, size_t row);

/* For `rtol` and a scale, with room for underflow. */
double klab_default_atol(klab_type type, double rtol, double scale);

#endif
