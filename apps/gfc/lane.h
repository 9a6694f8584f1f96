/* What one batch needs on its way through a back end: buffers on both sides, and a queue of its own. */
#ifndef KLAB_APPS_GFC_LANE_H
#define KLAB_APPS_GFC_LANE_H

#include <klab/gfc.h>

/* On the CPU the two sides are the same memory, and a transfer does nothing. */
typedef struct gfc_mirror {
    void *host, *device;
} gfc_mirror;

typedef struct gfc_lane {
    klab_options options; /* With the back end settled. */
    klab_stream queue;
    gfc_mirror values, stream, length, verdict;
    klab_gfc_problem part; /* The batch now in it. */
} gfc_lane;

/* For parts up to the size of `largest`. Close it even if this fails. */
klab_status gfc_lane_open(gfc_lane *lane, klab_backend backend, const klab_gfc_problem *largest);
void gfc_lane_close(gfc_lane *lane);

/* Both enqueue. */
klab_status gfc_lane_upload(const gfc_lane *lane, gfc_mirror buffer, size_t bytes);
klab_status gfc_lane_download(const gfc_lane *lane, gfc_mirror buffer, size_t bytes);

/* Waits for the queue even if `enqueued` is a failure, so that no buffer is freed in use. Returns the first failure. */
klab_status gfc_lane_wait(const gfc_lane *lane, klab_status enqueued);

static inline size_t gfc_lane_value_bytes(const gfc_lane *lane) {
    return klab_gfc_value_count(&lane->part) * sizeof(double);
}

/* The host's side of `length` or `verdict`. */
static inline uint64_t *gfc_host_word(gfc_mirror word) {
    return word.host;
}

#endif
