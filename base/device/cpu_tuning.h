/* Helpers for tuned CPU code: instruction sets picked at run time, and stores that bypass the cache. */
#ifndef KLAB_BASE_CPU_TUNING_H
#define KLAB_BASE_CPU_TUNING_H

#include <stdbool.h>
#include <string.h>

#include <klab/variant.h>

#include "base/device/numbers.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* Compiles a function once for each instruction set; the loader picks. Its helpers must be KLAB_INLINE. */
#if !defined(__x86_64__)
#define KLAB_CLONED
#elif __GNUC__ >= 12
#define KLAB_CLONED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KLAB_CLONED __attribute__((target_clones("avx512f", "fma", "default")))
#endif

/* Four doubles side by side, for loops that keep neighbours in registers. */
enum { KLAB_LANES = 4, KLAB_LINE = 2 * KLAB_LANES /* Doubles in a cache line. */ };
typedef double klab_lanes __attribute__((vector_size(KLAB_LANES * sizeof(double))));

/* Values that a streaming loop computes before it writes them out: enough to fill the vector units, few enough that
 * reads and writes stay in flight together. */
enum { KLAB_STREAM_PIECE = 64 };

/* For fewer simple updates than this, waking the team, a few microseconds, would cost more than it saves. */
enum { KLAB_TEAM_UPDATES = 1 << 15 };

/* How many parts to cut `updates` into: one for each thread, or one in all. */
static inline size_t klab_thread_parts(const klab_device *device, size_t updates) {
    return updates >= KLAB_TEAM_UPDATES ? (size_t)device->processors : 1;
}

/* Calls `function` with each number below `threads`, side by side. For one, it stays out of OpenMP, which takes
 * microseconds from a cold cache even to set up a team of one. */
static inline void klab_on_threads(size_t threads, void (*function)(const void *job, size_t thread), const void *job) {
    if (threads == 1) {
        function(job, 0);
        return;
    }
#pragma omp parallel for schedule(static)
    for (size_t thread = 0; thread < threads; thread++)
        function(job, thread);
}

/* Calls `function` on each thread's share of `count` items that take `updates_each`. */
static inline void klab_for_parts(const klab_call *call, size_t count, size_t updates_each,
                                  void (*function)(const klab_call *call, size_t begin, size_t end)) {
    const size_t parts = klab_thread_parts(call->device, klab_product(count, updates_each));
    if (parts == 1) {
        function(call, 0, count);
        return;
    }
#pragma omp parallel for schedule(static)
    for (size_t part = 0; part < parts; part++)
        function(call, klab_share_start(count, parts, part), klab_share_start(count, parts, part + 1));
}

/* The plan of a tuned CPU variant that is the usual choice. The family's others set their costs against its 1. */
static inline klab_status klab_plan_always_chosen(const klab_call *call, klab_plan *plan) {
    (void)call;
    plan->cost = 1;
    return klab_ok();
}

/* The plan of a plain reference, which is chosen where it `is_quicker` than the tuned variants on one thread, and its
 * `updates` are too few for more. */
static inline klab_status klab_plan_reference(const klab_call *call, klab_plan *plan, size_t updates, bool is_quicker) {
    plan->cost = is_quicker && klab_thread_parts(call->device, updates) == 1 ? 0.5 : 0;
    return klab_ok();
}

/* An ordinary store first reads its cache line from memory. That is wasted on an output too large to stay cached. */
static inline bool klab_should_stream(const klab_device *device, size_t output_bytes) {
    return output_bytes > device->cache_bytes / 4;
}

/* How many 8-byte values lie between `to` and the next cache line. Pieces that start there write whole lines. */
KLAB_INLINE size_t klab_values_to_line(const void *to) {
    return (size_t)(-(uintptr_t)to % 64) / 8;
}

/* Copies `count` 8-byte values past the cache. Call klab_stream_fence before another thread reads them. */
KLAB_INLINE void klab_stream_out(void *to, const void *from, size_t count) {
    size_t done = 0;
#ifdef __x86_64__
    done = klab_min(count, klab_values_to_line(to));
    if (done)
        memcpy(to, from, 8 * done);
    for (; done + 8 <= count; done += 8) {
        for (size_t part = 0; part < 4; part++) {
            const __m128i pair = _mm_loadu_si128((const __m128i *)((const char *)from + 8 * done) + part);
            _mm_stream_si128((__m128i *)((char *)to + 8 * done) + part, pair);
        }
    }
#endif
    if (done < count)
        memcpy((char *)to + 8 * done, (const char *)from + 8 * done, 8 * (count - done));
}

KLAB_INLINE void klab_store_lanes(double *to, const klab_lanes *from) {
    typedef klab_lanes unaligned_lanes __attribute__((aligned(sizeof(double)), may_alias));
    *(unaligned_lanes *)to = *from;
}

/* Two vectors past the cache, straight from registers. `to` starts a cache line. */
KLAB_INLINE void klab_stream_line(double *to, const klab_lanes from[2]) {
#ifdef __x86_64__
    _mm_stream_pd(to, (__m128d){from[0][0], from[0][1]});
    _mm_stream_pd(to + 2, (__m128d){from[0][2], from[0][3]});
    _mm_stream_pd(to + 4, (__m128d){from[1][0], from[1][1]});
    _mm_stream_pd(to + 6, (__m128d){from[1][2], from[1][3]});
#else
    memcpy(to, from, 2 * sizeof *from);
#endif
}

KLAB_INLINE void klab_copy_out(double *to, const double *from, size_t count, bool stream) {
    if (stream)
        klab_stream_out(to, from, count);
    else
        memcpy(to, from, count * sizeof *to);
}

KLAB_INLINE void klab_stream_fence(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

/* Asks for the piece of an input that will be needed a few pieces after the one at `in`. The hardware's own prefetcher
 * stops at each page, and falls behind while a piece is written out. */
KLAB_INLINE void klab_prefetch_piece(const void *in) {
    enum { AHEAD_BYTES = 4096 };
    for (size_t line = 0; line < KLAB_STREAM_PIECE / 8; line++)
        __builtin_prefetch((const char *)in + AHEAD_BYTES + 64 * line, 0, 2);
}

/* The end of the piece that starts at value `at` of `out`, so that all later pieces start on a cache line. */
KLAB_INLINE size_t klab_piece_end(const void *out, size_t at, size_t end) {
    const size_t to_line = klab_values_to_line((const char *)out + 8 * at);
    return klab_min(end, at + (to_line ? to_line : KLAB_STREAM_PIECE));
}

#endif
