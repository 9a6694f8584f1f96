/* The localisations in order of time, and the path of the sample through their frames. */
#ifndef KLAB_APPS_DRIFT_MOVIE_H
#define KLAB_APPS_DRIFT_MOVIE_H

#include <math.h>

#include "apps/drift/tables/bulk.h"
#include "apps/drift/tables/segments.h"
#include "apps/drift/tables/table.h"

enum { DRIFT_AXES = KLAB_SMLM_AXES, DRIFT_Z = KLAB_SMLM_Z };

typedef struct drift_point {
    float at[DRIFT_AXES]; /* In nm. */
    uint32_t frame;       /* An index into the movie's frames. */
} drift_point;

typedef struct drift_frame {
    int64_t number;
    size_t first, end; /* Its points. */
    double time;       /* The number, with pauses cut short. */
    bool follows_pause, follows_jump;
    double drift[DRIFT_AXES];
    double step[DRIFT_AXES]; /* The part of the drift since the frame before that is a jump. */
} drift_frame;

typedef struct drift_movie {
    int dims;
    size_t point_count, frame_count;
    drift_point *points;
    drift_frame *frames; /* Those that have points. */
    double width;        /* Of the field, in nm. */
} drift_movie;

#define DRIFT_LOCAL_MOVIE(name) KLAB_SCOPED(drift_movie_free) drift_movie name = {0}

/* Both start with no drift. Free the movie even if they fail. */
klab_status drift_movie_from_table(drift_movie *movie, const klab_smlm_table *table);
klab_status drift_movie_without(drift_movie *movie, const drift_movie *whole, const bool *is_left_out);
void drift_movie_free(drift_movie *movie);

/* More localisations buy both finer steps in time and less noise in each: 20 segments for 1e4, and 200 from 1e6 on. */
size_t drift_usual_segments(size_t points);

/* In the segments, a frame is known by its index. They have no `segment_of`. */
klab_status drift_movie_cut(const drift_movie *movie, klab_cut cut, size_t amount, klab_segments *segments);

static inline drift_point drift_corrected(const drift_movie *movie, size_t index) {
    drift_point point = movie->points[index];
    for (int axis = 0; axis < DRIFT_AXES; axis++)
        point.at[axis] -= (float)movie->frames[point.frame].drift[axis];
    return point;
}

static inline double drift_length(const double *step) {
    return hypot(hypot(step[0], step[1]), step[DRIFT_Z]);
}

static inline bool drift_may_step(const drift_frame *frame) {
    return frame->follows_jump || frame->follows_pause;
}

size_t drift_count_jumps(const drift_movie *movie);

/* A klab_smlm_drift, for any frame number. It is zero in the first frame, and rounded to KLAB_SMLM_DECIMALS, so that
 * the drift file holds exactly what the table loses. */
void drift_at(const void *movie, int64_t number, double drift[DRIFT_AXES]);

/* The same index gives the same bits, so every run gives the same result. */
static inline uint32_t drift_scramble(uint64_t index) {
    index = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    index = (index ^ index >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(index >> 32);
}

/* Square cells that wrap around, so that a stray coordinate costs no memory. A wide field only folds onto itself. */
typedef struct drift_grid {
    double cell; /* In nm. */
    size_t side; /* A power of two. */
} drift_grid;

drift_grid drift_grid_for(double width, double cell, size_t most_side);

static inline int64_t drift_cell_along(drift_grid grid, double at) {
    const double cells = at / grid.cell;
    return (int64_t)cells - (cells < (double)(int64_t)cells);
}

static inline size_t drift_cell(drift_grid grid, int64_t column, int64_t row) {
    return ((size_t)row & (grid.side - 1)) * grid.side + ((size_t)column & (grid.side - 1));
}

static inline size_t drift_cell_at(drift_grid grid, const float *at) {
    return drift_cell(grid, drift_cell_along(grid, at[0]), drift_cell_along(grid, at[1]));
}

/* Frames, by their indices. */
typedef struct drift_span {
    size_t first, end;
} drift_span;

/* The largest sum of a run of values, and that run; or 0, if none is positive. */
double drift_best_run(const double *values, drift_span within, drift_span *run);

/* Sorts the values. 0 if there are none. */
double drift_median(double *values, size_t count);

#endif
