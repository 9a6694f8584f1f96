/* klab compare */
#include "harness/cli/compare.h"

#include <sys/stat.h>

#include "base/io/files.h"
#include "harness/cli/commands.h"
#include "harness/compare/output.h"
#include "harness/compare/vanished.h"
#include "harness/occupancy/comparison.h"
#include "harness/results/import/import.h"

enum { LONGEST_URL = 2000 };

const klab_flag klab_comparison_flags[] = {
    {"--out", KLAB_COMPARE_OUT, "DIR", "write comment.md, comparison.csv and the regression plot here", 'o'},
    {"--threshold", KLAB_COMPARE_THRESHOLD, "PERCENT", "the smallest change that counts (default: 1 in `ab` on a GPU)",
     0},
    {"--gate", KLAB_COMPARE_GATE, "FILE", "which points gate (default: ./" KLAB_GATE_FILE ", if it exists)", 0},
    {"--allow-different-devices", KLAB_COMPARE_OTHER_DEVICES, NULL, "compare runs from different devices", 0},
    {"--plot-url", KLAB_COMPARE_PLOT_URL, "URL", "where comment.md finds the plot", 0},
    {0},
};

const char *klab_flag_value(const klab_command_options *options, int id) {
    const klab_given *given = klab_options_find(options, id);
    return given ? given->value : NULL;
}

klab_status klab_read_rules(const klab_command_options *options, klab_gate_file *gate, klab_comparison_rules *rules) {
    const char *threshold = klab_flag_value(options, KLAB_COMPARE_THRESHOLD);
    const char *path = klab_flag_value(options, KLAB_COMPARE_GATE);
    const char *url = klab_flag_value(options, KLAB_COMPARE_PLOT_URL);
    *rules = (klab_comparison_rules){.gate = gate,
                                     .gate_is_implicit = !path,
                                     .allows_other_devices = klab_options_find(options, KLAB_COMPARE_OTHER_DEVICES)};
    const klab_status status = threshold ? klab_parse_percent(threshold, &rules->threshold) : klab_ok();
    if (klab_failed(status))
        return KLAB_FAIL(KLAB_INVALID, "--threshold: %s", status.message);
    if (url && (!*url || strlen(url) > LONGEST_URL))
        return KLAB_FAIL(KLAB_INVALID, "--plot-url takes an address of 1 to %d bytes", LONGEST_URL);
    struct stat facts;
    if (!path && lstat(KLAB_GATE_FILE, &facts) == 0) /* A link that leads nowhere is an error. */
        path = KLAB_GATE_FILE;
    return path ? klab_gate_file_read(gate, path) : klab_ok();
}

/* A plot that gnuplot cannot draw is only reported: the verdict stands without it. One that cannot be written fails. */
static klab_status write_files(const klab_verdicts *comparison, const char *program, const char *plot_url,
                               const char *folder) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(csv);
    KLAB_LOCAL_TEXT(comment);
    KLAB_TRY(klab_make_folder(folder));
    klab_remove_verdict(folder);
    klab_comparison_csv(comparison, program, csv);
    KLAB_TRY(klab_file_write(klab_path_join(path, folder, KLAB_COMPARISON_FILE), csv));
    klab_comparison_comment(comparison, program, plot_url, comment);
    KLAB_TRY(klab_file_write(klab_path_join(path, folder, KLAB_COMMENT_FILE), comment));
    const klab_status drawn = klab_draw_regression(folder, csv);
    if (drawn.code == KLAB_IO_ERROR)
        return drawn;
    KLAB_LOCAL_TEXT(message);
    klab_text_add_printable(message, drawn.message);
    if (klab_failed(drawn))
        fprintf(stderr, "No plot: %s.\n", message->str);
    return klab_ok();
}

klab_status klab_present_comparison(klab_invocation *invocation, const klab_command_options *options,
                                    const klab_verdicts *comparison, const char *folder) {
    const char *program = invocation->argv[0];
    invocation->exit_status = comparison->failing                        ? KLAB_EXIT_FAILED
                              : klab_comparison_is_undecided(comparison) ? KLAB_EXIT_UNDECIDED
                                                                         : KLAB_EXIT_FINE;
    /* The files come first: printing into a pipe whose reader has gone ends the process. */
    const klab_status written =
        folder ? write_files(comparison, program, klab_flag_value(options, KLAB_COMPARE_PLOT_URL), folder) : klab_ok();
    KLAB_LOCAL_TEXT(text);
    klab_comparison_table(comparison, program, text);
    if (folder && !klab_failed(written)) {
        g_string_append(text, "Written to: ");
        klab_text_add_printable(text, folder);
        g_string_append(text, "\n");
    }
    fputs(text->str, stdout);
    return written;
}

static void sides_free(klab_side (*sides)[KLAB_SIDES]) {
    klab_side_free(&(*sides)[KLAB_BASE]);
    klab_side_free(&(*sides)[KLAB_NEW]);
}

static klab_status compare_timings(klab_invocation *invocation, const klab_command_options *options) {
    KLAB_SCOPED(klab_gate_file_free) klab_gate_file gate = {0};
    KLAB_SCOPED(sides_free) klab_side sides[KLAB_SIDES] = {0};
    KLAB_SCOPED(klab_verdicts_free) klab_verdicts comparison = {0};
    klab_comparison_rules rules;
    KLAB_TRY(klab_read_rules(options, &gate, &rules));
    for (int side = 0; side < KLAB_SIDES; side++)
        KLAB_TRY(klab_side_add(&sides[side], klab_word(options->operands, side)));
    KLAB_TRY(klab_compare_sides(&comparison, sides, rules));
    return klab_present_comparison(invocation, options, &comparison, klab_flag_value(options, KLAB_COMPARE_OUT));
}

static klab_status compare_occupancy(klab_invocation *invocation, const klab_command_options *options) {
    KLAB_SCOPED(klab_gate_file_free) klab_gate_file gate = {0};
    KLAB_LOCAL_TEXT(text);
    klab_comparison_rules rules;
    bool is_worse = false;
    KLAB_TRY(klab_read_rules(options, &gate, &rules));
    const char *base = klab_word(options->operands, KLAB_BASE);
    const char *new = klab_word(options->operands, KLAB_NEW);
    const char *out = klab_flag_value(options, KLAB_COMPARE_OUT);
    KLAB_LOCAL_WORDS(vanished);
    KLAB_TRY(klab_find_vanished(base, new, rules, vanished));
    klab_status status =
        klab_occupancy_compare(base, new, out, &(klab_occupancy_excuses){klab_gate_allowance, &gate}, text, &is_worse);
    if (!klab_failed(status) && vanished->len)
        status = klab_tell_vanished(vanished, !is_worse, out, text);
    invocation->exit_status = is_worse ? KLAB_EXIT_FAILED : vanished->len ? KLAB_EXIT_UNDECIDED : KLAB_EXIT_FINE;
    fputs(text->str, stdout);
    return status;
}

/* nvbench's JSON, if it is all on one line, would pass for such a report's header. */
static bool is_occupancy_report(const char *path) {
    return !klab_is_json_file(path) && klab_is_occupancy_report(path);
}

static klab_status command_compare(klab_invocation *invocation, const klab_command_options *options) {
    if (options->operands->len != KLAB_SIDES)
        return KLAB_FAIL(KLAB_INVALID, "compare takes BASE and NEW: each a run's folder, its CSV, a folder of runs, or "
                                       "JSON from Google Benchmark or nvbench");
    if (is_occupancy_report(klab_word(options->operands, KLAB_BASE)) ||
        is_occupancy_report(klab_word(options->operands, KLAB_NEW)))
        return compare_occupancy(invocation, options);
    return compare_timings(invocation, options);
}

const klab_command klab_compare_command = {
    .name = "compare",
    .operands = "BASE NEW",
    .about = "say which points became wrong, slower or faster from one run to another",
    .example = "compare before after --threshold 5 --out verdict",
    .run = command_compare,
    .syntax = {.tables = {klab_comparison_flags, klab_help_flags}},
};
