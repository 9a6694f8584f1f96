/* The list of the ceiling cases, and those for arithmetic and the launch. A ceiling is the best of its points. */
#include <math.h>

#include "harness/ceilings/cases.h"

const klab_axis CEILING_COUNT_AXES[] = {KLAB_INT_AXIS(ceiling_problem, n, .scales = true), {0}};
const klab_axis CEILING_ROUND_AXES[] = {
    KLAB_INT_AXIS(ceiling_problem, n, .scales = true), KLAB_INT_AXIS(ceiling_problem, rounds, .scales = false), {0}};

static const klab_sweep ARITHMETIC_SWEEPS[] = {KLAB_SWEEP(EVERY_SUITE, KLAB_CUDA, "n=2^23 rounds=4096"),
                                               KLAB_SWEEP(EVERY_SUITE, KLAB_CPU, "n=73728 rounds=4096"),
                                               {0}};

/* ---- arithmetic ---- */

static klab_status describe_arithmetic(const ceiling_problem *problem, klab_type type, double epsilon,
                                       klab_work *work) {
    /* Two roundings a round, of values below 1, where there is no fused multiply-add. */
    ceiling_declare_input(work, "in", type, problem->n);
    klab_declare(work, "out", KLAB_OUT, type, problem->n)->tolerance =
        (klab_tolerance){.kind = KLAB_ABSOLUTE, .bound = epsilon * (double)(problem->rounds + 4)};
    work->items = work->flops = 2 * (double)problem->n * (double)problem->rounds;
    work->precision = type;
    return klab_ok();
}

static klab_status arithmetic_reference(const klab_call *call, klab_type type) {
    const ceiling_problem problem = ceiling_problem_of(call);
    const double left = pow(ceiling_keep(problem), (double)problem.rounds);
    for (size_t i = 0; i < problem.n; i++)
        klab_set(type, call->buffers[CEILING_OUT], i, 1 + (klab_get(type, call->buffers[CEILING_IN], i) - 1) * left);
    return klab_ok();
}

static klab_status describe_fp64(const void *data, klab_work *work) {
    return describe_arithmetic(data, KLAB_F64, 0x1p-53, work);
}

static klab_status describe_fp32(const void *data, klab_work *work) {
    return describe_arithmetic(data, KLAB_F32, 0x1p-24, work);
}

static klab_status fp64_reference(const klab_call *call) {
    return arithmetic_reference(call, KLAB_F64);
}

static klab_status fp32_reference(const klab_call *call) {
    return arithmetic_reference(call, KLAB_F32);
}

const klab_case ceiling_fp64_case = {
    .name = "ceiling_fp64",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_ROUND_AXES,
    .describe = describe_fp64,
    .reference = fp64_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_fp64_cuda)(&ceiling_fp64_cpu_narrow),
                                              &ceiling_fp64_cpu_wide, NULL},
    .item = "flop",
    .about = "double-precision fused multiply-adds, two flops each",
    .sweeps = ARITHMETIC_SWEEPS,
};

const klab_case ceiling_fp32_case = {
    .name = "ceiling_fp32",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_ROUND_AXES,
    .describe = describe_fp32,
    .reference = fp32_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_fp32_cuda)(&ceiling_fp32_cpu_narrow),
                                              &ceiling_fp32_cpu_wide, NULL},
    .item = "flop",
    .about = "single-precision fused multiply-adds, two flops each",
    .sweeps = ARITHMETIC_SWEEPS,
};

/* ---- launch ---- */

static klab_status describe_launch(const void *data, klab_work *work) {
    klab_declare(work, "count", KLAB_INOUT, KLAB_U64, 1);
    work->items = (double)((const ceiling_problem *)data)->n;
    return klab_ok();
}

static klab_status launch_reference(const klab_call *call) {
    *(uint64_t *)call->buffers[0] += ceiling_problem_of(call).n;
    return klab_ok();
}

const klab_case ceiling_launch_case = {
    .name = "ceiling_launch",
    .problem_size = sizeof(ceiling_problem),
    .axes = CEILING_COUNT_AXES,
    .describe = describe_launch,
    .reference = launch_reference,
    .variants = (const klab_variant *const[]){CUDA_VARIANT(ceiling_launch_cuda)(&ceiling_launch_cpu), NULL},
    .item = "launch",
    .about = "launches of one thread that only counts them; n=1 is the shortest time that can be measured",
    .sweeps = (const klab_sweep[]){KLAB_SWEEP(EVERY_SUITE, KLAB_CUDA, "n=1,200"),
                                   KLAB_SWEEP(EVERY_SUITE, KLAB_CPU, "n=1"),
                                   {0}},
};

#define LIST_CASE(id, name, ...) &ceiling_##name##_case,
const klab_case *const klab_ceiling_cases[] = {KLAB_CEILING_TABLE(LIST_CASE) NULL};
