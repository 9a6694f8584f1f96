/* Spots that must not decide the drift: camera defects, which stay where they are while the sample moves, and loose
 * beads, which go their own way. Each function sets a flag for each of the movie's points. */
#ifndef KLAB_APPS_DRIFT_SPOTS_H
#define KLAB_APPS_DRIFT_SPOTS_H

#include "apps/drift/movie.h"

typedef struct drift_spots {
    size_t count, points;
    double at[2];     /* Of the one with the most points, as it is first seen. */
    double precision; /* The scatter of their localisations, in nm. */
} drift_spots;

/* Those that are seen through most of the movie, and never move. Given a `solved` movie, only those that disagree with
 * its drift by more than `tolerance` nm. */
klab_status drift_find_still_spots(const drift_movie *movie, const drift_movie *solved, double tolerance, bool *flags,
                                   drift_spots *found);

typedef struct drift_bright_spots {
    drift_spots loose;   /* Those that move against the movie's drift. */
    drift_spots only;    /* The one that has most points that lie in spots, if there is one. */
    size_t brief_points; /* Of those that are seen for less than half of the movie. */
} drift_bright_spots;

/* It flags the loose ones. */
klab_status drift_find_bright_spots(const drift_movie *movie, bool *flags, drift_bright_spots *found);

/* beads.c. All points but those of beads, which are seen in frame after frame. */
klab_status drift_find_all_but_beads(const drift_movie *movie, bool *flags);

#endif
