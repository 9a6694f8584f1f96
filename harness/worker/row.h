/* What a point's row says of its problem, its plan and the strength of its check. */
#ifndef KLAB_HARNESS_WORKER_ROW_H
#define KLAB_HARNESS_WORKER_ROW_H

#include "harness/check/strength.h"
#include "harness/worker/protocol.h"

/* A fixture, and how strong its check is under the tolerances that it last had. */
typedef struct klab_rated_fixture {
    klab_fixture fixture;
    GString *tolerances;
    klab_strength strength;
} klab_rated_fixture;

/* A problem as the worker keeps it for all its points. */
typedef struct klab_built_problem {
    klab_rated_fixture whole;
    klab_rated_fixture shortened; /* It has inputs only if the case shortens this problem. */
} klab_built_problem;

void klab_note_problem(const klab_fixture *fixture, const klab_variant *variant, bool hot, klab_outcome *outcome);
klab_status klab_note_plan(const klab_instance *instance, const klab_request *request, klab_reply *reply);

/* Rates the fixture under the instance's tolerances, whose names get `prefix`. */
klab_status klab_rate_fixture(klab_rated_fixture *rated, klab_instance *instance, const char *prefix);

/* Once the problem's fixtures are rated. */
klab_status klab_note_strength(const klab_built_problem *problem, klab_outcome *outcome);

#endif
