/* The cases for a command: finding their module, and cataloguing them. */
#ifndef KLAB_HARNESS_HOST_H
#define KLAB_HARNESS_HOST_H

#include "harness/python/file.h"
#include "harness/supervisor/supervisor.h"

/* Start with the first two fields, which are what klab_main was given, or NULL in the `klab` command. */
typedef struct klab_host {
    const klab_module *program;
    const klab_case *const *program_cases;
    klab_loaded loaded;
    klab_python_file python;
    klab_catalog catalog;
} klab_host;

/* Gives the invocation its module and catalog. `*is_done` is set if the command needs no running after this: in a
 * worker, which has then served its supervisor, and for a module with a `main`, which has then run the command. */
klab_status klab_host_open(klab_host *host, klab_invocation *invocation, const klab_command_options *options,
                           bool *is_done);
void klab_host_close(klab_host *host);

/* Two of those steps: finding or compiling the module that the options name, and cataloguing one that is loaded. */
klab_status klab_host_find(klab_loaded *loaded, const klab_command_options *options,
                           const volatile sig_atomic_t *interrupt);
klab_status klab_host_catalog(klab_catalog *catalog, const klab_loaded *module);

#endif
