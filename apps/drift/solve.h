/* Finding the drift of a movie, or the reason why it cannot be found. */
#ifndef KLAB_APPS_DRIFT_SOLVE_H
#define KLAB_APPS_DRIFT_SOLVE_H

#include "apps/drift/coarse.h"
#include "apps/drift/fine.h"
#include "apps/drift/spots.h"

typedef struct drift_solution {
    drift_movie movie; /* The points that decided it, and their frames with the drift. */
    drift_coarse coarse;
    drift_fine fine;
    drift_spots still, loose; /* Those that were left out. */
    drift_spots only;         /* As drift_bright_spots has it. */
    bool is_from_beads;       /* Only beads were used. */
    size_t trusted_spots;     /* Still ones that are taken for the sample, though the rest does not bear them out. */
    size_t evaluations;
} drift_solution;

/* KLAB_REFUSED if the movie does not support a curve. It needs two frames. Free the solution even if this fails. */
klab_status drift_solve(const drift_movie *movie, const drift_options *options, drift_solution *solution);
void drift_solution_free(drift_solution *solution);

#endif
