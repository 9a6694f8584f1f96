/* klab-lorenz96: a Lorenz-96 ensemble whose state is compressed as it runs, and a study of what that does. */
#include <signal.h>

#include "apps/lorenz96/run.h"

static const klab_app APP = {"klab-lorenz96", lorenz_options_help};

int main(int argc, char **argv) {
    lorenz_options options;
    const klab_status parsed = lorenz_options_parse(&options, argc - 1, argv + 1);
    if (klab_failed(parsed) || klab_app_only_describes(&options.common))
        return klab_app_answer(APP, parsed, &options.common);
    signal(SIGPIPE, SIG_IGN); /* A reader that leaves early then fails a write, like a full disk. */
    return klab_app_finish(APP, options.study ? lorenz_study(&options) : lorenz_run(&options));
}
