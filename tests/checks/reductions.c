/* Reductions that may forget to start their output, and answers that are right in more than one form. */
#include "base/io/order.h"
#include "tests/checks/buggy.h"

/* ---- The axis `mode` picks the operation ---- */

static buggy_step operation_of(const void *problem) {
    return TAKE_MAXIMUM + ((const buggy_problem *)problem)->mode;
}

static klab_status describe_reduce(const void *problem, klab_work *work) {
    const buggy_step step = operation_of(problem);
    const klab_type type = step == TAKE_INTEGER_MAXIMUM || step == TAKE_INTEGER_MINIMUM ? KLAB_I64 : KLAB_F64;
    klab_declare(work, "x", KLAB_IN, type, ((const buggy_problem *)problem)->n);
    klab_declare(work, "w", KLAB_IN, type, 0);
    klab_declare(work, "y", KLAB_OUT, type, 1)->tolerance =
        (klab_tolerance){KLAB_ABSOLUTE, step == ADD_UP ? 1e-11 : 0, 0};
    return klab_ok();
}

static klab_status reduce_without_start(const klab_call *call) {
    return buggy_apply(call, operation_of(call->problem), buggy_arguments_of(call));
}

static klab_status reduce(const klab_call *call) {
    const klab_backend backend = call->device->backend;
    KLAB_TRY(operation_of(call->problem) == ADD_UP
                 ? klab_fill(backend, call->buffers[Y], 0, sizeof(double), call->stream)
                 : klab_copy(backend, call->buffers[Y], call->buffers[X], sizeof(double), call->stream));
    return reduce_without_start(call);
}

#define OPERATIONS "max,min,integer-max,integer-min,sum"

const klab_case buggy_reduce_case = {BUGGY_CASE(
    "reduce",
    .axes =
        KLAB_AXES(BUGGY_SIZE_AXIS, KLAB_CHOICE_AXIS(buggy_problem, mode, .choices = OPERATIONS, .values = OPERATIONS)),
    .describe = describe_reduce, .reference = reduce,
    .variants = KLAB_VARIANTS(ON_BOTH("honest", .run = reduce), ON_BOTH("never-starts", .run = reduce_without_start)))};

/* ---- An unordered compaction ---- */

static klab_status describe_compact(const void *problem, klab_work *work) {
    const size_t n = ((const buggy_problem *)problem)->n;
    klab_declare(work, "x", KLAB_IN, KLAB_F64, n);
    const klab_buffer *count = klab_declare(work, "count", KLAB_OUT, KLAB_U64, 1);
    klab_buffer *y = klab_declare(work, "y", KLAB_OUT, KLAB_F64, n);
    y->length = count;
    y->tolerance.kind = KLAB_JUDGED;
    return klab_ok();
}

static klab_status compact_in_order(const klab_call *call) {
    *(uint64_t *)call->buffers[W] = 0;
    for (size_t i = 0; i < buggy_arguments_of(call).n; i++)
        buggy_element(COMPACT, i, buggy_arguments_of(call));
    return klab_ok();
}

static klab_status compact(const klab_call *call) {
    KLAB_TRY(klab_fill(call->device->backend, call->buffers[W], 0, sizeof(uint64_t), call->stream));
    return buggy_run(call);
}

static klab_status judge_compact(const klab_call *call, void *const *got, void *const *expected) {
    (void)call;
    const size_t count = *(const uint64_t *)expected[W];
    klab_sort(got[Y], count);
    klab_sort(expected[Y], count);
    for (size_t i = 0; i < count; i++)
        if (((const double *)got[Y])[i] != ((const double *)expected[Y])[i])
            return KLAB_FAIL(KLAB_MISMATCH, "the sorted values differ at %zu", i);
    return klab_ok();
}

const klab_case buggy_compact_case = {BUGGY_CASE(
    "compact", .axes = KLAB_AXES(BUGGY_SIZE_AXIS), .describe = describe_compact, .reference = compact_in_order,
    .variants = KLAB_VARIANTS(ON_BOTH("honest", .run = compact, WITH_STEP(COMPACT)),
                              ON_BOTH("takes-neighbour", .run = compact, WITH_STEP(COMPACT_WRONGLY))),
    .judge = judge_compact)};

/* ---- The place of a largest value, where many tie. The CPU alone has variants. ---- */

static klab_status describe_top(const void *problem, klab_work *work) {
    klab_declare(work, "x", KLAB_IN, KLAB_U8, ((const buggy_problem *)problem)->n);
    klab_declare(work, "place", KLAB_OUT, KLAB_U64, 1)->tolerance.kind = KLAB_JUDGED;
    return klab_ok();
}

static klab_status find_top(const klab_call *call, size_t count, bool takes_last) {
    const uint8_t *x = call->buffers[0];
    uint64_t place = 0;
    for (size_t i = 0; i < count; i++)
        place = x[i] + takes_last > x[place] ? i : place;
    *(uint64_t *)call->buffers[1] = place;
    return klab_ok();
}

static klab_status find_first(const klab_call *call) {
    return find_top(call, buggy_arguments_of(call).n, false);
}

static klab_status find_last(const klab_call *call) {
    return find_top(call, buggy_arguments_of(call).n, true);
}

static klab_status find_among_few(const klab_call *call) {
    return find_top(call, 4, false);
}

/* Any failure is a wrong answer, whatever its code. */
static klab_status judge_top(const klab_call *call, void *const *got, void *const *expected) {
    const uint8_t *x = call->buffers[0];
    const uint64_t place = *(const uint64_t *)got[1];
    const bool is_right = place < buggy_arguments_of(call).n && x[place] == x[*(const uint64_t *)expected[1]];
    return is_right ? klab_ok() : KLAB_FAIL(KLAB_REFUSED, "that is no largest value");
}

const klab_case buggy_top_case = {BUGGY_CASE(
    "top", .axes = KLAB_AXES(BUGGY_SIZE_AXIS), .describe = describe_top, .reference = find_first,
    .variants = KLAB_VARIANTS(BUGGY_VARIANT(.name = "honest", .backend = KLAB_CPU, .run = find_last),
                              BUGGY_VARIANT(.name = "stops-early", .backend = KLAB_CPU, .run = find_among_few)),
    .judge = judge_top)};
