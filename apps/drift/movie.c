#include "apps/drift/movie.h"

#include <math.h>
#include <stdlib.h>

#include "base/io/order.h"

/* A gap in the frames is a pause if it is this many times the length of a usual segment. */
static const double PAUSE_IN_SEGMENTS = 2;

size_t drift_usual_segments(size_t points) {
    return (size_t)fmin(fmax(round(sqrt((double)points) / 5), 2), 200);
}

double drift_median(double *values, size_t count) {
    klab_sort(values, count);
    return count ? klab_quantile(values, count, 0.5) : 0;
}

drift_grid drift_grid_for(double width, double cell, size_t most_side) {
    drift_grid grid = {cell, 16};
    while (grid.side < most_side && (double)grid.side * cell < width + 8 * cell)
        grid.side *= 2;
    return grid;
}

static klab_status set_times(drift_movie *movie) {
    drift_frame *frames = movie->frames;
    g_autofree double *gaps = calloc(movie->frame_count, sizeof *gaps);
    if (!gaps)
        return KLAB_OUT_OF_MEMORY;
    for (size_t f = 1; f < movie->frame_count; f++)
        gaps[f - 1] = (double)(frames[f].number - frames[f - 1].number);
    const double usual_gap = drift_median(gaps, movie->frame_count - 1);
    const double segment = fmax(1, (double)movie->frame_count / (double)drift_usual_segments(movie->point_count));
    const double pause = PAUSE_IN_SEGMENTS * segment * usual_gap;
    for (size_t f = 1; f < movie->frame_count; f++) {
        const double gap = (double)(frames[f].number - frames[f - 1].number);
        frames[f].follows_pause = gap > pause;
        frames[f].time = frames[f - 1].time + fmin(gap, pause);
    }
    return klab_ok();
}

static klab_status allocate(drift_movie *movie, size_t points, size_t frames) {
    movie->points = klab_bulk_calloc(points + 1, sizeof *movie->points);
    movie->frames = calloc(frames + 1, sizeof *movie->frames);
    return movie->points && movie->frames ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

klab_status drift_movie_from_table(drift_movie *movie, const klab_smlm_table *table) {
    KLAB_LOCAL_SEGMENTS(frames);
    KLAB_TRY(klab_segments_cut(&frames, table->frames, table->points, KLAB_CUT_FRAMES, 1));
    *movie = (drift_movie){.dims = table->dims,
                           .point_count = table->points,
                           .frame_count = frames.count,
                           .width = fmax(table->extent[0], table->extent[1])};
    KLAB_TRY(allocate(movie, table->points, frames.count));
    for (size_t f = 0, first = 0; f < frames.count; first += frames.at[f++].points)
        movie->frames[f] = (drift_frame){.number = frames.at[f].first_frame, .first = first, .end = first};
    uint32_t *place_of = frames.segment_of; /* Each point's frame gives way to its place in the movie. */
    for (size_t i = 0; i < table->points; i++)
        place_of[i] = (uint32_t)movie->frames[place_of[i]].end++;
#pragma omp parallel for schedule(static) if (table->points > KLAB_MANY_ROWS)
    for (size_t i = 0; i < table->points; i++)
        for (int axis = 0; axis < table->dims; axis++)
            movie->points[place_of[i]].at[axis] = table->coordinates[(size_t)axis * table->points + i];
#pragma omp parallel for schedule(static) if (table->points > KLAB_MANY_ROWS)
    for (size_t f = 0; f < movie->frame_count; f++)
        for (size_t i = movie->frames[f].first; i < movie->frames[f].end; i++)
            movie->points[i].frame = (uint32_t)f;
    return set_times(movie);
}

klab_status drift_movie_without(drift_movie *movie, const drift_movie *whole, const bool *is_left_out) {
    *movie = (drift_movie){.dims = whole->dims, .width = whole->width};
    KLAB_TRY(allocate(movie, whole->point_count, whole->frame_count));
    g_autofree size_t *sources = calloc(whole->frame_count + 1, sizeof *sources); /* Each frame's first in `whole`. */
    if (!sources)
        return KLAB_OUT_OF_MEMORY;
    for (const drift_frame *frame = whole->frames; frame < whole->frames + whole->frame_count; frame++) {
        size_t kept = frame->end - frame->first;
        for (size_t i = frame->first; is_left_out && i < frame->end; i++)
            kept -= is_left_out[i];
        if (kept == 0)
            continue;
        sources[movie->frame_count] = frame->first;
        movie->frames[movie->frame_count++] =
            (drift_frame){.number = frame->number, .first = movie->point_count, .end = movie->point_count + kept};
        movie->point_count += kept;
    }
#pragma omp parallel for schedule(static) if (movie->point_count > KLAB_MANY_ROWS)
    for (size_t f = 0; f < movie->frame_count; f++) {
        for (size_t i = sources[f], to = movie->frames[f].first; to < movie->frames[f].end; i++) {
            if (is_left_out && is_left_out[i])
                continue;
            movie->points[to] = whole->points[i];
            movie->points[to++].frame = (uint32_t)f;
        }
    }
    return movie->frame_count ? set_times(movie) : klab_ok();
}

void drift_movie_free(drift_movie *movie) {
    free(movie->points);
    free(movie->frames);
    *movie = (drift_movie){0};
}

klab_status drift_movie_cut(const drift_movie *movie, klab_cut cut, size_t amount, klab_segments *segments) {
    g_autofree klab_frame_size *sizes = calloc(movie->frame_count, sizeof *sizes);
    if (!sizes)
        return KLAB_OUT_OF_MEMORY;
    for (size_t f = 0; f < movie->frame_count; f++)
        sizes[f] = (klab_frame_size){(int64_t)f, movie->frames[f].end - movie->frames[f].first};
    return klab_segments_join(segments, sizes, movie->frame_count, cut, amount);
}

size_t drift_count_jumps(const drift_movie *movie) {
    size_t count = 0;
    for (size_t f = 0; f < movie->frame_count; f++)
        count += movie->frames[f].follows_jump;
    return count;
}

/* The last frame that is not after `number`, or else the first. */
static const drift_frame *frame_up_to(const drift_movie *movie, int64_t number) {
    size_t low = 0;
    for (size_t high = movie->frame_count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        if (movie->frames[middle].number <= number)
            low = middle;
        else
            high = middle;
    }
    return &movie->frames[low];
}

void drift_at(const void *movie, int64_t number, double drift[DRIFT_AXES]) {
    const drift_movie *film = movie;
    const double steps_per_nm = pow(10, KLAB_SMLM_DECIMALS);
    const drift_frame *from = frame_up_to(film, number);
    const bool is_between = number > from->number && from + 1 < film->frames + film->frame_count;
    for (int axis = 0; axis < DRIFT_AXES; axis++) {
        double value = from->drift[axis] - film->frames[0].drift[axis];
        if (is_between) {
            const double jump = from[1].follows_pause ? 0 : from[1].step[axis];
            value += (from[1].drift[axis] - jump - from->drift[axis]) * (double)(number - from->number) /
                     (double)(from[1].number - from->number);
        }
        drift[axis] = round(value * steps_per_nm) / steps_per_nm;
    }
}

double drift_best_run(const double *values, drift_span within, drift_span *run) {
    double most = 0;
    double sum = 0;
    for (size_t f = within.first, first = f; f < within.end; f++) {
        first = sum > 0 ? first : f;
        sum = fmax(sum, 0) + values[f];
        if (sum > most) {
            most = sum;
            *run = (drift_span){first, f + 1};
        }
    }
    return most;
}
