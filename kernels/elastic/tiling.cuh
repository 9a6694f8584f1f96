/* How the blocks of one launch share out many passes, and wait for each other.
 *
 * A block takes one tile, a band of a strip, through one pass. It needs what the pass before wrote in that tile and in
 * the eight around it, so every block reports how far down it has written. Blocks draw their tiles in order, pass by
 * pass, and therefore only wait for ones that have started. No pass waits for the whole of the one before it.
 *
 * Passes write to two copies of the motion in turn. A block overwrites a row only after it has read the row a whole
 * halo further down, and the neighbours that wrote up to there had read the old row before. */
#ifndef KLAB_ELASTIC_TILING_CUH
#define KLAB_ELASTIC_TILING_CUH

#include "base/device/launch.cuh"

/* For a value that all lanes have. A reduction leaves it in a uniform register, which spares the others. */
__device__ inline int in_uniform_register(int value) {
#if __CUDA_ARCH__ >= 800
    value = __reduce_max_sync(FULL_WARP, value);
#endif
    return value;
}

struct Tiling {
    int strips, bands;
    int band_rows, rows; /* A band is at least as tall as the halo, unless it is the last. */
    int *progress;       /* All zero at first: the tiles drawn, and then the row that each has written up to. */
};

struct Tile {
    int pass, band, strip;

    /* For a whole block. */
    __device__ static Tile draw(const Tiling &tiling, int &shared_ticket) {
        if (threadIdx.x == 0)
            shared_ticket = atomicAdd(tiling.progress, 1);
        __syncthreads();
        const int ticket = shared_ticket, line = ticket / tiling.strips;
        return {in_uniform_register(line / tiling.bands), in_uniform_register(line % tiling.bands),
                in_uniform_register(ticket % tiling.strips)};
    }

    __device__ int first_row(const Tiling &tiling) const {
        return band * tiling.band_rows;
    }

    __device__ int end_row(const Tiling &tiling) const {
        return first_row(tiling) + min(tiling.band_rows, tiling.rows - first_row(tiling));
    }

    __device__ int *progress(const Tiling &tiling) const {
        return tiling.progress + 1 + (pass * tiling.bands + band) * tiling.strips + strip;
    }
};

/* A block's ties to the others. They are in shared memory because the turns between their uses need every register. */
class Ties {
  public:
    /* For the whole warp that will call `await_input`. */
    __device__ void tie(const Tiling &tiling, const Tile &tile) {
        const int lane = threadIdx.x % WARP;
        const Tile other = {tile.pass - 1, tile.band + lane / 3 - 1, tile.strip + lane % 3 - 1};
        const bool exists = lane < 9 && other.pass >= 0 && unsigned(other.band) < unsigned(tiling.bands) &&
                            unsigned(other.strip) < unsigned(tiling.strips);
        sources[lane] =
            exists ? Source{other.progress(tiling), other.first_row(tiling), other.end_row(tiling)} : Source{};
        if (lane == 0)
            own = tile.progress(tiling);
    }

    /* Until the tile's input is there, up to row `end`. */
    __device__ void await_input(int end) const {
        const Source source = sources[threadIdx.x % WARP];
        const int enough = source.first_row < end ? min(end, source.end_row) : 0;
        int written = 0;
        do {
            if (written < enough)
                asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(written) : "l"(source.progress) : "memory");
        } while (__any_sync(FULL_WARP, written < enough));
        __syncwarp();
    }

    /* For one thread, which has seen the stores up to row `end`. */
    __device__ void report(int end) const {
        asm volatile("st.release.gpu.global.s32 [%0], %1;" : : "l"(own), "r"(end) : "memory");
    }

  private:
    struct Source {
        const int *progress;
        int first_row, end_row;
    } sources[WARP];
    int *own;
};

#endif
