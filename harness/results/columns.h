/* The columns of results.csv, and how a point's row is made. */
#ifndef KLAB_HARNESS_RESULTS_COLUMNS_H
#define KLAB_HARNESS_RESULTS_COLUMNS_H

#include <inttypes.h>

#include "harness/results/limits.h"
#include "harness/results/record.h"

/* Of the column `input_hash`. The letter keeps a spreadsheet from reading the digits as a number. */
#define KLAB_HASH_FORMAT "h%016" PRIx64

/* What is the same for all of a back end's rows in a run. */
typedef struct klab_provenance {
    const char *device, *commit, *date;
} klab_provenance;

void klab_record_row(const klab_record *record, const klab_point *point, const klab_ceilings *ceilings,
                     klab_provenance provenance, GString *row);

void klab_add_results_header(GString *text);

/* Appends the columns' names. */
void klab_list_result_columns(GPtrArray *names);
void klab_list_numeric_columns(GPtrArray *names);

/* As in the `flags` and `missing_checks` columns. */
void klab_add_flag_names(GString *text, unsigned flags);
void klab_add_missing_checks(GString *text, unsigned missing);

#endif
