/* Jumps to the frame: each slides to where the frames on both sides fit best. */
#include "apps/drift/coarse.h"
#include "apps/drift/placer.h"
#include "base/device/numbers.h"

/* Log-likelihoods: what a blink tells, and what it is worth that a jump joins another, or leaves the movie. */
static const double ONE_BLINK = 3, ONE_JUMP_LESS = 5;

/* How far a molecule's localisations in two frames lie apart at most. */
static const double BLINK_NM = 35;

/* A blink that lasts from the frame before into this one shows whether the sample moved by `step` between the two. */
static double blinks_across(const drift_movie *movie, size_t f, const double *step) {
    const drift_frame *frame = &movie->frames[f];
    double balance = 0;
    for (size_t i = frame->first; i < klab_min(frame->end, frame->first + DRIFT_POINTS_TO_PLACE); i++) {
        bool has_stayed = false;
        bool has_moved = false;
        for (size_t j = frame[-1].first; j < klab_min(frame[-1].end, frame[-1].first + DRIFT_POINTS_TO_PLACE); j++) {
            const double x = movie->points[i].at[0] - movie->points[j].at[0];
            const double y = movie->points[i].at[1] - movie->points[j].at[1];
            has_stayed |= x * x + y * y < BLINK_NM * BLINK_NM;
            has_moved |= pow(x - step[0], 2) + pow(y - step[1], 2) < BLINK_NM * BLINK_NM;
        }
        balance += has_moved - has_stayed;
    }
    return ONE_BLINK * balance;
}

/* How many frames from `start` on, forwards or backwards, gain most by the shift. It stops at another jump. */
static size_t frames_that_gain(const drift_placer *state, size_t start, int way, const double *shift, double *most) {
    const drift_movie *movie = state->movie;
    const size_t jump = way > 0 ? start : start + 1;
    const double *step = movie->frames[jump].step;
    size_t best = 0;
    const double blinks = blinks_across(movie, jump, step);
    double gain = 0;
    *most = 0;
    for (size_t f = start, count = 1; gain > *most - DRIFT_HOPELESS; f += (size_t)way, count++) {
        const size_t border = way > 0 ? f + 1 : f;
        const bool is_last = border == 0 || border == movie->frame_count || movie->frames[border].follows_jump;
        gain += drift_frame_gain(state, f, shift);
        const double total = gain + (is_last ? ONE_JUMP_LESS : blinks_across(movie, border, step) - blinks);
        best = total > *most ? count : best;
        *most = fmax(*most, total);
        if (is_last)
            break;
    }
    return best;
}

static void slide(drift_placer *state, size_t f) {
    double ahead[DRIFT_AXES];
    double back[DRIFT_AXES];
    for (int axis = 0; axis < DRIFT_AXES; axis++) {
        ahead[axis] = state->movie->frames[f].step[axis];
        back[axis] = -ahead[axis];
    }
    double gain_earlier = 0;
    double gain_later = 0;
    const size_t earlier = frames_that_gain(state, f - 1, -1, ahead, &gain_earlier);
    const size_t later = frames_that_gain(state, f, 1, back, &gain_later);
    if (gain_earlier > gain_later)
        drift_shift_frames(state, (drift_span){f - earlier, f}, ahead);
    else if (later > 0)
        drift_shift_frames(state, (drift_span){f, f + later}, back);
}

static void slide_jumps(drift_placer *state) {
    for (size_t f = 1; f < state->movie->frame_count; f++) {
        if (state->movie->frames[f].follows_jump) {
            slide(state, f);
            drift_drop_small_jumps(state->movie);
        }
    }
}

klab_status drift_place_jumps(drift_movie *movie, const drift_coarse *coarse, double reach, bool *has_changed) {
    KLAB_SCOPED(drift_placer_free)
    drift_placer state = {.movie = movie, .reach = reach, .has_few_spots = coarse->has_few_spots};
    KLAB_TRY(drift_placer_open(&state, coarse->blocks));
    slide_jumps(&state);
    KLAB_TRY(drift_mend_runs(&state));
    if (state.has_changed)
        slide_jumps(&state);
    *has_changed = state.has_changed;
    return klab_ok();
}
