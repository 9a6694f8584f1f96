#include "harness/platform/flush.h"

#include "base/device/launch.cuh"

namespace {

constexpr unsigned THREADS = 256;

/* The store never happens. Without it the compiler would drop the load. */
__global__ void klab_flush_kernel(ulonglong2 *buffer, size_t count) {
    const size_t i = thread_in_line();
    if (i >= count)
        return;
    const ulonglong2 value = __ldcg(buffer + i);
    if ((value.x | value.y) == 0)
        buffer[i].x = 1;
}

} // namespace

klab_status klab_cuda_read_through(void *buffer, size_t bytes, klab_stream stream) {
    const size_t count = bytes / sizeof(ulonglong2);
    return make_launch("klab_flush_kernel", klab_flush_kernel, line_of(klab_divide_up(count, THREADS)),
                       line_of(THREADS))
        .start(stream, static_cast<ulonglong2 *>(buffer), count);
}
