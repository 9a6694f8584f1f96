#include "apps/common/app.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io/files.h"
#include "base/io/values.h"
#include "config.h"

enum { EXIT_FAULT = 1, EXIT_BAD_INPUT = 2 };

/* Opening an H200 and leaving it again. The programs' estimates are from the same machine (docs/results.md). */
static const double GPU_START_SECONDS = 0.33;

typedef struct parser {
    klab_app_options *options;
    klab_flag_handler handler;
    void *context;
} parser;

static klab_status parse_backend(const char *text, klab_backend *backend) {
    *backend = strcmp(text, "cpu") == 0 ? KLAB_CPU : KLAB_CUDA;
    if (strcmp(text, klab_backend_name(*backend)) != 0)
        return KLAB_FAIL(KLAB_INVALID, "--backend must be cuda or cpu, not '%s'", text);
    return klab_ok();
}

static klab_status parse_device(const char *text, int *device) {
    int64_t index = 0;
    KLAB_TRY(klab_parse_bounded("--device", text, 0, INT16_MAX, &index));
    *device = (int)index;
    return klab_ok();
}

static klab_status take_flag(void *context, int id, const char *value) {
    const parser *state = context;
    klab_app_options *options = state->options;
    if (id >= KLAB_OPERAND)
        return state->handler(state->context, id, value);
    if (id == KLAB_APP_BACKEND)
        return parse_backend(value, &options->kernel.backend);
    options->names_device |= id == KLAB_APP_DEVICE;
    if (id == KLAB_APP_DEVICE)
        return parse_device(value, &options->kernel.device);
    options->overwrites |= id == KLAB_APP_OVERWRITE;
    options->is_quiet |= id == KLAB_APP_QUIET;
    options->wants_version |= id == KLAB_APP_VERSION;
    options->wants_help |= id == KLAB_APP_HELP;
    return klab_ok();
}

klab_status klab_app_parse(klab_app_options *options, const klab_flag *table, int count, char *const *arguments,
                           klab_flag_handler handler, void *context) {
    *options = (klab_app_options){0};
    parser state = {options, handler, context};
    return klab_flags_parse((const klab_flag *const[]){table, NULL}, count, arguments, take_flag, &state);
}

klab_backend klab_app_backend(const klab_app_options *options, double saving) {
    const bool is_free_to_choose = options->kernel.backend == KLAB_DEFAULT_BACKEND && !options->names_device;
    return is_free_to_choose && saving < GPU_START_SECONDS ? KLAB_CPU : options->kernel.backend;
}

klab_status klab_app_describe(klab_app app, const klab_app_options *options) {
    KLAB_LOCAL_TEXT(text);
    if (options->wants_help)
        app.help(text);
    else
        g_string_append_printf(text, "%s %s\n", app.name, KLAB_VERSION);
    KLAB_TRY(klab_print(text));
    return klab_ok();
}

int klab_app_exit_status(klab_status status) {
    return !klab_failed(status) ? EXIT_SUCCESS : status.code == KLAB_FAULT ? EXIT_FAULT : EXIT_BAD_INPUT;
}

int klab_app_answer(klab_app app, klab_status parsed, const klab_app_options *options) {
    if (!klab_failed(parsed))
        return klab_app_finish(app, klab_app_describe(app, options));
    fprintf(stderr, "%s: %s\nSee %s --help.\n", app.name, parsed.message, app.name);
    return EXIT_BAD_INPUT;
}

int klab_app_finish(klab_app app, klab_status status) {
    if (klab_failed(status))
        fprintf(stderr, "%s: %s\n", app.name, status.message);
    return klab_app_exit_status(status);
}
