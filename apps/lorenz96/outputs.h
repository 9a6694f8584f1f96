/* Where a run's states and times go. One thread uses it at a time, and a signal's thread may come at any moment. */
#ifndef KLAB_LORENZ96_APP_OUTPUTS_H
#define KLAB_LORENZ96_APP_OUTPUTS_H

#include "apps/common/rerun.h"
#include "apps/common/sink.h"
#include "apps/lorenz96/codec.h"
#include "apps/lorenz96/members.h"

enum { CONSOLE, CONFIG_FILE, PERFORMANCE_FILE, PICTURE, SINKS };
enum { MAX_NEW_ROWS = 1024 };

typedef struct lorenz_outputs {
    const lorenz_options *options;
    bool is_on[SINKS], has_members, has_begun;
    klab_sink sinks[SINKS];
    GString *texts[SINKS]; /* What waits for each. The picture's is its table. */
    member_files members;
    size_t rows, plot_stride;
    klab_rerun rerun;

    /* Rows that are neither printed nor with `members` yet. The writers share them out. */
    const double *new_rows[MAX_NEW_ROWS];
    double new_row_times[MAX_NEW_ROWS];
    size_t new_row_count;
    crew writers;

    /* For `has_begun`, `members` and the performance file. It is not held while the console is written. */
    pthread_mutex_t lock;
    GString *new_times; /* Lines that join the performance file's text together with their rows. */

    /* Offline compression. */
    pool memory;
    codec coder;
    stopwatches watch;
    double *decoded;
} lorenz_outputs;

/* From here on, a signal keeps the rows so far. Call it before any other thread starts; `outputs` must last as long as
 * the process. */
klab_status outputs_init(lorenz_outputs *outputs, const lorenz_options *options);

/* In this order. Only the last one changes a file: it writes the settings, and the initial state as row 0. */
klab_status outputs_open_console(lorenz_outputs *outputs);
klab_status outputs_open_files(lorenz_outputs *outputs);
klab_status outputs_begin(lorenz_outputs *outputs, const double *state, size_t writers);

/* False if every output that takes rows is off. */
bool outputs_want_rows(const lorenz_outputs *outputs);

/* A line of the performance file. `bytes` is 0 where it has none. */
void outputs_add_time(lorenz_outputs *outputs, const char *name, double seconds, size_t bytes);

/* `state` must last until the next flush. */
klab_status outputs_add_row(lorenz_outputs *outputs, double t, const double *state);

/* The last state gets a heading, and is printed even where it is not a row. */
klab_status outputs_announce_final(lorenz_outputs *outputs);
klab_status outputs_only_print(lorenz_outputs *outputs, double t, const double *state);

klab_status outputs_flush(lorenz_outputs *outputs);

/* Keeps the rows that it was given, however the run went, and draws if all is well. Returns the first failure. */
klab_status outputs_close(lorenz_outputs *outputs, klab_status run);

#endif
