/* A point's repetitions, gathered into one outcome and its rows of samples.csv. */
#ifndef KLAB_HARNESS_RECORD_H
#define KLAB_HARNESS_RECORD_H

#include "harness/sweep/schedule.h"
#include "harness/timing/outcome.h"

extern const char KLAB_SAMPLES_HEADER[];

/* Start from {0}. */
typedef struct klab_record {
    klab_outcome *outcome; /* The worst repetition's, with the flags of all. NULL before the first. */
    int repetitions;
    GArray *samples; /* The doubles of all repetitions, sorted. */
    double clock_sum, joules_sum, watts_sum;
    bool uses_cupti; /* The run does. Set this before the row is made. */
    GString *sample_rows;
} klab_record;

void klab_record_add(klab_record *record, const klab_point *point, const klab_outcome *outcome);
void klab_record_free(klab_record *record);

/* NaN for a point that has no time. */
double klab_record_quantile_ns(const klab_record *record, double fraction);

#endif
