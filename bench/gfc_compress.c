#include "bench/gfc.h"
#include "bench/peers/peers.h"

static klab_status describe(const void *data, klab_work *work) {
    const gfc_case_problem *problem = data;
    KLAB_TRY(gfc_case_validate(problem));
    /* 8 bytes a value in, and the stream out. */
    klab_declare(work, "values", KLAB_IN, KLAB_U64, problem->kernel.n);
    gfc_case_declare_stream(problem, work, KLAB_OUT);
    work->items = (double)problem->kernel.n;
    return klab_ok();
}

static klab_status fill(const klab_call *call, uint64_t seed) {
    const gfc_case_problem *problem = call->problem;
    return klab_fill_data(call->buffers[KLAB_GFC_COMPRESS_VALUES], problem->kernel.n, problem->data, seed);
}

const klab_case gfc_compress_case = {
    .name = "gfc_compress",
    .problem_size = sizeof(gfc_case_problem),
    .axes = GFC_AXES,
    .describe = describe,
    .reference = klab_gfc_compress_reference,
    .variants = klab_gfc_compress_variants,
    .item = "value",
    .about = "lossless compression of doubles, to a finished GFC stream",
    .sweeps = GFC_SWEEPS,
    .defaults = &GFC_DEFAULTS,
    .fill = fill,
    .peers = nvcomp_compressors,
    .reentrant_reference = true,
};
