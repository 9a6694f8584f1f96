/* Running a test on every variant of a kernel family. */
#ifndef KLAB_TESTS_FAMILIES_H
#define KLAB_TESTS_FAMILIES_H

#include <string.h>

#include <klab/family.h>

#include "tests/kernels/clusters.h"
#include "tests/support/support.h"

/* Whether the variant may decline every problem, on this GPU or with this toolkit. */
static inline bool is_too_new(const char *variant) {
    const bool needs_hopper = strcmp(variant, "cluster") == 0 || strcmp(variant, "packed") == 0;
    return needs_hopper && !(TEST_BUILDS_CLUSTERS && test_device()->arch >= 90);
}

/* Calls `test` with options that name each variant on the back end under test. On the CPU, one is the reference. */
static inline void for_each_variant(const klab_variant *const *variants, void (*test)(const klab_options *options)) {
    size_t tested = 0;
    for (; *variants; variants++) {
        if ((*variants)->backend != test_backend() || is_too_new((*variants)->name))
            continue;
        print_message("variant %s\n", (*variants)->name);
        test(&(klab_options){.backend = test_backend(), .variant = (*variants)->name});
        tested++;
    }
    assert_true(tested >= 3);
}

/* A copy on the back end that starts 8 bytes past a 16-byte boundary, as a caller's buffer may. */
static inline double *misaligned(const double *values, size_t count) {
    double *copy = (double *)on_backend(NULL, (count + 1) * sizeof *copy) + 1;
    if (values)
        assert_ok(klab_copy(test_backend(), copy, values, count * sizeof *copy, NULL));
    return copy;
}

#endif
