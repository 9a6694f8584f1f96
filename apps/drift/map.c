#include "apps/drift/map.h"

#include <math.h>
#include <stdlib.h>

#include "base/device/numbers.h"

enum { CELL = 120, MOST_PIXELS = 4096, MOST_CELLS = MOST_PIXELS * DRIFT_PIXEL / CELL };
enum { LEAST_IMAGE_NM = 3 * DRIFT_WINDOW_REACH };

/* More marks would cost time, and add little. */
enum { MOST_MARKS_ADDED = 4096, MOST_MARKS_SETTLED = 512, MOST_IN_A_CELL = 96, MOST_PARTNERS = 4 * MOST_IN_A_CELL };
enum { ENOUGH_HITS = 96, CROWDED = 16, ENOUGH_PARTNERS = 8192 }; /* Hits of crowded marks are mostly chance. */
enum { BATCH = 64, MANY_ENTRIES = 20000 }; /* Marks that are looked up at once, and a map that is worth threads. */
enum { SETTLING_STEPS = 12, Z_BINS = 2 * DRIFT_WINDOW_REACH / DRIFT_PIXEL, Z_PEAK_BINS = 2, Z_NEAR_BINS = 4 };

void drift_map_free(drift_map *map) {
    free(map->image);
    free(map->heads);
    free(map->entries);
    *map = (drift_map){0};
}

static size_t marks_to_add(const drift_block *block) {
    return klab_min(block->mark_count, MOST_MARKS_ADDED);
}

klab_status drift_map_open(drift_map *map, const drift_movie *movie, const drift_blocks *blocks) {
    drift_map_free(map);
    size_t capacity = 1;
    for (size_t b = 0; b < blocks->count; b++)
        capacity += marks_to_add(&blocks->at[b]);
    map->dims = movie->dims;
    map->pixels = drift_grid_for(movie->width + LEAST_IMAGE_NM, DRIFT_PIXEL, MOST_PIXELS);
    map->cells = drift_grid_for(movie->width, CELL, MOST_CELLS);
    map->image = klab_bulk_calloc(map->pixels.side * map->pixels.side, sizeof *map->image);
    map->heads = klab_bulk_calloc(map->cells.side * map->cells.side, sizeof *map->heads);
    map->entries = klab_bulk_calloc(capacity, sizeof *map->entries);
    return map->image && map->heads && map->entries ? klab_ok() : KLAB_OUT_OF_MEMORY;
}

static drift_entry entry_of(const drift_block *block, size_t mark) {
    drift_entry entry = {.frame = (uint32_t)block->first};
    for (int axis = 0; axis < DRIFT_AXES; axis++)
        entry.at[axis] = (float)(block->marks[mark].at[axis] - block->offset[axis]);
    return entry;
}

void drift_map_paint(drift_map *map, const drift_block *block, int change) {
    for (size_t i = 0; i < marks_to_add(block); i++) {
        const drift_entry entry = entry_of(block, i);
        int16_t *pixel = &map->image[drift_cell_at(map->pixels, entry.at)];
        map->lit_pixels -= *pixel != 0;
        *pixel = (int16_t)(*pixel + change);
        map->lit_pixels += *pixel != 0;
        map->marks += (size_t)change;
    }
}

void drift_map_add(drift_map *map, const drift_block *block) {
    drift_map_paint(map, block, 1);
    for (size_t i = 0; i < marks_to_add(block); i++) {
        drift_entry entry = entry_of(block, i);
        uint32_t *head = &map->heads[drift_cell_at(map->cells, entry.at)];
        entry.next = *head;
        map->entries[map->entry_count++] = entry;
        *head = (uint32_t)map->entry_count;
    }
}

/* From a place to a mark of the map. */
typedef struct partner {
    float miss[DRIFT_AXES];
    float weight;
} partner;

/* Those within half a cell in x and y. A full cell is known by its newest entries, which then count for more. */
static size_t find_partners(const drift_map *map, const float *at, drift_span hidden, partner *found) {
    const int64_t column = drift_cell_along(map->cells, at[0] - CELL / 2.0);
    const int64_t row = drift_cell_along(map->cells, at[1] - CELL / 2.0);
    size_t count = 0;
    for (int corner = 0; corner < 4; corner++) {
        uint32_t e = map->heads[drift_cell(map->cells, column + corner % 2, row + corner / 2)];
        const size_t first = count;
        for (int seen = 0; e && seen < MOST_IN_A_CELL; e = map->entries[e - 1].next) {
            const drift_entry *entry = &map->entries[e - 1];
            if (entry->frame >= hidden.first && entry->frame < hidden.end)
                continue;
            const partner near = {{at[0] - entry->at[0], at[1] - entry->at[1], at[2] - entry->at[2]}, 1};
            seen++;
            if (near.miss[0] * near.miss[0] + near.miss[1] * near.miss[1] < CELL * CELL / 4.0)
                found[count++] = near;
        }
        for (size_t i = first; i < count && e; i++)
            found[i].weight = (float)map->entry_count / (float)(map->entry_count + 1 - e);
    }
    return count;
}

static float nearness(const float *miss, const float *centre) {
    const float x = (miss[0] - centre[0]) / DRIFT_LATERAL_BLUR;
    const float y = (miss[1] - centre[1]) / DRIFT_LATERAL_BLUR;
    const float z = (miss[DRIFT_Z] - centre[DRIFT_Z]) / DRIFT_AXIAL_BLUR;
    const float square = x * x + y * y + z * z;
    return square < 32 ? expf(-square / 2) : 0;
}

double drift_map_density(const drift_map *map, const float at[DRIFT_AXES], drift_span hidden) {
    partner found[MOST_PARTNERS];
    const size_t count = find_partners(map, at, hidden, found);
    double density = 0;
    for (size_t i = 0; i < count; i++)
        density += found[i].weight * nearness(found[i].miss, (const float[DRIFT_AXES]){0});
    return density;
}

/* The commonest miss in z. One that is far away must be clearly commoner than any that is near. */
static float commonest_depth(const partner *partners, size_t count) {
    double votes[Z_BINS] = {0};
    for (size_t i = 0; i < count; i++) {
        const float *miss = partners[i].miss;
        const double bin = round((double)miss[DRIFT_Z] / DRIFT_PIXEL) + Z_BINS / 2.0;
        if (bin >= 0 && bin < Z_BINS)
            votes[(int)bin] += partners[i].weight * nearness(miss, (const float[]){0, 0, miss[DRIFT_Z]});
    }
    int best = 0;
    double most = 0;
    for (int bin = Z_PEAK_BINS; bin < Z_BINS - Z_PEAK_BINS; bin++) {
        double sum = 0;
        for (int side = -Z_PEAK_BINS; side <= Z_PEAK_BINS; side++)
            sum += votes[bin + side] * (Z_PEAK_BINS + 1 - abs(side));
        sum *= abs(bin - Z_BINS / 2) > Z_NEAR_BINS ? 0.8 : 1;
        best = sum > most ? bin - Z_BINS / 2 : best;
        most = fmax(most, sum);
    }
    return (float)(best * DRIFT_PIXEL);
}

/* Moves `centre` to the mean of the misses around it, until it stays there. */
static void find_mode(const partner *partners, size_t count, float *centre, double misses[3]) {
    for (int step = 1; step <= SETTLING_STEPS; step++) {
        double sums[DRIFT_AXES] = {0};
        double squares[DRIFT_AXES] = {0};
        double total = 1e-9;
        for (size_t i = 0; i < count; i++) {
            const double weight = partners[i].weight * nearness(partners[i].miss, centre);
            total += weight;
            for (int axis = 0; axis < DRIFT_AXES; axis++) {
                const double miss = partners[i].miss[axis] - centre[axis];
                sums[axis] += weight * miss;
                squares[axis] += weight * miss * miss;
            }
        }
        for (int axis = 0; axis < DRIFT_AXES; axis++)
            centre[axis] += (float)(sums[axis] / total);
        if (step == SETTLING_STEPS || hypot(hypot(sums[0], sums[1]), sums[DRIFT_Z]) < 0.3 * total) {
            misses[0] += (squares[0] + squares[1]) / 2;
            misses[1] += squares[DRIFT_Z];
            misses[2] += total;
            return;
        }
    }
}

/* The partners of a batch of marks. Finding them is mostly waiting for memory, which threads do side by side. */
typedef struct batch {
    size_t counts[BATCH];
    partner found[BATCH][MOST_PARTNERS];
} batch;

static void look_up(const drift_map *map, const drift_block *block, size_t first, drift_span hidden, batch *marks) {
    const size_t count = klab_min(block->mark_count - first, BATCH);
#pragma omp parallel for schedule(static) if (map->entry_count > MANY_ENTRIES)
    for (size_t i = 0; i < count; i++) {
        const drift_entry entry = entry_of(block, first + i);
        marks->counts[i] = find_partners(map, entry.at, hidden, marks->found[i]);
    }
}

klab_status drift_map_settle(const drift_map *map, drift_block *block, drift_span hidden, double misses[3]) {
    g_autofree partner *partners = malloc((ENOUGH_PARTNERS + MOST_PARTNERS) * sizeof *partners);
    g_autofree batch *marks = malloc(sizeof *marks);
    if (!partners || !marks)
        return KLAB_OUT_OF_MEMORY;
    size_t count = 0;
    for (size_t i = 0, hits = 0; i < klab_min(block->mark_count, MOST_MARKS_SETTLED) && count < ENOUGH_PARTNERS; i++) {
        if (hits >= ENOUGH_HITS && count < CROWDED * hits)
            break;
        if (i % BATCH == 0)
            look_up(map, block, i, hidden, marks);
        const size_t found = marks->counts[i % BATCH];
        hits += found > 0;
        for (size_t p = 0; p < found; p++) {
            partners[count] = marks->found[i % BATCH][p];
            partners[count++].weight = 1 / (float)(found + 2); /* A mark has at most one vote. */
        }
    }
    float centre[DRIFT_AXES] = {0, 0, map->dims == 3 ? commonest_depth(partners, count) : 0};
    find_mode(partners, count, centre, misses);
    for (int axis = 0; axis < DRIFT_AXES; axis++)
        block->offset[axis] += centre[axis];
    return klab_ok();
}

/* Weighting by nearness narrows a spread: 1 / seen^2 = 1 / true^2 + 1 / blur^2. */
static double true_square(double seen, double blur) {
    return seen / fmax(1 - seen / (blur * blur), 0.2);
}

double drift_map_depth(const double misses[3]) {
    if (!(misses[0] > 0))
        return 1;
    const double lateral = true_square(misses[0] / misses[2], DRIFT_LATERAL_BLUR);
    return fmin(fmax(sqrt(true_square(misses[1] / misses[2], DRIFT_AXIAL_BLUR) / lateral), 1), 4);
}
