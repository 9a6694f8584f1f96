/* CUB's radix sorts, in a file of their own because they are slow to compile. */
#include <cub/device/device_radix_sort.cuh>

#include "kernels/drift/tiles.cuh"

namespace {

/* CUB's calls come in twos: the first, with no space, says how much it needs. */
template <typename Sort>
klab_status with_space(Arena &scratch, Sort sort) {
    size_t bytes = 0;
    char *space = nullptr;
    KLAB_TRY_CUDA(sort(nullptr, bytes), "sorting");
    KLAB_TRY(scratch.take(space, bytes + 1));
    return klab_cuda_status(sort(space, bytes), "sorting");
}

} // namespace

klab_status sort_by_key(const uint64_t *keys, uint64_t *sorted_keys, const uint32_t *values, uint32_t *sorted_values,
                        size_t count, int bits, Arena scratch) {
    return with_space(scratch, [&](void *space, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(space, bytes, keys, sorted_keys, values, sorted_values, count, 0, bits,
                                               scratch.stream);
    });
}

klab_status sort_keys(uint64_t *keys, uint64_t *spare, size_t count, int first_bit, int end_bit, Arena scratch,
                      const uint64_t **sorted) {
    cub::DoubleBuffer<uint64_t> both(keys, spare);
    KLAB_TRY(with_space(scratch, [&](void *space, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(space, bytes, both, count, first_bit, end_bit, scratch.stream);
    }));
    *sorted = both.Current();
    return klab_ok();
}
