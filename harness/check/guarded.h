/* A buffer between two guard bands, which show whether anything wrote just outside it. */
#ifndef KLAB_HARNESS_GUARDED_H
#define KLAB_HARNESS_GUARDED_H

#include "harness/timing/rig.h"

typedef struct klab_guarded {
    void *data; /* NULL if it was never opened. */
    size_t bytes;
    klab_type type;
    uint64_t seed;
    void *allocation;
} klab_guarded;

/* Give each buffer of a call its own `slot`. */
klab_status klab_guarded_open(klab_guarded *buffer, const klab_rig *rig, klab_type type, size_t bytes, size_t slot);
void klab_guarded_close(klab_guarded *buffer, const klab_rig *rig);

/* Writes both bands afresh. */
klab_status klab_guarded_arm(const klab_guarded *buffer, const klab_rig *rig);

/* Sets `element` to the nearest damaged one: negative before the buffer, at least its count after it. */
klab_status klab_guarded_inspect(const klab_guarded *buffer, const klab_rig *rig, bool *intact, ptrdiff_t *element);

#endif
