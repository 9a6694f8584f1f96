/* A Python function as a variant, of a Python case or of a compiled one. */
#ifndef KLAB_HARNESS_PYTHON_VARIANT_H
#define KLAB_HARNESS_PYTHON_VARIANT_H

#include <klab/klab.h>

#include "harness/results/json.h"

/* Its `context`. */
typedef struct klab_python_variant {
    const json_t *catalog, *given;
    const klab_case *compiled; /* The case that it is added to, or NULL. */
} klab_python_variant;

/* `context` must outlast the variant. */
klab_status klab_python_variant_read(klab_variant *variant, const klab_python_variant *context, klab_backend backend);

#endif
