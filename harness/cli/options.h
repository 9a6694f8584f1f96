/* The options of the commands. */
#ifndef KLAB_HARNESS_OPTIONS_H
#define KLAB_HARNESS_OPTIONS_H

#include "harness/results/folder.h"
#include "harness/sweep/selection.h"
#include "harness/timing/stopping.h"

enum { KLAB_DEFAULT_TIMEOUT = 300 }; /* Seconds. */

/* Start from {0}. */
typedef struct klab_command_options {
    klab_selection selection;
    klab_words operands; /* For a command that takes no selection. */
    bool takes_selection, help, list_points;

    bool in_process;
    double timeout;

    const char *out;
    klab_folder_mode folder_mode;
    bool report, quiet;
    klab_budget budget; /* `max_time` is zero unless it was given. */

    int repetitions;
    bool interleave, file_aggregates_only, console_aggregates_only;
    const char *benchmark_out, *out_format, *console_format, *time_unit;
    klab_words context;
} klab_command_options;

extern const klab_flag klab_help_flags[], klab_list_flags[], klab_worker_flags[], klab_run_flags[],
    klab_benchmark_flags[], klab_report_flags[];

/* `tables` ends with NULL. */
klab_status klab_options_parse(klab_command_options *options, const klab_flag *const *tables, int count,
                               char *const *arguments);
void klab_options_free(klab_command_options *options);

#endif
