/* The rig on the CPU: the monotonic clock, and a sweep through memory to empty the caches. */
#include <limits.h>
#include <stdlib.h>

#include "base/io/clock.h"
#include "base/io/text.h"
#include "harness/timing/rig.h"

enum { LINE_WORDS = 8, PIECE = 1 << 14 };

typedef struct cpu_state {
    uint64_t *sweep;
    size_t sweep_words;
    volatile uint64_t sink;
    double started, stopped;
} cpu_state;

static klab_status cpu_open(klab_rig *rig) {
    rig->state = calloc(1, sizeof(cpu_state));
    return rig->state ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

static void cpu_close(klab_rig *rig) {
    cpu_state *state = rig->state;
    if (state)
        klab_free(KLAB_CPU, state->sweep);
    free(state);
}

/* All threads read, so that each core's own caches are emptied too. */
static klab_status cpu_flush(klab_rig *rig) {
    cpu_state *state = rig->state;
    if (!state->sweep) {
        const size_t bytes = 2 * rig->device.cache_bytes + (size_t)rig->device.processors * (2 << 20);
        void *memory = NULL;
        KLAB_TRY(klab_alloc(KLAB_CPU, bytes, &memory));
        state->sweep = memory;
        state->sweep_words = bytes / sizeof *state->sweep;
        klab_fill_uniform(KLAB_F64, memory, state->sweep_words, 1, 2, 0); /* Pages that no host can merge. */
    }
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (size_t i = 0; i < state->sweep_words; i += LINE_WORDS)
        sum += state->sweep[i];
    state->sink = sum;
    return klab_ok();
}

static klab_status cpu_start(klab_rig *rig) {
    ((cpu_state *)rig->state)->started = klab_now();
    return klab_ok();
}

static klab_status cpu_stop(klab_rig *rig) {
    ((cpu_state *)rig->state)->stopped = klab_now();
    return klab_ok();
}

static klab_status cpu_elapsed(klab_rig *rig, double *ns) {
    const cpu_state *state = rig->state;
    *ns = fmax(1, round(1e9 * (state->stopped - state->started)));
    return klab_ok();
}

KLAB_INLINE klab_difference compare_piece(klab_comparison c, size_t begin, size_t end) {
    klab_difference found = {.first = ULLONG_MAX};
    const size_t width = klab_type_width(c.type);
    if (!klab_type_is_float(c.type) &&
        memcmp((const char *)c.got + begin * width, (const char *)c.want + begin * width, (end - begin) * width) == 0)
        return found;
    for (size_t i = begin; i < end; i++) {
        const double error = klab_element_error(c.type, c.tolerance, klab_element_bits(c.type, c.got, i),
                                                klab_element_bits(c.type, c.want, i));
        found.worst = error > found.worst ? error : found.worst;
        if (error > klab_tolerance_bound(c.tolerance) && found.mismatches++ == 0)
            found.first = i;
    }
    return found;
}

static klab_status cpu_compare(klab_rig *rig, const klab_comparison *comparison, klab_difference *difference) {
    (void)rig;
    const klab_comparison c = *comparison;
    const klab_comparison doubles = {KLAB_F64, c.tolerance, c.got, c.want, c.count}; /* Compiles to its own loop. */
    unsigned long long mismatches = 0;
    unsigned long long first = ULLONG_MAX;
    double worst = 0;
#pragma omp parallel for reduction(+ : mismatches) reduction(min : first) reduction(max : worst) if (c.count > PIECE)
    for (size_t begin = 0; begin < c.count; begin += PIECE) {
        const size_t end = klab_min(begin + PIECE, c.count);
        const klab_difference piece =
            c.type == KLAB_F64 ? compare_piece(doubles, begin, end) : compare_piece(c, begin, end);
        mismatches += piece.mismatches;
        first = klab_min(first, piece.first);
        worst = fmax(worst, piece.worst);
    }
    *difference = (klab_difference){mismatches, first, worst};
    return klab_ok();
}

static klab_status cpu_wait_all(klab_rig *rig) {
    (void)rig;
    return klab_ok();
}

const klab_rig_calls klab_cpu_rig = {
    .open = cpu_open,
    .close = cpu_close,
    .flush = cpu_flush,
    .start = cpu_start,
    .stop = cpu_stop,
    .elapsed = cpu_elapsed,
    .compare = cpu_compare,
    .wait_all = cpu_wait_all,
};
