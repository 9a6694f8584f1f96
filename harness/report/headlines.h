/* Each problem's best point, and how its figures are written for people. */
#ifndef KLAB_HARNESS_HEADLINES_H
#define KLAB_HARNESS_HEADLINES_H

#include "harness/report/groups.h"
#include "harness/timing/outcome.h"

enum { KLAB_NO_ROW = -1 };

/* A problem: one case, back end, axis values and cache. */
typedef struct klab_headline {
    size_t first;
    klab_grade worst;
    ptrdiff_t best;           /* The fastest row. It is a peer's only if no other has a time. */
    ptrdiff_t baseline, peer; /* The fastest row of each. */
} klab_headline;

/* A new array with the list of each problem's rows. */
GPtrArray *klab_group_by_problem(const klab_table *results);

klab_headline klab_headline_of(const klab_table *results, const GArray *rows_of_problem);

/* The time of `other` over that of `row`. NaN if either is KLAB_NO_ROW or has no time. */
double klab_speed_up(const klab_table *results, ptrdiff_t row, ptrdiff_t other);

/* The row's "items", "bytes" or "flops" a second. NaN if it has no time, or counts none. */
double klab_per_second(const klab_table *results, size_t row, const char *column);

/* "1.25 G", "1.25 G cell/s", and for bytes a second the number of GB/s. Each adds nothing for NaN. */
void klab_add_prefixed(GString *text, double value);
void klab_add_rate(GString *text, double rate, const char *item);
void klab_add_gigabytes(GString *text, double rate);
void klab_add_time(GString *text, double time);
void klab_add_energy(GString *text, double joules);

/* "tiles 256", or for a variant that delegates, "auto: tiles 256". A status other than `ok` follows in brackets. */
void klab_add_point_name(GString *text, const klab_table *results, size_t row);

/* "2.50x" and "84% copy". Each adds nothing where there is no figure. */
void klab_add_speed_up(GString *text, double speed_up);
void klab_add_share(GString *text, const klab_table *results, size_t row);

/* Appends the row's flags that weaken its time, or those that weaken its share of the limit, with spaces between.
 * `self-checked` is about the check, and is neither. KLAB_NO_ROW has no flags. */
void klab_add_time_flags(GString *text, const klab_table *results, ptrdiff_t row);
void klab_add_share_flags(GString *text, const klab_table *results, ptrdiff_t row);

#endif
