/* The processes of one job: the ranks under a launcher such as mpirun, or else this one alone. */
#ifndef KLAB_APPS_ELASTIC_TEAM_H
#define KLAB_APPS_ELASTIC_TEAM_H

#include <stddef.h>

#include <klab/status.h>

typedef struct elastic_team {
    int rank, size;
    int node_rank, node_size; /* Among the ranks that share this machine's memory. */
    bool uses_mpi;
    bool all_failed; /* Every rank knows of the failure, so they can leave together. */
} elastic_team;

typedef enum team_operation { TEAM_MAX, TEAM_SUM, TEAM_NODE_SUM } team_operation;

klab_status team_start(elastic_team *team);

/* A failure that the other ranks do not know of ends them too, since they would wait for this one forever. */
void team_finish(const elastic_team *team, int exit_status);

/* Every rank calls these two together. All get the first failure of any, and the combined values. */
klab_status team_agree(elastic_team *team, klab_status own);
void team_combine(const elastic_team *team, team_operation operation, double *values, size_t count);

/* Trades `count` values with a neighbouring rank while the caller works on. */
klab_status team_swap_start(int rank, const double *out, double *in, size_t count);
void team_swap_finish(const elastic_team *team);

#endif
