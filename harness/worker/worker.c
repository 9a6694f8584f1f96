#include "harness/worker/worker.h"

#include <stdio.h>
#include <unistd.h>

#include "base/device/runtimes.h"
#include "base/io/files.h"
#include "config.h"
#include "harness/check/footprint.h"
#include "harness/check/phase.h"
#include "harness/platform/settings.h"
#include "harness/timing/energy.h"
#include "harness/worker/setup.h"

/* Before any of a module's code is called. */
static klab_status enter_module(const klab_worker *worker, const klab_request *request) {
#if KLAB_HAVE_CUDA
    if (worker->modules[request->module].runtime)
        klab_runtime_adopt(worker->modules[request->module].runtime);
#else
    (void)worker;
#endif
    klab_rebuild_resume(&request->rebuild);
    return !*request->directory || chdir(request->directory) == 0 ? klab_ok()
                                                                  : klab_file_error("enter", request->directory);
}

/* From `place` on, the last first, since it may work in the buffers of the one before. */
static void close_points(klab_worker *worker, size_t place) {
    for (size_t i = KLAB_PAIR; i-- > place;) {
        if (worker->points[i])
            (void)enter_module(worker, &worker->points[i]->request);
        g_clear_pointer(&worker->points[i], klab_point_free);
    }
}

/* ---- Problems ---- */

static void drop_fixture(klab_rated_fixture *rated) {
    klab_fixture_close(&rated->fixture);
    klab_text_free(&rated->tolerances);
    *rated = (klab_rated_fixture){0};
}

static void drop_problem(klab_worker *worker, klab_worker_module *module) {
    if (worker->points[0] && worker->points[0]->problem == &module->problem)
        close_points(worker, 0);
    drop_fixture(&module->problem.whole);
    drop_fixture(&module->problem.shortened);
    g_clear_pointer(&module->problem_key, g_free);
}

void klab_worker_drop_problems(klab_worker *worker) {
    close_points(worker, 0);
    for (size_t i = 0; i < KLAB_PAIR; i++)
        drop_problem(worker, &worker->modules[i]);
}

void klab_worker_close(klab_worker *worker) {
    klab_worker_drop_problems(worker);
    for (size_t i = 0; i < KLAB_LENGTH(worker->platforms); i++)
        klab_platform_close(&worker->platforms[i]);
}

static klab_status build_problem(klab_worker_module *module, klab_platform *platform, const klab_request *request,
                                 klab_fixture_settings settings) {
    klab_built_problem *problem = &module->problem;
    problem->whole.tolerances = g_string_new(NULL);
    problem->shortened.tolerances = g_string_new(NULL);
    KLAB_TRY(klab_build_problem(&problem->whole.fixture, platform, module->catalog, request, settings));
    if (!module->catalog->entries[request->entry].spec.shorten)
        return klab_ok();
    settings.salt = 1;
    settings.is_shortened = true;
    return klab_build_problem(&problem->shortened.fixture, platform, module->catalog, request, settings);
}

/* ---- Points ---- */

/* A failure keeps the phase that it came in. */
static klab_status end_point(klab_worker *worker, size_t place, klab_status status, klab_reply *reply) {
    klab_point_report(worker->points[place], reply);
    if (!klab_failed(status))
        klab_phase_enter(KLAB_PHASE_VARIANT, "the variant's `close`");
    else if (klab_phase_now()->kind < KLAB_PHASE_VARIANT) /* An input could not be replaced. */
        g_clear_pointer(&worker->modules[worker->points[place]->request.module].problem_key, g_free);
    close_points(worker, place);
    return status;
}

/* A failure is kept too, so that each point of a problem that does not fit is skipped at once. */
static klab_status run_on_problem(klab_worker *worker, klab_platform *platform, const klab_request *request,
                                  klab_fixture_settings settings, klab_reply *reply) {
    klab_worker_module *module = &worker->modules[request->module];
    KLAB_LOCAL_TEXT(key);
    klab_add_problem_key(key, request);
    klab_outcome_clear(&reply->outcome);
    klab_phase_enter(KLAB_PHASE_ANSWER, "making the input");
    KLAB_TRY(enter_module(worker, request));
    if (g_strcmp0(key->str, module->problem_key) != 0) {
        drop_problem(worker, module);
        module->problem_key = g_strdup(key->str);
        module->problem_status = build_problem(module, platform, request, settings);
    }
    KLAB_TRY(module->problem_status);
    klab_phase_now()->inputs = 0;
    klab_open_point *point = worker->points[request->place] = klab_point_new(&module->problem, request, reply);
    const klab_status status = klab_point_run(point, request->place ? worker->points[0] : NULL);
    if (klab_failed(status) || request->task != KLAB_OPEN_POINT)
        return end_point(worker, request->place, status, reply);
    klab_point_report(point, reply);
    return klab_ok();
}

/* What the checks keep must not cost a variant the memory that it needs. Nor must one variant's need weaken the checks
 * of the next. A point that takes turns gives up nothing: it can still be measured alone. */
static klab_status run_point(klab_worker *worker, klab_platform *platform, const klab_request *request,
                             klab_reply *reply) {
    klab_worker_module *module = &worker->modules[request->module];
    const klab_fixture *fixture = &module->problem.whole.fixture;
    klab_fixture_settings settings = {.most_inputs = request->most_inputs};
    klab_status status = run_on_problem(worker, platform, request, settings, reply);
    const bool problem_fits = !klab_failed(module->problem_status);
    while (status.code == KLAB_NO_MEMORY && klab_fixture_could_save(fixture) && request->task != KLAB_OPEN_POINT) {
        settings.copies_on_host = true;
        settings.most_inputs = fixture->home == KLAB_CPU ? 1 : settings.most_inputs;
        g_clear_pointer(&module->problem_key, g_free);
        status = run_on_problem(worker, platform, request, settings, reply);
    }
    if (problem_fits && settings.copies_on_host && (settings.most_inputs == 1 || klab_failed(status)))
        g_clear_pointer(&module->problem_key, g_free);
    return status;
}

static klab_status serve_open_point(klab_worker *worker, const klab_request *request, klab_reply *reply) {
    klab_open_point *point = worker->points[request->place];
    if (!point) {
        klab_reply_not_open(reply);
        return klab_ok();
    }
    klab_status status = enter_module(worker, &point->request);
    if (!klab_failed(status) && request->task == KLAB_TAKE_SAMPLE) {
        status = klab_point_take_sample(point, request->number, &reply->ns);
        reply->flags = point->reply.outcome.flags;
        reply->is_brief = !klab_failed(status);
        if (reply->is_brief)
            return status;
    }
    if (!klab_failed(status))
        status = klab_point_end_samples(point);
    return end_point(worker, request->place, status, reply);
}

static bool holds_two_modules(const klab_worker *worker) {
    return worker->modules[1].catalog;
}

static klab_status open_platform(klab_worker *worker, klab_platform *platform, const klab_request *request) {
    KLAB_TRY(klab_platform_open(platform, request->backend, request->device));
    if (holds_two_modules(worker))
        worker->settings[platform - worker->platforms] = klab_process_settings(&platform->device);
    return klab_ok();
}

static klab_status require_same_settings(const klab_worker *worker, const klab_platform *platform) {
    if (!holds_two_modules(worker) ||
        worker->settings[platform - worker->platforms] == klab_process_settings(&platform->device))
        return klab_ok();
    return KLAB_FAIL(KLAB_REFUSED, KLAB_CHANGES_SETTINGS);
}

static klab_status require_instruments(klab_platform *platform, const klab_request *request) {
    const klab_status counter = request->measures_energy ? klab_require_energy_counter(platform) : klab_ok();
    if (klab_failed(counter))
        return KLAB_FAIL(KLAB_INVALID, "--energy: %s", counter.message);
    const klab_status tracer = request->uses_cupti ? klab_platform_trace(platform, KLAB_TRACE_CONCURRENT) : klab_ok();
    (void)klab_platform_trace(platform, KLAB_NOT_TRACED);
    return klab_failed(tracer) ? KLAB_FAIL(KLAB_INVALID, "--timer cupti: %s", tracer.message) : klab_ok();
}

/* A ceiling can take a GPU to its power cap, and the clock then stays down for a moment. The next point must not pay
 * for that. A card that does not recover is waited for only once. */
static void recover_from_ceiling(klab_worker *worker, const klab_platform *platform) {
    enum { MOST_POLLS = 50, POLL_MICROSECONDS = 10000 };
    if (!worker->follows_ceiling || worker->stays_throttled || !platform->calls->conditions)
        return;
    int polls = 0;
    while (platform->calls->conditions(platform).throttled && ++polls < MOST_POLLS)
        g_usleep(POLL_MICROSECONDS);
    worker->stays_throttled = polls == MOST_POLLS;
}

static klab_status serve_new_point(klab_worker *worker, const klab_request *request, klab_reply *reply) {
    klab_platform *platform = &worker->platforms[request->backend == KLAB_CPU];
    close_points(worker, request->place);
    klab_outcome_clear(&reply->outcome);
    klab_phase_enter(KLAB_PHASE_DEVICE, "opening the device");
    reply->status = platform->calls ? klab_ok() : open_platform(worker, platform, request);
    if (klab_failed(reply->status)) {
        klab_platform_close(platform);
        return klab_ok();
    }
    reply->device = platform->device;
    memcpy(reply->driver, platform->driver, sizeof reply->driver);
    if (request->task == KLAB_DESCRIBE_DEVICE) {
        reply->status = require_instruments(platform, request);
        return klab_ok();
    }

    const klab_entry *entry = &worker->modules[request->module].catalog->entries[request->entry];
    recover_from_ceiling(worker, platform);
    worker->follows_ceiling = entry->is_ceiling;
    klab_range_push(entry->spec.name);
    klab_range_push(request->name);
    const klab_status status = run_point(worker, platform, request, reply);
    klab_range_pop();
    klab_range_pop();
    if (!klab_failed(status))
        reply->status = require_same_settings(worker, platform);
    return status;
}

static void note_failure(klab_status status, klab_outcome *outcome) {
    const bool is_skipped = status.code == KLAB_REFUSED || status.code == KLAB_NO_MEMORY;
    const bool is_wrong = status.code == KLAB_MISMATCH && klab_phase_now()->kind >= KLAB_PHASE_VARIANT;
    outcome->grade = is_wrong ? KLAB_WRONG : is_skipped ? KLAB_SKIPPED : KLAB_CRASHED;
    outcome->lacked_memory = status.code == KLAB_NO_MEMORY;
    outcome->inputs = is_skipped ? 0 : klab_phase_now()->inputs;
    outcome->missing_checks = 0;
    snprintf(outcome->reason, sizeof outcome->reason, "%s", status.message);
    if (is_wrong)
        return;
    outcome->flags = 0;
    outcome->checked_by[0] = outcome->tolerances[0] = '\0';
    if (!is_skipped)
        klab_blame_phase(klab_phase_now(), status.message, outcome);
}

void klab_worker_serve(klab_worker *worker, const klab_request *request, klab_reply *reply) {
    reply->is_brief = false;
    reply->ns = NAN;
    const klab_status status =
        (klab_is_on_open_point(request) ? serve_open_point : serve_new_point)(worker, request, reply);
    if (klab_failed(status))
        note_failure(status, &reply->outcome);
    reply->rebuilds = klab_rebuilds_loaded();
}
