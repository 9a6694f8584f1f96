#include "harness/worker/link.h"

klab_status klab_link_ask(klab_link *link, const klab_request *request, klab_reply *reply) {
    if (*link->process.interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    if (!link->in_process)
        return request->task == KLAB_DESCRIBE_DEVICE || klab_is_on_open_point(request)
                   ? klab_process_ask(&link->process, request, reply)
                   : klab_recovery_ask(&link->recoveries[request->module], &link->process, *request, reply);
    klab_worker_serve(&link->local, request, reply);
    return reply->is_brief ? klab_ok() : reply->status;
}

void klab_link_close(klab_link *link) {
    klab_process_close(&link->process);
    klab_worker_close(&link->local);
    for (size_t i = 0; i < KLAB_PAIR; i++)
        klab_recovery_forget(&link->recoveries[i]);
}
