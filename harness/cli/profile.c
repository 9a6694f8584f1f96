/* klab profile: the selected points under Nsight Systems or Nsight Compute. */
#include <stdlib.h>

#include "base/io/values.h"
#include "harness/check/instance.h"
#include "harness/cli/commands.h"
#include "harness/profile/profile.h"
#include "harness/profile/search.h"
#include "harness/profile/target.h"

enum { TOOL = KLAB_OWN_FLAGS, TOOL_PATH, OUT, OVERWRITE, MAX_TIME };

static const klab_flag FLAGS[] = {
    {"--tool", TOOL, "nsys|ncu", "nsys, the default, for a trace with a hot cache; ncu for hardware counters", 0},
    {"--tool-path", TOOL_PATH, "PATH", "the tool or its folder (default: $KLAB_NSYS or $KLAB_NCU, or a search)", 0},
    {"--out", OUT, "DIR", "where the report goes (default: a new folder under $KLAB_RUNS or ./klab-runs)", 'o'},
    {"--overwrite", OVERWRITE, NULL, "replace that tool's report in DIR", 0},
    {"--max-time", MAX_TIME, "SECONDS", "the wall cap on a point's sampling, as for `run`", 0},
    {0},
};

static const char *value_of(const klab_command_options *options, int id) {
    const klab_given *given = klab_options_find(options, id);
    return given ? given->value : NULL;
}

static klab_status read_settings(const klab_command_options *options, klab_profile_settings *settings) {
    const char *tool = value_of(options, TOOL);
    *settings = (klab_profile_settings){.profiler = !tool || strcmp(tool, klab_nsys.name) == 0 ? &klab_nsys : &klab_ncu,
                                        .out = value_of(options, OUT),
                                        .overwrite = klab_options_find(options, OVERWRITE)};
    if (tool && strcmp(tool, settings->profiler->name) != 0)
        return KLAB_FAIL(KLAB_INVALID, "--tool is nsys or ncu, not '%s'; --tool-path takes a path", tool);
    if (klab_is_profiled())
        return KLAB_FAIL(KLAB_INVALID, "`profile` starts the profiler itself; under one of your own, use `run`");
    return settings->profiler->check_extra(options->passed_on);
}

static bool asks_for_cold_cache(const klab_command_options *options) {
    for (const klab_flag *flag = klab_selection_flags; flag->name; flag++)
        if (strcmp(flag->name, "--cache") == 0)
            return klab_options_find(options, flag->id) && !options->selection.hot;
    return false;
}

/* `options` is a shallow copy. */
static klab_status adapt_options(klab_command_options *options, const klab_profiler *profiler) {
    const char *max_time = value_of(options, MAX_TIME);
    if (max_time &&
        (klab_failed(klab_parse_real(max_time, &options->budget.max_time)) || options->budget.max_time <= 0))
        return KLAB_FAIL(KLAB_INVALID, "--max-time takes a positive number of seconds, not '%s'", max_time);
    if (options->selection.backends & KLAB_CPU)
        return KLAB_FAIL(KLAB_INVALID, "only GPU kernels can be profiled; leave out --backend, or for the CPU variants "
                                       "use `perf record klab run --backend cpu`");
    if (profiler->is_trace && asks_for_cold_cache(options))
        return KLAB_FAIL(KLAB_INVALID, "a trace holds no flush, so its cache is hot; --tool ncu takes --cache cold");
    options->selection.backends = KLAB_CUDA;
    options->selection.hot |= profiler->is_trace;
    return klab_ok();
}

/* Someone who lacks both the GPU and the tool hears of both. */
static klab_status open_gpu_and_tool(klab_supervisor *supervisor, const klab_invocation *invocation,
                                     const klab_command_options *options, const klab_profiler *profiler,
                                     GString *tool) {
    const klab_status found = klab_profiler_find(profiler, value_of(options, TOOL_PATH), tool);
    const klab_status opened = klab_supervisor_open(supervisor, invocation, options, false);
    if (opened.code != KLAB_NO_DEVICE)
        return klab_failed(opened) ? opened : found;
    const char *advice = strrchr(opened.message, ';'); /* To use the CPU, which is no remedy here. */
    const int length = (int)(advice ? (size_t)(advice - opened.message) : strlen(opened.message));
    return KLAB_FAIL(KLAB_NO_DEVICE, "%.*s; profiling needs a CUDA build on a machine with an NVIDIA GPU%s%s", length,
                     opened.message, klab_failed(found) ? ". Also, " : "", found.message);
}

static klab_status command_profile(klab_invocation *invocation, const klab_command_options *given) {
    const char *job = getenv(KLAB_JOB_VARIABLE);
    if (job)
        return klab_target_serve(invocation->catalog, job, invocation->interrupt);

    klab_command_options options = *given;
    klab_profile_settings settings;
    if (given->in_process && klab_module_is_python(invocation->module))
        return KLAB_FAIL(KLAB_INVALID, "Python cases are profiled in a process of their own; leave out --in-process");
    KLAB_TRY(read_settings(given, &settings));
    KLAB_TRY(adapt_options(&options, settings.profiler));

    KLAB_SCOPED(klab_supervisor_close) klab_supervisor supervisor = {0};
    KLAB_LOCAL_TEXT(tool);
    KLAB_LOCAL_TEXT(text);
    KLAB_TRY(open_gpu_and_tool(&supervisor, invocation, &options, settings.profiler, tool));
    settings.tool = tool->str;
    const klab_status status = klab_profile(&supervisor, settings, text);
    klab_supervisor_add_notes(&supervisor, text);
    fputs(text->str, stdout);
    invocation->exit_status = supervisor.failures->len ? KLAB_EXIT_FAILED : KLAB_EXIT_FINE;
    return klab_failed(status) ? status : klab_supervisor_require_answers(&supervisor);
}

const klab_command klab_profile_command = {
    .name = "profile",
    .operands = "[FILE] [REGEX]",
    .about = "run them under Nsight Systems or Nsight Compute, which gets what follows the last --",
    .example = "profile wave -a nx=ny=4096 -a steps=1 --variant baseline --block 2x128,32x8 --tool ncu -- --set full",
    .run = command_profile,
    .syntax = {.tables = {klab_selection_flags, FLAGS, klab_worker_flags, klab_help_flags},
               .takes_cases = true,
               .passes_on = true},
};
