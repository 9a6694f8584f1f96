/* The one way through a point, for every command. A failure says why it has no time: KLAB_MISMATCH that it is wrong. */
#ifndef KLAB_HARNESS_POINT_H
#define KLAB_HARNESS_POINT_H

#include "harness/timing/sampler.h"
#include "harness/worker/row.h"

typedef struct klab_open_point {
    klab_built_problem *problem;
    klab_request request;
    klab_reply reply; /* What is known so far. */
    klab_instance instance;
    klab_sampler sampler;
} klab_open_point;

klab_open_point *klab_point_new(klab_built_problem *problem, const klab_request *request, const klab_reply *reply);

/* Does all of the request's task, or for KLAB_OPEN_POINT all that comes before the samples. That point works in the
 * buffers of `lender` where it can. `lender` may be NULL. */
klab_status klab_point_run(klab_open_point *point, const klab_open_point *lender);

klab_status klab_point_take_sample(klab_open_point *point, uint64_t number, double *ns);
klab_status klab_point_end_samples(klab_open_point *point);

/* Copies what is known so far. */
void klab_point_report(const klab_open_point *point, klab_reply *reply);

/* Closes the variant, and frees the point. */
void klab_point_free(klab_open_point *point);

#endif
