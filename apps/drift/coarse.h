/* The coarse search: from nothing to a drift that is right to some tens of nm, with its jumps. */
#ifndef KLAB_APPS_DRIFT_COARSE_H
#define KLAB_APPS_DRIFT_COARSE_H

#include "apps/drift/blocks.h"

/* In nm. A smaller step is left to the spline. */
enum { DRIFT_LEAST_JUMP = 20 };

/* In nm. A molecule that lights up beside a bead pulls its fit this far. If that bead is all there is to go by, a
 * smaller jump counts only if it lasts. */
enum { DRIFT_WOBBLE = 150 };

typedef struct drift_coarse {
    size_t blocks;
    bool has_few_spots;    /* Little more than one ties a usual block to the others. */
    bool has_bright_spots; /* Some mark has a hundredth of its block's points. */
    double depth;          /* How many times less precise z is than x. */
    /* The longest run of frames that match no others, and its share of the points or of the frames. */
    int64_t first_unmatched, last_unmatched;
    double unmatched_share;
} drift_coarse;

/* track.c. Sets the movie's drift. KLAB_REFUSED if its blocks do not match. `reach` is the longest jump, in nm. */
klab_status drift_track(drift_movie *movie, double reach, drift_coarse *coarse);

/* steps.c. Adds the matched blocks' offsets to the drift, as a smooth path with a jump wherever they step. */
klab_status drift_follow_blocks(drift_movie *movie, const drift_blocks *blocks, const drift_coarse *coarse);

/* Forgets the jumps that have turned out to be too small, and says whether there were any. */
bool drift_drop_small_jumps(drift_movie *movie);

/* jumps.c. Moves each jump to its frame, and finds those that cut off less than a block. */
klab_status drift_place_jumps(drift_movie *movie, const drift_coarse *coarse, double reach, bool *has_changed);

#endif
