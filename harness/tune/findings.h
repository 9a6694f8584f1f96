/* What a problem's search found, in words and as CSV. */
#ifndef KLAB_HARNESS_TUNE_FINDINGS_H
#define KLAB_HARNESS_TUNE_FINDINGS_H

#include "harness/report/tuning.h"
#include "harness/tune/space.h"

/* Appends the default, the winner, its margin and its flags. */
void klab_tuning_describe(const klab_scheduled_problem *problem, const klab_space *space, klab_finding finding,
                          GString *text);

/* A row for each candidate, tried or not. An empty `csv` gets the header first. */
void klab_tuning_add_rows(const klab_space *space, klab_finding finding, const char *device, GString *csv);

/* The table that ends a search of several problems. Start from {.cells = klab_words_new()}. */
typedef struct klab_tuning_summary {
    GPtrArray *cells;
    size_t problems, compared, far_behind;
    double largest_margin;
} klab_tuning_summary;

void klab_tuning_summary_add(klab_tuning_summary *summary, const klab_space *space, klab_finding finding);
void klab_tuning_summary_format(const klab_tuning_summary *summary, GString *text);

#endif
