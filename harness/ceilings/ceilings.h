/* The hardware's ceilings, as cases that a run measures and checks like any other. */
#ifndef KLAB_HARNESS_CEILINGS_H
#define KLAB_HARNESS_CEILINGS_H

#include <klab/klab.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ends with NULL. */
extern const klab_case *const klab_ceiling_cases[];

/* What their variants share. */
typedef struct ceiling_problem {
    size_t n;
    size_t rounds;
} ceiling_problem;

enum { CEILING_IN, CEILING_OUT };

static inline ceiling_problem ceiling_problem_of(const klab_call *call) {
    return *(const ceiling_problem *)call->problem;
}

/* The arithmetic ceilings repeat x = keep x + (1 - keep) on each value. The answer has a closed form, depends on every
 * round, and keeps all the bits of the operands busy. */
static inline double ceiling_keep(ceiling_problem problem) {
    return (float)(1 - 1.0 / (double)(problem.rounds + 3));
}

extern const klab_variant ceiling_copy_cpu_memcpy, ceiling_copy_cpu_stream, ceiling_read_cpu, ceiling_l2_cpu;
extern const klab_variant ceiling_write_cpu_plain, ceiling_write_cpu_stream, ceiling_launch_cpu;
extern const klab_variant ceiling_fp64_cpu_narrow, ceiling_fp64_cpu_wide, ceiling_fp32_cpu_narrow,
    ceiling_fp32_cpu_wide;
extern const klab_variant ceiling_copy_cuda_kernel, ceiling_copy_cuda_memcpy, ceiling_read_cuda, ceiling_l2_cuda;
extern const klab_variant ceiling_write_cuda;
extern const klab_variant ceiling_fp64_cuda, ceiling_fp32_cuda, ceiling_launch_cuda, ceiling_transfer_cuda;

#ifdef __cplusplus
}
#endif
#endif
