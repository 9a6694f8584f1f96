/* The kernel's problem: a movie's points, corrected by its drift so far, and paired within a radius.
 *
 * The kernel's segments are thin slices of time, in each of four quarters of the field. So one set of pairs serves for
 * any curve, and for the whole movie as for its halves. */
#ifndef KLAB_APPS_DRIFT_PAIRS_H
#define KLAB_APPS_DRIFT_PAIRS_H

#include <klab/drift.h>

#include "apps/drift/coarse.h"

enum { DRIFT_QUARTERS = 4 };

typedef struct drift_slice {
    size_t first, end; /* Its frames. No jump or pause lies within them. */
    double points, time;
    double drift[DRIFT_AXES]; /* The mean of what was taken off its points. */
} drift_slice;

typedef struct drift_pairs {
    klab_drift *kernel;
    int dims;
    double depth; /* z is divided by this. */
    size_t slice_count;
    drift_slice *slices;
    double *correction, *gradient; /* For the kernel: dims x quarters x slices. */
} drift_pairs;

/* The slices are fine enough for that many segments. Close them even if this fails. */
klab_status drift_pairs_open(drift_pairs *pairs, const drift_movie *movie, size_t segments, double radius,
                             const drift_coarse *coarse, const klab_options *options);
void drift_pairs_close(drift_pairs *pairs);

#endif
