#include "apps/lorenz96/stepper.h"

#include <omp.h>

#include "base/device/cpu_tuning.h"

/* Up to this many updates a step, the CPU's `baseline` is quicker than `lanes`. The two round differently, so this is
 * the program's own number: a change in the library's estimates must not change its trajectories. */
enum { PLAIN_UPDATES = 400 };

/* A leap's handle may hold one more state as scratch. This keeps all of them together to about a GB. */
enum { LEAP_VALUE_STEPS = 1 << 28 };

/* The library takes a step of under KLAB_TEAM_UPDATES on one thread. Such a state is shared out here instead, if there
 * are this many updates between two meetings of the threads. */
enum { SHARED_UPDATES = 300000 };

/* A value is updated once in each stage, and twice more in each call. */
static size_t updates_of(const stepper *steps, size_t leap) {
    const klab_lorenz96_problem *problem = &steps->problem;
    return klab_product(klab_product(problem->k, problem->members), stages_of(problem->scheme) * leap + 2);
}

/* A handle keeps the number of threads that OpenMP had when it was opened. */
static klab_status open_once(const stepper *steps, klab_lorenz96 **handle, size_t members, size_t leap) {
    if (*handle)
        return klab_ok();
    klab_lorenz96_problem problem = steps->problem;
    problem.members = members;
    problem.steps = leap;
    const int threads = omp_get_max_threads();
    omp_set_num_threads(steps->is_small ? 1 : threads);
    const klab_status status = klab_lorenz96_step_open(handle, &problem, &steps->kernel);
    omp_set_num_threads(threads);
    return status;
}

/* On the CPU, `auto` would choose by the length of the leap and the size of the slice. The variants that it chooses
 * from on a GPU all do the same operations on each value. */
klab_status stepper_open(stepper *steps, const lorenz_options *options, size_t members) {
    steps->problem = (klab_lorenz96_problem){
        .k = options->k, .members = members, .forcing = options->forcing, .dt = options->dt, .scheme = options->scheme};
    steps->kernel = options->common.kernel;
    const size_t updates = klab_product(klab_product(options->k, members), stages_of(options->scheme));
    if (steps->kernel.backend == KLAB_CPU)
        steps->kernel.variant = updates <= PLAIN_UPDATES ? "baseline" : "lanes";
    steps->is_small = steps->kernel.backend == KLAB_CPU && updates_of(steps, 1) < KLAB_TEAM_UPDATES;
    return open_once(steps, &steps->whole[0], members, 1);
}

void stepper_close(stepper *steps) {
    crew_close(&steps->team);
    for (size_t leap = 0; leap < LEAPS; leap++) {
        klab_lorenz96_close(steps->whole[leap]);
        for (size_t slice = 0; slice < MAX_CREW; slice++)
            klab_lorenz96_close(steps->slices[slice][leap]);
    }
    *steps = (stepper){0};
}

size_t stepper_reach(const stepper *steps, size_t wanted) {
    const size_t most = klab_min(wanted, LEAP_VALUE_STEPS / (steps->problem.k * steps->problem.members));
    size_t count = 1;
    for (int leap = 1; leap < LEAPS && 2 * count <= most; leap++)
        count *= 2;
    return count;
}

/* The arguments of stepper_run. */
typedef struct leap_job {
    stepper *steps;
    size_t leap;
    const double *from;
    double *rows;
    size_t pitch, count;
    klab_stream stream;
    klab_status *results; /* One for each slice. */
} leap_job;

static klab_status run_members(const leap_job *job, klab_lorenz96 *handles[LEAPS], size_t first, size_t end) {
    klab_lorenz96 **handle = &handles[__builtin_ctzl(job->leap)];
    KLAB_TRY(open_once(job->steps, handle, end - first, job->leap));
    const size_t at = first * job->steps->problem.k;
    const double *from = job->from + at;
    for (size_t row = 0; row < job->count; row++) {
        double *to = job->rows + row * job->pitch + at;
        KLAB_TRY(klab_lorenz96_run(*handle, from, to, job->stream));
        from = to;
    }
    return klab_ok();
}

/* Its first member. Each slice fills the vector lanes, and the last also takes the members that are left over. */
static size_t slice_start(const stepper *steps, size_t slice) {
    const size_t members = steps->problem.members;
    return slice == steps->team.size ? members
                                     : KLAB_LANES * klab_share_start(members / KLAB_LANES, steps->team.size, slice);
}

/* Members do not depend on each other, so a thread takes its own through all the rows. */
static void run_slice(void *data, size_t slice) {
    const leap_job *job = data;
    job->results[slice] =
        run_members(job, job->steps->slices[slice], slice_start(job->steps, slice), slice_start(job->steps, slice + 1));
}

klab_status stepper_run(stepper *steps, size_t leap, const double *from, double *rows, size_t pitch, size_t count,
                        klab_stream stream) {
    klab_status results[MAX_CREW];
    leap_job job = {steps, leap, from, rows, pitch, count, stream, results};
    if (!steps->is_small || updates_of(steps, leap) * count < SHARED_UPDATES)
        return run_members(&job, steps->whole, 0, steps->problem.members);
    if (steps->team.size == 0) {
        const size_t threads = klab_min((size_t)omp_get_max_threads(), MAX_CREW);
        KLAB_TRY(crew_open(&steps->team, klab_max(1, klab_min(steps->problem.members / KLAB_LANES, threads))));
    }
    crew_run(&steps->team, run_slice, &job);
    for (size_t slice = 0; slice < steps->team.size; slice++)
        KLAB_TRY(results[slice]);
    return klab_ok();
}
