/* From a config file to slabs at their start. Each stage ends with the ranks agreeing on whether any has failed. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "apps/elastic/job.h"
#include "apps/elastic/material.h"
#include "base/device/numbers.h"
#include "base/device/range.h"
#include "base/io/gnuplot.h"
#include "base/io/host_memory.h"

/* What the material amounts to, over this process's slabs and then over all. */
typedef struct survey {
    double stiffest, pores;
} survey;

static klab_status lay_out_slabs(elastic_job *job) {
    const klab_elastic_problem *whole = &job->config.problem;
    const size_t all = job->team.size > 1 ? (size_t)job->team.size : job->config.device_count;
    const size_t own = job->team.size > 1 ? 1 : all;
    if (all > 1 && whole->ny / all < MIN_SLAB_ROWS)
        return KLAB_FAIL(KLAB_INVALID, "%zu rows are too few for %zu slabs: each needs %d", whole->ny, all,
                         MIN_SLAB_ROWS);
    job->slabs = calloc(own, sizeof *job->slabs);
    if (!job->slabs)
        return KLAB_OUT_OF_MEMORY;
    job->slab_count = own;
    for (size_t i = 0; i < own; i++)
        job->slabs[i] = slab_lay_out(whole, (size_t)job->team.rank + i, all);
    return klab_ok();
}

/* By default the CPU stands in where there is no GPU at all, but not for one that is absent among others. */
static klab_status open_device(klab_device *device, klab_backend backend, int index) {
    const klab_status status = klab_device_open(device, backend, index);
    if (status.code != KLAB_NO_DEVICE)
        return status;
    if (backend == KLAB_DEFAULT_BACKEND && !klab_failed(klab_device_open(device, backend, 0)) &&
        device->backend == KLAB_CPU)
        return klab_ok();
    return KLAB_FAIL(KLAB_NO_DEVICE, "cannot use device %d: %s", index, status.message);
}

/* A run that converges takes about 20 iterations for each cell along the grid. */
static double gpu_saving(const elastic_job *job) {
    static const double CORE_CELL = 4e-9, CELLS_FOR_A_CORE = 8192, GPU_ITERATION = 1.4e-6;
    const elastic_config *config = &job->config;
    const double nx = (double)config->problem.nx, ny = (double)config->problem.ny;
    const double to_converge = config->eiter > 0 ? fmax(20 * fmax(nx, ny), (double)config->output_step) : INFINITY;
    const double iterations = fmin((double)config->niter, to_converge) * (job->options.finds_moduli ? 3 : 1);
    const double cores = fmin(omp_get_max_threads(), 1 + nx * ny / CELLS_FOR_A_CORE);
    return iterations * (nx * ny * CORE_CELL / cores - GPU_ITERATION);
}

/* Several ranks, or a config that names its devices, ask for GPUs. */
static klab_backend backend_of(const elastic_job *job) {
    const bool wants_gpus = job->team.size > 1 || job->config.names_devices;
    return klab_app_backend(&job->options.common, wants_gpus ? INFINITY : gpu_saving(job));
}

static klab_status read_and_lay_out(elastic_job *job) {
    elastic_config *config = &job->config;
    KLAB_TRY(elastic_config_read(config, job->options.config, job->options.finds_moduli));
    KLAB_TRY(elastic_settle_size(config));
    KLAB_TRY(lay_out_slabs(job));
    for (size_t i = 0; i < job->slab_count; i++)
        KLAB_TRY(open_device(&job->slabs[i].device, backend_of(job),
                             config->devices[((size_t)job->team.node_rank + i) % config->device_count]));
    return klab_ok();
}

static size_t staging_bytes(const elastic_job *job) {
    size_t bytes = 1;
    for (size_t i = 0; i < job->slab_count; i++)
        bytes = klab_max(bytes, slab_field_bytes(&job->slabs[i]));
    return bytes;
}

/* Of all this process's slabs that are on the device. */
static double bytes_on(const elastic_job *job, klab_backend backend, int index) {
    double bytes = 0;
    for (const elastic_slab *slab = job->slabs; slab < job->slabs + job->slab_count; slab++)
        if (slab->device.backend == backend && slab->device.index == index)
            bytes += (double)slab_device_bytes(slab);
    return bytes;
}

static klab_status check_memory(const elastic_job *job) {
    double host_bytes = bytes_on(job, KLAB_CPU, 0) + (double)staging_bytes(job);
    team_combine(&job->team, TEAM_NODE_SUM, &host_bytes, 1);
    klab_status status = klab_host_memory_allows(host_bytes < (double)SIZE_MAX ? (size_t)host_bytes : SIZE_MAX);
    for (size_t i = 0; i < job->slab_count; i++) {
        const klab_device *device = &job->slabs[i].device;
        const double bytes = bytes_on(job, KLAB_CUDA, device->index);
        if (bytes > (double)device->memory_bytes)
            status = KLAB_FAIL(KLAB_NO_MEMORY, "it needs %.3g GB of memory on GPU %d, which has %.3g GB", bytes / 1e9,
                               device->index, (double)device->memory_bytes / 1e9);
    }
    if (!klab_failed(status))
        return status;
    return KLAB_FAIL(KLAB_NO_MEMORY, "a grid of %zu x %zu does not fit: %s", job->config.problem.nx,
                     job->config.problem.ny, status.message);
}

static klab_status load_material(const elastic_job *job, const elastic_slab *slab, survey *found) {
    const elastic_config *config = &job->config;
    const size_t nx = config->problem.nx;
    const size_t rows = row_count(slab->held);
    int8_t *mask = job->staging;
    KLAB_TRY(elastic_read_mask(config, slab->held.begin, rows, mask));
    for (size_t i = (slab->owned.begin - slab->held.begin) * nx; i < (slab->owned.end - slab->held.begin) * nx; i++)
        found->pores += mask[i] == 0;
    KLAB_TRY(slab_copy(slab, slab->mask, mask, rows * nx));

    float *k = job->staging;
    float *g = k + rows * nx;
    KLAB_TRY(elastic_read_modulus(config, config->k, slab->held.begin, rows, k));
    KLAB_TRY(elastic_read_modulus(config, config->g, slab->held.begin, rows, g));
    for (size_t i = 0; i < rows * nx; i++)
        found->stiffest = fmax(found->stiffest, k[i] + 4.0 * g[i] / 3);
    KLAB_TRY(slab_copy(slab, slab->k, k, rows * nx * sizeof *k));
    return slab_copy(slab, slab->g, g, rows * nx * sizeof *g);
}

static klab_status load_slabs(elastic_job *job, survey *found) {
    KLAB_TRY(klab_alloc(KLAB_CPU, staging_bytes(job), &job->staging));
    for (size_t i = 0; i < job->slab_count; i++) {
        KLAB_TRY(slab_allocate(&job->slabs[i]));
        KLAB_TRY(load_material(job, &job->slabs[i], found));
    }
    return klab_ok();
}

static void default_to(double *value, double derived) {
    *value = isnan(*value) ? derived : *value;
}

/* The rules of the original's own set-up. Strong damping lowers the stable dt, and tiny grids would get too much. */
static klab_status derive_numbers(elastic_config *config, double stiffest) {
    klab_elastic_problem *problem = &config->problem;
    if (stiffest == 0)
        return KLAB_FAIL(KLAB_INVALID, "\"K\" and \"G\" are zero everywhere");
    default_to(&problem->dx, config->length[0] / (double)(problem->nx - 1));
    default_to(&problem->dy, config->length[1] / (double)(problem->ny - 1));

    klab_elastic_problem as_given = *problem;
    default_to(&as_given.dampx, 0);
    default_to(&as_given.dampy, 0);
    const double usual_dt = 0.5 * fmin(problem->dx, problem->dy) / sqrt(stiffest / problem->rho0);
    default_to(&problem->dt, fmin(usual_dt, 0.9 * klab_elastic_stable_dt(&as_given, stiffest)));
    default_to(&problem->dampx, 2 / (problem->dt * (double)klab_max(problem->nx, 4)));
    default_to(&problem->dampy, 2 / (problem->dt * (double)klab_max(problem->ny, 4)));
    KLAB_TRY(klab_elastic_step_validate(problem));

    const double limit = klab_elastic_stable_dt(problem, stiffest);
    if (problem->dt >= limit)
        return KLAB_FAIL(KLAB_INVALID,
                         "\"dt\" = %.9g is unstable: with this material and damping it must be below %.9g; "
                         "leave it out to have it derived",
                         problem->dt, limit);
    return klab_ok();
}

/* Both motions get the start, since no pass writes the row of Uy and Vy that lies beyond a halo. */
static klab_status upload_to_both(const elastic_slab *slab, double *now, double *other, const double *values,
                                  size_t count) {
    KLAB_TRY(slab_copy(slab, now, values, count * sizeof *values));
    return slab_copy(slab, other, now, count * sizeof *values);
}

static klab_status start_slab(const elastic_job *job, const elastic_slab *slab) {
    const klab_elastic_problem *whole = slab->whole;
    const double *strain = job->config.strain;
    const size_t x_faces = (whole->nx + 1) * row_count(slab->held);
    const size_t y_faces = whole->nx * (row_count(slab->held) + 1);
    double *const values = job->staging;

    double *next = values;
    for (size_t j = slab->held.begin; j < slab->held.end; j++)
        for (size_t i = 0; i <= whole->nx; i++)
            *next++ = whole->dx * ((double)i - (double)whole->nx / 2) * strain[XX] +
                      whole->dy * ((double)j - (double)(whole->ny - 1) / 2) * strain[XY];
    KLAB_TRY(upload_to_both(slab, slab->now.ux, slab->other.ux, values, x_faces));
    next = values;
    for (size_t j = slab->held.begin; j <= slab->held.end; j++)
        for (size_t i = 0; i < whole->nx; i++)
            *next++ = whole->dy * ((double)j - (double)whole->ny / 2) * strain[YY];
    KLAB_TRY(upload_to_both(slab, slab->now.uy, slab->other.uy, values, y_faces));

    memset(values, 0, klab_max(x_faces, y_faces) * sizeof *values);
    KLAB_TRY(upload_to_both(slab, slab->now.vx, slab->other.vx, values, x_faces));
    return upload_to_both(slab, slab->now.vy, slab->other.vy, values, y_faces);
}

/* Nobody should learn at the end of a long run that its results have nowhere to go. */
static klab_status check_outputs(elastic_job *job) {
    if (job->options.plots && job->team.rank == 0)
        KLAB_TRY(klab_gnuplot_check(NULL));
    return job->options.writes_fields ? elastic_check_folders(job) : klab_ok();
}

klab_status elastic_start_load(elastic_job *job) {
    job->iterations = 0;
    job->has_converged = false;
    for (size_t i = 0; i < job->slab_count; i++)
        KLAB_TRY(start_slab(job, &job->slabs[i]));
    return klab_ok();
}

static void describe(const elastic_job *job) {
    const klab_elastic_problem *whole = &job->config.problem;
    const klab_device *device = &job->slabs[0].device;
    const size_t slabs = job->slab_count * (size_t)job->team.size;
    fprintf(stderr, "%zu x %zu cells in %zu slab%s on %s (%s); dt = %g, dampx = %g, dampy = %g\n", whole->nx, whole->ny,
            slabs, slabs == 1 ? "" : "s", klab_backend_name(device->backend), device->name, whole->dt, whole->dampx,
            whole->dampy);
}

klab_status elastic_set_up(elastic_job *job) {
    KLAB_RANGE("set up");
    elastic_team *team = &job->team;
    survey found = {0};
    KLAB_TRY(team_agree(team, read_and_lay_out(job)));
    KLAB_TRY(team_agree(team, check_memory(job)));
    KLAB_TRY(team_agree(team, load_slabs(job, &found)));
    team_combine(team, TEAM_MAX, &found.stiffest, 1);
    team_combine(team, TEAM_SUM, &found.pores, 1);
    job->porosity = found.pores / (double)(job->config.problem.nx * job->config.problem.ny);
    KLAB_TRY(team_agree(team, derive_numbers(&job->config, found.stiffest)));
    KLAB_TRY(team_agree(team, check_outputs(job)));
    if (elastic_is_talkative(job))
        describe(job);
    return klab_ok();
}

void elastic_tear_down(elastic_job *job) {
    for (size_t i = 0; i < job->slab_count; i++)
        slab_close(&job->slabs[i]);
    free(job->slabs);
    klab_free(KLAB_CPU, job->staging);
    klab_rerun_free(&job->rerun);
    elastic_config_free(&job->config);
}
