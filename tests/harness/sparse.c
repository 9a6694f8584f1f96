/* A klab executable whose cases give the harness little to do: no buffers, no reference, or no variant that will
 * run. */
#include <string.h>

#include <klab/klab.h>

typedef struct problem {
    size_t n;
} problem;

static klab_status describe_nothing(const void *data, klab_work *work) {
    (void)data, (void)work;
    return klab_ok();
}

static klab_status describe_output(const void *data, klab_work *work) {
    klab_declare(work, "y", KLAB_OUT, KLAB_F64, ((const problem *)data)->n);
    return klab_ok();
}

static klab_status spin(const klab_call *call) {
    for (volatile size_t i = 0; i < 1000 * ((const problem *)call->problem)->n; i++)
        continue;
    return klab_ok();
}

static klab_status count_up(const klab_call *call) {
    double *y = call->buffers[0];
    for (size_t i = 0; i < ((const problem *)call->problem)->n; i++)
        y[i] = (double)i + 1;
    return klab_ok();
}

/* A copy of this executable under another name stands for a build that takes no size at all. */
static bool refuses_all;

static klab_status plan_even(const klab_call *call, klab_plan *plan) {
    (void)plan;
    return ((const problem *)call->problem)->n % 2 || refuses_all ? KLAB_FAIL(KLAB_REFUSED, "not this size")
                                                                  : klab_ok();
}

static const klab_variant SPIN = {.name = "auto", .backend = KLAB_CPU, .run = spin};
static const klab_variant ANY = {.name = "auto", .backend = KLAB_CPU, .run = count_up};
static const klab_variant EVEN = {.name = "auto", .backend = KLAB_CPU, .plan = plan_even, .run = count_up};

#define CASE(case_name, ...)                                                                                           \
    &(const klab_case) {                                                                                               \
        .name = (case_name), .problem_size = sizeof(problem),                                                          \
        .axes = KLAB_AXES(KLAB_INT_AXIS(problem, n, .values = "2,4")), __VA_ARGS__                                     \
    }

static const klab_case *const CASES[] = {
    CASE("bufferless", .describe = describe_nothing, .variants = KLAB_VARIANTS(&SPIN)),
    CASE("unreferenced", .describe = describe_output, .variants = KLAB_VARIANTS(&ANY)),
    CASE("even", .describe = describe_output, .reference = count_up, .variants = KLAB_VARIANTS(&EVEN)),
    NULL,
};

int main(int argc, char **argv) {
    refuses_all = strstr(argv[0], "./refuses") == argv[0];
    return klab_main(argc, argv, CASES);
}
