/* Where the rest of this copy of klab lies. libklab.conf, beside libklab, says so by relative paths,
 * so that an installed copy or a build folder may be moved. */
#ifndef KLAB_HARNESS_INSTALLATION_H
#define KLAB_HARNESS_INSTALLATION_H

#include <klab/status.h>

typedef struct klab_installation {
    char *library;      /* libklab itself. */
    char *command;      /* `klab`. */
    char *include;      /* The folder that holds klab/klab.h. */
    char *cases;        /* The module of the shipped cases; NULL if it is not built. */
    char *kernels;      /* libklab-kernels; likewise. */
    char *python;       /* The folder of the Python package; likewise. */
    char **kernel_libs; /* What that needs, */
    char **cuda_libs;   /* and what it also needs unless nvcc links. */
} klab_installation;

/* Start from {0}, and free it even if this fails. */
klab_status klab_installation_read(klab_installation *installation);
void klab_installation_free(klab_installation *installation);

/* The file that this code was loaded from. */
const char *klab_library_path(void);

#endif
