/* What a test sets and reads of the stand-in for libcupti. The library exports one, as `stand_in`. */
#ifndef KLAB_TESTS_CUPTI_STAND_IN_H
#define KLAB_TESTS_CUPTI_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cupti_stand_in {
    uint32_t version;
    bool has_subscriber, lacks_privilege;
    size_t dropped;
    bool has_run_call; /* The next flush then delivers a blocking kernel, a fill, a kernel and a copy. */
    bool traces_serially, traces_concurrently;
    int kinds; /* That are enabled. */
} cupti_stand_in;

#endif
