/* A state on the device, and what changes it: steps, and online compression. */
#ifndef KLAB_LORENZ96_APP_MODEL_H
#define KLAB_LORENZ96_APP_MODEL_H

#include "apps/lorenz96/codec.h"
#include "apps/lorenz96/stepper.h"

/* Start from {0}. */
typedef struct lorenz_model {
    const lorenz_options *options;
    klab_backend backend;
    klab_stream stream;
    pool memory;
    stepper steps;
    size_t values, bytes;
    size_t step;   /* Steps taken since it was loaded. */
    double *state; /* On the device: a spare, or the row that the last step was given. */
    double *spares[2];

    codec coder;
    size_t period;     /* Steps from one compression to the next; 0 for none. */
    uint64_t *verdict; /* On the device, for round trips whose verdict nobody needs. */
} lorenz_model;

/* `online` is NULL for no compression. Close it even if this fails; that waits for its stream. */
klab_status model_open(lorenz_model *model, const lorenz_options *options, size_t members, const codec_choice *online);
void model_close(lorenz_model *model);

/* Starts again from a state on the host, which it compresses if it compresses at all. */
klab_status model_load(lorenz_model *model, const double *state);

/* Enqueues `count` steps without compression. The last goes into `row` or, with NULL, into a spare. */
klab_status model_step(lorenz_model *model, size_t count, double *row);

/* Enqueues a step without compression into each of `count` rows, which are `pitch` values apart. */
klab_status model_fill(lorenz_model *model, double *rows, size_t pitch, size_t count);

static inline bool model_compresses_at(const lorenz_model *model, size_t step) {
    return model->period > 0 && step % model->period == 0;
}

/* Enqueues the state's round trip, if the last step has one. Both arguments may be NULL. */
klab_status model_compress(lorenz_model *model, uint64_t *verdict, stopwatch *watch);

/* Enqueues `count` steps and their round trips. `verdicts` is NULL, or has a place for each step. */
klab_status model_advance(lorenz_model *model, size_t count, uint64_t *verdicts);

/* Waits for the state. */
klab_status model_fetch(const lorenz_model *model, double *state);

/* The error for a run from `initial` that was finite at step `good` and is not at step `bad`. It takes the steps
 * between them again, one by one, to name the time. `when` follows the time in the message. */
klab_status model_blow_up(lorenz_model *model, const double *initial, size_t good, size_t bad, const char *when);

/* Advances one member, on the host, by `time`. `model` starts from {0}, and serves later warm-ups too. */
klab_status warm_up(lorenz_model *model, const lorenz_options *options, double time, double *member);

bool all_finite(const double *values, size_t count);

#endif
