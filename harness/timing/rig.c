#include "harness/timing/rig.h"

#include "config.h"

klab_status klab_rig_open(klab_rig *rig, klab_backend backend, int index) {
    *rig = (klab_rig){.device.size = sizeof rig->device};
    KLAB_TRY(klab_device_open(&rig->device, backend, index));
    KLAB_TRY(klab_stream_open(backend, &rig->stream));
#if KLAB_HAVE_CUDA
    rig->calls = backend == KLAB_CUDA ? &klab_cuda_rig : &klab_cpu_rig;
#else
    rig->calls = &klab_cpu_rig;
#endif
    return rig->calls->open(rig);
}

void klab_rig_close(klab_rig *rig) {
    if (rig->calls)
        rig->calls->close(rig);
    klab_stream_close(rig->device.backend, rig->stream);
    *rig = (klab_rig){0};
}
