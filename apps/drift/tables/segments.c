#include "apps/drift/tables/segments.h"

#include <stdlib.h>

#include "apps/drift/tables/bulk.h"

/* How far the frames are dealt out. */
typedef struct movie {
    const klab_frame_size *next;
    size_t points, done;
    size_t frames_left;
} movie;

static void take_frame(movie *film) {
    film->done += film->next++->points;
    film->frames_left--;
}

/* Ends at the frame boundary nearest to an even share of what is left, and leaves a frame for each later segment. */
static void take_share(movie *film, size_t segments_left) {
    const double goal = (double)film->done + (double)(film->points - film->done) / (double)segments_left;
    do
        take_frame(film);
    while (film->frames_left >= segments_left && (double)film->done + 0.5 * (double)film->next->points <= goal);
}

static void take_amount(movie *film, klab_cut cut, size_t amount) {
    for (size_t taken = 0; film->frames_left > 0; take_frame(film)) {
        const size_t left = cut == KLAB_CUT_POINTS ? film->points - film->done : film->frames_left;
        if (taken >= amount && 2 * left >= amount)
            return;
        taken += cut == KLAB_CUT_POINTS ? film->next->points : 1;
    }
}

static klab_segment describe(const klab_frame_size *first, const klab_frame_size *end) {
    double sum = 0;
    size_t points = 0;
    for (const klab_frame_size *one = first; one < end; one++) {
        sum += (double)(one->frame - first->frame) * (double)one->points;
        points += one->points;
    }
    return (klab_segment){first->frame, end[-1].frame, (double)first->frame + sum / (double)points, points};
}

klab_status klab_segments_join(klab_segments *segments, const klab_frame_size *frames, size_t count, klab_cut cut,
                               size_t amount) {
    *segments = (klab_segments){0};
    movie film = {.next = frames, .frames_left = count};
    for (size_t f = 0; f < count; f++)
        film.points += frames[f].points;
    if (film.points == 0 || film.points > UINT32_MAX || amount == 0)
        return KLAB_FAIL(KLAB_INVALID, "cannot cut %zu localisations by %zu", film.points, amount);
    size_t capacity = 0;
    do {
        const klab_frame_size *first = film.next;
        if (cut == KLAB_CUT_SEGMENTS)
            take_share(&film, amount - segments->count);
        else
            take_amount(&film, cut, amount);
        KLAB_TRY(klab_array_grow(&segments->at, &capacity, segments->count, sizeof *segments->at));
        segments->at[segments->count++] = describe(first, film.next);
    } while (film.frames_left > 0);
    return klab_ok();
}

static int compare_frames(const void *a, const void *b) {
    const int64_t left = ((const klab_frame_size *)a)->frame;
    const int64_t right = ((const klab_frame_size *)b)->frame;
    return (left > right) - (left < right);
}

/* Adds the points to the list's last frame, if it is theirs, and returns the list's length. */
static size_t append(klab_frame_size *sizes, size_t count, klab_frame_size more) {
    if (count > 0 && sizes[count - 1].frame == more.frame)
        sizes[count - 1].points += more.points;
    else
        sizes[count++] = more;
    return count;
}

/* Most tables are in order of time, and so touch little of `sizes` and need no sorting. */
static size_t count_frames(const int64_t *frames, size_t points, klab_frame_size *sizes) {
    size_t runs = 0;
    bool rises = true;
    for (size_t i = 0; i < points; i++) {
        rises &= i == 0 || frames[i] >= frames[i - 1];
        runs = append(sizes, runs, (klab_frame_size){frames[i], 1});
    }
    if (!rises)
        qsort(sizes, runs, sizeof *sizes, compare_frames);
    size_t count = 0;
    for (size_t run = 0; run < runs; run++)
        count = append(sizes, count, sizes[run]);
    return count;
}

static uint32_t segment_of_frame(const klab_segments *segments, int64_t frame) {
    size_t low = 0;
    for (size_t high = segments->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (segments->at[middle].last_frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

klab_status klab_segments_cut(klab_segments *segments, const int64_t *frames, size_t points, klab_cut cut,
                              size_t amount) {
    *segments = (klab_segments){0};
    g_autofree klab_frame_size *sizes = calloc(points + 1, sizeof *sizes);
    if (!sizes)
        return KLAB_OUT_OF_MEMORY;
    KLAB_TRY(klab_segments_join(segments, sizes, count_frames(frames, points, sizes), cut, amount));
    segments->segment_of = klab_bulk_calloc(points, sizeof *segments->segment_of);
    if (!segments->segment_of)
        return KLAB_OUT_OF_MEMORY;
    uint32_t last = 0;
#pragma omp parallel for schedule(static) firstprivate(last) if (points > KLAB_MANY_ROWS)
    for (size_t i = 0; i < points; i++) {
        if (frames[i] < segments->at[last].first_frame || frames[i] > segments->at[last].last_frame)
            last = segment_of_frame(segments, frames[i]);
        segments->segment_of[i] = last;
    }
    return klab_ok();
}

void klab_segments_free(klab_segments *segments) {
    free(segments->at);
    free(segments->segment_of);
    *segments = (klab_segments){0};
}
