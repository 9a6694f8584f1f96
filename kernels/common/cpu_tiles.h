/* Cutting a grid into tiles for CPU threads. A tile is the cells to keep and a halo, cut off at the walls. */
#ifndef KLAB_KERNELS_CPU_TILES_H
#define KLAB_KERNELS_CPU_TILES_H

#include "base/device/numbers.h"

typedef struct span {
    size_t begin, end;
} span;

KLAB_INLINE size_t span_length(span whole) {
    return whole.end - whole.begin;
}

KLAB_INLINE span span_share(span whole, size_t parts, size_t index) {
    return (span){whole.begin + klab_share_start(span_length(whole), parts, index),
                  whole.begin + klab_share_start(span_length(whole), parts, index + 1)};
}

KLAB_INLINE span span_widened(span kept, size_t halo, size_t limit) {
    return (span){kept.begin > halo ? kept.begin - halo : 0, klab_min(kept.end + halo, limit)};
}

typedef struct tiling {
    span columns, rows;
    size_t across, down; /* Tiles. */
    size_t threads;      /* No more than there are tiles. */
} tiling;

/* Tiles that keep at most `width` columns: enough to share evenly, unless that would leave them mostly halo. */
static inline tiling tiling_of(span columns, span rows, size_t width, size_t halo, size_t threads) {
    const size_t across = klab_divide_up(span_length(columns), width);
    size_t down = 1;
    while (across * down % threads != 0 && across * down < 8 * threads && span_length(rows) / (down + 1) >= halo)
        down++;
    return (tiling){columns, rows, across, down, klab_min(threads, across * down)};
}

enum { FEWEST_TILE_STEPS = 8 }; /* Below it, loading and storing the tiles cost more than more threads gain. */

/* Steps a pass: `most`, or fewer where that leaves every thread a tile, of up to `width` columns. */
static inline int64_t depth_for_threads(size_t columns, size_t rows, size_t width, size_t threads, size_t most) {
    const size_t tile_rows = rows / klab_divide_up(threads, klab_divide_up(columns, width));
    return (int64_t)(threads == 1 ? most : klab_min(most, klab_max(tile_rows, FEWEST_TILE_STEPS)));
}

/* The tiles of one thread, counted row by row. */
static inline span tiles_of_thread(tiling tiles, size_t thread) {
    return span_share((span){0, tiles.across * tiles.down}, tiles.threads, thread);
}

static inline span tile_kept_columns(tiling tiles, size_t tile) {
    return span_share(tiles.columns, tiles.across, tile % tiles.across);
}

static inline span tile_kept_rows(tiling tiles, size_t tile) {
    return span_share(tiles.rows, tiles.down, tile / tiles.across);
}

/* The most columns that a tile has, its halo included. */
static inline size_t tile_most_columns(tiling tiles, size_t halo) {
    const size_t all = span_length(tiles.columns);
    return klab_min(all, klab_divide_up(all, tiles.across) + 2 * halo);
}

#endif
