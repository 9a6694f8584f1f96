/* The sample as far as it is known: the marks of the blocks that have been brought into line. They are kept twice, as
 * an image to correlate a block with, and in lists to look up a point's exact neighbours. */
#ifndef KLAB_APPS_DRIFT_MAP_H
#define KLAB_APPS_DRIFT_MAP_H

#include "apps/drift/blocks.h"

/* In nm: the side of a pixel, and the scales on which two marks count as the same spot. */
enum { DRIFT_PIXEL = 30, DRIFT_LATERAL_BLUR = 20, DRIFT_AXIAL_BLUR = 50 };

typedef struct drift_entry {
    float at[DRIFT_AXES];
    uint32_t frame; /* The first of its block. */
    uint32_t next;  /* From 1; 0 is none. */
} drift_entry;

typedef struct drift_map {
    int dims;
    drift_grid pixels, cells;
    int16_t *image; /* Marks in each pixel. */
    size_t marks, lit_pixels;
    uint32_t *heads; /* For each cell, its newest entry. */
    drift_entry *entries;
    size_t entry_count;
} drift_map;

#define DRIFT_LOCAL_MAP(name) KLAB_SCOPED(drift_map_free) drift_map name = {0}

/* Empty, with room for each of the blocks once. It replaces what the map held. Free it even if this fails. */
klab_status drift_map_open(drift_map *map, const drift_movie *movie, const drift_blocks *blocks);
void drift_map_free(drift_map *map);

/* Adds the block's marks, less its offset. */
void drift_map_add(drift_map *map, const drift_block *block);

/* Takes a block out of the image with -1, and puts it back with 1. */
void drift_map_paint(drift_map *map, const drift_block *block, int change);

/* How many marks lie at that place, each weighted by its nearness. The blocks that begin in `hidden` are left
 * out, here and below, since a block always matches itself. */
double drift_map_density(const drift_map *map, const float at[DRIFT_AXES], drift_span hidden);

/* From an offset in x and y that is right to about a pixel, finds it exactly, and in z within a window's reach.
 * Adds the mean squares of the marks' misses along x and along z to `misses`, for drift_map_depth. */
klab_status drift_map_settle(const drift_map *map, drift_block *block, drift_span hidden, double misses[3]);

/* How many times less precise z is than x, from 1 to 4. */
double drift_map_depth(const double misses[3]);

/* correlate.c */

typedef struct drift_match {
    bool is_found;
    double offset[2];
    double share; /* Of the block's marks, those that the offset explains. */
    double spots; /* The same as a count. */
} drift_match;

/* How far around the expected offset one search looks, in nm. */
enum { DRIFT_WINDOW_REACH = 2800 };

/* The offset under which the block's marks fall on the image's, if they do so far better than by chance.
 * With `prefers_near`, a peak near the expected offset wins unless another is clearly higher. */
klab_status drift_map_match(const drift_map *map, const drift_block *block, const double *expected, double reach,
                            bool prefers_near, drift_match *match);

#endif
