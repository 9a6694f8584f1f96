#include "harness/check/compare_cuda.h"

#include <climits>

#include "base/device/launch.cuh"

namespace {

constexpr unsigned THREADS = 256;
constexpr size_t MAX_BLOCKS = 2048;

__global__ void klab_compare_kernel(klab_comparison c, klab_difference *totals) {
    klab_difference own = {0, ULLONG_MAX, 0};
    for (size_t i = thread_in_line(); i < c.count; i += size_t{gridDim.x} * blockDim.x) {
        const double error = klab_element_error(c.type, c.tolerance, klab_element_bits(c.type, c.got, i),
                                                klab_element_bits(c.type, c.want, i));
        own.worst = fmax(own.worst, error);
        if (error > klab_tolerance_bound(c.tolerance) && own.mismatches++ == 0)
            own.first = i;
    }
    if (own.mismatches) {
        atomicAdd(&totals->mismatches, own.mismatches);
        atomicMin(&totals->first, own.first);
    }
    /* Errors are not negative, so their bits are ordered as they are. */
    if (own.worst > 0)
        atomicMax(reinterpret_cast<long long *>(&totals->worst), __double_as_longlong(own.worst));
}

} // namespace

klab_status klab_cuda_compare(const klab_comparison *comparison, klab_difference *totals, klab_difference *difference,
                              klab_stream stream) {
    *difference = {0, ULLONG_MAX, 0};
    if (comparison->count == 0)
        return klab_ok();
    const klab_shape grid = line_of(klab_min(klab_divide_up(comparison->count, THREADS), MAX_BLOCKS));
    KLAB_TRY(klab_copy(KLAB_CUDA, totals, difference, sizeof *totals, stream));
    KLAB_TRY(make_launch("klab_compare_kernel", klab_compare_kernel, grid, line_of(THREADS))
                 .start(stream, *comparison, totals));
    KLAB_TRY(klab_copy(KLAB_CUDA, difference, totals, sizeof *totals, stream));
    return klab_stream_wait(KLAB_CUDA, stream);
}
