/* Leading two sides' runs through their points, in turns where both have the point. */
#ifndef KLAB_HARNESS_AB_PAIRING_H
#define KLAB_HARNESS_AB_PAIRING_H

#include "harness/supervisor/turns.h"

typedef struct klab_pairing {
    klab_budget budget; /* As the user gave it. */
    bool checks_fully;
    GHashTable *throttled; /* The names of the points that needed long turns in an earlier round. */
} klab_pairing;

/* `names` are each partner's points. Every one of them gets its row. */
klab_status klab_pair_runs(const klab_partner *partners, GPtrArray *const *names, klab_pairing pairing);

#endif
