#include <math.h>
#include <string.h>

#include "bench/common.h"
#include "bench/drift_inputs.h"

/* The variants see only the first member. */
typedef struct drift_case_problem {
    klab_drift_problem kernel;
    const char *data;
} drift_case_problem;

static const drift_case_problem DEFAULTS = {.kernel = {.scale = 3600}};

static const klab_axis AXES[] = {
    KLAB_INT_AXIS(drift_case_problem, kernel.pairs, .scales = true),
    KLAB_INT_AXIS(drift_case_problem, kernel.segments, .values = "500"),
    KLAB_INT_AXIS(drift_case_problem, kernel.dims, .values = "2"),
    KLAB_DATA_AXIS(drift_case_problem, data, .choices = DRIFT_GENERATORS),
    {0},
};

static const klab_sweep SWEEPS[] = {
    KLAB_SWEEP(KLAB_QUICK, BOTH, "pairs=99500,1990000"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CUDA, "pairs=99500..99500000:x10"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CUDA, "pairs=9950000 segments=20,5000"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CUDA, "pairs=9950000 dims=3"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CUDA, "pairs=9950000 data=scattered"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "pairs=99500..9950000:x10"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "pairs=995000 segments=20,5000"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "pairs=995000 dims=3"),
    KLAB_SWEEP(KLAB_DEFAULT, KLAB_CPU, "pairs=995000 data=scattered"),
    KLAB_SWEEP(KLAB_TARGETS, KLAB_CUDA, "pairs=99500000 segments=500,5000"),
    KLAB_SWEEP(KLAB_TARGETS, KLAB_CUDA, "pairs=99500000 dims=3"),
    KLAB_SWEEP(KLAB_TARGETS, KLAB_CPU, "pairs=9950000"),
    KLAB_SWEEP(KLAB_FULL, BOTH, "pairs=1,1001,200003 segments=1,2,1e5 dims=2,3 data=sites,scattered,random"),
    KLAB_SWEEP(KLAB_FULL, BOTH, "pairs=9950000 segments=1,500,1e5 data=random"),
    KLAB_SWEEP(KLAB_FULL, KLAB_CUDA, "pairs=995000000 segments=5000"),
    {0},
};

static const double TOLERANCE = 1e-6;

/* Far from the optimum, which is at zero, so that the gradient is no sum of terms that cancel. In nm. */
static const double CORRECTION = 30;

static klab_status settle(void *data) {
    drift_case_problem *problem = data;
    KLAB_TRY(require_positive("dims", (size_t)problem->kernel.dims));
    problem->kernel.points = 1;
    KLAB_TRY(klab_drift_validate(&problem->kernel));
    KLAB_TRY(drift_inputs_size(problem->data, &problem->kernel));
    return problem->kernel.points > KLAB_DRIFT_MAX_POINTS
               ? KLAB_FAIL(KLAB_REFUSED, "that many pairs take over %d points", KLAB_DRIFT_MAX_POINTS)
               : klab_ok();
}

static klab_status describe(const void *data, klab_work *work) {
    const klab_drift_problem *problem = data;
    const size_t dims = (size_t)problem->dims;
    /* An optimiser tries many corrections on one movie. */
    klab_declare(work, "coordinates", KLAB_IN, KLAB_F32, dims * problem->points)->fixed = true;
    klab_declare(work, "segment_of", KLAB_IN, KLAB_U32, problem->points)->fixed = true;
    klab_declare(work, "pair_list", KLAB_IN, KLAB_U32, klab_product(2, problem->pairs))->fixed = true;
    klab_declare(work, "correction", KLAB_IN, KLAB_F64, dims * problem->segments);
    klab_declare(work, "cost", KLAB_OUT, KLAB_F64, 1)->tolerance = (klab_tolerance){KLAB_RELATIVE, TOLERANCE, 0};
    klab_declare(work, "gradient", KLAB_OUT, KLAB_F64, dims * problem->segments)->tolerance =
        (klab_tolerance){KLAB_NORM, TOLERANCE, 0};
    /* For each axis: a difference, and multiply-adds into the square and into a sum. Then e, and its sum. */
    work->items = (double)problem->pairs;
    work->flops = (5 * (double)dims + 2) * work->items;
    work->precision = KLAB_F32;
    /* The list and the segments are fixed, and a variant that regroups the points may need next to nothing of them.
     * That leaves the coordinates, the correction of each segment that can hold a point, and the gradient. */
    const double points = (double)problem->points;
    const double segments = (double)problem->segments;
    work->bytes = (double)dims * (4 * points + 8 * fmin(points, segments) + 8 * segments);
    return klab_ok();
}

static klab_status fill_correction(const klab_call *call, uint64_t seed) {
    const drift_case_problem *problem = call->problem;
    klab_fill_uniform(KLAB_F64, call->buffers[KLAB_DRIFT_CORRECTION],
                      (size_t)problem->kernel.dims * problem->kernel.segments, -CORRECTION, CORRECTION, seed + 3);
    return klab_ok();
}

static klab_status fill(const klab_call *call, uint64_t seed) {
    const drift_case_problem *problem = call->problem;
    KLAB_TRY(fill_correction(call, seed));
    return drift_inputs_fill(problem->data, call, seed);
}

/* The original adds n terms, in any order, to one float for each segment. Their roundings add up as a random walk, and
 * turn into a bias as the sum's last bit nears the size of a term, at n = 2^24. */
static void tolerate(const void *data, const klab_variant *variant, size_t buffer, klab_tolerance *tolerance) {
    const klab_drift_problem *problem = data;
    const double terms = 2 * (double)problem->pairs / (double)problem->segments;
    if (variant->backend == KLAB_CUDA && strcmp(variant->name, "baseline") == 0)
        tolerance->bound =
            1e-5 + (buffer == KLAB_DRIFT_GRADIENT ? 0x1p-22 * sqrt(terms) + 0.02 * pow(0x1p-24 * terms, 2) : 0);
}

const klab_case drift_cost_case = {
    .name = "drift_cost",
    .problem_size = sizeof(drift_case_problem),
    .axes = AXES,
    .describe = describe,
    .reference = klab_drift_reference,
    .variants = klab_drift_variants,
    .item = "pair",
    .about = "the overlap of a movie's localisations under a drift correction, and its gradient",
    .sweeps = SWEEPS,
    .defaults = &DEFAULTS,
    .fill = fill,
    .tolerate = tolerate,
    .settle = settle,
    .refill = fill_correction,
    .reentrant_reference = true,
};
