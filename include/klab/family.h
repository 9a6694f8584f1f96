/* What the kernel families of libklab-kernels have in common.
 *
 * A handle owns its scratch, so its calls must not overlap: use it from one thread and on one stream at a time. */
#ifndef KLAB_FAMILY_H
#define KLAB_FAMILY_H

#include <klab/variant.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How to open a kernel. NULL, or all zeros, gives the fastest variant for the size on the default back end. */
typedef struct klab_options {
    KLAB_UNREAD_SIZE;
    klab_backend backend; /* Default: CUDA where that works, the CPU elsewhere. */
    int device;
    const char *variant;           /* Default: "auto". */
    klab_shape block;              /* For a named variant. */
    int64_t knobs[KLAB_MAX_KNOBS]; /* Likewise, in the order that `klab list` shows. */
} klab_options;

#ifdef __cplusplus
}
#endif
#endif
