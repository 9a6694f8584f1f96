/* The GPU's bandwidths. */
#include "harness/ceilings/launches.cuh"

namespace {

/* ---- copy ---- */

__global__ void ceiling_copy(const uint64_t *__restrict__ in, uint64_t *__restrict__ out, size_t n) {
    const size_t i = 2 * thread_in_line();
    if (i + 1 < n)
        *reinterpret_cast<ulonglong2 *>(out + i) = *reinterpret_cast<const ulonglong2 *>(in + i);
    else if (i < n)
        out[i] = in[i];
}

auto copy_launch(const klab_call *call) {
    return make_launch("ceiling_copy", ceiling_copy, grid_for(call, 2), call->block);
}

klab_status copy_run(const klab_call *call) {
    return copy_launch(call).start(call->stream, buffer_of<uint64_t>(call, CEILING_IN),
                                   buffer_of<uint64_t>(call, CEILING_OUT), ceiling_problem_of(call).n);
}

klab_status copy_between(const klab_call *call, void *to, const void *from) {
    return klab_copy(KLAB_CUDA, to, from, 8 * ceiling_problem_of(call).n, call->stream);
}

klab_status memcpy_run(const klab_call *call) {
    return copy_between(call, call->buffers[CEILING_OUT], call->buffers[CEILING_IN]);
}

/* ---- read and L2 ----
 *
 * A tile is what a block fetches with four 16-byte loads a thread. From memory, each block sums one tile. From L2 it
 * sums several, with loads that pass by L1. Each block leaves its sum in the scratch, since atomics on one total would
 * set the pace. Those few sums are added up after the timed call, which has read every byte that the rate counts. */

constexpr unsigned LOADS = 4, L2_TILES = 16;

/* The sum over the block, in its first thread. */
__device__ uint64_t block_sum(uint64_t sum) {
    __shared__ uint64_t of_warps[WARP];
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(FULL_WARP, sum, distance);
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x == 0)
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
            sum += of_warps[warp];
    return sum;
}

template <bool PassesL1>
__device__ uint64_t thread_sum(const uint64_t *__restrict__ in, size_t n, size_t tile) {
    const auto pairs = reinterpret_cast<const ulonglong2 *>(in);
    const size_t first = tile * blockDim.x * LOADS + threadIdx.x;
    ulonglong2 values[LOADS];
#pragma unroll
    for (unsigned i = 0; i < LOADS; i++) {
        const size_t pair = first + i * blockDim.x;
        values[i] = pair >= n / 2 ? ulonglong2{0, 0} : PassesL1 ? __ldcg(pairs + pair) : pairs[pair];
    }
    uint64_t sum = first == 0 && n % 2 ? in[n - 1] : 0;
#pragma unroll
    for (unsigned i = 0; i < LOADS; i++)
        sum += values[i].x + values[i].y;
    return sum;
}

__global__ void ceiling_read(const uint64_t *__restrict__ in, uint64_t *__restrict__ sums, size_t n) {
    const uint64_t sum = block_sum(thread_sum<false>(in, n, blockIdx.x));
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

/* `visits` is the buffer's tiles times the rounds. */
__global__ void ceiling_l2(const uint64_t *in, uint64_t *sums, size_t n, unsigned tiles, unsigned visits) {
    uint64_t sum = 0;
#pragma unroll 1
    for (unsigned visit = blockIdx.x; visit < visits; visit += gridDim.x)
        sum += thread_sum<true>(in, n, visit % tiles);
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

/* One block. */
__global__ void ceiling_total(const uint64_t *sums, uint64_t *total, size_t count) {
    uint64_t sum = 0;
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        sum += sums[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *total = sum;
}

size_t tiles_of(const klab_call *call) {
    return grid_for(call, 2 * LOADS).x;
}

size_t visits_of(const klab_call *call) {
    return klab_product(tiles_of(call), ceiling_problem_of(call).rounds);
}

auto read_launch(const klab_call *call) {
    return make_launch("ceiling_read", ceiling_read, line_of(tiles_of(call)), call->block);
}

auto l2_launch(const klab_call *call) {
    return make_launch("ceiling_l2", ceiling_l2, line_of(klab_max(1, klab_divide_up(visits_of(call), L2_TILES))),
                       call->block);
}

template <auto LaunchOf>
klab_status sum_plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(plan_of<LaunchOf>(call, plan));
    if (visits_of(call) > MAX_GRID_X)
        return KLAB_FAIL(KLAB_REFUSED, "takes up to 2^31 tiles in all its rounds");
    plan->scratch_bytes = sizeof(uint64_t) * LaunchOf(call).launch.grid.x;
    return klab_ok();
}

template <auto LaunchOf>
klab_status sum_unpack(const klab_call *call) {
    return make_launch("ceiling_total", ceiling_total, line_of(1), line_of(1024))
        .start(call->stream, static_cast<const uint64_t *>(call->scratch), buffer_of<uint64_t>(call, CEILING_OUT),
               LaunchOf(call).launch.grid.x);
}

klab_status read_run(const klab_call *call) {
    return read_launch(call).start(call->stream, buffer_of<uint64_t>(call, CEILING_IN),
                                   static_cast<uint64_t *>(call->scratch), ceiling_problem_of(call).n);
}

klab_status l2_run(const klab_call *call) {
    return l2_launch(call).start(call->stream, buffer_of<uint64_t>(call, CEILING_IN),
                                 static_cast<uint64_t *>(call->scratch), ceiling_problem_of(call).n, tiles_of(call),
                                 visits_of(call));
}

/* ---- write ---- */

constexpr unsigned STORES = 4;

__global__ void ceiling_write(const uint64_t *__restrict__ word, uint64_t *__restrict__ out, size_t n) {
    const size_t first = size_t{blockIdx.x} * blockDim.x * STORES + threadIdx.x;
    const ulonglong2 value = {*word, *word};
#pragma unroll
    for (unsigned i = 0; i < STORES; i++)
        if (first + i * blockDim.x < n / 2)
            reinterpret_cast<ulonglong2 *>(out)[first + i * blockDim.x] = value;
    if (first == 0 && n % 2)
        out[n - 1] = value.x;
}

auto write_launch(const klab_call *call) {
    return make_launch("ceiling_write", ceiling_write, grid_for(call, 2 * STORES), call->block);
}

klab_status write_run(const klab_call *call) {
    return write_launch(call).start(call->stream, buffer_of<uint64_t>(call, CEILING_IN),
                                    buffer_of<uint64_t>(call, CEILING_OUT), ceiling_problem_of(call).n);
}

/* ---- transfer ---- */

klab_status transfer_open(klab_call *call) {
    return klab_cuda_status(cudaMallocHost(&call->state, 8 * ceiling_problem_of(call).n), "pinning host memory");
}

void transfer_close(klab_call *call) {
    cudaFreeHost(call->state);
}

klab_status transfer_run(const klab_call *call) {
    return copy_between(call, call->state, call->buffers[CEILING_IN]);
}

klab_status transfer_unpack(const klab_call *call) {
    return copy_between(call, call->buffers[CEILING_OUT], call->state);
}

} // namespace

const klab_variant ceiling_copy_cuda_kernel = {
    .name = "kernel",
    .backend = KLAB_CUDA,
    .run = copy_run,
    .blocks = "256",
    .idea = "16 bytes a thread",
    .plan = plan_of<copy_launch>,
};

const klab_variant ceiling_copy_cuda_memcpy = {
    .name = "memcpy",
    .backend = KLAB_CUDA,
    .run = memcpy_run,
    .idea = "cudaMemcpyAsync",
};

const klab_variant ceiling_read_cuda = {
    .name = "sum",
    .backend = KLAB_CUDA,
    .run = read_run,
    .blocks = "256,512",
    .idea = "a sum, with a tile of four 16-byte loads a thread for each block",
    .plan = sum_plan<read_launch>,
    .unpack = sum_unpack<read_launch>,
};

const klab_variant ceiling_l2_cuda = {
    .name = "sum",
    .backend = KLAB_CUDA,
    .run = l2_run,
    .blocks = "256,512",
    .idea = "a sum, with 16-byte loads that pass by L1",
    .plan = sum_plan<l2_launch>,
    .unpack = sum_unpack<l2_launch>,
};

const klab_variant ceiling_write_cuda = {
    .name = "kernel",
    .backend = KLAB_CUDA,
    .run = write_run,
    .blocks = "256,512",
    .idea = "four 16-byte stores a thread",
    .plan = plan_of<write_launch>,
};

const klab_variant ceiling_transfer_cuda = {
    .name = "pinned",
    .backend = KLAB_CUDA,
    .run = transfer_run,
    .idea = "cudaMemcpyAsync to pinned memory",
    .open = transfer_open,
    .close = transfer_close,
    .unpack = transfer_unpack,
};
