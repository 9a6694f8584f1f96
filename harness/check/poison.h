/* What a call finds in memory that it has no business reading. No single value would do: a maximum ignores NaN and
 * anything small, a sum ignores zero, and any integer may be the right answer. */
#ifndef KLAB_HARNESS_POISON_H
#define KLAB_HARNESS_POISON_H

#include <klab/klab.h>

/* In the order of their turns. */
typedef enum klab_poison {
    KLAB_POISON_NAN, /* For an integer, all ones. */
    KLAB_POISON_HIGHEST,
    KLAB_POISON_LOWEST,
    KLAB_POISON_ORDINARY, /* Another in each place, which shows a copy from one guard band into the next. */
    KLAB_POISON_ZERO,
    KLAB_POISON_TINY,
    KLAB_POISON_TINY_NEGATIVE,
    KLAB_POISON_COUNT
} klab_poison;

/* One element, repeated over eight bytes. `place` tells regions apart. */
uint64_t klab_poison_pattern(klab_poison poison, klab_type type, size_t place);

#endif
