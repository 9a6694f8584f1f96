#include "apps/elastic/team.h"

#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "apps/elastic/ranks.h"
#include "base/device/numbers.h"

static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

/* What Open MPI's or MPICH's launcher says, or 0. */
static long mpi_ranks(void) {
    return number_in(getenv("OMPI_COMM_WORLD_SIZE") ? "OMPI_COMM_WORLD_SIZE" : "PMI_SIZE");
}

/* Each copy would solve the whole grid, and write the same files. mpirun comes first, since in a Slurm job its ranks
 * inherit the variables of their daemon. A batch script has no step, and `srun --pty` starts a shell. */
static klab_status require_one_team(const elastic_team *team) {
    const long tasks = getenv("SLURM_PTY_PORT") ? 0 : number_in("SLURM_STEP_NUM_TASKS");
    const long launched = mpi_ranks() > 0 ? mpi_ranks() : tasks;
    const long rank = number_in(getenv("PMIX_RANK") ? "PMIX_RANK" : "PMI_RANK"); /* Some launchers give no count. */
    const char *cause = !RANKS           ? "was built without MPI"
                        : team->uses_mpi ? "was built with another MPI than the launcher's"
                                         : "srun did not connect them; give it --mpi=pmix or --mpi=pmi2";
    if (launched > team->size)
        return KLAB_FAIL(KLAB_INVALID, "it was started as %ld ranks, but %s", launched, cause);
    if (rank >= team->size)
        return KLAB_FAIL(KLAB_INVALID, "it was started as rank %ld, but %s", rank, cause);
    return klab_ok();
}

/* Ranks that each took a thread for every core would spend their time waiting for one. */
static void share_cores(const elastic_team *team) {
    const size_t share = klab_max((size_t)sysconf(_SC_NPROCESSORS_ONLN) / (size_t)team->node_size, 1);
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads((int)klab_min(share, (size_t)omp_get_max_threads()));
}

klab_status team_start(elastic_team *team) {
    *team = (elastic_team){.size = 1, .node_size = 1};
    /* With no launcher, MPI_Init would spend some tenths of a second to find one rank. */
    team->uses_mpi = RANKS && (mpi_ranks() > 0 || getenv("PMIX_RANK") || getenv("PMI_RANK"));
    if (team->uses_mpi) {
        RANKS->start(team);
        share_cores(team);
    }
    return require_one_team(team);
}

void team_finish(const elastic_team *team, int exit_status) {
    if (!team->uses_mpi)
        return;
    if (exit_status != 0 && team->size > 1 && !team->all_failed)
        RANKS->abort(exit_status);
    RANKS->finish();
}

klab_status team_agree(elastic_team *team, klab_status own) {
    if (team->size == 1)
        return own;
    double ranks_from_end = klab_failed(own) ? team->size - team->rank : 0;
    RANKS->combine(TEAM_MAX, &ranks_from_end, 1);
    if (ranks_from_end == 0)
        return own;
    const int first = team->size - (int)ranks_from_end;
    RANKS->broadcast(&own, sizeof own, first);
    team->all_failed = true;
    return first == 0 ? own : KLAB_FAIL(own.code, "rank %d: %s", first, own.message);
}

void team_combine(const elastic_team *team, team_operation operation, double *values, size_t count) {
    if (team->size > 1)
        RANKS->combine(operation, values, count);
}

klab_status team_swap_start(int rank, const double *out, double *in, size_t count) {
    if (count > INT_MAX)
        return KLAB_FAIL(KLAB_INVALID, "the rows are too long for a halo to fit in an MPI message");
    RANKS->swap_start(rank, out, in, count);
    return klab_ok();
}

void team_swap_finish(const elastic_team *team) {
    if (team->size > 1)
        RANKS->swap_finish();
}
