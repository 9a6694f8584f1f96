/* The module whose cases a command works on: a program's own, a shared object, source files that are compiled, or a
 * Python file. */
#ifndef KLAB_HARNESS_MODULE_H
#define KLAB_HARNESS_MODULE_H

#include <signal.h>

#include <klab/klab.h>

#include "harness/module/origin.h"

/* Start from {0}. */
typedef struct klab_loaded {
    char *path;      /* The shared object or Python file. NULL for a program's own cases. */
    char *name;      /* Its file as the user knows it, for messages. */
    char *ticket;    /* For klab_module_inherit. */
    bool is_rebuild; /* Loading it leaves the first build's CUDA runtime in place. */

    /* Only if klab compiled it, or for a Python file. */
    GPtrArray *sources, *dependencies;
    char *flags;

    /* Only for a Python file: a hash of the project's files that it imports, the versions that it runs on, and the
     * shared object whose cases it adds variants to, if there is one. */
    const char *identity, *python, *extended;

    /* Either of these, for a source that has a `main`. That is then called, and calls klab_main with its cases. */
    int (*main)(int argc, char **argv);
    const klab_module *module;
    GPtrArray *cases; /* Ends with NULL. */
} klab_loaded;

enum { KLAB_MAX_ARCHS = 8 };

typedef struct klab_module_request {
    const klab_origin *origin; /* With no files: the cases that klab ships. */
    const int *archs;          /* As for klab_compiler_choose. */
    const volatile sig_atomic_t *interrupt;
    bool is_quiet;
} klab_module_request;

/* Finding a module compiles it if need be, and runs none of its code. */
klab_status klab_module_find(klab_loaded *loaded, const klab_module_request *request);
klab_status klab_module_load(klab_loaded *loaded);

/* Loading such a module gives it no cases yet: harness/python does. */
bool klab_module_is_python(const klab_loaded *loaded);

/* Takes the cases that klab_main was given. */
klab_status klab_module_adopt(klab_loaded *loaded, const klab_module *program, const klab_case *const *cases);

/* A process that another starts to do its work gets that one's `ticket` in this variable. It loads the same file
 * without compiling, and fails if that or libklab has been rebuilt since. */
#define KLAB_TICKET_VARIABLE "KLAB_MODULE_TICKET"
#define KLAB_SECOND_TICKET_VARIABLE "KLAB_SECOND_MODULE_TICKET"
klab_status klab_module_inherit(klab_loaded *loaded, const char *ticket);
klab_status klab_ticket_check(const char *ticket);

/* The code stays loaded: CUDA's runtime and OpenMP's threads do not outlive unloading well. */
void klab_module_close(klab_loaded *loaded);

/* The file that holds the cases, or the compiled ones among them. */
const char *klab_module_file(const klab_loaded *loaded);

/* No field is NULL. */
klab_build klab_module_build(const klab_loaded *loaded);

/* The module's own word for its commit, or else that of the repository that it lies in, with "-dirty" after it if
 * there are changes. Empty if neither knows. The caller frees it. */
char *klab_module_commit(const klab_loaded *loaded);

#endif
