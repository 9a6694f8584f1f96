#include "apps/drift/blocks.h"

#include <stdlib.h>

/* In nm: three times the distance between two localisations of 10 nm precision. */
static const double MARK_RADIUS = 45;

enum { MOST_SIDE = 256 };

/* Fewer points may be neighbours in a dense field, with nothing at their mean. Their mark stays at the first. */
enum { LEAST_FOR_MEAN = 4 };

/* Marks are numbered from 1 in `heads` and `next`, where 0 is none. */
typedef struct gatherer {
    drift_grid grid;
    uint32_t *heads, *next;
    float (*means)[DRIFT_AXES];
    drift_block *block;
} gatherer;

/* The cells are twice the radius, so four of them hold all marks that are near enough. */
static uint32_t mark_near(const gatherer *state, const drift_point *point) {
    const int64_t column = drift_cell_along(state->grid, point->at[0] - MARK_RADIUS);
    const int64_t row = drift_cell_along(state->grid, point->at[1] - MARK_RADIUS);
    for (int corner = 0; corner < 4; corner++) {
        for (uint32_t m = state->heads[drift_cell(state->grid, column + corner % 2, row + corner / 2)]; m;
             m = state->next[m - 1]) {
            const float *at = state->block->marks[m - 1].at;
            const float x = at[0] - point->at[0];
            const float y = at[1] - point->at[1];
            const float z = (at[DRIFT_Z] - point->at[DRIFT_Z]) / 4;
            if (x * x + y * y + z * z < MARK_RADIUS * MARK_RADIUS)
                return m;
        }
    }
    return 0;
}

static uint32_t add_point(gatherer *state, drift_point point) {
    uint32_t m = mark_near(state, &point);
    if (m == 0) {
        uint32_t *head = &state->heads[drift_cell_at(state->grid, point.at)];
        m = (uint32_t)++state->block->mark_count;
        state->next[m - 1] = *head;
        *head = m;
    }
    drift_mark *mark = &state->block->marks[m - 1];
    float *mean = state->means[m - 1];
    mark->points++;
    for (int axis = 0; axis < DRIFT_AXES; axis++) {
        mean[axis] += (point.at[axis] - mean[axis]) / (float)mark->points;
        mark->at[axis] = mark->points == 1 || mark->points >= LEAST_FOR_MEAN ? mean[axis] : mark->at[axis];
    }
    return m - 1;
}

static void shuffle(drift_mark *marks, size_t count) {
    for (size_t i = 1; i < count; i++) {
        drift_mark *other = &marks[drift_scramble(i) % (i + 1)];
        const drift_mark held = *other;
        *other = marks[i];
        marks[i] = held;
    }
}

/* `mark_sizes` starts at the block's first point. */
static bool gather_marks(drift_block *block, const drift_movie *movie, uint32_t *mark_sizes) {
    const size_t first = movie->frames[block->first].first;
    const size_t points = movie->frames[block->end - 1].end - first;
    gatherer state = {.grid = drift_grid_for(movie->width, 2 * MARK_RADIUS, MOST_SIDE), .block = block};
    const size_t cells = state.grid.side * state.grid.side;
    g_autofree uint32_t *lists = calloc(cells + points, sizeof *lists);
    g_autofree void *means = calloc(points, sizeof *state.means);
    if (!lists || !means)
        return false;
    state.heads = lists;
    state.next = lists + cells;
    state.means = means;
    for (size_t i = 0; i < points; i++) {
        const drift_point point = drift_corrected(movie, first + i);
        mark_sizes[i] = add_point(&state, point);
        block->time += movie->frames[point.frame].time / (double)points;
    }
    for (size_t i = 0; i < points; i++)
        mark_sizes[i] = block->marks[mark_sizes[i]].points;
    shuffle(block->marks, block->mark_count);
    return true;
}

static klab_status fill(drift_blocks *blocks, const drift_movie *movie) {
    const size_t first = movie->frames[blocks->at[0].first].first;
    const size_t points = movie->frames[blocks->at[blocks->count - 1].end - 1].end - first;
    blocks->marks = klab_bulk_calloc(points, sizeof *blocks->marks);
    blocks->mark_sizes = klab_bulk_calloc(points, sizeof *blocks->mark_sizes);
    if (!blocks->marks || !blocks->mark_sizes)
        return KLAB_OUT_OF_MEMORY;
    bool has_memory = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : has_memory) if (points > KLAB_MANY_ROWS)
    for (size_t b = 0; b < blocks->count; b++) {
        const size_t start = movie->frames[blocks->at[b].first].first - first;
        blocks->at[b].marks = blocks->marks + start;
        has_memory = gather_marks(&blocks->at[b], movie, blocks->mark_sizes + start) && has_memory;
    }
    return has_memory ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

static klab_status add_block(drift_blocks *blocks, size_t *capacity, size_t first, size_t end) {
    KLAB_TRY(klab_array_grow(&blocks->at, capacity, blocks->count, sizeof *blocks->at));
    blocks->at[blocks->count++] = (drift_block){.first = first, .end = end};
    return klab_ok();
}

/* Between two steps, the frames are shared evenly, so that no block is a scrap. */
static klab_status cut_stretch(drift_blocks *blocks, size_t *capacity, const drift_movie *movie, size_t first,
                               size_t end, size_t size) {
    const drift_frame *frames = movie->frames;
    for (size_t f = first; f < end; first = f) {
        const size_t left = frames[end - 1].end - frames[first].first;
        const size_t parts = (left + size / 2) / size;
        do
            f++;
        while (f < end && (parts < 2 || frames[f].first - frames[first].first < left / parts));
        KLAB_TRY(add_block(blocks, capacity, first, f));
    }
    return klab_ok();
}

klab_status drift_blocks_cut(drift_blocks *blocks, const drift_movie *movie, size_t count) {
    size_t capacity = 0;
    size_t first = 0;
    for (size_t f = 1; f <= movie->frame_count; f++) {
        if (f < movie->frame_count && !drift_may_step(&movie->frames[f]))
            continue;
        KLAB_TRY(cut_stretch(blocks, &capacity, movie, first, f, (movie->point_count + count - 1) / count));
        first = f;
    }
    return blocks->count ? fill(blocks, movie) : KLAB_FAIL(KLAB_INVALID, "the movie is empty");
}

klab_status drift_blocks_of_frames(drift_blocks *blocks, const drift_movie *movie, size_t first, size_t end) {
    size_t capacity = 0;
    KLAB_TRY(add_block(blocks, &capacity, first, end));
    return fill(blocks, movie);
}

void drift_blocks_free(drift_blocks *blocks) {
    free(blocks->at);
    free(blocks->marks);
    free(blocks->mark_sizes);
    *blocks = (drift_blocks){0};
}
