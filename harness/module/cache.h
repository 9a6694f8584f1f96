/* The cache of compiled modules, in $KLAB_CACHE or ~/.cache/klab/modules:
 *
 *     COMMAND/dependencies   the files that the last compilation by this command read
 *     COMMAND/CONTENTS.so    the module, for one state of those files
 *
 * Both names are hashes. A module is never changed, so editing its source does not disturb a run. */
#ifndef KLAB_HARNESS_CACHE_H
#define KLAB_HARNESS_CACHE_H

#include "harness/module/compile.h"

/* Finds the module, or compiles it. The caller frees `*path`. `dependencies` gets the files that went into it. */
klab_status klab_cache_module(const klab_compilation *job, char **path, GPtrArray *dependencies);

/* Whether the job would find the module at `path`: no file has changed since that was compiled. */
bool klab_cache_is_current(const klab_compilation *job, const char *path);

#endif
