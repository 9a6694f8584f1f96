/* One checked sample: put an input in place, poison all else, make one call, and compare everything. Every call whose
 * time is kept goes through here. Each function returns KLAB_MISMATCH for a wrong result. */
#ifndef KLAB_HARNESS_SAMPLE_H
#define KLAB_HARNESS_SAMPLE_H

#include "harness/check/instance.h"

typedef enum klab_cache {
    KLAB_CACHE_AS_LOADED,
    KLAB_CACHE_FLUSHED,
    KLAB_CACHE_COLD, /* Flushed, and if the call is short, after an untimed one on the input before. */
    KLAB_CACHE_HOT   /* After an untimed call on the same input. */
} klab_cache;

/* Times a call with the next poison, and leaves the time in `instance->last_ns`. A sample is not comparable with
 * earlier ones if `instance->blocks_stream` has been cleared. A cold one needs the fixture's `in_place` input to be
 * unchanged since it was put there. KLAB_REFUSED is for a right call whose trace gives no time. */
klab_status klab_sample_take(klab_instance *instance, const klab_input *input, klab_cache cache);

/* The contents of the instance's next call. */
klab_contents klab_sample_next(const klab_instance *instance, const klab_input *input);

/* Waits for the whole device before and after the call, so it does not matter which streams the variant uses. */
klab_status klab_sample_awaited(klab_instance *instance, const klab_contents *contents);

/* Holds the poison back until work on any other stream is done, and compares straight after the call in its stream. So
 * work that would escape the timer is wrong, unless the variant has streams of its own. */
klab_status klab_sample_in_order(klab_instance *instance, const klab_contents *contents);

/* The three steps of every sample, for a caller that must keep the first and the last out of a profiler's report.
 * Preparing waits for the device. Timing enqueues the call, the timer and what blocks the stream, and nothing else.
 * Checking may first wait for the whole device, in case the variant has another stream than the platform. */
klab_status klab_sample_prepare(klab_instance *instance, const klab_contents *contents, klab_in_place in_place);
klab_status klab_sample_time(klab_instance *instance);
klab_status klab_sample_check(klab_instance *instance, bool awaits_device);

#endif
