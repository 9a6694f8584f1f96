#include "apps/drift/placer.h"

#include <stdlib.h>

#include "base/device/numbers.h"

enum { SAMPLES = 2000, LEAST_BLOCKS = 64, LEAST_POINTS = 12, FAR_NM = 150 };

/* In units of the usual density. Some points belong to nothing, and a bright spot is no better proof than another. */
static const double FLOOR = 0.05, CEILING = 1.5;

void drift_placer_free(drift_placer *state) {
    drift_blocks_free(&state->blocks);
    drift_map_free(&state->map);
    free(state->block_of);
}

static double density_at(const drift_placer *state, size_t index, const double *shift) {
    drift_point point = drift_corrected(state->movie, index);
    for (int axis = 0; axis < DRIFT_AXES; axis++)
        point.at[axis] -= (float)shift[axis];
    const drift_block *own = &state->blocks.at[state->block_of[point.frame]];
    const bool is_in_doubt = own->first >= state->doubted.first && own->first < state->doubted.end;
    return drift_map_density(&state->map, point.at, is_in_doubt ? state->doubted : (drift_span){own->first, own->end});
}

static double fit_of(const drift_placer *state, double density) {
    return log(FLOOR + fmin(density / state->usual_density, CEILING));
}

static double weight_of(const drift_placer *state, size_t index) {
    return sqrt(fmin(1, 2 * state->usual_mark_size / state->blocks.mark_sizes[index]));
}

double drift_frame_fit(const drift_placer *state, size_t f, const double *shift, double par, size_t most) {
    const drift_frame *frame = &state->movie->frames[f];
    const size_t points = frame->end - frame->first;
    const size_t taken = klab_min(points, most);
    double fit = 0;
    for (size_t i = 0; i < taken; i++) {
        const size_t index = frame->first + (i * points + drift_scramble(f) % points) / taken;
        fit += weight_of(state, index) * (fit_of(state, density_at(state, index, shift)) - par);
    }
    return fit;
}

double drift_frame_gain(const drift_placer *state, size_t f, const double *shift) {
    return drift_frame_fit(state, f, shift, 0, DRIFT_POINTS_TO_PLACE) -
           drift_frame_fit(state, f, DRIFT_NO_SHIFT, 0, DRIFT_POINTS_TO_PLACE);
}

static void learn_what_is_usual(drift_placer *state) {
    double sizes[SAMPLES];
    double densities[SAMPLES];
    double densities_away[SAMPLES];
    size_t indices[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        const drift_block *block = &state->blocks.at[i % state->blocks.count];
        sizes[i] = block->marks[drift_scramble(i) % block->mark_count].points;
    }
    state->usual_mark_size = drift_median(sizes, SAMPLES);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < SAMPLES; i++) {
        const double away[DRIFT_AXES] = {FAR_NM * cos((double)i), FAR_NM * sin((double)i), 0};
        indices[i] = drift_scramble(i) % state->movie->point_count;
        densities[i] = density_at(state, indices[i], DRIFT_NO_SHIFT);
        densities_away[i] = density_at(state, indices[i], away);
    }
    double weights = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        weights += weight_of(state, indices[i]);
        state->usual_density += weight_of(state, indices[i]) * densities[i];
    }
    state->usual_density = fmax(state->usual_density / weights, 1e-3);
    for (size_t i = 0; i < SAMPLES; i++) {
        const double weight = weight_of(state, indices[i]) / weights;
        state->right_fit += weight * fit_of(state, densities[i]);
        state->wrong_fit += weight * fit_of(state, densities_away[i]);
    }
}

klab_status drift_placer_open(drift_placer *state, size_t blocks) {
    KLAB_TRY(drift_blocks_cut(&state->blocks, state->movie,
                              klab_max(blocks, klab_min(LEAST_BLOCKS, state->movie->point_count / LEAST_POINTS))));
    KLAB_TRY(drift_map_open(&state->map, state->movie, &state->blocks));
    state->block_of = calloc(state->movie->frame_count, sizeof *state->block_of);
    if (!state->block_of)
        return KLAB_OUT_OF_MEMORY;
    for (size_t b = 0; b < state->blocks.count; b++) {
        drift_map_add(&state->map, &state->blocks.at[b]);
        for (size_t f = state->blocks.at[b].first; f < state->blocks.at[b].end; f++)
            state->block_of[f] = (uint32_t)b;
    }
    if (state->blocks.count > 0)
        learn_what_is_usual(state);
    return klab_ok();
}

void drift_shift_frames(drift_placer *state, drift_span span, const double *shift) {
    drift_movie *movie = state->movie;
    for (int axis = 0; axis < DRIFT_AXES; axis++) {
        for (size_t f = span.first; f < span.end; f++)
            movie->frames[f].drift[axis] += shift[axis];
        if (span.first > 0)
            movie->frames[span.first].step[axis] += shift[axis];
        if (span.end < movie->frame_count)
            movie->frames[span.end].step[axis] -= shift[axis];
    }
    movie->frames[span.first].follows_jump = span.first > 0;
    if (span.end < movie->frame_count)
        movie->frames[span.end].follows_jump = true;
    state->has_changed = true;
}
