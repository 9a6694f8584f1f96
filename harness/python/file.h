/* A Python file as a module.
 *
 * A short-lived interpreter imports it and writes a catalog of its cases, so that the supervisor runs none of its code.
 * A process that must call the cases, such as a worker, replaces itself by an interpreter that loads libklab. */
#ifndef KLAB_HARNESS_PYTHON_FILE_H
#define KLAB_HARNESS_PYTHON_FILE_H

#include "harness/module/module.h"
#include "harness/python/cases.h"

typedef struct klab_python_request {
    double timeout; /* For the import. */
    const volatile sig_atomic_t *interrupt;
    const int *archs; /* For a module that it extends, as in klab_module_request. */
    bool is_quiet;
} klab_python_request;

/* Start from {0}. */
typedef struct klab_python_file {
    klab_python_cases cases;
    klab_module module;
    klab_loaded extended; /* It has no path unless the file adds variants to compiled cases. */
} klab_python_file;

/* Makes the file's catalog, unless a process that started this one has. Those that this one starts get it in turn. */
klab_status klab_python_find(const char *path, klab_python_request request);

/* The catalog of a file that was found, or else NULL. The caller releases it. */
json_t *klab_python_catalog(const char *path);

/* Gives a module that was found its cases, which lie in `file`. */
klab_status klab_python_load(klab_loaded *loaded, klab_python_file *file);
void klab_python_file_close(klab_python_file *file);

/* So that a case that fails for want of a GPU is left out, and is no error. */
KLAB_API bool klab_python_has_gpu(void);

#endif
