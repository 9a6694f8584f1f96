#include "apps/lorenz96/backend.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

#include "apps/lorenz96/members.h"
#include "apps/lorenz96/paths.h"
#include "apps/lorenz96/stepper.h"
#include "base/device/numbers.h"

/* Seconds for a value, on an H200 and its host: in each stage, in each step that ends in a row, and to write it. */
static const double CORE_STAGE = 0.4e-9, CORE_ROW = 2e-9, CORE_WRITE = 4.8e-9;
static const double GPU_STAGE = 3e-13, GPU_ROW = 1.6e-10;

/* Seconds for a step and for a launch, however small the state. */
static const double GPU_STEP = 1e-7, GPU_LAUNCH = 4e-6;

/* Writing a state takes about as long as this many steps. */
enum { STEPS_FOR_A_ROW = 4 };

/* Half of the threads where writing is half of the work or more, and fewer as the rows get rarer. */
static size_t share_for_writing(const lorenz_options *options) {
    if (path_is_off(options->output))
        return 0;
    const size_t share = (size_t)omp_get_max_threads() / 2 / klab_divide_up(options->output_every, STEPS_FOR_A_ROW);
    return klab_min(share, klab_min(options->members, members_most_writers()));
}

/* A codec on the CPU is being timed, and keeps all the threads. */
size_t backend_writers(const lorenz_options *options) {
    const bool is_on_cpu = options->common.kernel.backend == KLAB_CPU;
    return options->frequency == 0 || (options->frequency > 0 && is_on_cpu) ? 0 : share_for_writing(options);
}

/* For a step of `members`, where the share `rows` of the steps ends in a row. Either back end waits for `writing`. */
static double saving_a_step(const lorenz_options *options, size_t members, size_t threads, double rows,
                            double writing) {
    const double values = (double)options->k * (double)members;
    const double stages = (double)stages_of(options->scheme);
    /* A thread takes four members, or four pieces of up to 1024 values. */
    const double cores = fmin((double)threads, ceil((double)members * ceil((double)options->k / 1024) / 4));
    const double cpu = values * (stages * CORE_STAGE + rows * CORE_ROW) / cores;
    const double gpu = GPU_STEP + rows * GPU_LAUNCH + values * (stages * GPU_STAGE + rows * GPU_ROW);
    return fmax(cpu, writing) - fmax(gpu, writing);
}

static double gpu_saving(const lorenz_options *options) {
    const size_t threads = (size_t)omp_get_max_threads();
    const size_t writers = share_for_writing(options);
    const bool has_members = !path_is_off(options->output);
    const bool has_rows =
        has_members || !options->common.is_quiet || options->plot || !path_is_off(options->performance);
    const double rows = has_rows ? 1 / (double)options->output_every : 0;
    const double written = has_members ? rows * (double)options->k * (double)options->members : 0;
    const double writing = written * CORE_WRITE / (double)klab_max(writers, 1);
    const double run = saving_a_step(options, options->members, threads - writers, rows, writing);
    const double warm_up = saving_a_step(options, 1, threads, 0, 0);
    return (fmax(options->max_time, 0) * run + options->warmup_time * warm_up) / options->dt;
}

/* Their times are what the user is after, and those are of a GPU. */
static bool measures_gpu(const lorenz_options *options) {
    return options->study || options->frequency >= 0 ||
           (options->names_performance && !path_is_off(options->performance));
}

klab_status backend_open(lorenz_options *options, klab_device *device) {
    klab_options *kernel = &options->common.kernel;
    const klab_backend wanted =
        measures_gpu(options) ? kernel->backend : klab_app_backend(&options->common, gpu_saving(options));
    *device = (klab_device){0};
    KLAB_TRY(klab_device_open(device, wanted, kernel->device));
    if (kernel->backend == KLAB_DEFAULT_BACKEND && device->backend == KLAB_CPU && !options->common.is_quiet)
        fputs(wanted == KLAB_CPU
                  ? "klab-lorenz96: a GPU is unlikely to speed up this run, so it has the CPU's rounding "
                    "and transfer times; --backend cuda asks for a GPU\n"
                  : "klab-lorenz96: there is no GPU to use, so the CPU stands in for it\n",
              stderr);
    kernel->backend = device->backend;
    return klab_ok();
}
