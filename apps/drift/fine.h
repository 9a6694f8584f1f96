/* The fine search, and the judgement of its result by halves of the field. */
#ifndef KLAB_APPS_DRIFT_FINE_H
#define KLAB_APPS_DRIFT_FINE_H

#include "apps/drift/coarse.h"
#include "apps/drift/fit.h"
#include "apps/drift/options.h"

typedef struct drift_estimate {
    double frame;
    double drift[DRIFT_AXES];
} drift_estimate;

typedef struct drift_fine {
    size_t segments, pieces; /* As they were cut, and how many pieces the spline has. */
    double first_sigma, sigma, radius;
    uint64_t pairs;
    double uncertainty[DRIFT_AXES];   /* In nm. */
    double noise[DRIFT_AXES];         /* The same without the movement that is quicker than the segments. */
    double change;                    /* How far the drift has moved from where its pairs were found, in nm. */
    double first_middle, last_middle; /* The mean times of the end segments. */
    drift_estimate *estimates;        /* Each half's, for each segment. */
    size_t estimate_count;
} drift_fine;

/* Improves the movie's drift. It replaces what `fine` held, whose
 * estimates are the caller's to free, even if it fails. */
klab_status drift_refine(drift_movie *movie, const drift_options *options, const drift_coarse *coarse,
                         drift_effort *effort, drift_fine *fine);

#endif
