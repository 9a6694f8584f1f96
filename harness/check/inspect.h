/* Judging what a run left in its buffers. */
#ifndef KLAB_HARNESS_INSPECT_H
#define KLAB_HARNESS_INSPECT_H

#include "harness/check/attempt.h"

/* Outputs against the answer, inputs against their copies, and every guard band. */
klab_status klab_inspect(const klab_attempt *attempt, klab_verdict *verdict);

/* Puts "`context`: " before the reason. */
void klab_verdict_prefix(klab_verdict *verdict, const char *context);

#endif
