/* y = w x + 1, with fixed weights w, by kernels that keep no state. */
#include "tests/checks/buggy.h"

buggy_arguments buggy_arguments_of(const klab_call *call) {
    return (buggy_arguments){((const buggy_problem *)call->problem)->n, call->buffers[X], call->buffers[W],
                             call->buffers[Y], call->scratch};
}

klab_status buggy_apply(const klab_call *call, buggy_step step, buggy_arguments arguments) {
#if KLAB_HAVE_CUDA
    if (call->device->backend == KLAB_CUDA)
        return buggy_cuda_apply(call->stream, step, arguments);
#endif
    (void)call;
    for (size_t i = arguments.n; i-- > 0;)
        buggy_element(step, i, arguments);
    return klab_ok();
}

klab_status buggy_run(const klab_call *call) {
    return buggy_apply(call, *(const buggy_step *)call->variant->context, buggy_arguments_of(call));
}

klab_status buggy_describe_scale(const void *problem, klab_work *work) {
    const size_t n = ((const buggy_problem *)problem)->n;
    klab_declare(work, "x", KLAB_IN, KLAB_F64, n);
    klab_declare(work, "w", KLAB_IN, KLAB_F64, n)->fixed = true;
    klab_declare(work, "y", KLAB_OUT, KLAB_F64, n)->tolerance = klab_atol_rtol(1e-15, 1e-15);
    return klab_ok();
}

klab_status buggy_scale_reference(const klab_call *call) {
    return buggy_apply(call, SCALE, buggy_arguments_of(call));
}

klab_status buggy_plan_scratch(const klab_call *call, klab_plan *plan) {
    plan->scratch_bytes = ((const buggy_problem *)call->problem)->n * sizeof(double);
    return klab_ok();
}

static const klab_variant *const STATELESS[] = {
    OF_STEP("honest", SCALE),
    OF_STEP("honest-vectors", SCALE_BY_VECTORS),
    OF_STEP("honest-data-dependent", SCALE_SLOWLY_IF_POSITIVE),
    OF_STEP("skips-filled", SCALE_WHERE_NAN),
    OF_STEP("skips-nonzero", SCALE_WHERE_ZERO),
    OF_STEP("reads-past", SCALE_AND_READ_PAST),
    OF_STEP("reads-before", SCALE_AND_READ_BEFORE),
    OF_STEP("uses-past", SCALE_AND_USE_PAST),
    ON_BOTH("trusts-scratch", .run = buggy_run, .plan = buggy_plan_scratch, WITH_STEP(SCALE_AND_ADD_SCRATCH)),
    ON_BOTH("reads-past-scratch", .run = buggy_run, .plan = buggy_plan_scratch, WITH_STEP(SCALE_AND_READ_PAST_SCRATCH)),
    NULL,
};

static const klab_axis AXES[] = {BUGGY_SIZE_AXIS, {0}};

#define SCALE_CASE(name, list)                                                                                         \
    {                                                                                                                  \
        BUGGY_CASE(name, .axes = AXES, .describe = buggy_describe_scale, .reference = buggy_scale_reference,           \
                   .variants = (list))                                                                                 \
    }

static const klab_case stateless = SCALE_CASE("stateless", STATELESS);
static const klab_case stateful = SCALE_CASE("stateful", buggy_stateful_variants);
static const klab_case noisy = SCALE_CASE("noisy", buggy_noisy_variants);
static const klab_case crowded = SCALE_CASE("crowded", buggy_crowded_variants);
static const klab_case rare = SCALE_CASE("rare", KLAB_VARIANTS(OF_STEP("fails-on-few-inputs", SCALE_UNLESS_LARGE)));
#if KLAB_HAVE_CUDA
static const klab_case streams = SCALE_CASE("streams", buggy_stream_variants);
#endif

int main(int argc, char **argv) {
    const klab_case *cases[32] = {&stateless,         &stateful,           &noisy,         &crowded, &rare,
                                  &buggy_reduce_case, &buggy_compact_case, &buggy_top_case};
    size_t count = 8;
#if KLAB_HAVE_CUDA
    cases[count++] = &streams;
#endif
    for (const klab_case *const *other = buggy_answer_cases; *other; other++)
        cases[count++] = *other;
    return klab_main(argc, argv, cases);
}
