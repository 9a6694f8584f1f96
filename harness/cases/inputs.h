/* What makes one input differ from another. */
#ifndef KLAB_HARNESS_INPUTS_H
#define KLAB_HARNESS_INPUTS_H

#include <stdint.h>

enum { KLAB_DEFAULT_SEED = 96 };

/* Until the next call, a file's values are rotated by an amount that `rotation` picks, or not at all for 0. The seed
 * cannot carry this, since a case's `fill` may hand on any seed that it likes. */
void klab_rotate_files(uint64_t rotation);

#endif
