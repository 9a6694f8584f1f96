/* klab report */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/cli/commands.h"
#include "harness/report/tuning.h"

enum { ALL_PLOTS = KLAB_OWN_FLAGS };

static const klab_flag own_flags[] = {
    {"--all-plots", ALL_PLOTS, NULL, "draw every plot, however many a case has of one kind", 0},
    {0},
};

static bool is_other_folder(const char *path) {
    return access(path, F_OK) == 0 && !klab_is_file(path) && !klab_holds_run(path);
}

/* The folder of runs also gets profiles and comparisons, and a shell's pattern names them all. */
static klab_status choose_runs(const GPtrArray *operands, GPtrArray *runs, GString *message) {
    for (size_t i = 0; i < operands->len; i++) {
        if (is_other_folder(klab_word(operands, i))) {
            g_string_append(message, "Left out, since it has no " KLAB_RESULTS_FILE ": ");
            klab_text_add_printable(message, klab_word(operands, i));
            g_string_append(message, "\n");
        } else {
            klab_words_add(runs, klab_word(operands, i));
        }
    }
    return runs->len ? klab_ok()
                     : KLAB_FAIL(KLAB_INVALID, "%s is not a run: it has no " KLAB_RESULTS_FILE, klab_word(operands, 0));
}

static klab_status command_report(klab_invocation *invocation, const klab_command_options *options) {
    if (options->operands->len == 0)
        return KLAB_FAIL(
            KLAB_INVALID,
            "report takes one run or more: each a folder, its results.csv, or JSON from Google Benchmark or nvbench");
    KLAB_LOCAL_WORDS(runs);
    KLAB_LOCAL_TEXT(message);
    klab_report_request request = {
        .runs = (const char *const *)options->operands->pdata,
        .run_count = 1,
        .out = options->out,
        .program = invocation->argv[0],
        .all_plots = klab_options_find(options, ALL_PLOTS) != NULL,
        .interrupt = invocation->interrupt,
    };
    const bool is_tuning = options->operands->len == 1 && klab_holds_tuning(request.runs[0]);
    if (is_tuning)
        KLAB_TRY(klab_report_tuning(&request, message));
    if (!is_tuning || klab_holds_run(request.runs[0])) {
        KLAB_TRY(choose_runs(options->operands, runs, message));
        request.runs = (const char *const *)runs->pdata;
        request.run_count = runs->len;
        KLAB_TRY(klab_write_report(&request, message));
    }
    fputs(message->str, stdout);
    return klab_ok();
}

const klab_command klab_report_command = {
    .name = "report",
    .operands = "RUN...",
    .about = "draw the plots and the HTML page of a run or a tuning; several runs give a history",
    .example = "report mine",
    .run = command_report,
    .syntax = {.tables = {klab_report_flags, own_flags, klab_help_flags}},
};
