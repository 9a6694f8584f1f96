/* C = A B^T in BF16 on the tensor cores, with sums in FP32. A is m x k, B is n x k and C is m x n, all row-major, as in
 * a linear layer. m and n may be anything. k is a multiple of 8, so that rows are made of 16-byte chunks.
 *
 * A block computes one tile of C. It walks along k in steps, and each of its warps keeps 64 x WarpN sums in registers:
 *
 *     global memory --cp.async--> a ring of stages in shared memory --ldmatrix--> registers --mma--> sums
 *
 * While the warps multiply one stage, the copies into the others are under way. */
#ifndef GEMM_PRODUCT_CUH
#define GEMM_PRODUCT_CUH

#include "instructions.cuh"

constexpr int WARP_M = 64;
constexpr int CHUNK = 8;      /* Elements in 16 bytes. */
constexpr int BAND_TILES = 8; /* See `place_tile`. */

/* One stage's part of A or of B: `Rows` rows of TileK elements. */
template <int Rows, int TileK, int Threads>
struct panel {
    static constexpr int CHUNKS = TileK / CHUNK; /* In a row. */
    static_assert(CHUNKS == 4 || CHUNKS == 8, "a row is half of the 32 banks wide, or all of them");
    static_assert(Rows * CHUNKS % Threads == 0, "every thread copies equally many chunks");

    uint4 chunks[Rows * CHUNKS];

    /* ldmatrix reads the same chunk of eight rows at once. Stored plainly, those would share their banks. So each 128
     * bytes have their chunks in another order, which spreads any eight over all banks, and keeps a row together. */
    __device__ uint4 *at(int row, int chunk) {
        return &chunks[row * CHUNKS + (chunk ^ (row * CHUNKS / 8 % CHUNKS))];
    }

    /* From the matrix's element (top, left) on. What lies outside the matrix becomes zeros, which add nothing. */
    __device__ void start_filling(const __nv_bfloat16 *matrix, int rows, int k, int top, int left) {
        const int chunk = threadIdx.x % CHUNKS, column = left + chunk * CHUNK;
#pragma unroll
        for (int pass = 0; pass < Rows * CHUNKS / Threads; pass++) {
            const int row = pass * (Threads / CHUNKS) + threadIdx.x / CHUNKS;
            const bool inside = top + row < rows && column < k;
            start_copy(at(row, chunk), inside ? matrix + size_t(top + row) * k + column : matrix, inside);
        }
    }

    /* The 16 x 16 elements from (top, left) on, as four matrices: upper left, lower left, upper right, lower right. */
    __device__ void load_square(unsigned (&square)[4], int top, int left) {
        const int lane = threadIdx.x % 32;
        load_matrices(square, at(top + lane % 16, left / CHUNK + lane / 16));
    }
};

template <int TileM, int TileN, int TileK, int WarpN, int Stages>
struct tiling {
    static_assert(TileM % WARP_M == 0 && TileN % WarpN == 0 && WarpN % 16 == 0, "whole warps cover a tile");
    static_assert(Stages >= 2, "one stage is filled while another is multiplied");
    static constexpr int TILE_ROWS = TileM, TILE_COLUMNS = TileN, STEP = TileK, WARP_COLUMNS = WarpN, RING = Stages;
    static constexpr int THREADS = 32 * (TileM / WARP_M) * (TileN / WarpN);

    struct stage {
        panel<TileM, TileK, THREADS> a;
        panel<TileN, TileK, THREADS> b;
    };
    static constexpr size_t SHARED_BYTES = Stages * sizeof(stage);

    static unsigned blocks(int m, int n) {
        return unsigned((m + TileM - 1) / TileM) * unsigned((n + TileN - 1) / TileN);
    }
};

/* This block's tile, as (column, row). Blocks go down a band of a few tiles before they move right, so that those that
 * run together need few rows of both A and B, and find them in L2. */
__device__ inline int2 place_tile(int tile_rows, int tile_columns) {
    const int per_band = BAND_TILES * tile_columns, top = blockIdx.x / per_band * BAND_TILES;
    const int height = min(BAND_TILES, tile_rows - top), within = blockIdx.x % per_band;
    return make_int2(within / height, top + within % height);
}

/* Two neighbours in a row, from an even column on. Where n is odd, they may not be aligned as a pair. */
__device__ inline void store_pair(__nv_bfloat16 *c, int m, int n, int row, int column, float first, float second) {
    if (row >= m || column >= n)
        return;
    __nv_bfloat16 *const to = c + size_t(row) * n + column;
    const __nv_bfloat162 pair = __floats2bfloat162_rn(first, second);
    if (n % 2 == 0) {
        *reinterpret_cast<__nv_bfloat162 *>(to) = pair;
        return;
    }
    to[0] = pair.x;
    if (column + 1 < n)
        to[1] = pair.y;
}

template <typename Tiling>
__device__ inline void multiply_tile(const __nv_bfloat16 *a, const __nv_bfloat16 *b, __nv_bfloat16 *c, int m, int n,
                                     int k, typename Tiling::stage *ring) {
    constexpr int ROWS = Tiling::TILE_ROWS, COLUMNS = Tiling::TILE_COLUMNS, STEP = Tiling::STEP, RING = Tiling::RING;
    constexpr int DOWN = WARP_M / 16, ACROSS = Tiling::WARP_COLUMNS / 16; /* A warp's squares of 16 x 16. */
    const int2 tile = place_tile((m + ROWS - 1) / ROWS, (n + COLUMNS - 1) / COLUMNS);
    const int top = tile.y * ROWS, left = tile.x * COLUMNS, steps = (k + STEP - 1) / STEP;
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int warp_top = warp % (ROWS / WARP_M) * WARP_M, warp_left = warp / (ROWS / WARP_M) * Tiling::WARP_COLUMNS;

    /* Every step has a group, even past the end, so that counting groups tells which step has arrived. */
    const auto start_step = [&](int step) {
        if (step < steps) {
            ring[step % RING].a.start_filling(a, m, k, top, step * STEP);
            ring[step % RING].b.start_filling(b, n, k, left, step * STEP);
        }
        end_group();
    };

    /* 1. Fill all stages but one. */
    for (int step = 0; step < RING - 1; step++)
        start_step(step);

    float sums[DOWN][2 * ACROSS][4] = {};
    for (int step = 0; step < steps; step++) {
        /* 2. After the barrier, this step's stage is whole, and all warps have left the last one, which is refilled. */
        await_groups<RING - 2>();
        __syncthreads();
        start_step(step + RING - 1);

        /* 3. Multiply, 16 along k at a time. A square of B serves as two halves of eight rows. */
        auto &stage = ring[step % RING];
#pragma unroll
        for (int depth = 0; depth < STEP; depth += 16) {
            unsigned of_a[DOWN][4], of_b[ACROSS][4];
#pragma unroll
            for (int i = 0; i < DOWN; i++)
                stage.a.load_square(of_a[i], warp_top + 16 * i, depth);
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                stage.b.load_square(of_b[j], warp_left + 16 * j, depth);
#pragma unroll
            for (int i = 0; i < DOWN; i++)
#pragma unroll
                for (int j = 0; j < 2 * ACROSS; j++)
                    multiply_add(sums[i][j], of_a[i], of_b[j / 2][j % 2], of_b[j / 2][j % 2 + 2]);
        }
    }

    /* 4. Round the sums, and store them. */
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
#pragma unroll
        for (int j = 0; j < 2 * ACROSS; j++) {
            const int row = top + warp_top + 16 * i + lane / 4, column = left + warp_left + 8 * j + 2 * (lane % 4);
            store_pair(c, m, n, row, column, sums[i][j][0], sums[i][j][1]);
            store_pair(c, m, n, row + 8, column, sums[i][j][2], sums[i][j][3]);
        }
    }
}

/* It takes Tiling::blocks(m, n) blocks of Tiling::THREADS, with Tiling::SHARED_BYTES. */
template <typename Tiling>
__global__ void __launch_bounds__(Tiling::THREADS)
    product(const __nv_bfloat16 *a, const __nv_bfloat16 *b, __nv_bfloat16 *c, int m, int n, int k) {
#if __CUDA_ARCH__ >= 800
    extern __shared__ uint4 memory[];
    multiply_tile<Tiling>(a, b, c, m, n, k, reinterpret_cast<typename Tiling::stage *>(memory));
#else
    __trap();
#endif
}

#endif
