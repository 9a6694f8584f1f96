/* What a reader of a run should look at first, besides its failures. */
#ifndef KLAB_HARNESS_REPORT_CONCERNS_H
#define KLAB_HARNESS_REPORT_CONCERNS_H

#include "harness/report/headlines.h"

/* One kind of concern in one case, back end and cache. */
typedef struct klab_concern {
    const char *title;
    size_t count, problems; /* Of the case's problems: those that it concerns, and all that have a time. */
    klab_headline worst;
    double gravity; /* Of the worst. It compares only within a kind. */
} klab_concern;

/* A new array of klab_concern, kind after kind, and within a kind the gravest first. */
GArray *klab_find_concerns(const klab_table *results);

/* A few sentences: how many points failed, how many problems are far from their limit, and how many times are flagged.
 * It also says what cannot be judged, so that silence is never taken for good news. */
void klab_add_verdict(const klab_table *results, GString *text);

#endif
