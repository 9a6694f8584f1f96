#include "harness/supervisor/supervisor.h"

#include <stdio.h>

static const double QUICK_SECONDS = 0.1, TARGETS_SECONDS = 2;

static klab_status describe_device(klab_supervisor *supervisor, klab_backend backend) {
    const klab_request request = {
        .task = KLAB_DESCRIBE_DEVICE, .backend = backend, .device = supervisor->options->selection.device};
    klab_reply reply;
    KLAB_TRY(klab_link_ask(supervisor->link, &request, &reply));
    supervisor->devices[backend].device = reply.device;
    memcpy(supervisor->devices[backend].driver, reply.driver, sizeof reply.driver);
    return klab_ok();
}

/* A GPU that was asked for must be there. Otherwise its absence is only said. */
static klab_status find_gpu(klab_supervisor *supervisor, bool *has_gpu) {
    const klab_selection *selection = &supervisor->options->selection;
    *has_gpu = false;
    if (selection->backends == KLAB_CPU)
        return klab_ok();
    const klab_status status = describe_device(supervisor, KLAB_CUDA);
    *has_gpu = !klab_failed(status);
    if (status.code != KLAB_NO_DEVICE)
        return status;
    if (selection->backends || selection->device_given)
        return KLAB_FAIL(KLAB_NO_DEVICE, "cannot use the GPU: %s; --backend cpu runs the CPU variants", status.message);
    fprintf(stderr, "No GPU (%s): using the CPU variants.\n", status.message);
    return klab_ok();
}

/* Before any file is touched. Points on the CPU may run beside those on the GPU, with their own timer and no energy. */
static klab_status require_instruments(klab_supervisor *supervisor) {
    const klab_command_options *options = supervisor->options;
    const klab_request request = {.task = KLAB_DESCRIBE_DEVICE,
                                  .backend = KLAB_CUDA,
                                  .device = options->selection.device,
                                  .uses_cupti = options->uses_cupti,
                                  .measures_energy = options->measures_energy};
    const unsigned backends = klab_schedule_backends(&supervisor->schedule);
    klab_reply reply;
    if (!backends || (!options->uses_cupti && !options->measures_energy))
        return klab_ok();
    if (backends & KLAB_CUDA)
        return klab_link_ask(supervisor->link, &request, &reply);
    return KLAB_FAIL(KLAB_INVALID, "%s is for a GPU, and all the selected points run on the CPU",
                     options->uses_cupti ? "--timer cupti" : "--energy");
}

klab_link klab_link_for(const klab_invocation *invocation, const klab_command_options *options) {
    return (klab_link){.process = {.argv = invocation->argv,
                                   .ticket = invocation->module->ticket,
                                   .timeout = options->timeout,
                                   .interrupt = invocation->interrupt},
                       .in_process = options->in_process,
                       .local.modules[0].catalog = invocation->catalog};
}

klab_status klab_supervisor_open(klab_supervisor *supervisor, const klab_invocation *invocation,
                                 const klab_command_options *options, bool with_ceilings) {
    *supervisor = (klab_supervisor){.invocation = invocation,
                                    .options = options,
                                    .failures = g_string_new(NULL),
                                    .refusals = g_string_new(NULL),
                                    .skips = g_string_new(NULL),
                                    .last_weakness = g_string_new(NULL),
                                    .link = invocation->shared_link ? invocation->shared_link : &supervisor->own_link,
                                    .own_link = klab_link_for(invocation, options)};
    const klab_rebuilder rebuilder = {.origin = &options->origin,
                                      .module = invocation->module,
                                      .interrupt = invocation->interrupt,
                                      .directory = invocation->directory};
    supervisor->rebuilder = g_memdup2(&rebuilder, sizeof rebuilder);
    bool has_gpu = false;
    KLAB_TRY(find_gpu(supervisor, &has_gpu));
    KLAB_TRY(
        klab_schedule_build(&supervisor->schedule, invocation->catalog, &options->selection, has_gpu, with_ceilings));
    KLAB_TRY(require_instruments(supervisor));
    KLAB_TRY(klab_rebuilder_accept(supervisor->rebuilder, &supervisor->schedule));
    return klab_schedule_backends(&supervisor->schedule) & KLAB_CPU ? describe_device(supervisor, KLAB_CPU) : klab_ok();
}

void klab_supervisor_close(klab_supervisor *supervisor) {
    klab_progress_clear(&supervisor->progress);
    klab_link_close(&supervisor->own_link);
    if (supervisor->rebuilder)
        klab_rebuilder_close(supervisor->rebuilder);
    g_clear_pointer(&supervisor->rebuilder, g_free);
    klab_schedule_free(&supervisor->schedule);
    klab_text_free(&supervisor->failures);
    klab_text_free(&supervisor->refusals);
    klab_text_free(&supervisor->skips);
    klab_text_free(&supervisor->last_weakness);
}

void klab_supervisor_start_progress(klab_supervisor *supervisor, int repetitions) {
    size_t total = 0;
    for (size_t i = 0; i < supervisor->schedule.count; i++)
        total += supervisor->schedule.points[i].problem.entry->is_ceiling ? 1 : (size_t)repetitions;
    supervisor->progress = klab_progress_start(supervisor->options->quiet ? NULL : stderr, total);
}

/* A ceiling that does not converge must not keep the user's points waiting. */
static klab_budget budget_of(const klab_command_options *options, bool is_ceiling) {
    const unsigned suites = options->selection.suites;
    klab_budget budget = options->budget;
    if (budget.max_time == 0)
        budget.max_time = suites & KLAB_TARGETS                ? TARGETS_SECONDS
                          : suites == KLAB_QUICK || is_ceiling ? QUICK_SECONDS
                                                               : KLAB_DEFAULT_MAX_TIME;
    return budget;
}

/* So that the compilers work side by side, and never beside a point that is being timed. */
static klab_status rebuild_schedule(klab_supervisor *supervisor) {
    const klab_schedule *schedule = &supervisor->schedule;
    supervisor->rebuilds_on_demand = true;
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++)
        if (klab_schedule_backends(schedule) & backend)
            KLAB_TRY(klab_rebuilder_make(supervisor->rebuilder, schedule->points, schedule->count,
                                         &supervisor->devices[backend].device,
                                         supervisor->options->quiet ? NULL : stderr));
    return klab_ok();
}

klab_status klab_supervisor_request(klab_supervisor *supervisor, const klab_point *point, klab_task task,
                                    klab_request *request) {
    const klab_entry *entry = point->problem.entry;
    *request = (klab_request){.task = task,
                              .backend = point->problem.backend,
                              .device = supervisor->options->selection.device,
                              .own_workers = supervisor->invocation->own_workers,
                              .module = supervisor->invocation->module_number,
                              .entry = (size_t)(entry - supervisor->invocation->catalog->entries),
                              .variant = (size_t)(point->variant - entry->variants),
                              .block = point->block,
                              .hot = point->problem.hot,
                              .uses_cupti = supervisor->options->uses_cupti,
                              .measures_energy = supervisor->options->measures_energy && !entry->is_ceiling &&
                                                 point->problem.backend == KLAB_CUDA,
                              .seed = supervisor->options->seed,
                              .inputs = supervisor->options->inputs,
                              .budget = budget_of(supervisor->options, entry->is_ceiling)};
    if (supervisor->invocation->directory)
        g_strlcpy(request->directory, supervisor->invocation->directory, sizeof request->directory);
    klab_point_knobs(point, request->knobs);
    if (!supervisor->rebuilds_on_demand)
        KLAB_TRY(rebuild_schedule(supervisor));
    KLAB_TRY(klab_rebuilder_get(supervisor->rebuilder, point, &supervisor->devices[request->backend].device,
                                &request->rebuild));
    return klab_request_set_text(request, point->name, point->problem.full);
}

klab_status klab_supervisor_ask(klab_supervisor *supervisor, const klab_point *point, klab_task task,
                                klab_reply *reply) {
    klab_request request;
    KLAB_TRY(klab_supervisor_request(supervisor, point, task, &request));
    klab_progress_show(&supervisor->progress, supervisor->done, point->name);
    return klab_link_ask(supervisor->link, &request, reply);
}
