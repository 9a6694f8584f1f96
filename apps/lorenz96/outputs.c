#include "apps/lorenz96/outputs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "apps/common/picture.h"
#include "apps/common/signals.h"
#include "apps/lorenz96/digits.h"
#include "apps/lorenz96/earlier.h"
#include "apps/lorenz96/paths.h"
#include "apps/lorenz96/plot.h"
#include "apps/lorenz96/printing.h"
#include "apps/lorenz96/settings.h"
#include "base/device/numbers.h"

enum { PLOT_ROWS = 4000 }; /* Two for each pixel. */

static void keep_rows_so_far(void *context);

klab_status outputs_init(lorenz_outputs *outputs, const lorenz_options *options) {
    *outputs = (lorenz_outputs){
        .options = options,
        .is_on = {[CONSOLE] = !options->common.is_quiet && !path_is_off("/proc/self/fd/1"),
                  [CONFIG_FILE] = !path_is_off(options->config),
                  [PERFORMANCE_FILE] = !path_is_off(options->performance),
                  [PICTURE] = options->plot != NULL},
        .has_members = !path_is_off(options->output),
        .sinks = {KLAB_SINK_CLOSED, KLAB_SINK_CLOSED, KLAB_SINK_CLOSED, KLAB_SINK_CLOSED},
        .texts = {g_string_new(NULL), g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)},
        .new_times = g_string_new(NULL),
        .rerun.overwrites = options->common.overwrites,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .memory.backend = KLAB_CPU,
    };
    return klab_before_ending_by_signal(keep_rows_so_far, outputs);
}

bool outputs_want_rows(const lorenz_outputs *outputs) {
    const bool *is_on = outputs->is_on;
    return outputs->has_members || is_on[CONSOLE] || is_on[PERFORMANCE_FILE] || is_on[PICTURE];
}

klab_status outputs_open_console(lorenz_outputs *outputs) {
    return outputs->is_on[CONSOLE] ? klab_sink_open(&outputs->sinks[CONSOLE], NULL) : klab_ok();
}

static klab_status open_offline_codec(lorenz_outputs *outputs) {
    const lorenz_options *options = outputs->options;
    const klab_options on_cpu = {.backend = KLAB_CPU};
    KLAB_TRY(codec_open(&outputs->coder, &options->codec, options->k, options->members, &on_cpu));
    KLAB_TRY(pool_take(&outputs->memory, ON_HOST, outputs->coder.bytes, &outputs->coder.packed));
    KLAB_TRY(stopwatches_open(&outputs->watch, 1, &outputs->memory, NULL));
    return pool_take(&outputs->memory, ON_HOST, options->k * options->members * sizeof(double), &outputs->decoded);
}

klab_status outputs_open_files(lorenz_outputs *outputs) {
    const lorenz_options *options = outputs->options;
    if (options->frequency == 0 && outputs_want_rows(outputs))
        KLAB_TRY(open_offline_codec(outputs));
    KLAB_TRY(paths_prepare(options));
    KLAB_TRY(earlier_run_check(options, &outputs->rerun));
    const char *const paths[SINKS] = {NULL, options->config, options->performance, options->plot};
    for (int i = CONFIG_FILE; i < SINKS; i++)
        if (outputs->is_on[i])
            KLAB_TRY(klab_sink_open(&outputs->sinks[i], paths[i]));
    return klab_ok();
}

/* An output that failed is off from then on, and is never committed. */
static klab_status pass_on(lorenz_outputs *outputs, int output) {
    GString *text = outputs->texts[output];
    if (!outputs->is_on[output])
        return klab_ok();
    const klab_status status = klab_sink_write(&outputs->sinks[output], text->str, text->len);
    outputs->is_on[output] = !klab_failed(status);
    g_string_truncate(text, 0);
    return status;
}

static klab_status commit(lorenz_outputs *outputs, int output) {
    KLAB_TRY(pass_on(outputs, output));
    return outputs->is_on[output] ? klab_sink_commit(&outputs->sinks[output]) : klab_ok();
}

/* The lock is never given back, so nothing is written after this. */
static void keep_rows_so_far(void *context) {
    lorenz_outputs *outputs = context;
    members_hurry(&outputs->members);
    pthread_mutex_lock(&outputs->lock);
    if (outputs->has_begun) {
        members_close(&outputs->members);
        if (outputs->sinks[PERFORMANCE_FILE].is_regular)
            commit(outputs, PERFORMANCE_FILE);
    }
    for (int i = CONFIG_FILE; i < SINKS; i++)
        klab_sink_abandon(&outputs->sinks[i]);
}

static void print_words(lorenz_outputs *outputs, const char *words) {
    if (outputs->is_on[CONSOLE])
        g_string_append(outputs->texts[CONSOLE], words);
}

void outputs_add_time(lorenz_outputs *outputs, const char *name, double seconds, size_t bytes) {
    if (!outputs->is_on[PERFORMANCE_FILE])
        return;
    char line[128];
    char *end = stpcpy(stpcpy(line, name), " = ");
    /* The original's times never had an exponent, so its readers may not expect one. */
    const double ms = 1e3 * seconds;
    end = ms >= 1e-4 ? digits_put(end, ms) : end + snprintf(end, DIGITS_BYTES, "%.9f", ms);
    end = stpcpy(end, " ms");
    if (bytes > 0)
        end += snprintf(end, 32, " bytes = %zu", bytes);
    *end++ = '\n';
    g_string_append_len(outputs->new_times, line, (size_t)(end - line));
}

/* With offline compression, points `state` at what the codec leaves of it. */
static klab_status compress_copy(lorenz_outputs *outputs, const double **state, bool is_timed) {
    if (!outputs->decoded)
        return klab_ok();
    uint64_t verdict = KLAB_ZFP_FINITE;
    double seconds[MAX_LAPS] = {0};
    KLAB_TRY(codec_round_trip(&outputs->coder, *state, outputs->decoded, &verdict, NULL, outputs->watch.at));
    KLAB_TRY(stopwatch_read(outputs->watch.at, seconds));
    *state = outputs->decoded;
    if (is_timed) {
        outputs_add_time(outputs, "compress", seconds[0], 0);
        outputs_add_time(outputs, "decompress", seconds[1], 0);
    }
    return klab_ok();
}

/* With the lock. */
static void take_new_times(lorenz_outputs *outputs) {
    GString *text = outputs->texts[PERFORMANCE_FILE];
    g_string_append_len(text, outputs->new_times->str, outputs->new_times->len);
    g_string_truncate(outputs->new_times, 0);
}

static klab_status take_new_rows(lorenz_outputs *outputs) {
    const size_t count = outputs->new_row_count;
    if (count == 0)
        return klab_ok();
    if (outputs->is_on[CONSOLE])
        print_states(outputs->texts[CONSOLE], &outputs->writers, outputs->new_row_times, outputs->new_rows, count,
                     outputs->options->k);
    outputs->new_row_count = 0;
    pthread_mutex_lock(&outputs->lock);
    const klab_status status =
        outputs->has_members ? members_add(&outputs->members, outputs->new_rows, count) : klab_ok();
    if (!klab_failed(status))
        take_new_times(outputs);
    pthread_mutex_unlock(&outputs->lock);
    return status;
}

klab_status outputs_add_row(lorenz_outputs *outputs, double t, const double *state) {
    const lorenz_options *options = outputs->options;
    KLAB_TRY(compress_copy(outputs, &state, outputs->rows > 0));
    if (outputs->is_on[PICTURE] && outputs->rows % outputs->plot_stride == 0)
        plot_add_state(outputs->texts[PICTURE], t, state, options->k, options->members);
    outputs->rows++;
    outputs->new_row_times[outputs->new_row_count] = t;
    outputs->new_rows[outputs->new_row_count++] = state;
    /* The next row would overwrite a decoded one. */
    return outputs->decoded || outputs->new_row_count == MAX_NEW_ROWS ? take_new_rows(outputs) : klab_ok();
}

klab_status outputs_announce_final(lorenz_outputs *outputs) {
    KLAB_TRY(take_new_rows(outputs));
    print_words(outputs, "\nFinal state:\n");
    return klab_ok();
}

klab_status outputs_only_print(lorenz_outputs *outputs, double t, const double *state) {
    if (!outputs->is_on[CONSOLE])
        return klab_ok();
    KLAB_TRY(compress_copy(outputs, &state, false));
    print_states(outputs->texts[CONSOLE], &outputs->writers, &t, &state, 1, outputs->options->k);
    return klab_ok();
}

klab_status outputs_begin(lorenz_outputs *outputs, const double *state, size_t writers) {
    const lorenz_options *options = outputs->options;
    const size_t rows = (size_t)fmax(options->max_time / options->dt, 0) / options->output_every + 2;
    KLAB_TRY(crew_open(&outputs->writers, writers));
    outputs->plot_stride = klab_divide_up(rows, PLOT_ROWS);
    if (outputs->has_members)
        KLAB_TRY(
            members_open(&outputs->members, options->output, options->k, options->members, rows, &outputs->writers));
    settings_describe(options, outputs->texts[CONSOLE]);
    KLAB_TRY(pass_on(outputs, CONSOLE));
    settings_as_json(options, outputs->texts[CONFIG_FILE]);
    KLAB_TRY(pass_on(outputs, CONFIG_FILE));
    KLAB_TRY(klab_rerun_clear(&outputs->rerun));
    if (outputs->has_members)
        KLAB_TRY(members_start(&outputs->members));
    KLAB_TRY(commit(outputs, CONFIG_FILE));
    pthread_mutex_lock(&outputs->lock);
    outputs->has_begun = true;
    pthread_mutex_unlock(&outputs->lock);
    print_words(outputs, "\nInitial state:\n");
    KLAB_TRY(outputs_add_row(outputs, 0, state));
    KLAB_TRY(take_new_rows(outputs));
    print_words(outputs, "\n");
    return outputs_flush(outputs);
}

/* A signal leaves a pipe alone, which may block for good. */
static klab_status send_times(lorenz_outputs *outputs, klab_status (*send)(lorenz_outputs *outputs, int output)) {
    const bool locks = outputs->sinks[PERFORMANCE_FILE].is_regular;
    if (locks)
        pthread_mutex_lock(&outputs->lock);
    take_new_times(outputs);
    const klab_status status = send(outputs, PERFORMANCE_FILE);
    if (locks)
        pthread_mutex_unlock(&outputs->lock);
    return status;
}

klab_status outputs_flush(lorenz_outputs *outputs) {
    KLAB_TRY(take_new_rows(outputs));
    KLAB_TRY(pass_on(outputs, CONSOLE));
    return send_times(outputs, pass_on);
}

static klab_status write_picture(lorenz_outputs *outputs) {
    const klab_drawing drawing = plot_drawing("ensemble", outputs->texts[PICTURE], outputs->options->plot_format);
    return klab_picture_write(drawing, &outputs->sinks[PICTURE]);
}

/* A lost output matters more than a blow-up, whose message says that the rows are kept. */
static klab_status worse(klab_status first, klab_status second) {
    return first.code != KLAB_IO_ERROR && klab_failed(second) ? second : first;
}

klab_status outputs_close(lorenz_outputs *outputs, klab_status run) {
    pthread_mutex_lock(&outputs->lock);
    klab_status status = worse(run, members_close(&outputs->members));
    pthread_mutex_unlock(&outputs->lock);
    if (outputs->has_begun) {
        status = worse(status, send_times(outputs, commit));
        status = worse(status, commit(outputs, CONSOLE));
    }
    if (!klab_failed(status) && outputs->is_on[PICTURE]) {
        status = write_picture(outputs);
        if (klab_failed(status))
            status = KLAB_FAIL(status.code, "all but the plot is written: %s", status.message);
    }
    pthread_mutex_lock(&outputs->lock);
    outputs->has_begun = false;
    for (int i = 0; i < SINKS; i++) {
        klab_sink_close(&outputs->sinks[i]);
        klab_text_free(&outputs->texts[i]);
    }
    pthread_mutex_unlock(&outputs->lock);
    klab_text_free(&outputs->new_times);
    crew_close(&outputs->writers);
    klab_rerun_free(&outputs->rerun);
    stopwatches_close(&outputs->watch);
    codec_close(&outputs->coder);
    pool_free(&outputs->memory);
    return status;
}
