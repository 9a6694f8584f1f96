/* Cutting a movie into time segments of whole frames. */
#ifndef KLAB_SMLM_SEGMENTS_H
#define KLAB_SMLM_SEGMENTS_H

#include <stdint.h>

#include "base/io/text.h"

/* With the last two, a remainder of less than half the amount joins the segment before it. */
typedef enum klab_cut {
    KLAB_CUT_SEGMENTS, /* That many segments, with about equal counts. */
    KLAB_CUT_POINTS,   /* A segment ends with the frame in which it reaches that many localisations. */
    KLAB_CUT_FRAMES    /* That many non-empty frames in each. */
} klab_cut;

typedef struct klab_segment {
    int64_t first_frame, last_frame;
    double mean_frame; /* Over its localisations. */
    size_t points;
} klab_segment;

typedef struct klab_segments {
    size_t count;
    klab_segment *at;     /* In order of time. None is empty. */
    uint32_t *segment_of; /* For each localisation. */
} klab_segments;

#define KLAB_LOCAL_SEGMENTS(name) KLAB_SCOPED(klab_segments_free) klab_segments name = {0}

/* `frames` may be in any order. Where fewer frames have localisations than segments are wanted, each of these frames
 * is a segment: look at `count`. Free the segments even if this fails. */
klab_status klab_segments_cut(klab_segments *segments, const int64_t *frames, size_t points, klab_cut cut,
                              size_t amount);

typedef struct klab_frame_size {
    int64_t frame;
    size_t points;
} klab_frame_size;

/* The same for a list of non-empty frames in rising order. It leaves `segment_of` NULL. */
klab_status klab_segments_join(klab_segments *segments, const klab_frame_size *frames, size_t count, klab_cut cut,
                               size_t amount);
void klab_segments_free(klab_segments *segments);

#endif
