/* L-BFGS-B 3.0 (Zhu, Byrd, Lu, Nocedal and Morales), behind a C function. */
#ifndef KLAB_APPS_DRIFT_MINIMISE_H
#define KLAB_APPS_DRIFT_MINIMISE_H

#include "base/io/text.h"

typedef struct minimisation {
    size_t count;
    double *x;           /* The start, and then the answer. */
    const double *bound; /* Each x stays within plus or minus this. */
    double least_step;   /* It is done when no x has moved this far for a few iterations. */
    klab_status (*evaluate)(void *context, const double *x, double *value, double *gradient);
    void *context;
} minimisation;

klab_status minimise(minimisation *task);

/* The Fortran has remarks that no setting turns off, and its runtime may hold them back until the process ends.
 * Call this once standard output has served its purpose. */
void minimise_discard_remarks(void);

#endif
