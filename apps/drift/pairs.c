/* A bead that is seen n times has n^2 / 2 pairs, which would outweigh the rest of the field, and fill any memory. Where
 * points have too many neighbours, they are therefore dealt out to several copies of the field, which lie side by side.
 * Every point still counts, and the pairs grow only in step with the points. */
#include "apps/drift/pairs.h"

#include <math.h>
#include <stdlib.h>

#include "apps/drift/places.h"
#include "base/device/numbers.h"
#include "base/device/range.h"

enum { SLICES = 4096, SLICES_IN_SEGMENT = 4, MOST_NEIGHBOURS = 96, TILES_IN_A_ROW = 8, LEAST_TILE = 8, MOST_TILE = 32 };

/* A tile with more of the points than this is shared by all quarters. They take it in turns of many frames, so
 * that a blink lies in one of them. Only a lone bead is dealt out point by point. */
static const size_t TURNS = 128;
static const double LARGEST_SHARE = 0.15;

/* A square of the field. It has the places whose peaks lie in it, so no cluster is cut in two. */
typedef struct tile {
    double points, neighbours;
    uint32_t copies, quarter;
} tile;

typedef struct tiling {
    drift_places places;
    size_t cells, side; /* In the side of a tile, and tiles in the side of the grid. */
    tile *tiles;
    bool has_several; /* Spots. */
} tiling;

static void tiling_free(tiling *state) {
    drift_places_free(&state->places);
    free(state->tiles);
}

static tile *tile_of(const tiling *state, const drift_place *place) {
    const size_t side = state->places.grid.side;
    return &state->tiles[place->peak / side / state->cells * state->side + place->peak % side / state->cells];
}

static klab_status lay_tiles(tiling *state, const drift_movie *movie, double radius) {
    KLAB_TRY(drift_places_find(&state->places, movie, radius / 3));
    const drift_grid grid = state->places.grid;
    state->cells = (size_t)fmin(fmax(movie->width / grid.cell / TILES_IN_A_ROW, LEAST_TILE), MOST_TILE);
    state->side = klab_divide_up(grid.side, state->cells);
    state->tiles = calloc(state->side * state->side, sizeof *state->tiles);
    if (!state->tiles)
        return KLAB_OUT_OF_MEMORY;
    for (const drift_place *place = state->places.at; place < state->places.at + state->places.count; place++) {
        tile_of(state, place)->points += place->points;
        tile_of(state, place)->neighbours += (double)place->points * place->around;
    }
    double filled[DRIFT_QUARTERS] = {0};
    for (tile *one = state->tiles; one < state->tiles + state->side * state->side; one++) {
        if (one->points == 0)
            continue;
        const size_t copies = (size_t)ceil(one->neighbours / one->points / MOST_NEIGHBOURS);
        const bool is_shared = one->points > LARGEST_SHARE * (double)movie->point_count;
        one->copies = (uint32_t)(is_shared ? klab_round_up(copies, DRIFT_QUARTERS) : copies);
        one->quarter = is_shared ? DRIFT_QUARTERS : 0;
        for (uint32_t quarter = 1; quarter < DRIFT_QUARTERS && !is_shared; quarter++)
            one->quarter = filled[quarter] < filled[one->quarter] ? quarter : one->quarter;
        if (!is_shared)
            filled[one->quarter] += one->points;
    }
    return klab_ok();
}

static klab_status cut_slices(drift_pairs *pairs, const drift_movie *movie, size_t segments) {
    pairs->slices = calloc(movie->frame_count, sizeof *pairs->slices);
    if (!pairs->slices)
        return KLAB_OUT_OF_MEMORY;
    const size_t most_frames = klab_divide_up(movie->frame_count, klab_max(SLICES, SLICES_IN_SEGMENT * segments));
    drift_slice *slice = NULL;
    for (size_t f = 0; f < movie->frame_count; f++) {
        const drift_frame *frame = &movie->frames[f];
        if (!slice || drift_may_step(frame) || f - slice->first == most_frames) {
            slice = &pairs->slices[pairs->slice_count++];
            slice->first = f;
        }
        const double points = (double)(frame->end - frame->first);
        slice->end = f + 1;
        slice->points += points;
        slice->time += (frame->time - slice->time) * points / slice->points;
        for (int axis = 0; axis < DRIFT_AXES; axis++)
            slice->drift[axis] += (frame->drift[axis] - slice->drift[axis]) * points / slice->points;
    }
    return klab_ok();
}

/* Copies lie in a square around the first, where floats are finest. A field that is wider than the grid is folded. */
static void lay_points(const drift_pairs *pairs, const drift_movie *movie, const tiling *state, float *coordinates,
                       uint32_t *segment_of) {
    const double period = 2 * (double)state->places.grid.side * state->places.grid.cell;
    const size_t points = movie->point_count;
#pragma omp parallel for schedule(static) if (points > KLAB_MANY_ROWS)
    for (size_t s = 0; s < pairs->slice_count; s++) {
        for (size_t i = movie->frames[pairs->slices[s].first].first; i < movie->frames[pairs->slices[s].end - 1].end;
             i++) {
            const drift_point point = drift_corrected(movie, i);
            const tile *one = tile_of(state, &state->places.at[state->places.place_of[i]]);
            uint32_t copy = drift_scramble(i) % (uint32_t)klab_max(one->copies, 1);
            if (one->quarter == DRIFT_QUARTERS && state->has_several)
                copy +=
                    drift_scramble((size_t)(one - state->tiles) * TURNS + point.frame * TURNS / movie->frame_count) %
                        DRIFT_QUARTERS -
                    copy % DRIFT_QUARTERS;
            const uint32_t side = (uint32_t)sqrt(copy);
            const uint32_t rest = copy - side * side;
            const uint32_t along[2] = {rest <= side ? side : rest - side - 1, rest <= side ? rest : side};
            for (size_t axis = 0; axis < 2; axis++) {
                const double place = along[axis] % 2 ? -(along[axis] + 1.0) / 2 : along[axis] / 2.0;
                coordinates[axis * points + i] =
                    (float)(point.at[axis] + period * (place - rint(point.at[axis] / period)));
            }
            if (movie->dims == 3)
                coordinates[DRIFT_Z * points + i] = (float)(point.at[DRIFT_Z] / pairs->depth);
            const size_t quarter = one->quarter == DRIFT_QUARTERS ? copy % DRIFT_QUARTERS : one->quarter;
            segment_of[i] = (uint32_t)(quarter * pairs->slice_count + s);
        }
    }
}

klab_status drift_pairs_open(drift_pairs *pairs, const drift_movie *movie, size_t segments, double radius,
                             const drift_coarse *coarse, const klab_options *options) {
    KLAB_RANGE("pair");
    *pairs = (drift_pairs){.dims = movie->dims, .depth = coarse->depth};
    KLAB_TRY(cut_slices(pairs, movie, segments));
    const klab_drift_problem problem = {.points = movie->point_count,
                                        .segments = DRIFT_QUARTERS * pairs->slice_count,
                                        .dims = movie->dims,
                                        .radius = radius};
    const size_t unknowns = (size_t)problem.dims * problem.segments;
    g_autofree float *coordinates = klab_bulk_calloc(problem.points, (size_t)problem.dims * sizeof(float));
    g_autofree uint32_t *segment_of = klab_bulk_calloc(problem.points, sizeof *segment_of);
    pairs->correction = calloc(unknowns, 2 * sizeof *pairs->correction);
    if (!coordinates || !segment_of || !pairs->correction)
        return KLAB_OUT_OF_MEMORY;
    pairs->gradient = pairs->correction + unknowns;
    KLAB_SCOPED(tiling_free) tiling state = {.has_several = !coarse->has_few_spots};
    KLAB_TRY(lay_tiles(&state, movie, radius));
    lay_points(pairs, movie, &state, coordinates, segment_of);
    return klab_drift_open(&pairs->kernel, &problem, coordinates, segment_of, NULL, options);
}

void drift_pairs_close(drift_pairs *pairs) {
    klab_drift_close(pairs->kernel);
    free(pairs->slices);
    free(pairs->correction);
    *pairs = (drift_pairs){0};
}
