/* Cases whose own inputs, tolerances or references are what is being tried. */
#include <signal.h>
#include <unistd.h>

#include "tests/checks/buggy.h"

static const klab_axis AXES[] = {BUGGY_SIZE_AXIS, {0}};

static klab_status write_zeros(const klab_call *call) {
    return klab_fill(call->device->backend, call->buffers[Y], 0, buggy_arguments_of(call).n * sizeof(double),
                     call->stream);
}

static klab_status do_nothing(const klab_call *call) {
    (void)call;
    return klab_ok();
}

/* ---- A softmax, whose values are all near 1 / n. The axis `mode` picks a loose tolerance or a fitting one. ---- */

static klab_status describe_softmax(const void *data, klab_work *work) {
    const buggy_problem *problem = data;
    klab_declare(work, "x", KLAB_IN, KLAB_F64, problem->n);
    klab_declare(work, "w", KLAB_IN, KLAB_F64, 0);
    klab_declare(work, "y", KLAB_OUT, KLAB_F64, problem->n)->tolerance =
        klab_atol_rtol(problem->mode == 0 ? 1e-2 : 1e-12, 1e-2);
    return klab_ok();
}

static klab_status softmax(const klab_call *call) {
    const buggy_arguments a = buggy_arguments_of(call);
    double sum = 0;
    for (size_t i = 0; i < a.n; i++)
        sum += exp(a.x[i]);
    for (size_t i = 0; i < a.n; i++)
        a.y[i] = exp(a.x[i]) / sum;
    return klab_ok();
}

static const klab_case softmax_case = {BUGGY_CASE(
    "softmax", .axes = KLAB_AXES(BUGGY_SIZE_AXIS, KLAB_CHOICE_AXIS(buggy_problem, mode, .choices = "loose,tight")),
    .describe = describe_softmax, .reference = softmax,
    .variants = KLAB_VARIANTS(ON_BOTH("zeros", .run = write_zeros)))};

/* ---- An update that is smaller than its tolerance ---- */

static klab_status describe_nudge(const void *problem, klab_work *work) {
    klab_declare(work, "z", KLAB_INOUT, KLAB_F64, ((const buggy_problem *)problem)->n)->tolerance =
        (klab_tolerance){KLAB_ABSOLUTE, 1e-3, 0};
    return klab_ok();
}

static klab_status nudge(const klab_call *call) {
    for (size_t i = 0; i < buggy_arguments_of(call).n; i++)
        ((double *)call->buffers[0])[i] += 1e-4;
    return klab_ok();
}

static const klab_case nudge_case = {BUGGY_CASE("nudge", .axes = AXES, .describe = describe_nudge, .reference = nudge,
                                                .variants = KLAB_VARIANTS(ON_BOTH("idle", .run = do_nothing)))};

/* ---- Inputs ---- */

#define SCALE_CASE(name, ...) (&(const klab_case){BUGGY_CASE(name, .describe = buggy_describe_scale, __VA_ARGS__)})
#define WITH_REFERENCE .reference = buggy_scale_reference
#define HONEST .variants = KLAB_VARIANTS(OF_STEP("honest", SCALE))

static klab_status fill_from_data(const klab_call *call, uint64_t seed) {
    const buggy_problem *problem = call->problem;
    return klab_fill_data(call->buffers[X], problem->n, problem->data, ~seed);
}

static klab_status fill_without_seed(const klab_call *call, uint64_t seed) {
    (void)seed;
    klab_fill_uniform(KLAB_F64, call->buffers[X], buggy_arguments_of(call).n, -1, 1, 0);
    return klab_ok();
}

/* x must have the signs of w, so each later input has to be made from the weights that the first left. */
static klab_status match_signs(const klab_call *call, uint64_t seed) {
    (void)seed;
    const buggy_arguments a = buggy_arguments_of(call);
    for (size_t i = 0; i < a.n; i++)
        a.x[i] = copysign(a.x[i], a.w[i]);
    return klab_ok();
}

static klab_status require_matched_signs(const klab_call *call) {
    const buggy_arguments a = buggy_arguments_of(call);
    for (size_t i = 0; i < a.n; i++)
        if (a.x[i] * a.w[i] < 0)
            return KLAB_FAIL(KLAB_INVALID, "the signs differ");
    return buggy_scale_reference(call);
}

/* ---- References ---- */

static klab_status hang(const klab_call *call) {
    sleep(3600);
    return do_nothing(call);
}

static klab_status crash(const klab_call *call) {
    raise(SIGABRT);
    return do_nothing(call);
}

static klab_status hang_in_open(klab_call *call) {
    return hang(call);
}

static klab_status take_two_seconds(const klab_call *call) {
    sleep(2);
    return buggy_scale_reference(call);
}

static bool shorten(void *problem) {
    ((buggy_problem *)problem)->n = 10;
    return true;
}

static const klab_variant *const AGAINST_LIBRARY[] = {OF_STEP("honest", SCALE), ON_BOTH("zeros", .run = write_zeros),
                                                      OF_STEP("peer-library", SCALE),
                                                      OF_STEP("peer-unsound", SCALE_WHERE_NAN), NULL};

const klab_case *const buggy_answer_cases[] = {
    &softmax_case,
    &nudge_case,
    SCALE_CASE("from_file", WITH_REFERENCE, .variants = buggy_stateful_variants, .fill = fill_from_data,
               .axes = KLAB_AXES(BUGGY_SIZE_AXIS, KLAB_DATA_AXIS(buggy_problem, data, .choices = KLAB_GENERATORS))),
    SCALE_CASE("unseeded", .axes = AXES, WITH_REFERENCE, HONEST, .fill = fill_without_seed),
    SCALE_CASE("matched", .axes = AXES, .reference = require_matched_signs, HONEST, .fill = match_signs,
               .refill = match_signs),
    SCALE_CASE("by_library", .axes = AXES, .variants = AGAINST_LIBRARY, .reference_variant = "peer-library"),
    SCALE_CASE("by_unsound", .axes = AXES, .variants = AGAINST_LIBRARY, .reference_variant = "peer-unsound"),
    SCALE_CASE("slow_reference", .axes = AXES, .reference = hang, .variants = AGAINST_LIBRARY),
    SCALE_CASE("tardy_reference", .axes = AXES, .reference = take_two_seconds, HONEST, .fill = fill_without_seed,
               .reentrant_reference = true),
    SCALE_CASE("shortened", .axes = AXES, WITH_REFERENCE, .variants = buggy_stateful_variants, .shorten = shorten),
    SCALE_CASE("fragile", .axes = AXES, WITH_REFERENCE, .variants = buggy_fragile_variants),
    SCALE_CASE("broken_reference", .axes = AXES, .reference = crash, HONEST),
    SCALE_CASE("slow_open", .axes = AXES, WITH_REFERENCE,
               .variants = KLAB_VARIANTS(ON_BOTH("hangs", .run = do_nothing, .open = hang_in_open))),
    NULL,
};
