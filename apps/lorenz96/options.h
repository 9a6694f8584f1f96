#ifndef KLAB_LORENZ96_APP_OPTIONS_H
#define KLAB_LORENZ96_APP_OPTIONS_H

#include <klab/bitround.h>
#include <klab/lorenz96.h>

#include "apps/common/app.h"

#define DEFAULT_CONFIG "config.json"
#define DEFAULT_PERFORMANCE "performance"

typedef enum lorenz_algorithm { ZFP, BITROUND } lorenz_algorithm;

/* The words of the flags, in the order of their enums. Each ends with NULL. */
extern const char *const ALGORITHM_NAMES[], *const SCHEME_NAMES[], *const MODE_NAMES[];

typedef struct codec_choice {
    lorenz_algorithm algorithm;
    double rate;
    int64_t bits;
    klab_bitround_mode mode;
} codec_choice;

typedef struct lorenz_options {
    double max_time, warmup_time, dt, forcing, perturbation;
    size_t k, members, output_every;
    int64_t seed;
    int64_t frequency; /* Below 0: no compression; 0: offline; n: online, every n-th step. */
    codec_choice codec;
    klab_lorenz96_scheme scheme;
    const char *config, *output, *performance, *plot, *plot_format;
    bool names_performance;
    klab_app_options common;
    const char *idle_flag, *idle_without; /* A codec's flag that has no effect, if any, and what it lacks. */

    const char *study;
    size_t starts, largest_bytes; /* The second is 0 for the back end's default. */
    bool has_rate, has_bits;
} lorenz_options;

klab_status lorenz_options_parse(lorenz_options *options, int count, char *const *arguments);
void lorenz_options_help(GString *help);

#endif
