/* Bitround, written for reading. It shares no arithmetic with the other variants. */
#include "base/device/cpu_tuning.h"
#include "kernels/bitround/bitround_internal.h"

static bool is_nan(uint64_t u) {
    return (u >> 52 & 0x7ff) == 0x7ff && u << 12 != 0;
}

static uint64_t round_value(uint64_t u, int bits, klab_bitround_mode mode) {
    if (is_nan(u))
        return u;
    const uint64_t last_place = UINT64_C(1) << (52 - bits);
    const uint64_t dropped = u & (last_place - 1);
    const uint64_t truncated = u - dropped;
    if (mode == KLAB_BITROUND_TRUNCATE)
        return truncated;
    const bool odd = (truncated & last_place) != 0;
    const bool up = 2 * dropped > last_place || (2 * dropped == last_place && odd);
    return truncated + up * last_place;
}

klab_status klab_bitround_reference(const klab_call *call) {
    const klab_bitround_problem problem = *(const klab_bitround_problem *)call->problem;
    const bitround_word *in = call->buffers[KLAB_BITROUND_IN];
    bitround_word *out = call->buffers[KLAB_BITROUND_OUT];
    for (size_t i = 0; i < problem.n; i++)
        out[i] = round_value(in[i], problem.bits, problem.mode);
    return klab_ok();
}

static klab_status plan(const klab_call *call, klab_plan *result) {
    return klab_plan_reference(call, result, bitround_count(call), bitround_count(call) < KLAB_LANES);
}

const klab_variant bitround_cpu_baseline = {
    .name = "baseline",
    .backend = KLAB_CPU,
    .run = klab_bitround_reference,
    .idea = "the plain reference",
    .plan = plan,
};
