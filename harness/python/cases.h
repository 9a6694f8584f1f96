/* Python's cases as klab_case descriptors, whose callbacks call the interpreter. */
#ifndef KLAB_HARNESS_PYTHON_CASES_H
#define KLAB_HARNESS_PYTHON_CASES_H

#include <klab/klab.h>

#include "harness/results/json.h"

/* Start from {0}. */
typedef struct klab_python_cases {
    json_t *catalog;   /* As python/klab/_catalog.py writes it. The descriptors' strings lie in it. */
    GPtrArray *list;   /* Of klab_case. Ends with NULL. */
    GPtrArray *memory; /* What else the descriptors point to. */
} klab_python_cases;

/* `compiled` are the cases of the module that the catalog extends, if it does. */
klab_status klab_python_cases_read(klab_python_cases *cases, json_t *catalog, const klab_case *const *compiled);
void klab_python_cases_free(klab_python_cases *cases);

#endif
