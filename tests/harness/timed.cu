/* Calls whose least time is known, for the timers and the flush. Each adds 1 to its input. */
#include <unistd.h>

#include <klab/klab.h>

enum { VALUES = 1 << 12, BYTES = VALUES * sizeof(int), SPIN_NS = 200000, HOST_DELAY_US = 20000, DYNAMIC_BYTES = 4096 };

struct problem {
    size_t n;
};

static __device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __global__ void increment(const int *x, int *y, unsigned spin_ns) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= VALUES)
        return;
    for (const unsigned long long end = nanoseconds() + spin_ns; nanoseconds() < end;)
        continue;
    y[i] = static_cast<int>(x[i] + 1u);
}

static klab_status launch(const klab_call *call, cudaStream_t stream, unsigned spin_ns,
                          unsigned blocks = VALUES / 256) {
    increment<<<blocks, 256, DYNAMIC_BYTES, stream>>>(static_cast<const int *>(call->buffers[0]),
                                                      static_cast<int *>(call->buffers[1]), spin_ns);
    return klab_ok();
}

static klab_status once(const klab_call *call) {
    return launch(call, call->stream, SPIN_NS);
}

static klab_status in_two(const klab_call *call) {
    once(call);
    return once(call);
}

static klab_status many_blocks(const klab_call *call) {
    return launch(call, call->stream, SPIN_NS, 1 << 16);
}

/* The blocking kernel runs all that time. */
static klab_status late(const klab_call *call) {
    usleep(HOST_DELAY_US);
    return once(call);
}

static klab_status open_stream(klab_call *call) {
    return klab_from_cuda(
        cudaStreamCreateWithFlags(reinterpret_cast<cudaStream_t *>(&call->state), cudaStreamNonBlocking));
}

static void close_stream(klab_call *call) {
    cudaStreamDestroy(static_cast<cudaStream_t>(call->state));
}

static klab_status elsewhere(const klab_call *call) {
    return launch(call, static_cast<cudaStream_t>(call->state), SPIN_NS);
}

static klab_status set_window(const klab_call *call, size_t bytes) {
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow = {call->buffers[0], bytes, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    return klab_from_cuda(cudaStreamSetAttribute(call->stream, cudaStreamAttributeAccessPolicyWindow, &value));
}

static klab_status open_window(klab_call *call) {
    if (call->device->arch < 80)
        return KLAB_FAIL(KLAB_REFUSED, "this card has no persisting lines");
    KLAB_TRY(klab_from_cuda(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 20)));
    return set_window(call, BYTES);
}

static void close_window(klab_call *call) {
    set_window(call, 0);
}

/* It is wrong if the flush has taken its window or its room. */
static klab_status in_window(const klab_call *call) {
    cudaStreamAttrValue value = {};
    size_t room = 0;
    cudaStreamGetAttribute(call->stream, cudaStreamAttributeAccessPolicyWindow, &value);
    cudaDeviceGetLimit(&room, cudaLimitPersistingL2CacheSize);
    return value.accessPolicyWindow.num_bytes >= BYTES && room > 0 ? once(call) : klab_ok();
}

static klab_status describe(const void *, klab_work *work) {
    klab_declare(work, "x", KLAB_IN, KLAB_I32, VALUES);
    klab_declare(work, "y", KLAB_OUT, KLAB_I32, VALUES);
    return klab_ok();
}

static klab_status reference(const klab_call *call) {
    for (size_t i = 0; i < VALUES; i++)
        static_cast<int *>(call->buffers[1])[i] = static_cast<int>(static_cast<const int *>(call->buffers[0])[i] + 1u);
    return klab_ok();
}

static klab_status copy_reference(const klab_call *call) {
    for (size_t i = 0; i < VALUES; i++)
        static_cast<int *>(call->buffers[1])[i] = static_cast<const int *>(call->buffers[0])[i];
    return klab_ok();
}

static klab_status copy(const klab_call *call) {
    return klab_from_cuda(
        cudaMemcpyAsync(call->buffers[1], call->buffers[0], BYTES, cudaMemcpyDeviceToDevice, call->stream));
}

static const klab_variant VARIANTS[] = {
    {.name = "named", .run = once, .blocks = "256", .kernel = (void *)increment},
    {.name = "found", .run = once, .finds_kernels = true},
    {.name = "in-two", .run = in_two},
    {.name = "many-blocks", .run = many_blocks},
    {.name = "late", .run = late},
    {.name = "own-stream", .run = elsewhere, .open = open_stream, .close = close_stream, .has_own_streams = true},
    {.name = "window", .run = in_window, .open = open_window, .close = close_window},
    {.name = "copy", .run = copy},
};

static const klab_axis AXES[] = {KLAB_INT_AXIS(problem, n, .values = "1"), {}};
static const klab_case SPINS = {.name = "spins",
                                .problem_size = sizeof(problem),
                                .axes = AXES,
                                .describe = describe,
                                .reference = reference,
                                .variants = KLAB_VARIANTS(&VARIANTS[0], &VARIANTS[1], &VARIANTS[2], &VARIANTS[3],
                                                          &VARIANTS[4], &VARIANTS[5], &VARIANTS[6])};
static const klab_case COPIES = {.name = "copies",
                                 .problem_size = sizeof(problem),
                                 .axes = AXES,
                                 .describe = describe,
                                 .reference = copy_reference,
                                 .variants = KLAB_VARIANTS(&VARIANTS[7])};

KLAB_MODULE(&SPINS, &COPIES);
