/* One run a side cannot show how far a time drifts from process to process, so that is assumed. */
#ifndef KLAB_HARNESS_ALLOWANCE_H
#define KLAB_HARNESS_ALLOWANCE_H

#include "harness/compare/change.h"

/* Half the width of a 95% interval, for the change between one run and another. Where a side has only one, the
 * noise within the runs widens it. */
double klab_drift_allowance(const klab_evidence *point);

#define KLAB_ALLOWANCE_WORDS "3% on a GPU, and 5% on a CPU, under a power cap or below 10 us"

#endif
