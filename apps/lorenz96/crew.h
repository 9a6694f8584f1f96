/* Threads that share out a short job, and sleep between jobs. OpenMP's would spin, and small runs that are started side
 * by side, one for each core, would then take many times as long. */
#ifndef KLAB_LORENZ96_APP_CREW_H
#define KLAB_LORENZ96_APP_CREW_H

#include <glib.h>

#include <klab/status.h>

enum { MAX_CREW = 16 };

/* Start from {0}. */
typedef struct crew {
    size_t size; /* With the caller. */
    GThreadPool *others;
} crew;

/* `size` is from 1 to MAX_CREW. Close it even if this fails. */
klab_status crew_open(crew *team, size_t size);
void crew_close(crew *team);

/* Calls `function` with each number below the crew's size, side by side. Several threads may do so at once. */
void crew_run(const crew *team, void (*function)(void *job, size_t share), void *job);

#endif
