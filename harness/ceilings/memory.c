/* The cases for the bandwidths. */
#include "harness/ceilings/cases.h"

/* Far beyond any cache, and long enough that the timer's own microseconds are about 1%. */
static const klab_sweep MEMORY_SWEEPS[] = {
    KLAB_SWEEP(EVERY_SUITE, KLAB_CUDA, "n=2^27"), KLAB_SWEEP(EVERY_SUITE, KLAB_CPU, "n=2^25"), {0}};

/* ---- copy and transfer ---- */

static klab_status describe_copy(const void *data, klab_work *work) {
    const ceiling_problem *problem = data;
    ceiling_declare_input(work, "in", KLAB_U64, problem->n);
    klab_declare(work, "out", KLAB_OUT, KLAB_U64, problem->n);
    work->items = 16 * (double)problem->n;
    return klab_ok();
}

static klab_status describe_transfer(const void *data, klab_work *work) {
    KLAB_TRY(describe_copy(data, work));
    work->items = work->bytes = work->items / 2;
    return klab_ok();
}

static klab_status copy_reference(const klab_call *call) {
    return klab_copy(KLAB_CPU, call->buffers[CEILING_OUT], call->buffers[CEILING_IN], 8 * ceiling_problem_of(call).n,
                     NULL);
}

const klab_case ceiling_copy_case = {
    .name = "ceiling_copy",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_COUNT_AXES,
    .describe = describe_copy,
    .reference = copy_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_copy_cuda_kernel)
                                                  CUDA_VARIANT(ceiling_copy_cuda_memcpy)(&ceiling_copy_cpu_memcpy),
                                              &ceiling_copy_cpu_stream, NULL},
    .item = "byte",
    .about = "memory bandwidth, as bytes read plus bytes written",
    .sweeps = MEMORY_SWEEPS,
};

const klab_case ceiling_transfer_case = {
    .name = "ceiling_transfer",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_COUNT_AXES,
    .describe = describe_transfer,
    .reference = copy_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_transfer_cuda) NULL},
    .item = "byte",
    .about = "from the GPU to pinned host memory",
    .sweeps = (const klab_sweep[]){KLAB_SWEEP(EVERY_SUITE, KLAB_CUDA, "n=2^23"), {0}},
};

/* ---- read and L2: the sum of all the words, once or in many rounds ---- */

static klab_status describe_sum(const void *data, klab_work *work) {
    const ceiling_problem *problem = data;
    ceiling_declare_input(work, "in", KLAB_U64, problem->n);
    klab_declare(work, "sum", KLAB_OUT, KLAB_U64, 1);
    work->items = work->bytes = 8 * (double)problem->n * (double)problem->rounds;
    return klab_ok();
}

static klab_status sum_reference(const klab_call *call) {
    const ceiling_problem problem = ceiling_problem_of(call);
    const uint64_t *in = call->buffers[CEILING_IN];
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (size_t i = 0; i < problem.n; i++)
        sum += in[i];
    *(uint64_t *)call->buffers[CEILING_OUT] = sum * problem.rounds;
    return klab_ok();
}

const klab_case ceiling_read_case = {
    .name = "ceiling_read",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_COUNT_AXES,
    .describe = describe_sum,
    .reference = sum_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_read_cuda)(&ceiling_read_cpu), NULL},
    .item = "byte",
    .about = "memory bandwidth when nothing is written",
    .sweeps = MEMORY_SWEEPS,
    .defaults = &(const ceiling_problem){.rounds = 1},
};

/* The buffer fits the L2 of any card, or of one core. */
const klab_case ceiling_l2_case = {
    .name = "ceiling_l2",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_ROUND_AXES,
    .describe = describe_sum,
    .reference = sum_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_l2_cuda)(&ceiling_l2_cpu), NULL},
    .item = "byte",
    .about = "the bandwidth of L2, by reading a small buffer over and over",
    .sweeps = (const klab_sweep[]){KLAB_SWEEP(EVERY_SUITE, KLAB_CUDA, "n=2^17 rounds=4096"),
                                   KLAB_SWEEP(EVERY_SUITE, KLAB_CPU, "n=2^14 rounds=2048"),
                                   {0}},
};

/* ---- write ---- */

static klab_status describe_write(const void *data, klab_work *work) {
    const ceiling_problem *problem = data;
    ceiling_declare_input(work, "word", KLAB_U64, 1);
    klab_declare(work, "out", KLAB_OUT, KLAB_U64, problem->n);
    work->items = 8 * (double)problem->n;
    return klab_ok();
}

static klab_status write_reference(const klab_call *call) {
    const size_t n = ceiling_problem_of(call).n;
    const uint64_t word = *(const uint64_t *)call->buffers[CEILING_IN];
    uint64_t *out = call->buffers[CEILING_OUT];
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < n; i++)
        out[i] = word;
    return klab_ok();
}

const klab_case ceiling_write_case = {
    .name = "ceiling_write",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_COUNT_AXES,
    .describe = describe_write,
    .reference = write_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_write_cuda)(&ceiling_write_cpu_plain),
                                              &ceiling_write_cpu_stream, NULL},
    .item = "byte",
    .about = "memory bandwidth when nothing is read",
    .sweeps = MEMORY_SWEEPS,
};
