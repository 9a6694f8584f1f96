/* Compiling and linking a module. */
#ifndef KLAB_HARNESS_COMPILE_H
#define KLAB_HARNESS_COMPILE_H

#include <signal.h>

#include "harness/module/compiler.h"
#include "harness/module/installation.h"

typedef struct klab_compilation {
    const klab_compiler *compiler;
    const klab_installation *installation;
    const volatile sig_atomic_t *interrupt;
    bool is_quiet;
    GString *messages; /* Gets what the compiler prints. With NULL, that goes to standard error as it is. */
} klab_compilation;

/* Works in `folder`, which is empty, and writes the module to `output`. Appends the files that went into it to
 * `dependencies`. It fails with KLAB_INVALID if the compiler refuses the source. */
klab_status klab_compile(const klab_compilation *job, const char *folder, const char *output, GPtrArray *dependencies);

#endif
