#include "harness/supervisor/rebuilder.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/values.h"
#include "config.h"
#include "harness/platform/nvml.h"
#include "harness/sweep/points.h"

enum { MOST_JOBS = 1024 };

void klab_rebuilder_close(klab_rebuilder *rebuilder) {
    g_clear_pointer(&rebuilder->pool, klab_pool_free);
}

const char *klab_why_not_rebuilt(const klab_rebuilder *rebuilder) {
    const GPtrArray *files = rebuilder->origin->files;
    if (files->len == 0)
        return "a program's own cases again";
    if (klab_file_kind_of(klab_word(files, 0)) == KLAB_BUILT_MODULE)
        return "a built module again";
    if (klab_module_is_python(rebuilder->module))
        return "a module that a Python file extends again";
    return rebuilder->module->main ? "candidates from a file that has a `main`" : NULL;
}

klab_status klab_rebuilder_accept(const klab_rebuilder *rebuilder, const klab_schedule *schedule) {
    for (const klab_point *point = schedule->points; point < schedule->points + schedule->count; point++) {
        for (size_t i = 0; point->macros && i < klab_compiled_knob_count(point->variant); i++) {
            const klab_compiled_knob *knob = &point->variant->compiled_knobs[i];
            const int64_t value = point->compiled_values[i];
            if (value != knob->value && klab_why_not_rebuilt(rebuilder))
                return KLAB_FAIL(KLAB_INVALID,
                                 "knob %s was compiled in as %" PRId64 ", and klab cannot compile %s; name the source "
                                 "files of the cases, without a `main`, or compile with -D%s=%" PRId64 " yourself",
                                 knob->name, knob->value, klab_why_not_rebuilt(rebuilder), knob->name, value);
        }
    }
    return klab_ok();
}

static klab_status open_pool(klab_rebuilder *rebuilder) {
    if (rebuilder->pool)
        return klab_ok();
    cpu_set_t cores;
    rebuilder->jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : g_get_num_processors();
    const char *jobs = g_getenv("KLAB_JOBS");
    if (jobs && *jobs)
        KLAB_TRY(klab_parse_count("KLAB_JOBS", jobs, 1, MOST_JOBS, &rebuilder->jobs));
    int archs[KLAB_MAX_ARCHS + 1] = {rebuilder->arch};
#if KLAB_HAVE_CUDA
    if (!rebuilder->arch && klab_origin_language(rebuilder->origin) == KLAB_CUDA_FILE)
        klab_nvml_archs(archs, KLAB_MAX_ARCHS);
#endif
    const klab_module_request request = {rebuilder->origin, archs, rebuilder->interrupt, true};
    return klab_pool_open(&rebuilder->pool, &request, rebuilder->module->path);
}

static bool is_started(const klab_rebuilder *rebuilder, const klab_point *point) {
    return !point->macros || (rebuilder->pool && klab_pool_find(rebuilder->pool, point->macros));
}

static bool is_ready(const klab_rebuilder *rebuilder, const klab_point *point) {
    return !point->macros || (is_started(rebuilder, point) && klab_pool_find(rebuilder->pool, point->macros)->is_done);
}

klab_status klab_rebuilder_finish(klab_rebuilder *rebuilder) {
    while (rebuilder->pool && klab_pool_running(rebuilder->pool) > 0)
        KLAB_TRY(klab_pool_collect(rebuilder->pool, true));
    return klab_ok();
}

/* ---- Before measuring ---- */

static klab_status check_constraint(const klab_point *point, const klab_device *device) {
    KLAB_SCOPED(klab_problem_close) klab_problem problem = {0};
    klab_layout layout;
    KLAB_TRY(klab_problem_open(&problem, point->problem.entry, point->problem.full));
    KLAB_TRY(klab_layout_describe(&layout, &problem));
    klab_call call = {.variant = point->variant, .device = device, .problem = problem.data, .block = point->block};
    return klab_point_constrain(point, &call);
}

static klab_status compile_all(klab_rebuilder *rebuilder, const GPtrArray *points, FILE *out) {
    KLAB_TRY(open_pool(rebuilder));
    KLAB_SCOPED(klab_progress_clear) klab_progress progress = klab_progress_start(out, points->len);
    for (size_t started = 0; started < points->len || klab_pool_running(rebuilder->pool) > 0;) {
        while (started < points->len && klab_pool_running(rebuilder->pool) < rebuilder->jobs)
            klab_pool_start(rebuilder->pool, ((const klab_point *)points->pdata[started++])->macros);
        klab_progress_show(&progress, started - klab_pool_running(rebuilder->pool), "compiling the knobs' values");
        KLAB_TRY(klab_pool_collect(rebuilder->pool, true));
    }
    return klab_ok();
}

klab_status klab_rebuilder_make(klab_rebuilder *rebuilder, const klab_point *points, size_t count,
                                const klab_device *device, FILE *progress) {
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const klab_point *point = points; point < points + count; point++) {
        if (is_started(rebuilder, point) || point->problem.backend != device->backend ||
            g_hash_table_contains(seen, point->macros) || klab_failed(check_constraint(point, device)))
            continue;
        g_hash_table_add(seen, (char *)point->macros);
        g_ptr_array_add(wanted, (void *)point);
    }
    if (wanted->len == 0)
        return klab_ok();
    g_autofree char *here = g_get_current_dir();
    if (rebuilder->directory && chdir(rebuilder->directory) != 0)
        return klab_file_error("enter", rebuilder->directory);
    const klab_status status = compile_all(rebuilder, wanted, progress);
    return !rebuilder->directory || chdir(here) == 0 ? status : klab_file_error("return to", here);
}

klab_status klab_rebuilder_get(klab_rebuilder *rebuilder, const klab_point *point, const klab_device *device,
                               klab_rebuild *rebuild) {
    *rebuild = (klab_rebuild){0};
    if (!point->macros || klab_failed(rebuild->refusal = check_constraint(point, device)))
        return klab_ok();
    KLAB_TRY(klab_rebuilder_make(rebuilder, point, 1, device, NULL));
    while (!is_ready(rebuilder, point))
        KLAB_TRY(klab_pool_collect(rebuilder->pool, true));
    const klab_pooled *compiled = klab_pool_find(rebuilder->pool, point->macros);
    if (!compiled->path)
        rebuild->refusal = KLAB_FAIL(KLAB_REFUSED, KLAB_DID_NOT_COMPILE "%s", compiled->error);
    else
        g_strlcpy(rebuild->path, compiled->path, sizeof rebuild->path);
    memcpy(rebuild->values, point->compiled_values, klab_compiled_knob_count(point->variant) * sizeof(int64_t));
    return klab_ok();
}

/* ---- While measuring ---- */

static void start_some(klab_rebuilder *rebuilder, const klab_point *const *points, size_t count, size_t jobs) {
    for (size_t i = 0; i < count && klab_pool_running(rebuilder->pool) < jobs; i++)
        if (!is_started(rebuilder, points[i]))
            klab_pool_start(rebuilder->pool, points[i]->macros);
}

klab_status klab_rebuilder_first_ready(klab_rebuilder *rebuilder, const klab_point *const *points, size_t count,
                                       bool compiles_ahead, size_t *ready) {
    KLAB_TRY(open_pool(rebuilder));
    /* Those far down the list wait even if they are ready, or the first build's would take the whole budget. */
    count = MIN(count, 2 * rebuilder->jobs);
    for (bool waits = false;; waits = compiles_ahead) {
        KLAB_TRY(klab_pool_collect(rebuilder->pool, waits));
        for (*ready = 0; *ready < count && !is_ready(rebuilder, points[*ready]);)
            ++*ready;
        if (compiles_ahead) /* The worker needs a core too. */
            start_some(rebuilder, points, count, MAX(rebuilder->jobs - 1, 1));
        if (*ready < count && (compiles_ahead || *ready == 0))
            return klab_ok();
        if (!compiles_ahead) {
            start_some(rebuilder, points, count, rebuilder->jobs);
            KLAB_TRY(klab_rebuilder_finish(rebuilder));
        }
    }
}
