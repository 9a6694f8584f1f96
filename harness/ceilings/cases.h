/* What the files that describe the ceiling cases share. */
#ifndef KLAB_HARNESS_CEILING_CASES_H
#define KLAB_HARNESS_CEILING_CASES_H

#include "config.h"
#include "harness/cases/needs.h"
#include "harness/ceilings/ceilings.h"

#if KLAB_HAVE_CUDA
#define CUDA_VARIANT(variant) &(variant),
#else
#define CUDA_VARIANT(variant)
#endif

enum { EVERY_SUITE = KLAB_QUICK | KLAB_DEFAULT | KLAB_TARGETS };

#define DECLARE_CASE(id, name, ...) extern const klab_case ceiling_##name##_case;
KLAB_CEILING_TABLE(DECLARE_CASE)
#undef DECLARE_CASE

extern const klab_axis CEILING_COUNT_AXES[], CEILING_ROUND_AXES[];

/* A ceiling's large inputs are fixed, so that a run waits for one input and one answer, and not for two. */
static inline void ceiling_declare_input(klab_work *work, const char *name, klab_type type, size_t count) {
    klab_declare(work, name, KLAB_IN, type, count)->fixed = true;
}

#endif
