/* Ranks through MPI. Only host memory is ever handed to it, so it need not know CUDA. */
#include <mpi.h>

#include "apps/elastic/ranks.h"
#include "base/device/numbers.h"

/* MPI is the process's, and so is this. Each of two neighbours has a send and a receive in flight. */
static MPI_Comm node;
static MPI_Request requests[4];
static int request_count;

static void start(elastic_team *team) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &team->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &team->node_rank);
    MPI_Comm_size(node, &team->node_size);
}

static void finish(void) {
    MPI_Comm_free(&node);
    MPI_Finalize();
}

static void abort_job(int exit_status) {
    MPI_Abort(MPI_COMM_WORLD, exit_status);
}

static void combine(team_operation operation, double *values, size_t count) {
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, operation == TEAM_MAX ? MPI_MAX : MPI_SUM,
                  operation == TEAM_NODE_SUM ? node : MPI_COMM_WORLD);
}

static void broadcast(void *bytes, size_t count, int from_rank) {
    MPI_Bcast(bytes, (int)count, MPI_BYTE, from_rank, MPI_COMM_WORLD);
}

/* The analyser wants a request waited for in the function that makes it. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static void swap_start(int rank, const double *out, double *in, size_t count) {
    MPI_Irecv(in, (int)count, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &requests[request_count++]);
    MPI_Isend(out, (int)count, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &requests[request_count++]);
}

static void swap_finish(void) {
    MPI_Status statuses[KLAB_LENGTH(requests)];
    MPI_Waitall(request_count, requests, statuses);
    request_count = 0;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

const ranks_calls *const RANKS =
    &(const ranks_calls){start, finish, abort_job, combine, broadcast, swap_start, swap_finish};
