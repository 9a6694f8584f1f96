/* What a back end provides. device.c routes the public calls to one of these. */
#ifndef KLAB_BASE_BACKEND_H
#define KLAB_BASE_BACKEND_H

#include <klab/device.h>

typedef struct klab_backend_calls {
    klab_status (*open)(klab_device *device, int index);
    klab_status (*alloc)(size_t bytes, void **memory);
    void (*free)(void *memory);
    klab_status (*host_alloc)(size_t bytes, void **memory);
    void (*host_free)(void *memory);
    klab_status (*copy)(void *to, const void *from, size_t bytes, klab_stream stream);
    klab_status (*fill)(void *to, unsigned char byte, size_t bytes, klab_stream stream);
    klab_status (*event_open)(klab_event **event);
    klab_status (*event_record)(klab_event *event, klab_stream stream);
    klab_status (*event_seconds)(klab_event *start, klab_event *end, double *seconds);
    void (*event_close)(klab_event *event);

    /* A back end with one device and no streams leaves these out. */
    klab_status (*select)(int index);
    klab_status (*stream_open)(klab_stream *stream);
    klab_status (*stream_wait)(klab_stream stream);
    void (*stream_close)(klab_stream stream);
    klab_status (*launch_status)(void);
} klab_backend_calls;

extern const klab_backend_calls klab_cpu_calls;
extern const klab_backend_calls klab_cuda_calls;

/* The CPU's name, from the path of a file such as /proc/cpuinfo. */
void klab_cpu_name(const char *cpuinfo, char *name, size_t capacity);

#endif
