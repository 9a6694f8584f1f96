/* Why a run that measured ceilings has rows without a limit. */
#ifndef KLAB_HARNESS_REPORT_MISSING_CEILINGS_H
#define KLAB_HARNESS_REPORT_MISSING_CEILINGS_H

#include "base/io/table.h"

/* Adds a sentence to the list for each ceiling that timed rows need, and that their back end lacks. */
void klab_list_missing_ceilings(const klab_table *results, GPtrArray *sentences);

#endif
