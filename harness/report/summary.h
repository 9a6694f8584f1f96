/* What is printed at the end of a run, from its stored rows. */
#ifndef KLAB_HARNESS_SUMMARY_H
#define KLAB_HARNESS_SUMMARY_H

#include "base/io/table.h"

/* The ceilings, a table for each case that fits the terminal, and the count of each status. */
void klab_summary(const klab_table *results, GString *text);

/* "40 points: 38 ok, 2 skipped", from a count for each klab_grade. */
void klab_add_tally(const size_t *counts, GString *text);
void klab_add_tally_of(const klab_table *results, GString *text);

/* A ceiling counts only in a run of nothing else. */
bool klab_has_timed_row(const klab_table *results);

/* Rows whose status is `wrong` or `crashed`. */
size_t klab_count_failures(const klab_table *results);

#endif
