/* Compiles one module's source again with other macros, several times at once, while the caller goes on. */
#ifndef KLAB_HARNESS_POOL_H
#define KLAB_HARNESS_POOL_H

#include "harness/module/module.h"

typedef struct klab_pool klab_pool;

/* `first` is what the request compiled to. Relative paths are from the working folder, which must not change while
 * anything compiles. */
klab_status klab_pool_open(klab_pool **pool, const klab_module_request *request, const char *first);

/* Stops what still compiles. `pool` may be NULL. */
void klab_pool_free(klab_pool *pool);

/* One compilation. It is the pool's. */
typedef struct klab_pooled {
    bool is_done; /* The others are set only then. */
    char *path;   /* NULL if the compiler refused it, */
    char *error;  /* and then its first complaint. */
} klab_pooled;

/* `macros` is "TILE=64 STAGES=3". NULL if that has not been started. */
const klab_pooled *klab_pool_find(const klab_pool *pool, const char *macros);
const klab_pooled *klab_pool_start(klab_pool *pool, const char *macros);

size_t klab_pool_running(const klab_pool *pool);

/* Marks those that have ended as done, after waiting up to a tenth of a second for one if `waits` is set. It fails
 * after an interrupt, where the fault is not the source's, and once the source is no longer that of `first`. */
klab_status klab_pool_collect(klab_pool *pool, bool waits);

#endif
