/* Many wave steps in one trip through memory, on CPU threads and vectors.
 *
 * A tile is the cells to keep and a halo as wide as the pass is long, cut off at the walls. It is solved as a wave
 * problem of its own, with walls all round: a false wall's error travels a cell a step, and so stays in the halo.
 *
 *      level     1   2   3   4      When a band of rows of level 1 is done, the band of level 2 that lies one row
 *      row i     *                  higher has all that it needs, and so on. Only these rows are live. They stay in a
 *      row i-1   *   *              ring in the core's L2, and the band in hand stays in L1 from level to level.
 *      row i-2   .   *   *          A level writes over the one two before it, which is read for the last time there.
 *      row i-3   .   .   *   *
 *      row i-4       .   .   *
 *
 * In the ring a row is folded: each vector lane holds a quarter of it. A cell's left and right neighbours are then
 * whole vectors, which the loop carries along in registers. For 11 columns:
 *
 *      vector    0   1   2
 *      lane 0    0   1   2
 *      lane 1    3   4   5
 *      lane 2    6   7   8
 *      lane 3    8   9  10          Lanes overlap where the width is no multiple of four.
 */
#include "base/device/cpu_tuning.h"
#include "kernels/common/cpu_tiles.h"
#include "kernels/common/knobs.h"
#include "kernels/wave/wave_internal.h"

enum { KNOB_DEPTH, KNOB_WIDTH };
enum { BAND_ROWS = 4, USUAL_DEPTH = 27 }; /* Together they fill a ring of 32 rows. */

typedef struct folding {
    size_t length;             /* Of a lane, and so of a row in vectors. */
    size_t starts[KLAB_LANES]; /* Each lane's first column. */
    /* Where in a folded row, in doubles, the neighbours beyond each lane's two ends lie. */
    size_t before[KLAB_LANES], after[KLAB_LANES];
} folding;

/* Two fields, for odd and even levels, of `rows` rows `pitch` vectors apart; then one more row, for unfolding. */
typedef struct ring {
    klab_lanes *vectors;
    size_t rows, pitch; /* `rows` is a power of two. */
} ring;

typedef struct tile {
    span kept_rows, kept_columns, columns;
    folding fold;
    ring ring;
    bool stream;
} tile;

static size_t folded_place(const folding *fold, size_t column) {
    const size_t lane = column / fold->length;
    return (column - fold->starts[lane]) * KLAB_LANES + lane;
}

static folding folding_of(size_t width) {
    folding fold = {.length = klab_divide_up(width, KLAB_LANES)};
    for (size_t lane = 0; lane < KLAB_LANES; lane++)
        fold.starts[lane] = klab_min(lane * fold.length, width - fold.length);
    for (size_t lane = 0; lane < KLAB_LANES; lane++) {
        fold.before[lane] = folded_place(&fold, wave_before(fold.starts[lane]));
        fold.after[lane] = folded_place(&fold, wave_after(fold.starts[lane] + fold.length - 1, width));
    }
    return fold;
}

KLAB_INLINE klab_lanes *ring_row(const tile *t, size_t level, size_t row) {
    return t->ring.vectors + ((level & 1) * t->ring.rows + (row & (t->ring.rows - 1))) * t->ring.pitch;
}

/* Prefetches the same columns `ahead` values on, since the hardware cannot follow four short stretches.
 * Here and in keep_row, `simdlen(1)` keeps out the compiler's own transposition, which is slower. */
KLAB_INLINE void load_row(const tile *t, const double *from, size_t ahead, klab_lanes *row) {
    const size_t *starts = t->fold.starts;
    from += t->columns.begin;
#pragma omp simd simdlen(1)
    for (size_t j = 0; j < t->fold.length; j++) {
        __builtin_prefetch(from + ahead + KLAB_LANES * j, 0, 2);
        row[j] = (klab_lanes){from[starts[0] + j], from[starts[1] + j], from[starts[2] + j], from[starts[3] + j]};
    }
}

/* Unfolds four columns at a time. What that writes beyond a lane's end, the next lane writes over. */
KLAB_INLINE void keep_row(const tile *t, const klab_lanes *row, double *to) {
    double *line = (double *)(t->ring.vectors + 2 * t->ring.rows * t->ring.pitch);
    for (size_t lane = 0; lane < KLAB_LANES; lane++) {
        const double *cell = (const double *)row + lane;
#pragma omp simd simdlen(1)
        for (size_t j = 0; j < t->fold.length; j += 4) {
            const klab_lanes columns = {cell[j * KLAB_LANES], cell[(j + 1) * KLAB_LANES], cell[(j + 2) * KLAB_LANES],
                                        cell[(j + 3) * KLAB_LANES]};
            klab_store_lanes(line + t->fold.starts[lane] + j, &columns);
        }
    }
    klab_copy_out(to + t->kept_columns.begin, line + (t->kept_columns.begin - t->columns.begin),
                  span_length(t->kept_columns), t->stream);
}

/* wave_update on row `i`, four cells at a time. */
KLAB_INLINE void update_row(wave_grid grid, const tile *t, size_t level, size_t i) {
    const klab_lanes *above = ring_row(t, level - 1, wave_before(i));
    const klab_lanes *below = ring_row(t, level - 1, wave_after(i, grid.ny));
    klab_lanes *u = ring_row(t, level - 1, i);
    klab_lanes *out = ring_row(t, level, i);
    const double *cells = (const double *)u;
    const size_t *before = t->fold.before;
    const size_t *after = t->fold.after;
    /* A spare vector at the row's end takes the last right neighbours, so that the loop has no special case. */
    u[t->fold.length] = (klab_lanes){cells[after[0]], cells[after[1]], cells[after[2]], cells[after[3]]};
    klab_lanes left = {cells[before[0]], cells[before[1]], cells[before[2]], cells[before[3]]};
    klab_lanes centre = u[0];
#pragma GCC unroll 4
    for (size_t j = 0; j < t->fold.length; j++) {
        const klab_lanes right = u[j + 1];
        out[j] = grid.centre * centre - out[j] + grid.x * (left + right) + grid.y * (above[j] + below[j]);
        left = centre;
        centre = right;
    }
}

/* The band that begins `level` rows above `front`, as far as the kept rows of the pass's last level depend on it. */
KLAB_INLINE span band_of(wave_grid grid, const tile *t, size_t front, size_t level, size_t last_level) {
    const span needed = span_widened(t->kept_rows, last_level - level, grid.ny);
    return (span){klab_max(front, needed.begin + level) - level,
                  klab_min(klab_max(front + BAND_ROWS, level) - level, needed.end)};
}

KLAB_CLONED static void solve_tile(wave_grid grid, wave_pass pass, tile own) {
    const tile *t = &own;
    const size_t last = pass.steps;
    for (size_t front = span_widened(t->kept_rows, last, grid.ny).begin; front < t->kept_rows.end + last;
         front += BAND_ROWS) {
        span band = band_of(grid, t, front, 0, last);
        for (size_t i = band.begin; i < band.end; i++) {
            load_row(t, pass.current + i * grid.nx, grid.nx, ring_row(t, 0, i));
            load_row(t, pass.previous + i * grid.nx, grid.nx,
                     ring_row(t, 1, i)); /* Level -1, which level 1 writes over. */
        }
        for (size_t level = 1; level <= last; level++) {
            band = band_of(grid, t, front, level, last);
            for (size_t i = band.begin; i < band.end; i++)
                update_row(grid, t, level, i);
        }
        for (size_t i = band.begin; i < band.end; i++) {
            keep_row(t, ring_row(t, last, i), pass.new_current + i * grid.nx);
            if (pass.new_previous)
                keep_row(t, ring_row(t, last - 1, i), pass.new_previous + i * grid.nx);
        }
    }
    if (t->stream)
        klab_stream_fence();
}

static size_t depth_of(const klab_call *call) {
    return klab_min((size_t)call->knobs[KNOB_DEPTH], wave_steps_of(call));
}

static bool is_beyond_cache(const klab_call *call, wave_grid grid) {
    return klab_should_stream(call->device, 2 * grid.nx * grid.ny * sizeof(double));
}

static tiling tiles_of(const klab_call *call, wave_grid grid, size_t width) {
    const size_t threads = klab_thread_parts(call->device, klab_product(grid.nx * grid.ny, depth_of(call)));
    return tiling_of((span){0, grid.nx}, (span){0, grid.ny}, width, depth_of(call), threads);
}

static ring ring_shape(tiling tiles, size_t depth) {
    /* An odd number of cache lines, of two vectors each, so that the rows do not compete for the same sets. */
    const size_t lines = klab_divide_up(tile_most_columns(tiles, depth), KLAB_LANES) / 2 + 1;
    ring shape = {.rows = 1, .pitch = 2 * (lines | 1)};
    while (shape.rows < klab_min(depth + BAND_ROWS + 1, tiles.rows.end))
        shape.rows *= 2;
    return shape;
}

static size_t ring_vectors(ring shape) {
    return (2 * shape.rows + 1) * shape.pitch;
}

typedef struct pass_job {
    const klab_call *call;
    wave_grid grid;
    wave_pass pass;
    tiling tiles;
} pass_job;

static void solve_share(const void *data, size_t thread) {
    const pass_job *job = data;
    const wave_grid grid = job->grid;
    const size_t depth = depth_of(job->call);
    klab_lanes *rings = (klab_lanes *)((char *)job->call->scratch + wave_pass_scratch(job->call, depth));
    tile t = {.ring = ring_shape(job->tiles, depth), .stream = is_beyond_cache(job->call, grid)};
    t.ring.vectors = rings + thread * ring_vectors(t.ring);
    const span share = tiles_of_thread(job->tiles, thread);
    for (size_t index = share.begin; index < share.end; index++) {
        t.kept_rows = tile_kept_rows(job->tiles, index);
        t.kept_columns = tile_kept_columns(job->tiles, index);
        t.columns = span_widened(t.kept_columns, job->pass.steps, grid.nx);
        t.fold = folding_of(span_length(t.columns));
        solve_tile(grid, job->pass, t);
    }
}

static klab_status run_pass(const klab_call *call, wave_grid grid, wave_pass pass) {
    const pass_job job = {call, grid, pass, tiles_of(call, grid, (size_t)call->knobs[KNOB_WIDTH])};
    klab_on_threads(job.tiles.threads, solve_share, &job);
    return klab_ok();
}

static klab_status run(const klab_call *call) {
    return wave_run_passes(call, depth_of(call), run_pass);
}

static klab_status plan(const klab_call *given, klab_plan *result) {
    const wave_grid grid = wave_grid_of(given);
    const size_t threads = klab_thread_parts(given->device, klab_product(grid.nx * grid.ny, FEWEST_TILE_STEPS));
    const klab_call settled =
        with_knob(given, result, KNOB_DEPTH, depth_for_threads(grid.nx, grid.ny, 512, threads, USUAL_DEPTH));
    const klab_call *call = &settled;
    const size_t depth = depth_of(call);
    /* Either way a ring of about 300 KB, for a core's L2: a short pass needs half as many rows. */
    if (result->knobs[KNOB_WIDTH] == 0)
        result->knobs[KNOB_WIDTH] = depth + BAND_ROWS < 16 ? 1024 : 512;
    const tiling tiles = tiles_of(call, grid, (size_t)result->knobs[KNOB_WIDTH]);
    const size_t rings = tiles.threads * ring_vectors(ring_shape(tiles, depth)) * sizeof(klab_lanes);
    result->scratch_bytes = klab_sum(wave_pass_scratch(call, depth), rings);
    /* Against `rows`, at 1: folding and unfolding pay off after a few steps, and sooner if those wait for memory. */
    const size_t fewest_steps = is_beyond_cache(call, grid) ? 4 : 6;
    result->cost = wave_steps_of(call) >= fewest_steps && grid.nx >= 48 ? 0.75 : 2;
    return klab_ok();
}

const klab_variant wave_cpu_wavefront = {
    .name = "wavefront",
    .backend = KLAB_CPU,
    .run = run,
    .idea = "many steps a pass: a few rows of each time level stay in cache",
    .knobs = {{"depth", 0, 1, 126, "steps a pass"}, {"width", 0, 8, 65536, "columns that a tile keeps"}},
    .plan = plan,
};
