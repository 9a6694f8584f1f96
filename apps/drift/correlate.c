/* Cross-correlation of a block with the map's image, and the judgement whether its peak is more than chance.
 *
 * Each mark adds the part of the image around it to a table of votes, with one entry for each offset. A peak is a box
 * of entries, and is compared with the ring around it, so that the outline of a cell counts for nothing. Its evidence
 * is minus the logarithm of the chance that so many marks hit something, by Poisson's law. From that is taken the
 * logarithm of the number of offsets that lie as near to the expected one, since each of them had that chance. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "apps/drift/map.h"
#include "base/device/cpu_tuning.h"

enum { HALF = 96, SIDE = 2 * HALF };
enum { RING_IN_BOXES = 2, NEAR_IN_BOXES = 2 };
enum { FIRST_MARKS = 128, MOST_MARKS = 2048, BRIGHTEST = UINT16_MAX / MOST_MARKS };
enum { MANY_MARKS = 64 }; /* Fewer are not worth waking the threads. */

/* In the order in which they are tried, without and with `prefers_near`. A block that drifts while it is taken has a
 * wide peak. The narrowest box holds only part of any, so it cannot rank peaks that are nearly as high. */
static const int BOXES[2][3] = {{4, 2, 8}, {2, 4, 8}};

static const double LEAST_EVIDENCE = 6, LEAST_EVIDENCE_FAR = 8, AMPLE_EVIDENCE = 15, LEAST_SPOTS = 1.5;

/* A few beads cannot beat the odds by their number. They match if they are most of the block and of the map. */
static const double MOST_OF_ALL = 0.6, LEAST_POINTS = 3, LEAST_CONTRAST = 20;

/* In a regular pattern there are many peaks, so a far one must beat the near one by this factor, or by this many
 * standard deviations. */
static const double FAR_FACTOR = 2.5, FAR_DEVIATIONS = 3.3;

typedef struct search {
    const drift_map *map;
    const drift_block *block;
    const double *expected;
    bool prefers_near;
    double centre[2]; /* The offset in the middle of the table. */
    int16_t ceiling;  /* A pixel counts for no more than this. */
    size_t marks;     /* Those that have voted. */
    uint16_t votes[SIDE][SIDE];
    uint32_t sums[SIDE + 1][SIDE + 1]; /* Of the votes above and to the left. */
} search;

typedef struct peak {
    int column, row, box; /* Its first entry, and its side. */
    double votes, chance;
    double spots, evidence;
    bool is_found;
} peak;

typedef struct corner {
    int64_t column, row;
} corner;

static int64_t first_pixel(const search *state, size_t mark, int axis) {
    return drift_cell_along(state->map->pixels, state->block->marks[mark].at[axis] - state->centre[axis]) - HALF;
}

KLAB_INLINE void add_pixels(uint16_t *restrict votes, const int16_t *restrict pixels, size_t count, int16_t ceiling) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        votes[i] = (uint16_t)(votes[i] + (pixels[i] < ceiling ? pixels[i] : ceiling));
}

/* Adds to one row of the table. `corners` has the first pixel of each mark. */
KLAB_CLONED static void vote_in_row(search *state, int row, const corner *corners, size_t count) {
    const drift_grid grid = state->map->pixels;
    uint16_t votes[SIDE];
    memcpy(votes, state->votes[row], sizeof votes);
    for (size_t i = 0; i < count; i++) {
        const int16_t *pixels = state->map->image + drift_cell(grid, 0, corners[i].row + row);
        const size_t start = drift_cell(grid, corners[i].column, 0);
        const size_t before_edge = grid.side - start;
        if (before_edge >= SIDE) {
            add_pixels(votes, pixels + start, SIDE, state->ceiling);
        } else {
            add_pixels(votes, pixels + start, before_edge, state->ceiling);
            add_pixels(votes + before_edge, pixels, SIDE - before_edge, state->ceiling);
        }
    }
    memcpy(state->votes[row], votes, sizeof votes);
}

static void vote(search *state, size_t marks) {
    corner corners[MOST_MARKS];
    size_t count = 0;
    for (; state->marks < marks; state->marks++)
        corners[count++] = (corner){first_pixel(state, state->marks, 0), first_pixel(state, state->marks, 1)};
#pragma omp parallel for schedule(static) if (count >= MANY_MARKS)
    for (int r = 0; r < SIDE; r++)
        vote_in_row(state, r, corners, count);
    for (int r = 0; r < SIDE; r++) {
        uint32_t along = 0;
        for (int c = 0; c < SIDE; c++) {
            along += state->votes[r][c];
            state->sums[r + 1][c + 1] = state->sums[r][c + 1] + along;
        }
    }
}

static int clip(int entry) {
    return entry < 0 ? 0 : entry > SIDE ? SIDE : entry;
}

/* The votes in a box with a margin around it, and how many entries that is. */
static inline double votes_in(const search *state, peak at, int margin, int *entries) {
    const int left = clip(at.column - margin);
    const int right = clip(at.column + at.box + margin);
    const int top = clip(at.row - margin);
    const int bottom = clip(at.row + at.box + margin);
    *entries = (right - left) * (bottom - top);
    return state->sums[bottom][right] - state->sums[bottom][left] - state->sums[top][right] + state->sums[top][left];
}

static double chance_of(const search *state, peak at) {
    int inner = 0;
    int outer = 0;
    const double ring = votes_in(state, at, RING_IN_BOXES * at.box, &outer) - votes_in(state, at, at.box / 2, &inner);
    return fmax(ring / (outer - inner), (double)state->sums[SIDE][SIDE] / (SIDE * SIDE)) * at.box * at.box;
}

/* The highest over its ring, among the boxes within `reach` entries of the middle. */
static peak highest_peak(const search *state, int box, int reach) {
    const double least_chance = (double)state->sums[SIDE][SIDE] / (SIDE * SIDE) * box * box;
    const int first = clip(HALF - reach);
    const int last = clip(HALF + reach) - box;
    peak best = {.box = box};
    double bar = least_chance;
    for (int row = first; row <= last; row += box / 2) {
        const uint32_t *top = state->sums[row];
        const uint32_t *bottom = state->sums[row + box];
        for (int column = first; column <= last; column += box / 2) {
            const double votes = bottom[column + box] - bottom[column] - top[column + box] + top[column];
            if (votes <= bar)
                continue;
            peak at = {column, row, box, .votes = votes};
            at.chance = chance_of(state, at);
            if (at.votes - at.chance > best.votes - best.chance) {
                best = at;
                bar = least_chance + at.votes - at.chance;
            }
        }
    }
    return best;
}

static double vote_of(const search *state, size_t mark, peak at, int ceiling) {
    const int64_t column = first_pixel(state, mark, 0) + at.column;
    const int64_t row = first_pixel(state, mark, 1) + at.row;
    int sum = 0;
    for (int i = 0; i < at.box * at.box; i++) {
        const int16_t pixel = state->map->image[drift_cell(state->map->pixels, column + i % at.box, row + i / at.box)];
        sum += pixel < ceiling ? pixel : ceiling;
    }
    return sum;
}

/* The centre of what rises above chance. */
static void offset_of(const search *state, peak at, double offset[2]) {
    double sums[2] = {0};
    double total = 0;
    const int margin = at.box / 2;
    for (int row = clip(at.row - margin); row < clip(at.row + at.box + margin); row++) {
        for (int column = clip(at.column - margin); column < clip(at.column + at.box + margin); column++) {
            const double excess = fmax(state->votes[row][column] - at.chance / (at.box * at.box), 0);
            sums[0] += excess * (column - HALF);
            sums[1] += excess * (row - HALF);
            total += excess;
        }
    }
    for (int axis = 0; axis < 2; axis++)
        offset[axis] = state->centre[axis] - sums[axis] / total * DRIFT_PIXEL;
}

static bool is_beads(const search *state, peak at) {
    const peak wider = {at.column - 1, at.row - 1, at.box + 2, .votes = 0};
    double points[2] = {0}; /* Of the marks that miss, and of those that hit. */
    double marks_hit = 0;
    for (size_t i = 0; i < state->marks; i++) {
        const double votes = vote_of(state, i, wider, INT16_MAX);
        points[votes > 0] += state->block->marks[i].points;
        marks_hit += votes;
    }
    return points[1] >= fmax(LEAST_POINTS, MOST_OF_ALL * (points[0] + points[1])) &&
           marks_hit >= MOST_OF_ALL * (double)state->map->marks && at.votes > LEAST_CONTRAST * at.chance;
}

/* The votes are counted in units of a usual mark's, so that one mark on a bright spot is one hit. */
static void judge(const search *state, peak *at) {
    if (at->votes == 0)
        return;
    const double usual_chance = at->chance / (double)state->marks;
    double squares = 0;
    for (size_t i = 0; i < state->marks; i++)
        squares += pow(vote_of(state, i, *at, state->ceiling) - usual_chance, 2);
    const double unit = fmax(squares / at->votes, 0.5);
    double offset[2];
    offset_of(state, *at, offset);
    const double boxes =
        hypot(offset[0] - state->expected[0], offset[1] - state->expected[1]) / (at->box * DRIFT_PIXEL);
    at->spots = (at->votes - at->chance) / unit;
    at->evidence = at->votes * log(at->votes / at->chance) / unit - at->spots - log(1 + 4 * M_PI * boxes * boxes);
    const double least = boxes > NEAR_IN_BOXES ? LEAST_EVIDENCE_FAR : LEAST_EVIDENCE;
    at->is_found = (at->evidence > least && at->spots > LEAST_SPOTS) || is_beads(state, *at);
}

static bool beats(const search *state, peak far, peak near) {
    double squares = 0;
    for (size_t i = 0; i < state->marks; i++)
        squares += pow(vote_of(state, i, far, state->ceiling) - vote_of(state, i, near, state->ceiling), 2);
    return far.votes > FAR_FACTOR * near.votes || far.votes - near.votes > FAR_DEVIATIONS * sqrt(squares);
}

static peak choose_peak(const search *state, int box) {
    peak near = highest_peak(state, box, NEAR_IN_BOXES * box);
    peak far = highest_peak(state, box, HALF);
    judge(state, &near);
    if (far.column == near.column && far.row == near.row)
        return near;
    judge(state, &far);
    return far.is_found && (!near.is_found || !state->prefers_near || beats(state, far, near)) ? far : near;
}

static bool lies_in(peak narrow, peak wide) {
    return narrow.box < wide.box && abs(2 * (narrow.column - wide.column) + narrow.box - wide.box) <= 2 * wide.box &&
           abs(2 * (narrow.row - wide.row) + narrow.box - wide.box) <= 2 * wide.box;
}

/* Marks vote until the first box has ample evidence. If it never has, the others are tried. */
static peak search_window(search *state) {
    const int *boxes = BOXES[state->prefers_near];
    const size_t most = klab_min(state->block->mark_count, MOST_MARKS);
    memset(state->votes, 0, sizeof state->votes);
    state->marks = 0;
    peak best = {0};
    for (size_t marks = state->prefers_near ? FIRST_MARKS : 4 * FIRST_MARKS;
         state->marks < most && best.evidence < AMPLE_EVIDENCE; marks *= 4) {
        vote(state, klab_min(marks, most));
        best = choose_peak(state, boxes[0]);
    }
    for (size_t i = 1; i < KLAB_LENGTH(BOXES[0]) && !(best.is_found && best.evidence >= AMPLE_EVIDENCE); i++) {
        const peak other = choose_peak(state, boxes[i]);
        if (other.is_found && (!best.is_found || (other.evidence > best.evidence && !lies_in(best, other))))
            best = other;
    }
    return best;
}

klab_status drift_map_match(const drift_map *map, const drift_block *block, const double *expected, double reach,
                            bool prefers_near, drift_match *match) {
    *match = (drift_match){0};
    g_autofree search *state = calloc(1, sizeof *state);
    if (!state)
        return KLAB_OUT_OF_MEMORY;
    state->map = map;
    state->block = block;
    state->expected = expected;
    state->prefers_near = prefers_near;
    state->ceiling = (int16_t)klab_min(2 + 2 * map->marks / klab_max(map->lit_pixels, 1), BRIGHTEST);
    const double widest = ((double)map->pixels.side * DRIFT_PIXEL) / 2;
    const int more = (int)ceil((fmin(reach, widest) / DRIFT_WINDOW_REACH - 1) / 2); /* Windows on each side. */
    double most_evidence = -INFINITY;
    for (int row = -more; row <= more; row++) {
        for (int column = -more; column <= more; column++) {
            state->centre[0] = expected[0] + 2.0 * DRIFT_WINDOW_REACH * column;
            state->centre[1] = expected[1] + 2.0 * DRIFT_WINDOW_REACH * row;
            const peak best = search_window(state);
            if (!best.is_found || best.evidence < most_evidence)
                continue;
            most_evidence = best.evidence;
            *match = (drift_match){.is_found = true, .share = best.spots / (double)state->marks, .spots = best.spots};
            offset_of(state, best, match->offset);
        }
    }
    return klab_ok();
}
