/* The options of the commands. */
#ifndef KLAB_HARNESS_OPTIONS_H
#define KLAB_HARNESS_OPTIONS_H

#include "harness/cases/inputs.h"
#include "harness/module/origin.h"
#include "harness/results/folder.h"
#include "harness/sweep/selection.h"
#include "harness/timing/stopping.h"

enum { KLAB_DEFAULT_TIMEOUT = 300 }; /* Seconds. */
#define KLAB_DEFAULT_MAX_TIME 0.3

/* Ids from here on belong to the table of a single command, which finds their values in `given`. */
enum { KLAB_OWN_FLAGS = 1000 };

typedef struct klab_syntax {
    const klab_flag *tables[8]; /* Ends with NULL. A command takes a selection if klab_selection_flags comes first. */
    size_t leading_operands;    /* How many operands come before a selection's REGEX. */
    bool takes_cases;           /* An operand may name their module. */
    bool passes_on;             /* What follows "--" is for another program. */
} klab_syntax;

/* A flag or an operand, as it stood on the command line. */
typedef struct klab_given {
    int id;
    const char *value;
} klab_given;

/* Start from {0}. */
typedef struct klab_command_options {
    klab_selection selection;
    klab_origin origin;
    const char *arch; /* To compile and plan for, in place of the GPU at hand. */
    const klab_syntax *syntax;
    GPtrArray *operands;  /* All but a selection's REGEX. */
    GPtrArray *passed_on; /* What followed "--". */
    GPtrArray *implied;   /* The flags that BENCHMARK_* variables stood for. */
    GArray *given;        /* Of klab_given, in order. */
    bool help, list_points;

    bool in_process;
    double timeout;
    uint64_t seed;
    size_t inputs; /* The least number to check; 0 unless it was given. */
    bool uses_cupti, measures_energy;

    const char *out;
    klab_folder_mode folder_mode;
    bool report, quiet;
    klab_budget budget; /* `max_time` is zero unless it was given. */

    int repetitions;
    bool is_dry_run, interleave, file_aggregates_only, console_aggregates_only;
    const char *benchmark_out, *out_format, *console_format, *time_unit;
    GPtrArray *context;
} klab_command_options;

/* The first table is for `ab`, which starts no worker itself. The second has its flags too. */
extern const klab_flag klab_point_flags[], klab_worker_flags[];

extern const klab_flag klab_help_flags[], klab_list_flags[], klab_run_flags[], klab_timer_flags[], klab_check_flags[],
    klab_benchmark_flags[], klab_report_flags[], klab_arch_flags[];

klab_status klab_options_parse(klab_command_options *options, const klab_syntax *syntax, int count,
                               char *const *arguments);

/* The defaults, as before any flag. */
klab_command_options klab_options_new(const klab_syntax *syntax);
void klab_options_free(klab_command_options *options);

/* The last use of a flag, or NULL. */
const klab_given *klab_options_find(const klab_command_options *options, int id);

#endif
