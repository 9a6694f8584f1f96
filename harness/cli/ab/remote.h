/* A side whose `run` is a process of its own, and takes its instructions from `klab ab` over a socket.
 *
 *     the side                          klab ab
 *     its greeting                ->
 *                                 <-    the same greeting; or it hangs up, and the side runs as it would alone
 *     its points' names           ->
 *                                 <-    an instruction
 *     the response                ->    ... and so on, until an empty message ends the run
 *
 * A klab that knows nothing of this ignores the socket, and just runs. */
#ifndef KLAB_HARNESS_AB_REMOTE_H
#define KLAB_HARNESS_AB_REMOTE_H

#include "harness/cli/ab/side_run.h"

#define KLAB_TURNS_VARIABLE "KLAB_TURNS_SOCKET"

typedef struct klab_remote {
    int socket; /* Negative if there is none. */
    const volatile sig_atomic_t *interrupt;
    bool has_hung_up; /* The other end has. */
} klab_remote;

void klab_remote_close(klab_remote *remote);

/* ---- In klab ab ---- */

/* Waits until the side greets, or ends. True if it is of this very version of klab. */
bool klab_remote_await_greeting(klab_remote *remote);

klab_status klab_remote_start(klab_remote *remote);
klab_status klab_remote_await_names(klab_remote *remote, GPtrArray *names);
klab_status klab_remote_ask(void *remote, const klab_instruction *instruction, klab_response *response);
klab_status klab_remote_finish(klab_remote *remote);

/* ---- In the side ---- */

/* The result has a socket only if this run is to take turns. */
klab_remote klab_remote_greet(const volatile sig_atomic_t *interrupt);

klab_status klab_remote_follow(klab_remote *remote, klab_run *run);

#endif
