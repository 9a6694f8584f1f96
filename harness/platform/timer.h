/* A back end's timer measures one call at a time, in its stream. trace.h has the other way to time a call. */
#ifndef KLAB_HARNESS_TIMER_H
#define KLAB_HARNESS_TIMER_H

#include <klab/device.h>

typedef struct klab_timer {
    klab_backend backend;
    size_t state_bytes; /* Of the `state` that each function gets, which starts as zeros. */

    /* Both may be NULL. It is closed even if opening fails. */
    klab_status (*open)(void *state);
    void (*close)(void *state);

    /* `start` and `stop` enqueue; `elapsed` waits for the stop, and for no other stream. */
    klab_status (*start)(void *state, klab_stream stream);
    klab_status (*stop)(void *state, klab_stream stream);
    klab_status (*elapsed)(void *state, double *ns);
} klab_timer;

extern const klab_timer klab_clock_timer, klab_event_timer;

#endif
