/* Lorenz-96 steps on a ring of threads that hold its values in registers: what warps.cu and tiles.cu are built from.
 *
 *      thread 0        thread 1        thread 2              k = 11 in slices of V = 4. A thread holds V values, or
 *      0  1  2  3  |   4  5  6  7  |   8  9 10  (0)          V - 1 if it is "short", so that any k wastes at most one
 *            `--`------>   <---------'                       slot a thread. A stage costs each thread three values from
 *                                                            its neighbours, however large V is.
 *
 * The forcing is taken out of the stages. With h(Y)[i] = (Y[i+1] - Y[i-2]) Y[i-1] - Y[i], which is two instructions,
 * X + a f(Y) = (X + a F) + a h(Y), and the bracket serves several stages. An RK4 step is then 17 FP64 instructions a
 * value, where the textbook form has 19. */
#ifndef KLAB_LORENZ96_RING_CUH
#define KLAB_LORENZ96_RING_CUH

#include "base/device/launch.cuh"
#include "kernels/common/cost.h"
#include "kernels/lorenz96/lorenz96_internal.h"

/* What passes between neighbours, named as the receiver sees it: a thread's last two values are the next one's
 * `far_left` and `left`, and its first is the `right` of the one before. */
struct Ends {
    double far_left, left, right;
};

/* Computed on the host, so that they reach the instructions as constants and take no registers. */
struct StepWeights {
    double dt, half_dt, sixth_dt;
    double push, half_push; /* dt F, and half of it. */

    explicit StepWeights(lorenz_model model)
        : dt(model.dt), half_dt(dt / 2), sixth_dt(dt / 6), push(dt * model.forcing), half_push(push / 2) {}
};

/* A ring of `length` values, dealt to the fewest threads that can hold it in slices of `values`. */
struct RingShape {
    unsigned threads, full_threads;

    RingShape(size_t length, size_t values)
        : threads(klab_divide_up(length, values)), full_threads(length - threads * (values - 1)) {}

    /* No slice may be more than one value short, nor shorter than the two that the next thread needs. */
    static bool possible(size_t length, size_t values) {
        return klab_divide_up(length, values) * klab_max(values - 1, 2) <= length;
    }
};

/* Global memory is read and written through shared memory, coalesced. One slot in 17 is padding, which spreads slices
 * of 4, 8 or 16 values over the banks. */
__host__ __device__ constexpr unsigned padded(unsigned index) {
    return index + index / 16;
}

/* Hides where an index came from. Otherwise the compiler keeps the V addresses that it made of it before the steps, in
 * registers that the steps need. */
__device__ inline unsigned afresh(unsigned index) {
    asm volatile("" : "+r"(index));
    return index;
}

/* Thread `thread` of `threads` brings its share of `length` values, at most V each, into the buffer. `source(i)` is
 * value i. A thread with fewer repeats the last value: with no branch between them, all its loads travel at once. */
template <int V, typename Source>
__device__ void fill_buffer(double *buffer, unsigned length, unsigned thread, unsigned threads, Source source) {
    double values[V];
#pragma unroll
    for (int n = 0; n < V; n++)
        values[n] = source(min(thread + n * threads, length - 1));
#pragma unroll
    for (int n = 0; n < V; n++)
        buffer[padded(thread + n * threads)] = values[n];
}

/* The way back, for the `length` values from `first`. */
template <int V>
__device__ void drain_buffer(const double *buffer, unsigned first, unsigned length, unsigned thread, unsigned threads,
                             double *out) {
    thread = afresh(thread);
    double values[V];
#pragma unroll
    for (int n = 0; n < V; n++)
        values[n] = buffer[padded(first + min(thread + n * threads, length - 1))];
#pragma unroll
    for (int n = 0; n < V; n++)
        if (thread + n * threads < length)
            out[thread + n * threads] = values[n];
}

template <int V>
class Slice {
  public:
    /* Thread `position` of a ring whose values lie in `buffer` from `ring_start`. Idle threads pass `active` false. */
    __device__ Slice(const double *buffer, unsigned ring_start, RingShape ring, unsigned position, bool active)
        : start(ring_start + position * (V - 1) + min(position, ring.full_threads)),
          count(active ? V - (position >= ring.full_threads) : 0) {
#pragma unroll
        for (int i = 0; i < V; i++)
            x[i] = i < count ? buffer[padded(start + i)] : 0;
    }

    __device__ void store(double *buffer) const {
        const unsigned first = afresh(start);
#pragma unroll
        for (int i = 0; i < V; i++)
            if (i < count)
                buffer[padded(first + i)] = x[i];
    }

    /* `exchange` turns this thread's Ends into its neighbours'. A ring with no short slice has a loop of its own, which
     * is spared the selects. */
    template <klab_lorenz96_scheme Scheme, typename Exchange>
    __device__ void advance(size_t steps, RingShape ring, const StepWeights &weights, Exchange &exchange) {
        if (V == 2 || ring.full_threads == ring.threads) {
            for (; steps > 0; steps--)
                step<Scheme>(weights, exchange, false);
        } else {
            for (; steps > 0; steps--)
                step<Scheme>(weights, exchange, count < V);
        }
    }

  private:
    template <klab_lorenz96_scheme Scheme, typename Exchange>
    __device__ __forceinline__ void step(const StepWeights &w, Exchange &exchange, bool is_short) {
        double y[V], sum[V];
        if constexpr (Scheme == KLAB_LORENZ96_EULER) {
            for_each_h(x, is_short, exchange, [&](int i, double h) { x[i] = fma(w.dt, h, x[i] + w.push); });
        } else if constexpr (Scheme == KLAB_LORENZ96_SMOOTHED) {
            /* (X + two Euler steps) / 2 is X + dt (f(X) + f(Y)) / 2, with Y the first of them. */
            for_each_h(x, is_short, exchange, [&](int i, double h) {
                y[i] = fma(w.dt, h, x[i] + w.push);
                x[i] = fma(w.half_dt, h, x[i] + w.push);
            });
            for_each_h(y, is_short, exchange, [&](int i, double h) { x[i] = fma(w.half_dt, h, x[i]); });
        } else {
            for_each_h(x, is_short, exchange, [&](int i, double h) {
                x[i] += w.half_push; /* X + dt F / 2 */
                sum[i] = h;
                y[i] = fma(w.half_dt, h, x[i]);
            });
            for_each_h(y, is_short, exchange, [&](int i, double h) {
                sum[i] = fma(2.0, h, sum[i]);
                y[i] = fma(w.half_dt, h, x[i]);
            });
            for_each_h(y, is_short, exchange, [&](int i, double h) {
                x[i] += w.half_push; /* X + dt F */
                y[i] = fma(w.dt, h, x[i]);
                x[i] = fma(w.sixth_dt, fma(2.0, h, sum[i]), x[i]);
            });
            for_each_h(y, is_short, exchange, [&](int i, double h) { x[i] = fma(w.sixth_dt, h, x[i]); });
        }
    }

    /* Calls update(i, h(from)[i]). A short slice's spare slot stands in for its right neighbour. */
    template <typename Exchange, typename Update>
    static __device__ void for_each_h(const double (&from)[V], bool is_short, Exchange &exchange, Update update) {
        constexpr int THIRD_LAST = V > 2 ? V - 3 : 0;
        const Ends theirs =
            exchange(Ends{is_short ? from[THIRD_LAST] : from[V - 2], is_short ? from[V - 2] : from[V - 1], from[0]});
        double around[V + 3] = {theirs.far_left, theirs.left};
#pragma unroll
        for (int i = 0; i < V; i++)
            around[i + 2] = from[i];
        around[V + 2] = theirs.right;
#pragma unroll
        for (int i = 0; i < V; i++) {
            const double right = i == V - 2 && is_short ? theirs.right : around[i + 3];
            update(i, fma(right - around[i], around[i + 1], -around[i + 2]));
        }
    }

    unsigned start;
    int count;
    double x[V];
};

/* Picks a kernel template's instance for a scheme. */
#define KERNEL_FOR_SCHEME(kernel, scheme, values)                                                                      \
    ((scheme) == KLAB_LORENZ96_EULER      ? kernel<KLAB_LORENZ96_EULER, values>                                        \
     : (scheme) == KLAB_LORENZ96_SMOOTHED ? kernel<KLAB_LORENZ96_SMOOTHED, values>                                     \
                                          : kernel<KLAB_LORENZ96_RK4, values>)

/* What an exchange costs a warp: on its scheduler, on the units that the schedulers share, and waiting. */
struct ExchangeClocks {
    double issue, shared, stall;
};

/* One step of a launch, for the chooser. A stage is never shorter than its chain of an exchange and three operations,
 * and with under four values a lane, one of those waits for each exchanged value. */
inline double ring_step_cost(const klab_device *device, lorenz_model model, size_t blocks, size_t block_threads,
                             size_t values, ExchangeClocks exchange) {
    const double stages = lorenz_stages(model.scheme);
    const double instructions = model.scheme == KLAB_LORENZ96_RK4 ? 17 : stages == 2 ? 8 : 4;
    const size_t registers = 6 * values + 30; /* Three arrays of doubles, and the rest. */
    const sm_load load = load_of_blocks(device, blocks, block_threads / WARP, registers);
    const double issue = cost_of_fp64(device, instructions * values) / stages + exchange.issue;
    const double stage = fmax(load.issue * issue, load.shared * exchange.shared) + load.stall * exchange.stall;
    return stages * fmax(stage, values < 4 ? 68 : 65);
}

#endif
