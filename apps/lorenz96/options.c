#include "apps/lorenz96/options.h"

#include <math.h>
#include <string.h>

#include <klab/zfp.h>

#include "base/io/gnuplot.h"
#include "base/io/values.h"

enum { MAX_TIME, DT, FORCING, PERTURBATION, RATE, WARMUP };                             /* Reals. */
enum { K = WARMUP + 1, MEMBERS, SEED, FREQUENCY, BITS, OUTPUT_EVERY, STARTS, LARGEST }; /* Integers. */
enum { ALGORITHM = LARGEST + 1, SCHEME, MODE };                                         /* Words. */
enum { CONFIG = MODE + 1, OUTPUT, PERFORMANCE, PLOT, STUDY, FLAG_COUNT };

static const double STUDY_TIME = 20, STUDY_WARMUP = 20;

const char *const ALGORITHM_NAMES[] = {"zfp", "bitround", NULL};
const char *const SCHEME_NAMES[] = {"rk4", "euler", "smoothed", NULL};
const char *const MODE_NAMES[] = {"truncate", "nearest", NULL};

static const klab_flag FLAGS[] = {
    {"--max-time", MAX_TIME, "TIME", "how long to run; required", 't'},
    {"--dt", DT, "TIME", "the time step (default: 0.01)", 'd'},
    {"--forcing", FORCING, "F", "default: 8", 'f'},
    {"-k", K, "N", "variables in a member, at least 4 (default: 36)", 0},
    {"-k", K, "N", NULL, 'k'}, /* For -k36. */
    {"--ensemble-size", MEMBERS, "N", "members, an odd number (default: 11)", 'e'},
    {"--ensemble-perturbation", PERTURBATION, "SIGMA", "of the members at the start (default: 0.001)", 'p'},
    {"--seed", SEED, "N", "of the perturbations (default: 42)", 's'},
    {"--warmup-time", WARMUP, "TIME", "how long member 0 runs before the start (default: 0)", 'w'},
    {"--scheme", SCHEME, "rk4|euler|smoothed", "default: rk4", 0},
    {"--compression-frequency", FREQUENCY, "N", "-1: none (default); 0: only the output; N: the state, every N-th step",
     'c'},
    {"--compression-algorithm", ALGORITHM, "zfp|bitround", "default: zfp", 'a'},
    {"--zfp-fixed-rate", RATE, "BITS", "bits a value (default: 64.25)", 'r'},
    {"--bitround-bits", BITS, "N", "mantissa bits kept, 0 to 52 (default: 52)", 'b'},
    {"--bitround-mode", MODE, "truncate|nearest", "default: truncate", 0},
    {"--output", OUTPUT, "PREFIX", "raw doubles go to PREFIX_0, PREFIX_1, ... (default: state)", 'o'},
    {"--config", CONFIG, "FILE", "the settings, as JSON (default: config.json)", 'j'},
    {"--performance", PERFORMANCE, "FILE", "the measured times (default: performance)", 'm'},
    {"--output-every", OUTPUT_EVERY, "N", "write and print only every N-th step (default: 1)", 0},
    {"--plot", PLOT, "FILE", "draw the ensemble and its spread, as .png, .svg or .pdf; needs gnuplot", 0},
    {"--study", STUDY, "FOLDER", "compare the codecs' errors and times, instead of one run", 0},
    {"--starts", STARTS, "N", "forecasts that the study averages (default: 16)", 0},
    {"--largest", LARGEST, "BYTES", "the largest state that the study times (default: 4e8; on the CPU 1e7)", 0},
    KLAB_OVERWRITE_FLAG,
    KLAB_BACKEND_FLAG("default: the faster one; the GPU with --study, -c 0 or more, or -m FILE"),
    KLAB_DEVICE_FLAG,
    KLAB_QUIET_FLAG("print nothing but errors"),
    KLAB_VERSION_FLAG,
    KLAB_HELP_FLAG,
    {0},
};

typedef struct parsing {
    lorenz_options *options;
    bool given[FLAG_COUNT];
} parsing;

static klab_status take_real(lorenz_options *options, int id, const char *text) {
    double *const values[] = {&options->max_time,     &options->dt,         &options->forcing,
                              &options->perturbation, &options->codec.rate, &options->warmup_time};
    const bool is_positive = id == DT || id == RATE;
    const char *range = id == MAX_TIME ? "" : is_positive ? " above 0" : ", 0 or more";
    if (klab_failed(klab_parse_real(text, values[id])) || (id != MAX_TIME && *values[id] < 0) ||
        (is_positive && *values[id] == 0))
        return KLAB_FAIL(KLAB_INVALID, "%s must be a finite number%s, not '%s'", klab_flag_name(FLAGS, id), range,
                         text);
    if (id == RATE && *values[id] > KLAB_ZFP_MAX_RATE)
        return KLAB_FAIL(KLAB_INVALID, "%s must be at most %d, not '%s'", klab_flag_name(FLAGS, id), KLAB_ZFP_MAX_RATE,
                         text);
    return klab_ok();
}

static klab_status take_integer(lorenz_options *options, int id, const char *text) {
    const char *flag = klab_flag_name(FLAGS, id);
    switch (id) {
    case K:
        return klab_parse_count(flag, text, 4, INT64_MAX, &options->k);
    case MEMBERS:
        return klab_parse_count(flag, text, 1, INT64_MAX, &options->members);
    case OUTPUT_EVERY:
        return klab_parse_count(flag, text, 1, INT64_MAX, &options->output_every);
    case STARTS:
        return klab_parse_count(flag, text, 1, INT64_MAX, &options->starts);
    case LARGEST:
        return klab_parse_count(flag, text, 1, INT64_MAX, &options->largest_bytes);
    case SEED:
        return klab_parse_bounded(flag, text, 0, INT64_MAX, &options->seed);
    case FREQUENCY:
        return klab_parse_bounded(flag, text, INT64_MIN, INT64_MAX, &options->frequency);
    default:
        return klab_parse_bounded(flag, text, 0, 52, &options->codec.bits);
    }
}

static klab_status take_word(lorenz_options *options, int id, const char *text) {
    const char *const *const lists[] = {ALGORITHM_NAMES, SCHEME_NAMES, MODE_NAMES};
    const char *const *names = lists[id - ALGORITHM];
    KLAB_LOCAL_TEXT(known);
    int index = 0;
    for (; names[index] && strcmp(names[index], text) != 0; index++)
        g_string_append_printf(known, "%s%s", index == 0 ? "" : names[index + 1] ? ", " : " or ", names[index]);
    if (!names[index])
        return KLAB_FAIL(KLAB_INVALID, "%s must be %s, not '%s'", klab_flag_name(FLAGS, id), known->str, text);
    if (id == ALGORITHM)
        options->codec.algorithm = (lorenz_algorithm)index;
    else if (id == SCHEME)
        options->scheme = (klab_lorenz96_scheme)index;
    else
        options->codec.mode = (klab_bitround_mode)index;
    return klab_ok();
}

static klab_status take_path(lorenz_options *options, int id, const char *path) {
    const char **const paths[] = {&options->config, &options->output, &options->performance, &options->plot,
                                  &options->study};
    *paths[id - CONFIG] = path;
    return *path ? klab_ok()
                 : KLAB_FAIL(KLAB_INVALID, "%s needs a name, and this one is empty", klab_flag_name(FLAGS, id));
}

static klab_status take_flag(void *context, int id, const char *value) {
    parsing *state = context;
    if (id == KLAB_OPERAND)
        return KLAB_FAIL(KLAB_INVALID, "'%s' is not a flag, and follows none that takes a value", value);
    state->given[id] = true;
    if (id < K)
        return take_real(state->options, id, value);
    if (id < ALGORITHM)
        return take_integer(state->options, id, value);
    if (id < CONFIG)
        return take_word(state->options, id, value);
    return take_path(state->options, id, value);
}

/* A sweep may give every flag each time, and choose with -c and -a. Where that choice is left to its default, the run
 * would not be the one that was meant. */
static klab_status check_codec_flags(lorenz_options *options, const bool *given) {
    for (const int *id = (const int[]){RATE, BITS, MODE, ALGORITHM, -1}; *id >= 0; id++) {
        const bool suits_codec = *id == ALGORITHM || (*id == RATE) == (options->codec.algorithm == ZFP);
        if (!given[*id] || (options->frequency >= 0 && suits_codec))
            continue;
        const bool is_off = options->frequency < 0;
        options->idle_flag = klab_flag_name(FLAGS, *id);
        options->idle_without = is_off ? "-c 0 or more" : *id == RATE ? "-a zfp" : "-a bitround";
        if (given[is_off ? FREQUENCY : ALGORITHM])
            return klab_ok();
        return KLAB_FAIL(KLAB_INVALID, "%s has no effect without %s; give that, or %s to run without it",
                         options->idle_flag, options->idle_without, is_off ? "-c -1" : "-a zfp");
    }
    return klab_ok();
}

static klab_status settle_run(lorenz_options *options, const bool *given) {
    if (!given[MAX_TIME])
        return KLAB_FAIL(KLAB_INVALID, "say how long to run with --max-time, as in -t 10, or give --study FOLDER");
    if (given[STARTS] || given[LARGEST])
        return KLAB_FAIL(KLAB_INVALID, "%s needs --study", klab_flag_name(FLAGS, given[STARTS] ? STARTS : LARGEST));
    options->names_performance = given[PERFORMANCE];
    KLAB_TRY(check_codec_flags(options, given));
    return options->plot ? klab_gnuplot_format(options->plot, &options->plot_format) : klab_ok();
}

static klab_status settle_study(lorenz_options *options, const bool *given) {
    for (const int *id = (const int[]){CONFIG, OUTPUT, PERFORMANCE, PLOT, OUTPUT_EVERY, ALGORITHM, -1}; *id >= 0; id++)
        if (given[*id])
            return KLAB_FAIL(KLAB_INVALID, "%s is for one run; --study tries both codecs and names its own files",
                             klab_flag_name(FLAGS, *id));
    options->max_time = given[MAX_TIME] ? options->max_time : STUDY_TIME;
    options->warmup_time = given[WARMUP] ? options->warmup_time : STUDY_WARMUP;
    options->frequency = given[FREQUENCY] ? options->frequency : 1;
    options->has_rate = given[RATE];
    options->has_bits = given[BITS];
    if (options->frequency < 1)
        return KLAB_FAIL(KLAB_INVALID, "--study compresses online, so --compression-frequency must be 1 or more");
    if (options->members < 3 || options->perturbation == 0)
        return KLAB_FAIL(KLAB_INVALID, "--study needs a spread: at least 3 members, and a perturbation above 0");
    if (options->max_time < options->dt)
        return KLAB_FAIL(KLAB_INVALID, "--study needs a --max-time of at least one step");
    return klab_ok();
}

/* A sum stands still once dt is no more than half of its last place. */
static klab_status check_time_grows(int id, double end, double dt) {
    if (end > 0 && 2 * dt <= nextafter(end, INFINITY) - end)
        return KLAB_FAIL(KLAB_INVALID, "--dt %g is so small that t would stop growing before it passes %s %g", dt,
                         klab_flag_name(FLAGS, id), end);
    return klab_ok();
}

klab_status lorenz_options_parse(lorenz_options *options, int count, char *const *arguments) {
    *options = (lorenz_options){.dt = 0.01,
                                .forcing = 8,
                                .perturbation = 0.001,
                                .k = 36,
                                .members = 11,
                                .output_every = 1,
                                .seed = 42,
                                .frequency = -1,
                                .codec = {.rate = 64.25, .bits = 52},
                                .config = DEFAULT_CONFIG,
                                .output = "state",
                                .performance = DEFAULT_PERFORMANCE,
                                .starts = 16};
    parsing state = {.options = options};
    KLAB_TRY(klab_app_parse(&options->common, FLAGS, count, arguments, take_flag, &state));
    if (klab_app_only_describes(&options->common))
        return klab_ok();
    if (options->members % 2 == 0)
        return KLAB_FAIL(KLAB_INVALID, "--ensemble-size must be odd (member 0, and pairs), not %zu", options->members);
    KLAB_TRY(options->study ? settle_study(options, state.given) : settle_run(options, state.given));
    KLAB_TRY(check_time_grows(MAX_TIME, options->max_time, options->dt));
    return check_time_grows(WARMUP, options->warmup_time, options->dt);
}

void lorenz_options_help(GString *help) {
    g_string_append(help, "Runs a Lorenz-96 ensemble whose state can be compressed as it goes.\n\n"
                          "Usage: klab-lorenz96 -t TIME [flags]\n"
                          "       klab-lorenz96 --study FOLDER [flags]\n\n"
                          "/dev/null for a path turns that output off. The study's defaults are -t 20 -w 20 -c 1.\n\n");
    klab_flags_help(FLAGS, help);
    g_string_append(help, "\nExit status: 0 done; 1 the state blew up, or the GPU or gnuplot failed; 2 bad usage or "
                          "output.\n");
}
