/* The jumps that the blocks did not show: within the first or the last, or there and back within a few. A run of frames
 * that fit badly is matched as a block of its own, and the frames that gain by its offset take it. */
#include <stdlib.h>
#include <string.h>

#include "apps/drift/coarse.h"
#include "apps/drift/placer.h"
#include "base/device/numbers.h"

enum { POINTS_TO_SCAN = 50000, LEAST_TO_SCAN = 4, MOST_RUNS = 24, LEAST_SEAMLESS = 5, BRIEF_FRAMES = 10 };

/* Log-likelihoods: what makes a run worth a search, and what the search must gain. */
static const double SUSPICIOUS = 3, CONVINCING = 8;

static drift_span blocks_of(const drift_placer *state, drift_span frames) {
    return (drift_span){state->blocks.at[state->block_of[frames.first]].first, frames.end};
}

static void paint_blocks(drift_placer *state, drift_span frames, int change) {
    for (size_t b = state->block_of[frames.first]; b <= state->block_of[frames.end - 1]; b++)
        drift_map_paint(&state->map, &state->blocks.at[b], change);
}

static bool borders_jump(const drift_movie *movie, drift_span run) {
    return movie->frames[run.first].follows_jump ||
           (run.end < movie->frame_count && movie->frames[run.end].follows_jump);
}

static double least_shift(const drift_placer *state, drift_span run) {
    if (!state->has_few_spots || borders_jump(state->movie, run))
        return 2 * DRIFT_LEAST_JUMP;
    const bool is_at_end = run.first == 0 || run.end == state->movie->frame_count;
    return is_at_end && run.end - run.first >= BRIEF_FRAMES ? DRIFT_WOBBLE : 2 * DRIFT_WOBBLE;
}

/* Whether no frame is empty, from the one before the run to the one after it. */
static bool is_seamless(const drift_movie *movie, drift_span run) {
    const size_t frames = run.end - run.first;
    return frames >= LEAST_SEAMLESS &&
           movie->frames[run.end].number - movie->frames[run.first - 1].number == (int64_t)frames + 1;
}

/* One spot that is gone for a while, and another that is seen in some of that time, are no reason to move the sample
 * and back. */
static klab_status match_run(drift_placer *state, drift_span run, drift_block *block) {
    const drift_movie *movie = state->movie;
    const bool is_at_end = run.first == 0 || run.end == movie->frame_count;
    drift_match match;
    paint_blocks(state, run, -1);
    klab_status status = drift_map_match(&state->map, block, DRIFT_NO_SHIFT, DRIFT_WINDOW_REACH, false, &match);
    if (!klab_failed(status) && !match.is_found && is_at_end)
        status = drift_map_match(&state->map, block, DRIFT_NO_SHIFT, state->reach, false, &match);
    paint_blocks(state, run, 1);
    KLAB_TRY(status);
    const bool is_by_jump = is_at_end || borders_jump(movie, run);
    block->is_matched = match.is_found && (is_by_jump || match.spots > 1.5 || is_seamless(movie, run));
    if (!block->is_matched)
        return klab_ok();
    memcpy(block->offset, match.offset, sizeof match.offset);
    return drift_map_settle(&state->map, block, blocks_of(state, run), (double[3]){0});
}

/* `gains` is room for a value for each frame. `run` becomes the frames that were shifted, if any were. */
static klab_status mend_run(drift_placer *state, drift_span *run, double *gains) {
    DRIFT_LOCAL_BLOCKS(own);
    KLAB_TRY(drift_blocks_of_frames(&own, state->movie, run->first, run->end));
    KLAB_TRY(match_run(state, *run, own.at));
    const double *shift = own.at->offset;
    if (!own.at->is_matched || drift_length(shift) < least_shift(state, *run))
        return klab_ok();
    const size_t margin = 8 + (run->end - run->first) / 4;
    const drift_span around = {run->first - klab_min(run->first, margin),
                               klab_min(run->end + margin, state->movie->frame_count)};
    state->doubted = blocks_of(state, *run);
    for (size_t f = around.first; f < around.end; f++)
        gains[f] = drift_frame_gain(state, f, shift);
    state->doubted = (drift_span){0};
    drift_span gaining = {0};
    const bool is_mended =
        drift_best_run(gains, around, &gaining) > CONVINCING && drift_length(shift) >= least_shift(state, gaining);
    if (is_mended) {
        *run = gaining;
        drift_shift_frames(state, gaining, shift);
        drift_drop_small_jumps(state->movie);
    }
    return klab_ok();
}

static klab_status mend_misfits(drift_placer *state, double *lacks, double *gains) {
    const size_t frames = state->movie->frame_count;
    const double par = (state->right_fit + state->wrong_fit) / 2;
    const size_t most = klab_max(POINTS_TO_SCAN / frames, LEAST_TO_SCAN);
#pragma omp parallel for schedule(static, 16)
    for (size_t f = 0; f < frames; f++)
        lacks[f] = -drift_frame_fit(state, f, DRIFT_NO_SHIFT, par,
                                    f < LEAST_TO_SCAN || f + LEAST_TO_SCAN >= frames ? DRIFT_POINTS_TO_PLACE : most);
    drift_span run = {0};
    for (int tries = 0; tries < MOST_RUNS && drift_best_run(lacks, (drift_span){0, frames}, &run) > SUSPICIOUS;
         tries++) {
        KLAB_TRY(mend_run(state, &run, gains));
        for (size_t f = run.first; f < run.end; f++)
            lacks[f] = -DRIFT_HOPELESS;
    }
    return klab_ok();
}

/* In a regular pattern, a short block may have matched one period off. All frames between two jumps can tell. */
static klab_status mend_stretches(drift_placer *state, double *gains) {
    const drift_movie *movie = state->movie;
    for (size_t first = 0, f = 1, tries = 0; f <= movie->frame_count && tries < MOST_RUNS; f++) {
        if (f < movie->frame_count && !movie->frames[f].follows_jump)
            continue;
        drift_span run = {first, f};
        first = f;
        if (2 * (movie->frames[f - 1].end - movie->frames[run.first].first) > movie->point_count)
            continue;
        KLAB_TRY(mend_run(state, &run, gains));
        tries++;
    }
    return klab_ok();
}

klab_status drift_mend_runs(drift_placer *state) {
    g_autofree double *scratch = calloc(state->movie->frame_count, 2 * sizeof *scratch);
    if (!scratch)
        return KLAB_OUT_OF_MEMORY;
    KLAB_TRY(mend_stretches(state, scratch));
    return mend_misfits(state, scratch + state->movie->frame_count, scratch);
}
