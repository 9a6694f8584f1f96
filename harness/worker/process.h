/* A worker as another process of this executable: starting it, asking it, and seeing how it ended. */
#ifndef KLAB_HARNESS_PROCESS_H
#define KLAB_HARNESS_PROCESS_H

#include <signal.h>
#include <sys/types.h>

#include "harness/worker/worker.h"

/* Start with the first four fields. */
typedef struct klab_process {
    char *const *argv;
    const char *ticket;                     /* Of the module. */
    double timeout;                         /* Seconds for one step of a phase. */
    const volatile sig_atomic_t *interrupt; /* Stops a wait when it is set. */
    const char *second_ticket;              /* For a worker that holds two modules. */
    pid_t child;                            /* 0 if there is none. */
    int socket;
    klab_phase *shared;
    klab_phase phase; /* The worker's, when the last request ended. */
    bool has_timed_out;
} klab_process;

/* A worker that dies or hangs gives a crashed outcome, and the next request gets a new one. A failed status means
 * that the run cannot go on: the device cannot be opened, no worker can start, or the wait was interrupted. */
klab_status klab_process_ask(klab_process *process, const klab_request *request, klab_reply *reply);
void klab_process_close(klab_process *process);

/* Whether a supervisor started this process. */
bool klab_process_is_worker(void);

/* In a worker: serves the supervisor until it hangs up, closes `worker`, and returns the exit status. */
int klab_process_serve(klab_worker *worker);

#endif
