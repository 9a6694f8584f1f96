/* Looking things up in a run's results.csv. */
#ifndef KLAB_TESTS_RESULTS_H
#define KLAB_TESTS_RESULTS_H

#include <string.h>

#include "base/io/table.h"
#include "tests/support/support.h"

/* The flags that make a run short: it is the rows that are tested, not the times in them. */
#define BRIEFLY "--quiet", "--max-time", "0.01", "--backend", klab_backend_name(test_backend())

static inline size_t count_rows(const klab_table *results, const char *column, const char *text) {
    size_t count = 0;
    for (size_t row = 0; row < results->rows; row++)
        count += strcmp(klab_table_text(results, row, column), text) == 0;
    return count;
}

/* The first row of a variant at a block shape, or at any if `block` is NULL. */
static inline size_t row_of(const klab_table *results, const char *case_name, const char *variant, const char *block) {
    for (size_t row = 0; row < results->rows; row++)
        if (strcmp(klab_table_text(results, row, "case"), case_name) == 0 &&
            strcmp(klab_table_text(results, row, "variant"), variant) == 0 &&
            (!block || strcmp(klab_table_text(results, row, "block"), block) == 0))
            return row;
    fail_at(__FILE__, __LINE__, "no row for %s %s", case_name, variant);
}

#endif
