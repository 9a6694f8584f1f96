/* A spot's life is cut into a few parts. How far the parts' means lie apart, beyond what the scatter within them
 * explains, is how far it wanders. */
#include "apps/drift/spots.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "apps/drift/places.h"
#include "base/device/numbers.h"

enum { CELL_NM = 50, PARTS = 6, LEAST_POINTS = 16 };

/* A still spot has one in MOST_SPOTS of the points, and LASTING of the frames lie between its first and its last. */
enum { MOST_SPOTS = 20000, TRIMS = 3, LEAST_OTHERS = 8 };
static const double LASTING = 0.8, CORE_DEVIATIONS = 2.5, WIDEST_STILL_NM = 15, STILL_NM = 3, FULL = 4;

/* A loose spot wanders by LOOSE_NM, and by more than DRAGGED of what the loosest does. */
static const double LOOSE_NM = 6, TRAIL_NM = 400, DRAGGED = 0.65, MOST_POINTS = 0.65;

static const double STRAY_SHARE = 0.005;

/* Ratios of the variance between the parts to that within them: what chance gives, and what it does not. */
static const double CHANCE_RATIO = 3, SURE_RATIO = 6;

/* A spot is bright if it has this share of the points while it is seen. It is also in this share of those frames. */
static const double BRIGHT = 0.02, BEAD_FRAMES = 0.3;

typedef struct motion {
    double counts[PARTS], sums[PARTS][2], squares;
    size_t first_point, all_points;
    double core[2], core_radius; /* If there is a radius, only the points within it count. */
    double wander, precision, ratio;
    int parts; /* Those with more than a stray point. */
    bool is_flagged, stays;
} motion;

typedef struct survey {
    const drift_movie *movie;
    drift_places places;
    uint32_t *spot_of; /* For each place, from 1; 0 for one that is not looked at. */
    size_t count;
    motion *motions;
} survey;

static void survey_free(survey *state) {
    drift_places_free(&state->places);
    free(state->spot_of);
    free(state->motions);
}

static klab_status survey_open(survey *state, bool (*is_wanted)(const drift_movie *, const drift_place *)) {
    KLAB_TRY(drift_places_find(&state->places, state->movie, CELL_NM));
    state->spot_of = calloc(state->places.count, sizeof *state->spot_of);
    if (!state->spot_of)
        return KLAB_OUT_OF_MEMORY;
    for (size_t p = 0; p < state->places.count; p++)
        if (state->places.at[p].points >= LEAST_POINTS && is_wanted(state->movie, &state->places.at[p]))
            state->spot_of[p] = (uint32_t)++state->count;
    state->motions = calloc(state->count + 1, sizeof *state->motions);
    return state->motions ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

static motion *spot_of(const survey *state, size_t point) {
    const uint32_t s = state->spot_of[state->places.place_of[point]];
    return s ? &state->motions[s - 1] : NULL;
}

static double points_of(const motion *spot) {
    double points = 0;
    for (int part = 0; part < PARTS; part++)
        points += spot->counts[part];
    return points;
}

static void conclude(motion *spot) {
    const double points = fmax(points_of(spot), PARTS + 1);
    double of_parts = 0;
    double total[2] = {0};
    for (int part = 0; part < PARTS; part++) {
        spot->parts += spot->counts[part] > STRAY_SHARE * points;
        for (int axis = 0; axis < 2; axis++) {
            of_parts += pow(spot->sums[part][axis], 2) / fmax(spot->counts[part], 1);
            total[axis] += spot->sums[part][axis];
        }
    }
    const double between = of_parts - (total[0] * total[0] + total[1] * total[1]) / points;
    const double within = fmax((spot->squares - of_parts) / (2 * (points - spot->parts)), 1e-6);
    const double freedoms = 2 * fmax(spot->parts - 1, 1);
    spot->precision = sqrt(within);
    spot->ratio = between / freedoms / within;
    spot->wander = sqrt(fmax(between - freedoms * within, 0) / points);
}

/* For the places from `first` to `end`. The grid wraps around, and so does a distance from a peak. */
static void add_points(const survey *state, const drift_movie *solved, size_t first, size_t end) {
    const drift_movie *movie = state->movie;
    const drift_grid grid = state->places.grid;
    const double period = (double)grid.side * grid.cell;
    for (size_t f = 0; f < movie->frame_count && state->count > 0; f++) {
        double drift[DRIFT_AXES] = {0};
        if (solved)
            drift_at(solved, movie->frames[f].number, drift);
        for (size_t i = movie->frames[f].first; i < movie->frames[f].end; i++) {
            const uint32_t p = state->places.place_of[i];
            if (p - first >= end - first || state->spot_of[p] == 0)
                continue;
            const drift_place *place = &state->places.at[p];
            motion *spot = &state->motions[state->spot_of[p] - 1];
            const size_t part = (f - place->first_frame) * PARTS / (place->last_frame - place->first_frame + 1);
            const size_t peak[2] = {place->peak % grid.side, place->peak / grid.side};
            const drift_point point = drift_corrected(movie, i);
            double at[2];
            for (int axis = 0; axis < 2; axis++) {
                at[axis] = point.at[axis] - (double)peak[axis] * grid.cell;
                at[axis] -= period * rint(at[axis] / period);
            }
            spot->all_points++;
            if (spot->core_radius > 0 &&
                pow(at[0] - spot->core[0], 2) + pow(at[1] - spot->core[1], 2) > pow(spot->core_radius, 2))
                continue;
            spot->first_point = spot->counts[0] == 0 ? i : spot->first_point;
            spot->counts[part]++;
            for (int axis = 0; axis < 2; axis++) {
                spot->sums[part][axis] += at[axis] - drift[axis];
                spot->squares += pow(at[axis] - drift[axis], 2);
            }
        }
    }
}

/* With the drift of `solved` taken off, if there is one. Each spot is one thread's, which sums its points in order. */
static void measure(survey *state, const drift_movie *solved) {
    for (motion *spot = state->motions; spot < state->motions + state->count; spot++)
        *spot = (motion){
            .core = {spot->core[0], spot->core[1]}, .core_radius = spot->core_radius, .is_flagged = spot->is_flagged};
    const size_t places = state->places.count;
    const size_t parts = state->movie->point_count > KLAB_MANY_ROWS ? (size_t)omp_get_max_threads() : 1;
#pragma omp parallel for schedule(static) if (parts > 1)
    for (size_t p = 0; p < parts; p++)
        add_points(state, solved, klab_share_start(places, parts, p), klab_share_start(places, parts, p + 1));
    for (size_t s = 0; s < state->count; s++)
        conclude(&state->motions[s]);
}

/* Leaves out each spot's outer points. */
static void trim(const survey *state) {
    for (motion *spot = state->motions; spot < state->motions + state->count; spot++) {
        spot->core_radius = 1 + CORE_DEVIATIONS * hypot(spot->precision, spot->wander);
        for (int axis = 0; axis < 2; axis++) {
            spot->core[axis] = 0;
            for (int part = 0; part < PARTS; part++)
                spot->core[axis] += spot->sums[part][axis] / fmax(points_of(spot), 1);
        }
    }
}

static void count_in(const survey *state, const motion *spot, double *most, drift_spots *found) {
    const double points = (double)spot->all_points;
    found->count++;
    found->points += (size_t)points;
    found->precision += (spot->precision - found->precision) * points / (double)found->points;
    for (int axis = 0; axis < 2 && points > *most; axis++)
        found->at[axis] = state->movie->points[spot->first_point].at[axis];
    *most = fmax(*most, points);
}

static void report(const survey *state, bool *flags, drift_spots *found) {
    *found = (drift_spots){0};
    double most = 0;
    for (const motion *spot = state->motions; spot < state->motions + state->count; spot++)
        if (spot->is_flagged)
            count_in(state, spot, &most, found);
#pragma omp parallel for schedule(static) if (state->movie->point_count > KLAB_MANY_ROWS)
    for (size_t i = 0; i < state->movie->point_count; i++)
        flags[i] = found->count > 0 && spot_of(state, i) && spot_of(state, i)->is_flagged;
}

static bool is_lasting(const drift_movie *movie, const drift_place *place) {
    return place->points >= movie->point_count / MOST_SPOTS &&
           place->last_frame - place->first_frame + 1 >= LASTING * (double)movie->frame_count;
}

/* A wide place may be a patch of a crowded field, which looks the same wherever the field goes. If it is also much
 * fuller than usual, it is several spots side by side. */
static bool is_still(const survey *state, const motion *spot) {
    const double usual_points = (double)state->movie->point_count / (double)state->places.count;
    return spot->parts >= PARTS - 1 && (spot->precision < WIDEST_STILL_NM || points_of(spot) > FULL * usual_points) &&
           (spot->wander < STILL_NM || spot->ratio < CHANCE_RATIO);
}

/* A sample that is still but for a jump has still spots too. They give way to other points for a run of frames, while a
 * camera's defects stay. */
static klab_status spare_spots_that_leave(const survey *state) {
    const drift_movie *movie = state->movie;
    g_autofree double *others = calloc(movie->frame_count, sizeof *others);
    if (!others)
        return KLAB_OUT_OF_MEMORY;
    double share = 0;
    for (size_t i = 0; i < movie->point_count; i++) {
        const bool is_other = !spot_of(state, i) || !spot_of(state, i)->is_flagged;
        others[movie->points[i].frame] += is_other;
        share += is_other / (double)movie->point_count;
    }
    for (size_t f = 0; f < movie->frame_count; f++)
        others[f] -= (2 * share + 0.1) * (double)(movie->frames[f].end - movie->frames[f].first);
    drift_span run = {0};
    if (drift_best_run(others, (drift_span){0, movie->frame_count}, &run) < LEAST_OTHERS)
        return klab_ok();
    const size_t margin = (run.end - run.first) / 8;
    for (size_t i = movie->frames[run.first + margin].first; i < movie->frames[run.end - margin - 1].end; i++)
        if (spot_of(state, i))
            spot_of(state, i)->stays = true;
    for (motion *spot = state->motions; spot < state->motions + state->count; spot++)
        spot->is_flagged &= spot->stays;
    return klab_ok();
}

klab_status drift_find_still_spots(const drift_movie *movie, const drift_movie *solved, double tolerance, bool *flags,
                                   drift_spots *found) {
    KLAB_SCOPED(survey_free) survey state = {.movie = movie};
    KLAB_TRY(survey_open(&state, is_lasting));
    bool has_any = false;
    /* Molecules that drift past a hot pixel belong to its place, and make it seem to move until they are trimmed. */
    for (int trims = 0; trims <= TRIMS; trims++) {
        if (trims > 0)
            trim(&state);
        measure(&state, NULL);
        for (motion *spot = state.motions; spot < state.motions + state.count; spot++) {
            spot->is_flagged |= is_still(&state, spot);
            has_any |= spot->is_flagged;
        }
    }
    if (has_any)
        KLAB_TRY(spare_spots_that_leave(&state));
    if (solved) {
        measure(&state, solved);
        for (motion *spot = state.motions; spot < state.motions + state.count; spot++)
            spot->is_flagged &= spot->wander > tolerance && spot->ratio > CHANCE_RATIO;
    }
    report(&state, flags, found);
    return klab_ok();
}

static bool is_bright(const drift_movie *movie, const drift_place *place) {
    const size_t meanwhile = movie->frames[place->last_frame].end - movie->frames[place->first_frame].first;
    return place->points >= BRIGHT * (double)meanwhile &&
           place->points >= BEAD_FRAMES * (place->last_frame - place->first_frame + 1);
}

/* A cluster whose molecules take turns seems to wander too, but by a small part of its size. */
static bool wanders(const motion *spot) {
    return spot->ratio > SURE_RATIO && spot->wander > fmax(LOOSE_NM, 0.7 * spot->precision);
}

/* Among a few beads, the drift so far is their mean, and a loose one drags it along: the others then wander too, but by
 * half as much or less. One that wanders far leaves a trail of places, which are near it or do not last. */
klab_status drift_find_bright_spots(const drift_movie *movie, bool *flags, drift_bright_spots *found) {
    KLAB_SCOPED(survey_free) survey state = {.movie = movie};
    KLAB_TRY(survey_open(&state, is_bright));
    measure(&state, NULL);
    double farthest = 0;
    size_t loosest = 0; /* A point of that spot. */
    double in_spots = 0;
    *found = (drift_bright_spots){0};
    for (size_t p = 0; p < state.places.count; p++) {
        const drift_place *place = &state.places.at[p];
        in_spots += place->points >= LEAST_POINTS ? place->points : 0;
        if (state.spot_of[p] && 2 * (size_t)(place->last_frame - place->first_frame) < movie->frame_count)
            found->brief_points += place->points;
    }
    for (const motion *spot = state.motions; spot < state.motions + state.count; spot++) {
        if (points_of(spot) > MOST_POINTS * in_spots)
            count_in(&state, spot, &(double){0}, &found->only);
        if (wanders(spot) && spot->wander > farthest) {
            farthest = spot->wander;
            loosest = spot->first_point;
        }
    }
    for (size_t p = 0; p < state.places.count && farthest > 0; p++) {
        if (state.spot_of[p] == 0)
            continue;
        motion *spot = &state.motions[state.spot_of[p] - 1];
        const drift_point here = drift_corrected(movie, spot->first_point);
        const drift_point there = drift_corrected(movie, loosest);
        const bool is_trail = !is_lasting(movie, &state.places.at[p]) ||
                              hypotf(here.at[0] - there.at[0], here.at[1] - there.at[1]) < TRAIL_NM;
        spot->is_flagged = is_trail || (wanders(spot) && spot->wander > DRAGGED * farthest);
    }
    report(&state, flags, &found->loose);
    return klab_ok();
}
