/* Warming up and sampling one instance. Each function returns KLAB_MISMATCH at the first wrong call. */
#ifndef KLAB_HARNESS_SAMPLER_H
#define KLAB_HARNESS_SAMPLER_H

#include "harness/check/sample.h"
#include "harness/timing/outcome.h"

enum { KLAB_SHARED_INPUTS = 2 }; /* The most that an instance which takes turns is sampled on. */

/* Start with the first six fields. */
typedef struct klab_sampler {
    klab_instance *instance;
    klab_cache cache;
    klab_budget budget;
    klab_outcome *outcome; /* Gets the samples, the clock and the flags. */
    unsigned own_workers;  /* Beside this process, which do not make a GPU a shared one. */
    bool uses_cupti;

    size_t inputs; /* How many of the fixture's inputs the samples go through. */
    bool on_new_inputs;
    size_t warm_ups;
    double last_conditions, clock_sum, clock_count;
} klab_sampler;

/* Warms up, and finds out whether the variant needs new inputs. It must have run on the first input alone. */
klab_status klab_sampler_start(klab_sampler *sampler);

/* Takes samples until the budget says that there are enough. */
klab_status klab_sampler_collect(klab_sampler *sampler);

/* Or takes one, and keeps nothing. Two samplers use the same input for the same `number`. */
klab_status klab_sampler_take(klab_sampler *sampler, uint64_t number, double *ns);

/* After the last sample. */
void klab_sampler_finish(klab_sampler *sampler);

#endif
