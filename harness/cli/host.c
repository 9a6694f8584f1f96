#include "harness/cli/host.h"

#include <stdlib.h>

#include "config.h"
#include "harness/ceilings/ceilings.h"
#include "harness/occupancy/cards.h"
#include "harness/platform/nvml.h"
#include "harness/python/interpreter.h"

/* The module whose `main` is running. Its call of klab_main comes back here, with the same arguments. */
static klab_loaded *entered;

/* NVML tells them without starting CUDA, which only a worker may do. */
static klab_status find_archs(const klab_command_options *options, int *archs) {
#if KLAB_HAVE_CUDA
    if (options->arch) {
        klab_device card;
        KLAB_TRY(klab_card_describe(options->arch, &card));
        archs[0] = card.arch;
        return klab_ok();
    }
    const klab_file_kind language = klab_origin_language(&options->origin);
    if (language == KLAB_CUDA_FILE || language == KLAB_PYTHON_FILE)
        klab_nvml_archs(archs, KLAB_MAX_ARCHS);
#else
    (void)options, (void)archs;
#endif
    return klab_ok();
}

klab_status klab_host_find(klab_loaded *loaded, const klab_command_options *options,
                           const volatile sig_atomic_t *interrupt) {
    int archs[KLAB_MAX_ARCHS + 1] = {0};
    KLAB_TRY(find_archs(options, archs));
    KLAB_TRY(klab_module_find(loaded, &(klab_module_request){&options->origin, archs, interrupt, options->quiet}));
    if (!klab_module_is_python(loaded))
        return klab_ok();
    return klab_python_find(loaded->path, (klab_python_request){options->timeout, interrupt, archs, options->quiet});
}

static klab_status find_module(klab_host *host, const klab_invocation *invocation,
                               const klab_command_options *options) {
    const char *ticket = getenv(KLAB_TICKET_VARIABLE);
    if (ticket) {
        KLAB_TRY(klab_module_inherit(&host->loaded, ticket));
    } else if (options->origin.files->len || !host->program) {
        KLAB_TRY(klab_host_find(&host->loaded, options, invocation->interrupt));
        KLAB_TRY(klab_module_load(&host->loaded));
    }
    if (klab_module_is_python(&host->loaded)) {
        if ((ticket || options->in_process) && !klab_python_is_attached())
            return klab_python_become(invocation->argv);
        KLAB_TRY(klab_python_load(&host->loaded, &host->python));
    }
    unsetenv(KLAB_TICKET_VARIABLE);
    return host->loaded.path ? klab_ok() : klab_module_adopt(&host->loaded, host->program, host->program_cases);
}

static int call_main(klab_loaded *loaded, char *const *argv) {
    g_auto(GStrv) words = g_strdupv((char **)argv);
    const guint count = g_strv_length(words);
    g_autofree char **list = g_memdup2(words, (count + 1) * sizeof *words); /* A `main` may rearrange its own. */
    entered = loaded;
    const int exit_status = loaded->main((int)count, list);
    entered = NULL;
    return exit_status;
}

klab_status klab_host_catalog(klab_catalog *catalog, const klab_loaded *module) {
    KLAB_TRY(klab_catalog_add(catalog, (const klab_case *const *)module->cases->pdata, false));
    return klab_catalog_add(catalog, klab_ceiling_cases, true);
}

static klab_status serve(klab_invocation *invocation) {
    KLAB_SCOPED(klab_host_close) klab_host second = {0};
    klab_worker worker = {
        .modules[0] = {.catalog = invocation->catalog, .runtime = &invocation->module->module->runtime}};
    g_autofree char *ticket = g_strdup(getenv(KLAB_SECOND_TICKET_VARIABLE));
    unsetenv(KLAB_SECOND_TICKET_VARIABLE);
    if (ticket) {
        KLAB_TRY(klab_module_inherit(&second.loaded, ticket));
        KLAB_TRY(klab_host_catalog(&second.catalog, &second.loaded));
        worker.modules[1] = (klab_worker_module){.catalog = &second.catalog, .runtime = &second.loaded.module->runtime};
    }
    invocation->exit_status = klab_process_serve(&worker);
    return klab_ok();
}

klab_status klab_host_open(klab_host *host, klab_invocation *invocation, const klab_command_options *options,
                           bool *is_done) {
    *is_done = true;
    if (entered) {
        KLAB_TRY(klab_module_adopt(entered, host->program, host->program_cases));
    } else {
        KLAB_TRY(find_module(host, invocation, options));
        if (host->loaded.main) {
            invocation->exit_status = call_main(&host->loaded, invocation->argv);
            return klab_ok();
        }
    }
    invocation->module = entered ? entered : &host->loaded;
    invocation->catalog = &host->catalog;
    KLAB_TRY(klab_host_catalog(&host->catalog, invocation->module));
    *is_done = klab_process_is_worker();
    return *is_done ? serve(invocation) : klab_ok();
}

void klab_host_close(klab_host *host) {
    klab_catalog_free(&host->catalog);
    klab_module_close(&host->loaded);
    klab_python_file_close(&host->python);
}
