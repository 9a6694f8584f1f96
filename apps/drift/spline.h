/* The curves that the search chooses from: a quadratic spline with a piece for each segment, plus a step at each jump
 * and pause. A curve is a sum of terms, each a fixed shape times a coefficient. */
#ifndef KLAB_APPS_DRIFT_SPLINE_H
#define KLAB_APPS_DRIFT_SPLINE_H

#include "apps/drift/pairs.h"

typedef struct drift_term {
    size_t first, end; /* The slices where it is not zero. */
    double *values;
    double weight; /* The sum of its squares over the points. */
} drift_term;

typedef struct drift_spline {
    const drift_movie *movie;
    const drift_pairs *pairs;
    size_t segments, term_count;
    double *knots;  /* The times at which the segments meet, with the first and the last three times. */
    size_t *steps;  /* The frame of each term beyond the spline's own. */
    double *middle; /* Each segment's mean time. */
    drift_term *terms;
} drift_spline;

#define DRIFT_LOCAL_SPLINE(name) KLAB_SCOPED(drift_spline_free) drift_spline name = {0}

/* Free it even if this fails. */
klab_status drift_spline_open(drift_spline *spline, const drift_movie *movie, const drift_pairs *pairs, klab_cut cut,
                              size_t amount);
void drift_spline_free(drift_spline *spline);

/* For one axis: from the coefficients to a value for each slice; the transpose of that; and the least-squares inverse,
 * which leaves its misses in `values`. */
void drift_spline_values(const drift_spline *spline, const double *coefficients, double *values);
void drift_spline_gather(const drift_spline *spline, const double *values, double *sums);
void drift_spline_fit(const drift_spline *spline, double *values, double *coefficients);

/* Sets that axis of the frames' drift and steps. */
void drift_spline_store(const drift_spline *spline, const double *coefficients, int axis, drift_frame *frames);

#endif
