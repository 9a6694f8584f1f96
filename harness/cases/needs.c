#include "harness/cases/needs.h"

#include <math.h>
#include <string.h>

/* Memory is slowed by turning between reads and writes, so traffic that goes one way by this factor is held against
 * that way's own ceiling, and not against a copy. */
static const double ONE_WAY = 3;

#define CEILING_FACTS(id, name, kind, resource) {#name, kind, resource},
static const struct {
    const char *name;
    klab_ceiling_kind kind;
    klab_resource resource;
} CEILINGS[] = {KLAB_CEILING_TABLE(CEILING_FACTS)};

const char *klab_ceiling_name(klab_ceiling ceiling) {
    return CEILINGS[ceiling].name;
}

klab_ceiling_kind klab_kind_of_ceiling(klab_ceiling ceiling) {
    return CEILINGS[ceiling].kind;
}

klab_ceiling klab_ceiling_named(const char *name) {
    klab_ceiling ceiling = 0;
    while (ceiling < KLAB_CEILING_COUNT && strcmp(name, CEILINGS[ceiling].name) != 0)
        ceiling++;
    return ceiling;
}

/* A narrow type gets its fastest unit, since only that bounds every method. */
static klab_resource resource_for(klab_type precision) {
    switch (precision) {
    case KLAB_F64:
        return KLAB_FP64;
    case KLAB_F16:
        return KLAB_TENSOR_FP16;
    case KLAB_BF16:
        return KLAB_TENSOR_BF16;
    case KLAB_E4M3:
    case KLAB_E5M2:
        return KLAB_TENSOR_FP8;
    case KLAB_I8:
    case KLAB_U8:
        return KLAB_TENSOR_INT8;
    default:
        return KLAB_FP32;
    }
}

klab_status klab_work_gather(klab_work *work) {
    double flops = work->flops;
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++) {
        if (CEILINGS[ceiling].resource == KLAB_NO_RESOURCE)
            continue;
        const double amount = work->needs[CEILINGS[ceiling].resource];
        if (!(amount >= 0) || isinf(amount))
            return KLAB_FAIL(KLAB_INVALID, "what it needs of %s must be finite and not negative, and is %g",
                             CEILINGS[ceiling].name, amount);
        flops += CEILINGS[ceiling].kind == KLAB_ARITHMETIC ? amount : 0;
    }
    work->needs[resource_for(work->precision)] += fmax(work->flops, 0);
    work->flops = flops;
    return klab_ok();
}

/* A call may leave a cache's worth of its writes unwritten, and a hot one may find as much of its inputs there. */
static void add_traffic(klab_needs *needs, double least_bytes, klab_traffic traffic) {
    const double total = traffic.read + traffic.written;
    const double bytes = least_bytes > 0 ? least_bytes : total;
    const double written = total > 0 ? traffic.written * (bytes / total) : 0;
    const double read = bytes - written;
    const klab_ceiling memory = read > ONE_WAY * written   ? KLAB_CEILING_READ
                                : written > ONE_WAY * read ? KLAB_CEILING_WRITE
                                                           : KLAB_CEILING_COPY;
    needs->of[memory] =
        fmax(0, read - (traffic.hot ? traffic.cache_bytes : 0)) + fmax(0, written - traffic.cache_bytes);
    /* All bytes pass through L2. Where a good share of them comes from memory, that is no reason to measure it. */
    if (traffic.hot || memory == KLAB_CEILING_WRITE)
        needs->of[KLAB_CEILING_L2] = fmax(needs->of[KLAB_CEILING_L2], bytes);
}

static void move_need(klab_needs *needs, klab_ceiling from, klab_ceiling to) {
    needs->of[to] += needs->of[from];
    needs->of[from] = 0;
}

klab_needs klab_needs_of(const klab_work *work, klab_backend backend, klab_traffic traffic) {
    klab_needs needs = {.of[KLAB_CEILING_LAUNCH] = 1};
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++)
        if (CEILINGS[ceiling].resource != KLAB_NO_RESOURCE)
            needs.of[ceiling] = work->needs[CEILINGS[ceiling].resource];
    /* A CPU does these in its ordinary units. For narrower types it may have faster ones, which no ceiling measures. */
    if (backend == KLAB_CPU) {
        move_need(&needs, KLAB_CEILING_TENSOR_FP64, KLAB_CEILING_FP64);
        move_need(&needs, KLAB_CEILING_TENSOR_TF32, KLAB_CEILING_FP32);
    }
    add_traffic(&needs, work->bytes, traffic);
    return needs;
}

unsigned klab_possible_needs(const klab_layout *layout, klab_backend backend, bool hot) {
    klab_traffic traffic = {.hot = hot};
    unsigned possible = 0;
    for (const klab_buffer *buffer = layout->buffers; buffer < layout->buffers + layout->count; buffer++) {
        traffic.read += klab_is_input(buffer) ? (double)klab_buffer_bytes(buffer) : 0;
        traffic.written += klab_is_output(buffer) ? (double)klab_buffer_bytes(buffer) : 0;
        if (!buffer->length)
            continue;
        /* A short stream tilts the traffic away from its own direction. */
        possible |= 1U << KLAB_CEILING_COPY;
        possible |= klab_is_output(buffer) ? 1U << KLAB_CEILING_READ : 0;
        possible |= klab_is_input(buffer) ? 1U << KLAB_CEILING_WRITE | 1U << KLAB_CEILING_L2 : 0;
    }
    const klab_needs needs = klab_needs_of(&layout->work, backend, traffic);
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++)
        possible |= needs.of[ceiling] > 0 ? 1U << ceiling : 0;
    return possible;
}
