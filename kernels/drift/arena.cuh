/* Many arrays in one allocation. Allocating and freeing a block of device memory takes longer than most of the
 * set-up's kernels do. */
#ifndef KLAB_KERNELS_DRIFT_ARENA_CUH
#define KLAB_KERNELS_DRIFT_ARENA_CUH

#include <list>

#include "kernels/drift/device_array.cuh"

/* All that uses its arrays must run in its stream. They last as long as it does. */
class Arena {
  public:
    Arena() = default;
    explicit Arena(klab_stream stream) : stream(stream) {}

    /* For arrays that are done with before this arena gives out another. */
    Arena remainder() const {
        return {stream, next, left};
    }

    /* Makes room for arrays of about this size together. It is only a hint: one that does not fit gets a new block. */
    klab_status expect(size_t bytes) {
        return bytes <= left ? klab_ok() : add_block(klab_sum(bytes, SLACK));
    }

    template <typename T>
    klab_status take(T *&array, size_t count) {
        const size_t bytes = klab_product(klab_divide_up(klab_product(count, sizeof(T)), ALIGNMENT), ALIGNMENT);
        KLAB_TRY(expect(bytes));
        array = reinterpret_cast<T *>(next);
        next += bytes;
        left -= bytes;
        return klab_ok();
    }

    template <typename T>
    klab_status take_zeros(T *&array, size_t count) {
        KLAB_TRY(take(array, count));
        return klab_fill(KLAB_CUDA, array, 0, count * sizeof(T), stream);
    }

    /* From the host or the device. */
    template <typename T>
    klab_status take_copy(T *&array, const void *from, size_t count) {
        KLAB_TRY(take(array, count));
        return copy_now(array, from, count, stream);
    }

    klab_stream stream = nullptr;

  private:
    static constexpr size_t ALIGNMENT = 256, SLACK = 1 << 16;

    Arena(klab_stream stream, char *next, size_t left) : stream(stream), next(next), left(left) {}

    klab_status add_block(size_t bytes) {
        KLAB_TRY(blocks.emplace_back().reserve(bytes));
        next = blocks.back();
        left = bytes;
        return klab_ok();
    }

    char *next = nullptr;
    size_t left = 0;
    std::list<DeviceArray<char>> blocks;
};

#endif
