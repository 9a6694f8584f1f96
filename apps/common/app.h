/* What the programs of apps/ have in common: six flags, and how they answer, fail and exit. */
#ifndef KLAB_APPS_APP_H
#define KLAB_APPS_APP_H

#include <klab/family.h>

#include "base/io/flags.h"

/* ---- Flags ---- */

enum {
    KLAB_APP_BACKEND = KLAB_OPERAND - 6,
    KLAB_APP_DEVICE,
    KLAB_APP_OVERWRITE,
    KLAB_APP_QUIET,
    KLAB_APP_VERSION,
    KLAB_APP_HELP
};

/* Rows for a program's table. It lists those that it has. */
/* clang-format off */
#define KLAB_BACKEND_FLAG(help) {"--backend", KLAB_APP_BACKEND, "cuda|cpu", help, 0}
#define KLAB_DEVICE_FLAG {"--device", KLAB_APP_DEVICE, "N", "which GPU (default: 0)", 0}
#define KLAB_OVERWRITE_FLAG \
    {"--overwrite", KLAB_APP_OVERWRITE, NULL, "replace any file in the way, and remove what an earlier run left", 0}
#define KLAB_QUIET_FLAG(help) {"--quiet", KLAB_APP_QUIET, NULL, help, 'q'}
#define KLAB_VERSION_FLAG {"--version", KLAB_APP_VERSION, NULL, "show the version", 0}
#define KLAB_HELP_FLAG {"--help", KLAB_APP_HELP, NULL, "show this text", 'h'}
/* clang-format on */
#define KLAB_FASTER_BY_DEFAULT "default: the GPU, unless the CPU would finish first"

typedef struct klab_app_options {
    klab_options kernel;
    bool names_device, overwrites, is_quiet, wants_help, wants_version;
} klab_app_options;

/* Sets `options` from the flags above, and hands the table's others and the operands to `handler`. */
klab_status klab_app_parse(klab_app_options *options, const klab_flag *table, int count, char *const *arguments,
                           klab_flag_handler handler, void *context);

/* The back end to open: that of --backend, or else the CPU if a GPU would not win back its start, or else the default.
 * `saving` estimates the seconds by which a started GPU would beat the CPU. --device counts as a wish for the GPU. */
klab_backend klab_app_backend(const klab_app_options *options, double saving);

/* Whether the help or the version takes the place of a run. */
static inline bool klab_app_only_describes(const klab_app_options *options) {
    return options->wants_help || options->wants_version;
}

/* ---- main() ---- */

typedef struct klab_app {
    const char *name;
    void (*help)(GString *text);
} klab_app;

/* Prints the help or the version. */
klab_status klab_app_describe(klab_app app, const klab_app_options *options);

/* 0; 1 for a fault; 2 for any other failure. */
int klab_app_exit_status(klab_status status);

/* These two print the failure, if any, and return the exit status. The first is for a command line that leads to no
 * run: it did not parse, or it only describes. */
int klab_app_answer(klab_app app, klab_status parsed, const klab_app_options *options);
int klab_app_finish(klab_app app, klab_status status);

#endif
