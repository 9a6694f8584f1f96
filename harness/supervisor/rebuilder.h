/* Gets the points that set compiled knobs their rebuilds. */
#ifndef KLAB_HARNESS_REBUILDER_H
#define KLAB_HARNESS_REBUILDER_H

#include "base/io/progress.h"
#include "harness/cases/rebuild.h"
#include "harness/module/pool.h"
#include "harness/sweep/schedule.h"

#define KLAB_DID_NOT_COMPILE "it does not compile: " /* How such a point's reason begins. */

/* Start with the first five fields. It does nothing until a point needs a rebuild. */
typedef struct klab_rebuilder {
    const klab_origin *origin;
    const klab_loaded *module;
    const volatile sig_atomic_t *interrupt;
    const char *directory; /* In which the module was compiled, or NULL for the working folder. */
    int arch;              /* That it was compiled for, or 0 for this machine's GPUs. */
    size_t jobs;           /* How many compile at once: $KLAB_JOBS, or one for each core. */
    klab_pool *pool;
} klab_rebuilder;

void klab_rebuilder_close(klab_rebuilder *rebuilder);

/* NULL if the module can be compiled again. Otherwise the reason, which completes "klab cannot compile ...". */
const char *klab_why_not_rebuilt(const klab_rebuilder *rebuilder);

/* Fails if a point needs a rebuild that this module cannot have. */
klab_status klab_rebuilder_accept(const klab_rebuilder *rebuilder, const klab_schedule *schedule);

/* Compiles for all of the points that keep their constraints on `device`, and waits. `progress` may be NULL. */
klab_status klab_rebuilder_make(klab_rebuilder *rebuilder, const klab_point *points, size_t count,
                                const klab_device *device, FILE *progress);

/* A point's rebuild, which is made first if need be. That it has none is no failure, but its `refusal`. */
klab_status klab_rebuilder_get(klab_rebuilder *rebuilder, const klab_point *point, const klab_device *device,
                               klab_rebuild *rebuild);

/* Waits until one of the points can run, and gives the place of the first that can. They keep their constraints, and
 * are in the order in which they are wanted. With `compiles_ahead`, the others go on compiling after it returns. */
klab_status klab_rebuilder_first_ready(klab_rebuilder *rebuilder, const klab_point *const *points, size_t count,
                                       bool compiles_ahead, size_t *ready);

/* Waits for all that have been started. */
klab_status klab_rebuilder_finish(klab_rebuilder *rebuilder);

#endif
