/* The supervisor's link to its worker, which is another process or a part of its own. */
#ifndef KLAB_HARNESS_LINK_H
#define KLAB_HARNESS_LINK_H

#include "harness/worker/recovery.h"

typedef struct klab_link {
    klab_process process;
    bool in_process; /* Serve from `local`, with no isolation and no time-out. */
    klab_worker local;
    klab_recovery recoveries[KLAB_PAIR]; /* By module. */
} klab_link;

/* It fails as klab_process_ask does. */
klab_status klab_link_ask(klab_link *link, const klab_request *request, klab_reply *reply);
void klab_link_close(klab_link *link);

#endif
