#include "harness/platform/platform.h"

#include <glib.h>

#include "config.h"

/* A back end uses the first that is its own. */
static const klab_timer *const TIMERS[] = {
#if KLAB_HAVE_CUDA
    &klab_event_timer,
#endif
    &klab_clock_timer,
};

static klab_status open_timer(klab_platform *platform) {
    const klab_timer *const *timer = TIMERS;
    while (timer + 1 < TIMERS + KLAB_LENGTH(TIMERS) && (*timer)->backend != platform->device.backend)
        timer++;
    platform->timer = *timer;
    platform->timer_state = g_malloc0((*timer)->state_bytes);
    return (*timer)->open ? (*timer)->open(platform->timer_state) : klab_ok();
}

klab_status klab_platform_open(klab_platform *platform, klab_backend backend, int index) {
    *platform = (klab_platform){0};
    KLAB_TRY(klab_device_open(&platform->device, backend, index));
    KLAB_TRY(klab_stream_open(backend, &platform->stream));
#if KLAB_HAVE_CUDA
    platform->calls = backend == KLAB_CUDA ? &klab_cuda_device : &klab_cpu_device;
    platform->memory = backend == KLAB_CUDA ? &klab_cuda_memory : &klab_cpu_memory;
#else
    platform->calls = &klab_cpu_device;
    platform->memory = &klab_cpu_memory;
#endif
    KLAB_TRY(open_timer(platform));
    KLAB_TRY(platform->calls->open(platform));
    return platform->memory->open(platform);
}

klab_status klab_platform_trace(klab_platform *platform, klab_trace_mode mode) {
    if (mode == platform->trace_mode)
        return klab_ok();
    (void)platform->calls->wait_all(platform); /* A fault shows again at the next wait. */
    if (platform->trace_mode)
        platform->tracer->stop();
    platform->trace_mode = KLAB_NOT_TRACED;
    if (mode)
        KLAB_TRY(platform->tracer->start(mode));
    platform->trace_mode = mode;
    return klab_ok();
}

void klab_platform_close(klab_platform *platform) {
    (void)klab_platform_trace(platform, KLAB_NOT_TRACED);
    if (platform->calls) {
        if (platform->timer->close)
            platform->timer->close(platform->timer_state);
        platform->memory->close(platform);
        platform->calls->close(platform);
    }
    g_free(platform->timer_state);
    klab_stream_close(platform->device.backend, platform->stream);
    *platform = (klab_platform){0};
}
