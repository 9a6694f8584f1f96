/* Which axes and knobs a run varied, as its rows show. */
#ifndef KLAB_HARNESS_REPORT_SWEEPS_H
#define KLAB_HARNESS_REPORT_SWEEPS_H

#include "harness/report/groups.h"

/* A sweep: the rows in which one thing was varied. */
typedef struct klab_varied {
    char *along;  /* A knob, an axis, or axes that are always equal, as in "m=n". */
    char *others; /* The pairs of `params` that stay the same. */
    GArray *rows;
    size_t problems;
} klab_varied;

/* Each returns a new array of klab_varied. `rows` are timed, and of one case, back end and cache. */

/* A sweep of an axis is three or more problems that differ only in its number. Two make no curve. */
GPtrArray *klab_find_axis_sweeps(const klab_table *results, const GArray *rows);

/* A sweep of a knob is a problem in which some variant ran at two or more of its values. It has all of the problem's
 * rows, so that the other variants can be drawn beside it. */
GPtrArray *klab_find_knob_sweeps(const klab_table *results, const GArray *rows);

#endif
