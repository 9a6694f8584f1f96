#include "harness/supervisor/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/io/values.h"
#include "harness/supervisor/benchmark_flags.h"
#include "harness/supervisor/seconds.h"
#include "harness/supervisor/variables.h"

enum {
    HELP = KLAB_SELECTION_IDS,
    POINTS,
    IN_PROCESS,
    TIMEOUT,
    SEED,
    INPUTS,
    QUIET,
    OUT,
    RESUME,
    OVERWRITE,
    REPORT,
    ARCH,
    MAX_TIME,
    TIMER,
    ENERGY,
};

const klab_flag klab_help_flags[] = {{"--help", HELP, NULL, "show this", 'h'}, {0}};

const klab_flag klab_list_flags[] = {{"--points", POINTS, NULL, "list the name of every selected point instead", 0},
                                     {0}};

/* clang-format off */
#define POINT_FLAGS                                                                                                    \
    {"--timeout", TIMEOUT, "SECONDS", "for each step: an input, the reference, `open` or one call (default 300)", 0},  \
    {"--seed", SEED, "N", "the seed of the inputs (default 96)", 0},                                                   \
    {"--inputs", INPUTS, "N", "check at least N inputs", 0}
/* clang-format on */

const klab_flag klab_point_flags[] = {POINT_FLAGS, {0}};

const klab_flag klab_worker_flags[] = {
    POINT_FLAGS,
    {"--in-process", IN_PROCESS, NULL, "no worker process, for debuggers and profilers; a crash ends the run", 0},
    {"--quiet", QUIET, NULL, "no progress", 'q'},
    {0},
};

const klab_flag klab_run_flags[] = {
    {"--out", OUT, "DIR", "the run's folder (default: a new one under $KLAB_RUNS or ./klab-runs)", 'o'},
    {"--resume", RESUME, NULL, "measure only the points that DIR lacks", 0},
    {"--overwrite", OVERWRITE, NULL, "replace the run in DIR", 0},
    {"--report", REPORT, NULL, "draw the plots and write the HTML page afterwards", 0},
    {"--max-time", MAX_TIME, "SECONDS",
     "the wall cap on a point's sampling (default 0.3; 0.1 for quick, 2 for targets)", 0},
    {"--energy", ENERGY, NULL, "also measure a call's joules and watts on the GPU, which takes seconds a point", 0},
    {0},
};

const klab_flag klab_timer_flags[] = {
    {"--timer", TIMER, "events|cupti", "the GPU's timer (default events); cupti goes from first kernel to last", 0},
    {0}};

const klab_flag klab_check_flags[] = {
    {"--max-time", MAX_TIME, "SECONDS", "as for `run`; a point's repeated calls take a third of it", 0}, {0}};

const klab_flag klab_report_flags[] = {{"--out", OUT, "DIR", "where the plots go (default: RUN/plots)", 'o'}, {0}};

const klab_flag klab_arch_flags[] = {
    {"--arch", ARCH, "sm_90", "use no GPU: the compiler's figures, for a typical card of this architecture", 0}, {0}};

static klab_status take_seed(const char *value, uint64_t *seed) {
    int64_t number = 0;
    KLAB_TRY(klab_parse_bounded("--seed", value, 0, INT64_MAX, &number));
    *seed = (uint64_t)number;
    return klab_ok();
}

static klab_status take_folder_mode(klab_command_options *options, klab_folder_mode mode) {
    if (options->folder_mode != KLAB_FOLDER_NEW && options->folder_mode != mode)
        return KLAB_FAIL(KLAB_INVALID, "give --resume or --overwrite, not both");
    options->folder_mode = mode;
    return klab_ok();
}

static klab_status take(void *context, int id, const char *value) {
    klab_command_options *options = context;
    g_array_append_vals(options->given, &(klab_given){id, value}, 1);
    if (id >= KLAB_OWN_FLAGS)
        return klab_ok();
    if (id == KLAB_OPERAND && (options->syntax->tables[0] != klab_selection_flags ||
                               options->operands->len < options->syntax->leading_operands)) {
        klab_words_add(options->operands, value);
        return klab_ok();
    }
    if (id == KLAB_OPERAND && options->syntax->takes_cases && klab_names_module(value)) {
        klab_words_add(options->origin.files, value);
        return klab_ok();
    }
    switch (id) {
    case HELP:
        options->help = true;
        return klab_ok();
    case POINTS:
        options->list_points = true;
        return klab_ok();
    case IN_PROCESS:
        options->in_process = true;
        return klab_ok();
    case QUIET:
        options->quiet = true;
        return klab_ok();
    case REPORT:
        options->report = true;
        return klab_ok();
    case TIMEOUT:
        return klab_parse_seconds("--timeout", value, false, &options->timeout);
    case SEED:
        return take_seed(value, &options->seed);
    case INPUTS:
        return klab_parse_count("--inputs", value, 1, 10000, &options->inputs);
    case MAX_TIME:
        return klab_parse_seconds("--max-time", value, false, &options->budget.max_time);
    case TIMER:
        options->uses_cupti = strcmp(value, "cupti") == 0;
        return options->uses_cupti || strcmp(value, "events") == 0
                   ? klab_ok()
                   : KLAB_FAIL(KLAB_INVALID, "--timer takes events or cupti, not '%s'", value);
    case ENERGY:
        options->measures_energy = true;
        return klab_ok();
    case ARCH:
        options->arch = value;
        return klab_ok();
    case OUT:
        options->out = value;
        return klab_ok();
    case RESUME:
        return take_folder_mode(options, KLAB_FOLDER_RESUME);
    case OVERWRITE:
        return take_folder_mode(options, KLAB_FOLDER_OVERWRITE);
    default:
        return id < KLAB_SELECTION_IDS ? klab_selection_take(&options->selection, id, value)
                                       : klab_benchmark_flag_take(options, id, value);
    }
}

klab_command_options klab_options_new(const klab_syntax *syntax) {
    return (klab_command_options){.syntax = syntax,
                                  .selection = klab_selection_new(),
                                  .origin = {klab_words_new(), klab_words_new()},
                                  .operands = klab_words_new(),
                                  .passed_on = klab_words_new(),
                                  .implied = klab_words_new(),
                                  .given = g_array_new(false, false, sizeof(klab_given)),
                                  .context = klab_words_new(),
                                  .timeout = KLAB_DEFAULT_TIMEOUT,
                                  .seed = KLAB_DEFAULT_SEED,
                                  .repetitions = 1,
                                  .out_format = "json",
                                  .time_unit = "ns"};
}

static bool has_source(const GPtrArray *operands) {
    for (guint i = 0; i < operands->len; i++)
        if (klab_names_source(klab_word(operands, i)))
            return true;
    return false;
}

static int find_dashes(int from, int count, char *const *arguments) {
    while (from < count && strcmp(arguments[from], "--") != 0)
        from++;
    return from;
}

/* After a source file, the first "--" leads the compiler's flags. What follows the next is for the program that the
 * command runs, or else is operands. */
static klab_status take_arguments(klab_command_options *options, int count, char *const *arguments) {
    int dashes = find_dashes(0, count, arguments);
    KLAB_TRY(klab_flags_parse(options->syntax->tables, dashes, arguments, take, options));
    if (dashes < count && (has_source(options->origin.files) || has_source(options->operands))) {
        const int end = find_dashes(dashes + 1, count, arguments);
        while (++dashes < end)
            klab_words_add(options->origin.flags, arguments[dashes]);
    }
    for (int i = dashes + 1; i < count; i++) {
        if (options->syntax->passes_on)
            klab_words_add(options->passed_on, arguments[i]);
        else
            KLAB_TRY(take(options, KLAB_OPERAND, arguments[i]));
    }
    return klab_ok();
}

klab_status klab_options_parse(klab_command_options *options, const klab_syntax *syntax, int count,
                               char *const *arguments) {
    *options = klab_options_new(syntax);
    KLAB_TRY(take_arguments(options, count, arguments));
    KLAB_TRY(klab_variables_take(options, take));
    if (options->is_dry_run) {
        options->repetitions = 1;
        options->budget = (klab_budget){.max_time = options->budget.max_time, .exact_samples = 1};
    }
    if (options->folder_mode == KLAB_FOLDER_RESUME && !options->out)
        return KLAB_FAIL(KLAB_INVALID, "--resume needs --out DIR, the run to finish");
    return klab_ok();
}

void klab_options_free(klab_command_options *options) {
    klab_selection_free(&options->selection);
    g_clear_pointer(&options->origin.files, g_ptr_array_unref);
    g_clear_pointer(&options->origin.flags, g_ptr_array_unref);
    g_clear_pointer(&options->operands, g_ptr_array_unref);
    g_clear_pointer(&options->passed_on, g_ptr_array_unref);
    g_clear_pointer(&options->implied, g_ptr_array_unref);
    g_clear_pointer(&options->context, g_ptr_array_unref);
    g_clear_pointer(&options->given, g_array_unref);
}

const klab_given *klab_options_find(const klab_command_options *options, int id) {
    for (size_t i = options->given->len; i-- > 0;)
        if (g_array_index(options->given, klab_given, i).id == id)
            return &g_array_index(options->given, klab_given, i);
    return NULL;
}
