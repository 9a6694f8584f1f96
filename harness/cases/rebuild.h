/* A rebuild is a module's source compiled again, with other values for one variant's compiled knobs.
 *
 * Only that variant is taken from it. The inputs, the answers and the other variants stay those of the first build, so
 * a problem is set up once for all its rebuilds. A build exports only its entry, so none calls another's code. */
#ifndef KLAB_HARNESS_REBUILD_H
#define KLAB_HARNESS_REBUILD_H

#include <limits.h>

#include "harness/cases/layout.h"

/* All zeros for a point of the first build. It crosses to the worker as it is. */
typedef struct klab_rebuild {
    char path[PATH_MAX];
    int64_t values[KLAB_MAX_COMPILED_KNOBS];
    klab_status refusal; /* Why there is none: it breaks the variant's constraint, or does not compile. */
} klab_rebuild;

/* Replaces a case and a variant of the first build with the rebuild's, which stays loaded. It fails with the refusal,
 * or if the source did not take the values. It leaves them as they are if there is no rebuild. */
klab_status klab_rebuild_enter(const klab_rebuild *rebuild, const klab_entry **entry, const klab_variant **variant);

/* Before a variant that was entered is called again, if another may have been since. */
void klab_rebuild_resume(const klab_rebuild *rebuild);

/* How many this process holds. */
size_t klab_rebuilds_loaded(void);

/* A variant finds its case through its problem, so one of a rebuild needs the problem as `entry`, its own case, makes
 * it. Fails unless it has the buffers of `layout`, which is the model's. Close it even then. */
klab_status klab_rebuild_open_problem(klab_problem *problem, const klab_entry *entry, const klab_problem *model,
                                      bool is_shortened, const klab_layout *layout);

#endif
