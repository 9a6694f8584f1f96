#include "bench/gfc.h"
#include "bench/peers/peers.h"

static klab_status describe(const void *data, klab_work *work) {
    const gfc_case_problem *problem = data;
    KLAB_TRY(gfc_case_validate(problem));
    /* The stream in, and 8 bytes a value out. As integers, so that the bits are compared. */
    gfc_case_declare_stream(problem, work, KLAB_IN);
    klab_declare(work, "values", KLAB_OUT, KLAB_U64, problem->kernel.n);
    klab_declare(work, "verdict", KLAB_OUT, KLAB_U64, 1);
    work->items = (double)problem->kernel.n;
    return klab_ok();
}

static klab_status compress(const klab_call *call, const klab_options *options, const double *values) {
    const gfc_case_problem *problem = call->problem;
    klab_gfc_compressor *compressor = NULL;
    KLAB_TRY(klab_gfc_compress_open(&compressor, &problem->kernel, options));
    const klab_status status = klab_gfc_compress_run(compressor, values, call->buffers[KLAB_GFC_DECOMPRESS_STREAM],
                                                     call->buffers[KLAB_GFC_DECOMPRESS_LENGTH], NULL);
    klab_gfc_compress_close(compressor);
    return status;
}

static klab_status fill(const klab_call *call, uint64_t seed) {
    const gfc_case_problem *problem = call->problem;
    return fill_compressed(call, problem->kernel.n, problem->data, seed, compress);
}

const klab_case gfc_decompress_case = {
    .name = "gfc_decompress",
    .problem_size = sizeof(gfc_case_problem),
    .axes = GFC_AXES,
    .describe = describe,
    .reference = klab_gfc_decompress_reference,
    .variants = klab_gfc_decompress_variants,
    .item = "value",
    .about = "checking and decoding a GFC stream",
    .sweeps = GFC_SWEEPS,
    .defaults = &GFC_DEFAULTS,
    .fill = fill,
    .peers = nvcomp_decompressors,
    .reentrant_reference = true,
};
