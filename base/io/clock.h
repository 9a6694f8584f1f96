#ifndef KLAB_IO_CLOCK_H
#define KLAB_IO_CLOCK_H

#include <time.h>

/* Seconds from an arbitrary start. */
static inline double klab_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
