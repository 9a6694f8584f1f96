/* A movie's corrected points, sorted into places: each belongs to the nearest peak of the density that lies uphill. So
 * a cluster is one place, wherever the cells' borders fall. */
#ifndef KLAB_APPS_DRIFT_PLACES_H
#define KLAB_APPS_DRIFT_PLACES_H

#include "apps/drift/movie.h"

typedef struct drift_place {
    size_t peak; /* Its cell. */
    uint32_t points;
    uint32_t around; /* The points in the peak's cell and the eight around it. */
    uint32_t first_frame, last_frame;
} drift_place;

typedef struct drift_places {
    drift_grid grid;
    size_t count;
    drift_place *at;
    uint32_t *place_of; /* For each point. */
} drift_places;

#define DRIFT_LOCAL_PLACES(name) KLAB_SCOPED(drift_places_free) drift_places name = {0}

/* `cell` is in nm. Free the places even if this fails. */
klab_status drift_places_find(drift_places *places, const drift_movie *movie, double cell);
void drift_places_free(drift_places *places);

#endif
