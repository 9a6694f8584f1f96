/* The halo exchange of patch.cuh, between the warps of a thread-block cluster.
 *
 * A barrier of the whole cluster costs more than a step's arithmetic, so there is none between steps. A warp waits
 * only for its two rows, on its halo's own barrier. A row from a far neighbour, in another block, comes as
 * asynchronous stores that count their bytes in there. An SM moves only some 20 bytes a clock that way, so a near
 * neighbour makes plain stores, and then each of its lanes arrives at the barrier. */
#ifndef KLAB_WAVE_CLUSTER_EXCHANGE_CUH
#define KLAB_WAVE_CLUSTER_EXCHANGE_CUH

#include "kernels/common/warp.cuh"

/* st.async came with CUDA 12.1. */
#define WAVE_HAS_ASYNC_STORES (__CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 1)

/* Rows are indexed [turn][pair of columns][lane]. */
template <int Columns>
struct Halo {
    double2 from_above[2][Columns / 2][WARP], from_below[2][Columns / 2][WARP];
    uint64_t arrived[2];
};

#if __CUDA_ARCH__ >= 900 && WAVE_HAS_ASYNC_STORES
__device__ inline unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

/* The address that `pointer`, which is into this block's shared memory, has in another block of the cluster. */
__device__ inline unsigned address_in_block(const void *pointer, unsigned block) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(block));
    return address;
}

/* This lane's place in one side of a halo, anywhere in the cluster. */
template <int Columns>
struct Destination {
    bool is_near;
    unsigned rows, barriers;

    __device__ Destination(Halo<Columns> *halos, int band, bool from_above) {
        const unsigned warps = blockDim.x / WARP, block = band / warps;
        Halo<Columns> &halo = halos[band % warps];
        const double2 *place = &(from_above ? halo.from_above : halo.from_below)[0][0][threadIdx.x % WARP];
        is_near = block == blockIdx.x;
        rows = is_near ? shared_address(place) : address_in_block(place, block);
        barriers = is_near ? shared_address(halo.arrived) : address_in_block(halo.arrived, block);
    }

    __device__ void send_near(int turn, const double *values) const {
#pragma unroll
        for (int pair = 0; pair < Columns / 2; pair++)
            asm volatile("st.shared.v2.f64 [%0], {%1, %2};"
                         :
                         : "r"(place(turn, pair)), "d"(values[2 * pair]), "d"(values[2 * pair + 1])
                         : "memory");
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(barrier(turn)) : "memory");
    }

    __device__ void send_far(int turn, const double *values) const {
#pragma unroll
        for (int pair = 0; pair < Columns / 2; pair++)
            asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f64 [%0], {%1, %2}, [%3];"
                         :
                         : "r"(place(turn, pair)), "d"(values[2 * pair]), "d"(values[2 * pair + 1]), "r"(barrier(turn))
                         : "memory");
    }

  private:
    __device__ unsigned place(int turn, int pair) const {
        return rows + (turn * Columns / 2 + pair) * WARP * sizeof(double2);
    }

    __device__ unsigned barrier(int turn) const {
        return barriers + turn * sizeof(uint64_t);
    }
};

/* A warp's halo and its two neighbours'. The cluster must synchronise between making these and using any. */
template <int Columns>
struct Routes {
    Halo<Columns> &own;
    Destination<Columns> up, down;

    /* A barrier waits for the lanes of each near neighbour, and for its own warp to announce any far one's bytes. */
    __device__ Routes(Halo<Columns> *halos, int band, int bands)
        : own(halos[warp_uniform(threadIdx.x / WARP)]), up(halos, max(band - 1, 0), band == 0),
          down(halos, min(band + 1, bands - 1), band + 1 < bands) {
        const unsigned near = up.is_near + down.is_near, arrivals = near * WARP + (near < 2);
        if (threadIdx.x % WARP < 2)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                         :
                         : "r"(shared_address(&own.arrived[threadIdx.x % WARP])), "r"(arrivals)
                         : "memory");
        asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
    }
};

template <int Columns, bool UpIsNear, bool DownIsNear>
struct ClusterExchange {
    static constexpr unsigned FAR_BYTES = (2 - UpIsNear - DownIsNear) * Columns * WARP * sizeof(double);

    const Routes<Columns> &routes;
    unsigned phase = 0; /* Each barrier completes every other step, and flips its phase when it does. */

    /* Far rows go first, since they take longest. */
    __device__ void post(int turn, const double *first_row, const double *last_row) const {
        if (!DownIsNear)
            routes.down.send_far(turn, last_row);
        if (!UpIsNear)
            routes.up.send_far(turn, first_row);
        if (UpIsNear)
            routes.up.send_near(turn, first_row);
        if (DownIsNear)
            routes.down.send_near(turn, last_row);
        if (FAR_BYTES > 0)
            asm volatile("{ .reg .pred first; setp.eq.u32 first, %2, 0;\n"
                         "@first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1; }"
                         :
                         : "r"(shared_address(&routes.own.arrived[turn])), "r"(FAR_BYTES), "r"(threadIdx.x % WARP)
                         : "memory");
    }

    __device__ void collect(int turn, double *from_above, double *from_below) {
        for (unsigned done = 0; !done;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                         : "=r"(done)
                         : "r"(shared_address(&routes.own.arrived[turn])), "r"(phase)
                         : "memory");
        phase ^= turn;
        read_row(routes.own.from_above[turn], from_above);
        read_row(routes.own.from_below[turn], from_below);
    }

  private:
    static __device__ void read_row(const double2 (&row)[Columns / 2][WARP], double *values) {
#pragma unroll
        for (int pair = 0; pair < Columns / 2; pair++) {
            const double2 both = row[pair][threadIdx.x % WARP];
            values[2 * pair] = both.x, values[2 * pair + 1] = both.y;
        }
    }
};

/* Calls use(exchange) with the kind for this warp's neighbours. Each so has a loop of steps to itself, with no branch
 * on the way from one step to the next. */
template <int Columns, typename Use>
__device__ void with_exchange(const Routes<Columns> &routes, Use use) {
    enum { DOWN = 1, UP = 2 };
    const int near = warp_uniform(routes.up.is_near * UP + routes.down.is_near * DOWN);
    if (near == UP + DOWN)
        use(ClusterExchange<Columns, true, true>{routes});
    else if (near == UP)
        use(ClusterExchange<Columns, true, false>{routes});
    else if (near == DOWN)
        use(ClusterExchange<Columns, false, true>{routes});
    else
        use(ClusterExchange<Columns, false, false>{routes});
}
#endif

#endif
