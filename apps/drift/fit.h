/* Minimising the kernel's cost over the curves of a spline: one curve for the whole field, or one for each half. */
#ifndef KLAB_APPS_DRIFT_FIT_H
#define KLAB_APPS_DRIFT_FIT_H

#include "apps/drift/spline.h"
#include "base/io/progress.h"

/* Four quarters make two halves in three ways, numbered from 1. */
enum { DRIFT_WHOLE = 0, DRIFT_SPLITS = 3 };

/* For the progress line and the summary. */
typedef struct drift_effort {
    klab_progress progress;
    size_t stage, evaluations;
} drift_effort;

/* `curves` is the start, and then the answer: dims x slices values in nm, and as many again for a second half.
 * The search ends when its steps fall below `least_step` sigmas. */
klab_status drift_fit(const drift_spline *spline, int split, double sigma, double least_step, double *curves,
                      drift_effort *effort);

#endif
