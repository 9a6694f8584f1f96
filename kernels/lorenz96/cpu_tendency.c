/* The tendency on CPU threads and vectors.
 *
 * The state is treated as one flat array, whatever k is: a vector loop computes every value as though nothing wrapped,
 * and then the three values of each member that do wrap are put right. */
#include "base/device/cpu_tuning.h"
#include "kernels/lorenz96/lorenz96_internal.h"

enum { CACHED_PIECE = 1024 }; /* Values that are still in L1 when their members' ends are put right. */

/* Values `begin` up to `end` into piece[0], piece[1], ... `member_start` is at or before `begin`; returns the start of
 * the member that holds `end`. */
KLAB_INLINE size_t compute_piece(lorenz_model model, const double *in, size_t begin, size_t end, size_t member_start,
                                 double *piece) {
    const size_t k = model.k;
    const size_t inner_end = klab_min(end, k * model.members - 1);
#pragma omp simd
    for (size_t i = klab_max(begin, 2); i < inner_end; i++)
        piece[i - begin] = (in[i + 1] - in[i - 2]) * in[i - 1] - in[i] + model.forcing;

    for (; member_start < end; member_start += k) {
        const double *x = in + member_start;
        if (member_start >= begin && member_start + k <= end) { /* A whole member needs no range checks. */
            double *f = piece + (member_start - begin);
            f[0] = lorenz_tendency_at(x, 0, k, model.forcing);
            f[1] = lorenz_tendency_at(x, 1, k, model.forcing);
            f[k - 1] = lorenz_tendency_at(x, k - 1, k, model.forcing);
            continue;
        }
        const size_t wrapping[] = {0, 1, k - 1};
        for (size_t n = 0; n < KLAB_LENGTH(wrapping); n++) {
            const size_t at = member_start + wrapping[n];
            if (at >= begin && at < end)
                piece[at - begin] = lorenz_tendency_at(x, wrapping[n], k, model.forcing);
        }
    }
    return member_start > end ? member_start - k : member_start;
}

KLAB_CLONED static void compute_part(lorenz_model model, const double *in, double *out, size_t begin, size_t part_end,
                                     bool stream) {
    size_t member_start = begin - begin % model.k;
    for (size_t end = 0; begin < part_end; begin = end) {
        double piece[KLAB_STREAM_PIECE];
        end = stream ? klab_piece_end(out, begin, part_end) : klab_min(begin + CACHED_PIECE, part_end);
        if (stream)
            klab_prefetch_piece(in + begin);
        member_start = compute_piece(model, in, begin, end, member_start, stream ? piece : out + begin);
        if (stream)
            klab_stream_out(out + begin, piece, end - begin);
    }
    if (stream)
        klab_stream_fence();
}

static void run_part(const klab_call *call, size_t begin, size_t end) {
    const lorenz_model model = lorenz_model_of(call);
    compute_part(model, call->buffers[KLAB_LORENZ96_IN], call->buffers[KLAB_LORENZ96_OUT], begin, end,
                 klab_should_stream(call->device, model.k * model.members * sizeof(double)));
}

static klab_status run(const klab_call *call) {
    const lorenz_model model = lorenz_model_of(call);
    klab_for_parts(call, model.k * model.members, 1, run_part);
    return klab_ok();
}

const klab_variant lorenz_tendency_cpu_vectors = {
    .name = "vectors",
    .backend = KLAB_CPU,
    .run = run,
    .idea = "threads, vectors and streaming stores over the flat state",
    .plan = klab_plan_always_chosen,
};
