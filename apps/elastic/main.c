/* klab-elastic: relaxes a porous elastic solid to equilibrium, on one device, several, or several ranks. */
#include <stdio.h>
#include <stdlib.h>

#include "apps/elastic/job.h"
#include "base/io/files.h"
#include "config.h"

enum { EXIT_FAULT = 1, EXIT_BAD_INPUT = 2 };

static klab_status describe(const elastic_options *options) {
    KLAB_LOCAL_TEXT(text);
    if (options->wants_help)
        elastic_options_help(&text);
    else
        klab_text_add(&text, "klab-elastic %s\n", KLAB_VERSION);
    fputs(klab_text_get(&text), stdout);
    return fflush(stdout) == 0 ? klab_text_status(&text) : klab_file_error("write", "standard output");
}

static klab_status run(elastic_job *job, int count, char *const *arguments) {
    KLAB_TRY(team_start(&job->team));
    KLAB_TRY(team_agree(&job->team, elastic_options_parse(&job->options, count, arguments)));
    if (job->options.wants_help || job->options.wants_version)
        return job->team.rank == 0 ? describe(&job->options) : klab_ok();
    KLAB_TRY(elastic_set_up(job));
    KLAB_TRY(elastic_solve(job));
    return elastic_write_results(job);
}

/* A failure is told once: by the first rank if all know of it, and otherwise by the rank that met it. */
static int report(const elastic_team *team, klab_status status) {
    if (!klab_failed(status))
        return EXIT_SUCCESS;
    if (team->rank == 0)
        fprintf(stderr, "klab-elastic: %s\n", status.message);
    else if (!team->all_failed)
        fprintf(stderr, "klab-elastic: rank %d: %s\n", team->rank, status.message);
    return status.code == KLAB_FAULT ? EXIT_FAULT : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    elastic_job job = {0};
    const klab_status status = run(&job, argc - 1, argv + 1);
    const int exit_status = report(&job.team, status);
    /* First, since messages may still be on their way into a failed run's memory. */
    team_finish(&job.team, exit_status);
    elastic_tear_down(&job);
    return exit_status;
}
