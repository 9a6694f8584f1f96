#include "apps/drift/places.h"

#include <stdlib.h>

enum { MOST_SIDE = 2048 };

typedef struct cell {
    uint32_t points;
    uint32_t place;  /* From 1; 0 until it is known. */
    uint32_t uphill; /* The next cell on the way to its peak. */
} cell;

/* The fullest of a cell and its neighbours. A tie goes to the later one, so that no path runs in a circle. */
static size_t uphill(drift_grid grid, const cell *cells, size_t from, uint32_t *around) {
    const int64_t column = (int64_t)(from % grid.side);
    const int64_t row = (int64_t)(from / grid.side);
    size_t best = from;
    *around = 0;
    for (int i = 0; i < 9; i++) {
        const size_t next = drift_cell(grid, column + i % 3 - 1, row + i / 3 - 1);
        *around += cells[next].points;
        if (cells[next].points > cells[best].points || (cells[next].points == cells[best].points && next > best))
            best = next;
    }
    return best;
}

/* The places are numbered in the order of their first cells. */
static klab_status assign(drift_places *places, cell *cells) {
    size_t capacity = 0;
    for (size_t c = 0; c < places->grid.side * places->grid.side; c++) {
        if (cells[c].points == 0)
            continue;
        size_t at = c;
        while (cells[at].place == 0 && cells[at].uphill != at)
            at = cells[at].uphill;
        if (cells[at].place == 0) {
            if (places->count == capacity)
                KLAB_TRY(klab_array_grow(&places->at, &capacity, places->count, sizeof *places->at));
            drift_place *place = &places->at[places->count++];
            *place = (drift_place){.peak = at};
            uphill(places->grid, cells, at, &place->around);
            cells[at].place = (uint32_t)places->count;
        }
        cells[c].place = cells[at].place;
    }
    return klab_ok();
}

klab_status drift_places_find(drift_places *places, const drift_movie *movie, double cell_nm) {
    *places = (drift_places){.grid = drift_grid_for(movie->width, cell_nm, MOST_SIDE)};
    const size_t cell_count = places->grid.side * places->grid.side;
    g_autofree cell *cells = klab_bulk_calloc(cell_count, sizeof *cells);
    uint32_t *place_of = places->place_of = klab_bulk_calloc(movie->point_count, sizeof *place_of);
    if (!cells || !place_of)
        return KLAB_OUT_OF_MEMORY;
#pragma omp parallel if (movie->point_count > KLAB_MANY_ROWS)
    {
#pragma omp for schedule(static)
        for (size_t i = 0; i < movie->point_count; i++) {
            const drift_point point = drift_corrected(movie, i);
            place_of[i] = (uint32_t)drift_cell_at(places->grid, point.at);
        }
#pragma omp for schedule(static)
        for (size_t i = 0; i < movie->point_count; i++)
#pragma omp atomic
            cells[place_of[i]].points++;
#pragma omp for schedule(static, MOST_SIDE)
        for (size_t c = 0; c < cell_count; c++)
            if (cells[c].points > 0)
                cells[c].uphill = (uint32_t)uphill(places->grid, cells, c, &(uint32_t){0});
    }
    KLAB_TRY(assign(places, cells));
#pragma omp parallel for schedule(static) if (movie->point_count > KLAB_MANY_ROWS)
    for (size_t i = 0; i < movie->point_count; i++)
        place_of[i] = cells[place_of[i]].place - 1;
    for (size_t i = 0; i < movie->point_count; i++) {
        drift_place *place = &places->at[place_of[i]];
        place->first_frame = place->points++ ? place->first_frame : movie->points[i].frame;
        place->last_frame = movie->points[i].frame;
    }
    return klab_ok();
}

void drift_places_free(drift_places *places) {
    free(places->at);
    free(places->place_of);
    *places = (drift_places){0};
}
