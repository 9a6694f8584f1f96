#include "apps/lorenz96/stepper.h"

#include <omp.h>

#include "base/device/cpu_tuning.h"

/* Up to this many updates a step, the CPU's `baseline` is quicker than `lanes`. */
enum { PLAIN_UPDATES = 400 };

/* A leap's handle may hold one more state as scratch. This keeps all of them together to about a GB. */
enum { LEAP_VALUE_STEPS = 1 << 28 };

/* One step of a smaller state is too short for threads to meet after it. */
enum { SLICED_VALUES = 8192 };

/* The CPU's two variants round differently, and `auto` would choose by the length of the leap and the size of the
 * slice. Those that it chooses from on a GPU all do the same operations on each value. */
klab_status stepper_open(stepper *steps, const lorenz_options *options, size_t members) {
    steps->problem = (klab_lorenz96_problem){
        .k = options->k, .members = members, .forcing = options->forcing, .dt = options->dt, .scheme = options->scheme};
    steps->kernel = options->common.kernel;
    const size_t updates = klab_product(klab_product(options->k, members), stages_of(options->scheme));
    if (steps->kernel.backend == KLAB_CPU)
        steps->kernel.variant = updates <= PLAIN_UPDATES ? "baseline" : "lanes";
    return klab_lorenz96_step_open(&steps->leaps[0], &steps->problem, &steps->kernel);
}

void stepper_close(stepper *steps) {
    for (size_t i = 0; i < LEAPS; i++)
        klab_lorenz96_close(steps->leaps[i]);
    for (size_t i = 0; i < MAX_SLICES; i++)
        klab_lorenz96_close(steps->slices[i]);
    *steps = (stepper){0};
}

size_t stepper_reach(const stepper *steps, size_t wanted) {
    const size_t most = klab_min(wanted, LEAP_VALUE_STEPS / (steps->problem.k * steps->problem.members));
    size_t count = 1;
    for (int leap = 1; leap < LEAPS && 2 * count <= most; leap++)
        count *= 2;
    return count;
}

static klab_status open_once(const stepper *steps, klab_lorenz96 **handle, size_t members, size_t count) {
    klab_lorenz96_problem problem = steps->problem;
    problem.members = members;
    problem.steps = count;
    return *handle ? klab_ok() : klab_lorenz96_step_open(handle, &problem, &steps->kernel);
}

klab_status stepper_leap(stepper *steps, size_t count, const double *from, double *to, klab_stream stream) {
    klab_lorenz96 **handle = &steps->leaps[__builtin_ctzl(count)];
    KLAB_TRY(open_once(steps, handle, steps->problem.members, count));
    return klab_lorenz96_run(*handle, from, to, stream);
}

static klab_status fill_rows(klab_lorenz96 *handle, const double *from, double *rows, size_t pitch, size_t count,
                             klab_stream stream) {
    for (double *row = rows; row < rows + count * pitch; from = row, row += pitch)
        KLAB_TRY(klab_lorenz96_run(handle, from, row, stream));
    return klab_ok();
}

/* Each slice fills the vector lanes at least once. One thread is left for the output. */
static size_t count_slices(const stepper *steps) {
    const size_t members = steps->problem.members;
    if (steps->kernel.backend != KLAB_CPU || steps->problem.k * members > SLICED_VALUES)
        return 1;
    return klab_max(1, klab_min(klab_min(members / KLAB_LANES, MAX_SLICES), (size_t)omp_get_max_threads() - 1));
}

/* Its first member. The last slice also takes those that do not fill the lanes. */
static size_t slice_start(const stepper *steps, size_t slice) {
    const size_t members = steps->problem.members;
    return slice == steps->slice_count ? members
                                       : KLAB_LANES * klab_share_start(members / KLAB_LANES, steps->slice_count, slice);
}

/* Members do not depend on each other, so a thread takes its own through all the rows. */
klab_status stepper_fill(stepper *steps, const double *from, double *rows, size_t pitch, size_t count,
                         klab_stream stream) {
    steps->slice_count = steps->slice_count ? steps->slice_count : count_slices(steps);
    if (steps->slice_count == 1)
        return fill_rows(steps->leaps[0], from, rows, pitch, count, stream);
    klab_status results[MAX_SLICES];
#pragma omp parallel for num_threads((int)steps->slice_count)
    for (size_t slice = 0; slice < steps->slice_count; slice++) {
        const size_t first = slice_start(steps, slice);
        const size_t at = first * steps->problem.k;
        results[slice] = open_once(steps, &steps->slices[slice], slice_start(steps, slice + 1) - first, 1);
        if (!klab_failed(results[slice]))
            results[slice] = fill_rows(steps->slices[slice], from + at, rows + at, pitch, count, stream);
    }
    for (size_t slice = 0; slice < steps->slice_count; slice++)
        KLAB_TRY(results[slice]);
    return klab_ok();
}
