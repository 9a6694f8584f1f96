/* Which ceilings a run measures. */
#ifndef KLAB_HARNESS_SWEEP_CEILINGS_H
#define KLAB_HARNESS_SWEEP_CEILINGS_H

#include "harness/sweep/schedule.h"

/* The back ends, as a mask, on which the schedule's points need a ceiling. KLAB_CEILINGS=all makes that every back end
 * in use, and KLAB_CEILINGS=0 none. */
unsigned klab_backends_needing(const klab_schedule *schedule, klab_ceiling ceiling);

/* The selection applies to the ceilings only when it names nothing else. Returns whether it names something else. */
bool klab_drop_ceilings_unless_alone(const klab_catalog *catalog, bool *chosen);

#endif
