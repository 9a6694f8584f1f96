/* All that the program asks of MPI: ranks_mpi.c, or ranks_none.c in a build without it. It goes through team.h.
 * A call that fails ends the job, which is MPI's default. */
#ifndef KLAB_APPS_ELASTIC_RANKS_H
#define KLAB_APPS_ELASTIC_RANKS_H

#include "apps/elastic/team.h"

typedef struct ranks_calls {
    void (*start)(elastic_team *team);
    void (*finish)(void);
    void (*abort)(int exit_status);
    void (*combine)(team_operation operation, double *values, size_t count);
    void (*broadcast)(void *bytes, size_t count, int from_rank);
    void (*swap_start)(int rank, const double *out, double *in, size_t count);
    void (*swap_finish)(void);
} ranks_calls;

/* NULL without MPI. */
extern const ranks_calls *const RANKS;

#endif
