#ifndef KLAB_LORENZ96_APP_BATCHES_H
#define KLAB_LORENZ96_APP_BATCHES_H

#include "apps/lorenz96/model.h"
#include "apps/lorenz96/outputs.h"

enum { MAX_BATCHES = 4 };

typedef struct batch {
    size_t first_step, steps; /* No steps: the run is over. */
    size_t rows, round_trips;
    double time_before;
    bool is_last;
    double *device_rows, *host_rows;
    uint64_t *device_verdicts, *host_verdicts;
    stopwatches watches; /* One for a row's transfer, then one for each round trip. */
} batch;

/* Start from {0}. */
typedef struct batch_ring {
    lorenz_model *model;
    lorenz_outputs *outputs;
    batch at[MAX_BATCHES];
    size_t count;
    size_t pitch; /* Values from one row to the next. */
    size_t max_steps, max_rows, max_round_trips;
    size_t row_period; /* Steps from one written row to the next; 0 for none. */
    bool is_timed;
    size_t good_step, bad_step; /* The last step that was seen to be finite, and the first that was not, or 0. */
} batch_ring;

/* The buffers come from the model's pool. Close the ring even if this fails, and before the model. */
klab_status batches_open(batch_ring *ring, lorenz_model *model, lorenz_outputs *outputs);
void batches_close(batch_ring *ring);

/* Takes the loaded model to the end of the run, or until `bad_step` is set, which is no failure here. */
klab_status batches_run(batch_ring *ring, const klab_device *device);

#endif
