/* The CPU's ceilings, on all threads. */
#include "base/device/cpu_tuning.h"
#include "harness/ceilings/ceilings.h"

#define CPU_VARIANT(variant_name, run_function, variant_idea)                                                          \
    { .name = (variant_name), .backend = KLAB_CPU, .run = (run_function), .idea = (variant_idea) }

/* Defines `name`, a run function that gives each thread its share of the values through name_part. */
#define THREADED_RUN(name)                                                                                             \
    static klab_status name(const klab_call *call) {                                                                   \
        klab_for_parts(call, ceiling_problem_of(call).n, ceiling_problem_of(call).rounds + 1, name##_part);            \
        return klab_ok();                                                                                              \
    }

static void copy_memcpy_part(const klab_call *call, size_t begin, size_t end) {
    if (end > begin)
        memcpy((uint64_t *)call->buffers[CEILING_OUT] + begin, (const uint64_t *)call->buffers[CEILING_IN] + begin,
               8 * (end - begin));
}
THREADED_RUN(copy_memcpy)

KLAB_CLONED static void copy_stream_part(const klab_call *call, size_t begin, size_t end) {
    klab_stream_out((uint64_t *)call->buffers[CEILING_OUT] + begin, (const uint64_t *)call->buffers[CEILING_IN] + begin,
                    end - begin);
    klab_stream_fence();
}
THREADED_RUN(copy_stream)

/* Four places at once: one stream alone does not keep a core's prefetchers busy. */
KLAB_INLINE uint64_t sum_of(const uint64_t *in, size_t count) {
    const size_t quarter = count / 4;
    uint64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < quarter; i++)
        sum += in[i] + in[quarter + i] + in[2 * quarter + i] + in[3 * quarter + i];
    for (size_t i = 4 * quarter; i < count; i++)
        sum += in[i];
    return sum;
}

KLAB_CLONED static void read_part(const klab_call *call, size_t begin, size_t end) {
    const uint64_t sum = sum_of((const uint64_t *)call->buffers[CEILING_IN] + begin, end - begin);
    __atomic_fetch_add((uint64_t *)call->buffers[CEILING_OUT], sum, __ATOMIC_RELAXED);
}

static klab_status read_sum(const klab_call *call) {
    *(uint64_t *)call->buffers[CEILING_OUT] = 0;
    klab_for_parts(call, ceiling_problem_of(call).n, 1, read_part);
    return klab_ok();
}

/* The threads share the rounds, and each reads the whole buffer from its own core's L2. */
KLAB_CLONED static void l2_part(const klab_call *call, size_t begin, size_t end) {
    uint64_t sum = 0;
    for (size_t round = begin; round < end; round++) {
        sum += sum_of(call->buffers[CEILING_IN], ceiling_problem_of(call).n);
        __asm__ volatile("" ::: "memory"); /* Or the compiler may multiply one round's sum. */
    }
    __atomic_fetch_add((uint64_t *)call->buffers[CEILING_OUT], sum, __ATOMIC_RELAXED);
}

static klab_status l2_sum(const klab_call *call) {
    *(uint64_t *)call->buffers[CEILING_OUT] = 0;
    klab_for_parts(call, ceiling_problem_of(call).rounds, ceiling_problem_of(call).n, l2_part);
    return klab_ok();
}

KLAB_CLONED static void write_plain_part(const klab_call *call, size_t begin, size_t end) {
    const uint64_t word = *(const uint64_t *)call->buffers[CEILING_IN];
    uint64_t *out = call->buffers[CEILING_OUT];
    for (size_t i = begin; i < end; i++)
        out[i] = word;
}
THREADED_RUN(write_plain)

KLAB_CLONED static void write_stream_part(const klab_call *call, size_t begin, size_t end) {
    enum { TILE = 512 };
    uint64_t tile[TILE];
    for (size_t i = 0; i < TILE; i++)
        tile[i] = *(const uint64_t *)call->buffers[CEILING_IN];
    for (size_t at = begin; at < end; at += TILE - at % TILE)
        klab_stream_out((uint64_t *)call->buffers[CEILING_OUT] + at, tile, klab_min(end - at, TILE - at % TILE));
    klab_stream_fence();
}
THREADED_RUN(write_stream)

static klab_status count_calls(const klab_call *call) {
    for (size_t i = 0; i < ceiling_problem_of(call).n; i++)
        ++*(volatile uint64_t *)call->buffers[0];
    return klab_ok();
}

/* Twelve independent vectors hide the latency of two FMA units, and still fit in the registers. `bytes` is the vector's
 * width, so the variant that matches the machine wins. */
#define ARITHMETIC_RUN(name, type, bytes)                                                                              \
    KLAB_CLONED static void name##_part(const klab_call *call, size_t begin, size_t end) {                             \
        typedef type vector __attribute__((vector_size(bytes)));                                                       \
        enum { CHAINS = 12, VALUES = CHAINS * sizeof(vector) / sizeof(type) };                                         \
        const ceiling_problem problem = ceiling_problem_of(call);                                                      \
        const type keep = (type)ceiling_keep(problem);                                                                 \
        for (size_t at = begin; at < end; at += VALUES) {                                                              \
            const size_t used = klab_min(VALUES, end - at) * sizeof(type);                                             \
            vector staged[CHAINS] = {0};                                                                               \
            vector x[CHAINS];                                                                                          \
            memcpy(staged, (const char *)call->buffers[CEILING_IN] + at * sizeof(type), used);                         \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) x[i] = staged[i];                                \
            for (size_t round = 0; round < problem.rounds; round++)                                                    \
                _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) x[i] = keep * x[i] + (1 - keep);             \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) staged[i] = x[i];                                \
            memcpy((char *)call->buffers[CEILING_OUT] + at * sizeof(type), staged, used);                              \
        }                                                                                                              \
    }                                                                                                                  \
    THREADED_RUN(name)

ARITHMETIC_RUN(fp64_narrow, double, 32)
ARITHMETIC_RUN(fp64_wide, double, 64)
ARITHMETIC_RUN(fp32_narrow, float, 32)
ARITHMETIC_RUN(fp32_wide, float, 64)

/* Emulating the wide vectors would be ten times slower, and hold up every run. */
static bool has_wide_vectors(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

static klab_status fp64_widest(const klab_call *call) {
    return has_wide_vectors() ? fp64_wide(call) : fp64_narrow(call);
}

static klab_status fp32_widest(const klab_call *call) {
    return has_wide_vectors() ? fp32_wide(call) : fp32_narrow(call);
}

const klab_variant ceiling_copy_cpu_memcpy = CPU_VARIANT("memcpy", copy_memcpy, "the C library's copy");
const klab_variant ceiling_copy_cpu_stream = CPU_VARIANT("stream", copy_stream, "stores that bypass the cache");
const klab_variant ceiling_read_cpu = CPU_VARIANT("sum", read_sum, "a sum of four streams a thread");
const klab_variant ceiling_l2_cpu =
    CPU_VARIANT("sum", l2_sum, "each thread sums the whole buffer, in its share of rounds");
const klab_variant ceiling_write_cpu_plain = CPU_VARIANT("plain", write_plain, "ordinary stores");
const klab_variant ceiling_write_cpu_stream = CPU_VARIANT("stream", write_stream, "stores that bypass the cache");
const klab_variant ceiling_launch_cpu = CPU_VARIANT("call", count_calls, "a function that wakes no thread");
const klab_variant ceiling_fp64_cpu_narrow = CPU_VARIANT("fma256", fp64_narrow, "256-bit vectors");
const klab_variant ceiling_fp64_cpu_wide =
    CPU_VARIANT("fma512", fp64_widest, "512-bit vectors, or 256 where there are none");
const klab_variant ceiling_fp32_cpu_narrow = CPU_VARIANT("fma256", fp32_narrow, "256-bit vectors");
const klab_variant ceiling_fp32_cpu_wide =
    CPU_VARIANT("fma512", fp32_widest, "512-bit vectors, or 256 where there are none");
