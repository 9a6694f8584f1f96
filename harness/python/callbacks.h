/* The callbacks of a Python case. Each is one request to python/klab/_server.py. */
#ifndef KLAB_HARNESS_PYTHON_CALLBACKS_H
#define KLAB_HARNESS_PYTHON_CALLBACKS_H

#include <klab/klab.h>

#include "harness/cases/catalog.h"
#include "harness/results/json.h"

/* An axis's value. That of a choice is its position. */
typedef union klab_python_value {
    int64_t integer;
    double real;
} klab_python_value;

typedef struct klab_python_problem {
    klab_python_value axes[KLAB_MAX_AXES];

    /* `describe` notes these. */
    size_t buffer_count;
    double scales[KLAB_MAX_BUFFERS];
    klab_type precisions[KLAB_MAX_BUFFERS];
    bool has_float_output;
} klab_python_problem;

/* A case's `context`. */
typedef struct klab_python_case {
    const json_t *catalog, *given;
} klab_python_case;

void klab_python_set_case_calls(klab_case *spec, bool has_reference);

/* It names the problem of `call`, and lists its buffers. */
json_t *klab_python_call_request(const char *task, const klab_call *call);

#endif
