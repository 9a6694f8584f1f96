/* Measuring a schedule into a run's folder, with Google Benchmark driving one problem at a time. */
#ifndef KLAB_HARNESS_MEASURE_H
#define KLAB_HARNESS_MEASURE_H

#include "harness/cli/open_run.h"
#include "harness/results/record.h"

/* Whatever it returns, the points that ended are on disk. */
klab_status klab_measure(klab_run *run);

/* Appends a finished point to the run's tables. */
klab_status klab_store_point(klab_run *run, const klab_point *point, const klab_record *record);

#endif
