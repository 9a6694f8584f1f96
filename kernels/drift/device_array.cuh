/* Device memory that frees itself: a set-up goes through many arrays, and may stop at any of them. */
#ifndef KLAB_KERNELS_DRIFT_DEVICE_ARRAY_CUH
#define KLAB_KERNELS_DRIFT_DEVICE_ARRAY_CUH

#include <new>
#include <vector>

#include "base/device/launch.cuh"
#include "kernels/drift/drift_internal.h"

/* Between any two of the host and the device, and done when it returns. */
template <typename T>
klab_status copy_now(T *to, const void *from, size_t count, klab_stream stream) {
    KLAB_TRY(klab_copy(KLAB_CUDA, to, from, count * sizeof(T), stream));
    return klab_stream_wait(KLAB_CUDA, stream);
}

template <typename T>
class DeviceArray {
  public:
    DeviceArray() = default;
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() {
        release();
    }

    operator T *() const {
        return data;
    }

    void release() {
        klab_free(KLAB_CUDA, data);
        data = nullptr;
    }

    klab_status reserve(size_t count) {
        release();
        return klab_alloc(KLAB_CUDA, klab_product(count, sizeof(T)), reinterpret_cast<void **>(&data));
    }

    klab_status zeros(size_t count, klab_stream stream) {
        KLAB_TRY(reserve(count));
        return klab_fill(KLAB_CUDA, data, 0, count * sizeof(T), stream);
    }

    /* From the host or the device. */
    klab_status copy_of(const void *from, size_t count, klab_stream stream) {
        KLAB_TRY(reserve(count));
        return copy_now(data, from, count, stream);
    }

    klab_status fetch(T *to, size_t count, klab_stream stream) const {
        return copy_now(to, data, count, stream);
    }

  private:
    T *data = nullptr;
};

constexpr unsigned SETUP_THREADS = 128;

/* Starts a set-up kernel with at least `threads` threads, unless that is none. */
template <typename... Parameters, typename... Arguments>
klab_status start_for(size_t threads, klab_stream stream, void (*kernel)(Parameters...), Arguments &&...arguments) {
    if (threads == 0)
        return klab_ok();
    return make_launch("", kernel, line_of(klab_divide_up(threads, SETUP_THREADS)), line_of(SETUP_THREADS))
        .start(stream, arguments...);
}

inline klab_status room_on_device(const klab_drift_problem *problem, size_t *room) {
    size_t free_bytes = 0;
    size_t total = 0;
    KLAB_TRY_CUDA(cudaMemGetInfo(&free_bytes, &total), "asking for the free memory");
    *room = drift_room(problem, free_bytes);
    return klab_ok();
}

/* A checked copy of the call's points on the host, which frees itself. */
struct ReadPoints : drift_points {
    ReadPoints() : drift_points{} {}
    ReadPoints(const ReadPoints &) = delete;
    ReadPoints &operator=(const ReadPoints &) = delete;
    ~ReadPoints() {
        drift_points_free(this);
    }

    klab_status read(const klab_call *call) {
        return drift_points_read(call, this);
    }
};

/* What both CUDA variants do around their own `fill`: the C++ side of drift_state_open. State begins with the
 * pair counts. */
template <typename State, klab_status (*fill)(const klab_call *, State &)>
struct CudaState {
    static klab_status build(const klab_call *call) {
        const drift_pair_counts pair_counts = *static_cast<drift_pair_counts *>(call->state);
        State &state = *new (call->state) State{pair_counts};
        try {
            return fill(call, state);
        } catch (const std::bad_alloc &) {
            return KLAB_FAIL(KLAB_NO_MEMORY, "out of host memory");
        }
    }

    static klab_status open(klab_call *call) {
        return drift_state_open(call, sizeof(State), build);
    }

    static void close(klab_call *call) {
        State *state = static_cast<State *>(call->state);
        free(state->pair_counts.links);
        state->~State();
        free(state);
    }
};

/* KLAB_INVALID if a pair of this list in device memory names no point. */
klab_status check_pairs_on_device(const klab_drift_problem *problem, const uint2 *pair_list, klab_stream stream);

#endif
