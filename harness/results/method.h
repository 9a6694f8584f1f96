/* How a time was taken. Times of different methods do not compare. */
#ifndef KLAB_HARNESS_RESULTS_METHOD_H
#define KLAB_HARNESS_RESULTS_METHOD_H

#include <klab/device.h>

#include "base/io/table.h"
#include "harness/results/json.h"

/* As in the columns `timer` and `flush`. */
typedef struct klab_timing {
    const char *timer, *flush;
} klab_timing;

klab_timing klab_timing_of(klab_backend backend, bool hot, bool uses_cupti);

/* A row that records none has that of the first release. The result points into the table. */
klab_timing klab_timing_of_row(const klab_table *results, size_t row);

bool klab_same_timing(klab_timing one, klab_timing other);

/* Appends "timer events, flush write-read". */
void klab_add_timing(GString *text, klab_timing timing);

/* Records the method of the run's GPU, if it has one. */
klab_status klab_manifest_set_timing(json_t *manifest, bool uses_cupti);

/* Says how the two runs' GPUs were timed, if that differs. */
klab_status klab_manifest_check_timing(const json_t *stored, const json_t *other);

#endif
