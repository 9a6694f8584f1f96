/* A worker in this process whose CPU has a GPU's instruments, and a case for it: y = 2 x, or y doubled in place. */
#ifndef KLAB_TESTS_STAND_IN_DEVICE_H
#define KLAB_TESTS_STAND_IN_DEVICE_H

#include "harness/worker/worker.h"
#include "tests/support/support.h"

enum { VALUES = 64 };

static inline klab_status describe_apart(const void *problem, klab_work *work) {
    (void)problem;
    klab_declare(work, "y", KLAB_OUT, KLAB_F64, VALUES);
    klab_declare(work, "x", KLAB_IN, KLAB_F64, VALUES);
    return klab_ok();
}

static inline klab_status describe_in_place(const void *problem, klab_work *work) {
    (void)problem;
    klab_declare(work, "y", KLAB_INOUT, KLAB_F64, VALUES);
    return klab_ok();
}

static inline klab_status twice(const klab_call *call) {
    const double *x = call->buffers[call->buffers[1] ? 1 : 0];
    for (size_t i = 0; i < VALUES; i++)
        ((double *)call->buffers[0])[i] = 2 * x[i];
    return klab_ok();
}

typedef struct stand_in {
    klab_variant variant;
    bool is_in_place;
    const klab_tracer *tracer;
    klab_device_calls calls; /* Those that are set replace the CPU's: `flush`, `traced_resources` and `energy`. */
} stand_in;

/* The request needs only its task and what it asks of the instruments. */
static inline const klab_reply *serve_on(stand_in device, klab_request request) {
    device.variant.name = "tested";
    device.variant.backend = KLAB_CPU;
    const klab_case doubling = {.name = "doubling",
                                .describe = device.is_in_place ? describe_in_place : describe_apart,
                                .reference = twice,
                                .variants = KLAB_VARIANTS(&device.variant)};
    KLAB_SCOPED(klab_catalog_free) klab_catalog catalog = {0};
    KLAB_SCOPED(klab_worker_close) klab_worker worker = {.modules[0].catalog = &catalog};
    klab_platform *platform = &worker.platforms[1];
    assert_ok(klab_catalog_add(&catalog, KLAB_CASES(&doubling), false));
    assert_ok(klab_platform_open(platform, KLAB_CPU, 0));
    klab_device_calls *calls = memcpy(test_memory(sizeof *calls), platform->calls, sizeof *calls);
    calls->flush = device.calls.flush ? device.calls.flush : calls->flush;
    calls->traced_resources = device.calls.traced_resources;
    calls->energy = device.calls.energy;
    platform->calls = calls;
    platform->tracer = device.tracer;

    request.backend = KLAB_CPU;
    request.hot = !device.calls.flush;
    request.budget = (klab_budget){.max_time = 0.01, .exact_samples = 12};
    klab_reply *reply = test_memory(sizeof *reply);
    klab_worker_serve(&worker, &request, reply);
    if (request.task == KLAB_OPEN_POINT)
        klab_worker_serve(&worker, &(klab_request){.task = KLAB_CLOSE_POINT}, reply);
    assert_int_equal(platform->trace_mode, KLAB_NOT_TRACED);
    return reply;
}

#endif
