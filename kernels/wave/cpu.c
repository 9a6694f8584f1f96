/* The wave equation on CPU threads and vectors. */
#include <omp.h>

#include "base/device/cpu_tuning.h"
#include "kernels/common/passes.h"
#include "kernels/wave/wave_internal.h"

/* The rows that one row of the next time level is made from. Each has `width` values, and a wall at both ends. */
typedef struct stencil_rows {
    const double *previous, *above, *u, *below;
    size_t width;
} stencil_rows;

KLAB_INLINE double update_at_wall(wave_grid grid, stencil_rows rows, size_t j, size_t inner) {
    return wave_update(grid, rows.previous[j], rows.u[j], rows.u[inner], rows.u[inner], rows.above[j], rows.below[j]);
}

/* Columns `begin` up to `end`, into out[0], out[1], ... `out` may be the same place in `rows.previous`. */
KLAB_INLINE void update_span(wave_grid grid, stencil_rows rows, size_t begin, size_t end, double *out) {
    const size_t last = rows.width - 1;
    const size_t inner_end = klab_min(end, last);
    if (begin == 0)
        out[0] = update_at_wall(grid, rows, 0, 1);
#pragma omp simd
    for (size_t j = klab_max(begin, 1); j < inner_end; j++)
        out[j - begin] =
            wave_update(grid, rows.previous[j], rows.u[j], rows.u[j - 1], rows.u[j + 1], rows.above[j], rows.below[j]);
    if (end > last)
        out[last - begin] = update_at_wall(grid, rows, last, last - 1);
}

/* ---- rows: one step a pass ---- */

KLAB_CLONED static void step_rows(wave_grid grid, wave_pass pass, size_t first, size_t count, bool stream) {
    const size_t nx = grid.nx;
    for (size_t i = first; i < first + count; i++) {
        const stencil_rows rows = {.previous = pass.previous + i * nx,
                                   .above = pass.current + wave_before(i) * nx,
                                   .u = pass.current + i * nx,
                                   .below = pass.current + wave_after(i, grid.ny) * nx,
                                   .width = nx};
        double *out = pass.new_current + i * nx;
        if (!stream) {
            update_span(grid, rows, 0, nx, out);
            continue;
        }
        for (size_t begin = 0, end = 0; begin < nx; begin = end) {
            double piece[KLAB_STREAM_PIECE];
            end = klab_piece_end(out, begin, nx);
            klab_prefetch_piece(rows.previous + begin);
            klab_prefetch_piece(rows.below + begin);
            update_span(grid, rows, begin, end, piece);
            klab_stream_out(out + begin, piece, end - begin);
        }
    }
    if (stream)
        klab_stream_fence();
}

static klab_status rows_step(const klab_call *call, wave_grid grid, wave_pass pass) {
    const size_t cells = grid.nx * grid.ny;
    /* A step in place has just read the lines that it writes, so ordinary stores cost it nothing extra. */
    const bool stream = pass.new_current != pass.previous && grid.nx >= KLAB_STREAM_PIECE &&
                        klab_should_stream(call->device, cells * sizeof(double));
    const size_t parts = klab_thread_parts(call->device, cells);
    if (parts == 1) {
        step_rows(grid, pass, 0, grid.ny, stream);
        return klab_ok();
    }
#pragma omp parallel for schedule(static)
    for (size_t part = 0; part < parts; part++)
        step_rows(grid, pass, klab_share_start(grid.ny, parts, part), klab_share(grid.ny, parts, part), stream);
    return klab_ok();
}

static klab_status rows_run(const klab_call *call) {
    return wave_run_steps(call, rows_step);
}

static klab_status rows_plan(const klab_call *call, klab_plan *plan) {
    (void)call;
    plan->cost = 2;
    return klab_ok();
}

const klab_variant wave_cpu_rows = {
    .size = sizeof(klab_variant),
    .name = "rows",
    .backend = KLAB_CPU,
    .run = rows_run,
    .idea = "one step a pass: threads, vectors and streaming stores",
    .plan = rows_plan,
};

/* ---- wavefront: many steps a pass ----
 *
 * A tile is the cells to keep and a halo as wide as the pass is long, cut off at the walls. It is solved as a wave
 * problem of its own, with walls all round: a false wall's error travels a cell a step, and so stays in the halo.
 *
 *      level     1   2   3   4
 *      row i     *                  When row i of level 1 is done, row i - 1 of level 2 has all that it needs,
 *      row i-1   .   *              and so on. Only these rows are live, and they stay in the core's own cache.
 *      row i-2   .   .   *          A level writes over the one two before it, which is read for the last time there.
 *      row i-3       .   .   *
 */

enum { KNOB_DEPTH, KNOB_WIDTH };

typedef struct span {
    size_t begin, end;
} span;

typedef struct tile {
    span kept_rows, kept_columns, columns;
    double *ring; /* Two fields, odd and even levels, of `ring_rows` rows `pitch` apart. */
    size_t ring_rows, pitch;
} tile;

typedef struct tiling {
    size_t across, down;
    size_t ring_rows, pitch;
} tiling;

KLAB_INLINE span widened(span kept, size_t halo, size_t limit) {
    return (span){kept.begin > halo ? kept.begin - halo : 0, klab_min(kept.end + halo, limit)};
}

/* `ring_rows` is a power of two. */
KLAB_INLINE double *ring_row(const tile *t, size_t level, size_t row) {
    return t->ring + ((level & 1) * t->ring_rows + (row & (t->ring_rows - 1))) * t->pitch;
}

/* Levels -1 and 0 are the pass's inputs, read where they lie. */
KLAB_INLINE const double *level_row(const tile *t, wave_grid grid, wave_pass pass, ptrdiff_t level, size_t row) {
    if (level > 0)
        return ring_row(t, (size_t)level, row);
    return (level == 0 ? pass.current : pass.previous) + row * grid.nx + t->columns.begin;
}

KLAB_INLINE void keep_row(const tile *t, const double *from, double *to, bool stream) {
    const size_t count = t->kept_columns.end - t->kept_columns.begin;
    from += t->kept_columns.begin - t->columns.begin;
    to += t->kept_columns.begin;
    if (stream)
        klab_stream_out(to, from, count);
    else
        memcpy(to, from, count * sizeof *to);
}

KLAB_CLONED static void solve_tile(wave_grid grid, wave_pass pass, const tile *t, bool stream) {
    const size_t depth = pass.steps;
    const size_t width = t->columns.end - t->columns.begin;
    for (size_t front = widened(t->kept_rows, depth - 1, grid.ny).begin; front < t->kept_rows.end + depth - 1;
         front++) {
        for (size_t level = 1; level <= klab_min(depth, front + 1); level++) {
            const size_t i = front + 1 - level;
            const span needed = widened(t->kept_rows, depth - level, grid.ny);
            if (i < needed.begin || i >= needed.end)
                continue;
            const ptrdiff_t source = (ptrdiff_t)level - 1;
            const stencil_rows rows = {.previous = level_row(t, grid, pass, source - 1, i),
                                       .above = level_row(t, grid, pass, source, wave_before(i)),
                                       .u = level_row(t, grid, pass, source, i),
                                       .below = level_row(t, grid, pass, source, wave_after(i, grid.ny)),
                                       .width = width};
            update_span(grid, rows, 0, width, ring_row(t, level, i));
            if (level < depth)
                continue;
            keep_row(t, ring_row(t, level, i), pass.new_current + i * grid.nx, stream);
            if (pass.new_previous)
                keep_row(t, rows.u, pass.new_previous + i * grid.nx, stream);
        }
    }
    if (stream)
        klab_stream_fence();
}

static tiling tiling_of(const klab_call *call, wave_grid grid) {
    const size_t depth = (size_t)call->knobs[KNOB_DEPTH];
    const size_t threads = klab_thread_parts(call->device, grid.nx * grid.ny * klab_min(depth, wave_steps_of(call)));
    tiling result = {.across = klab_divide_up(grid.nx, (size_t)call->knobs[KNOB_WIDTH]), .down = 1, .ring_rows = 4};
    /* Enough tiles to share evenly, unless that would leave them mostly halo. */
    while (result.across * result.down % threads != 0 && result.across * result.down < 8 * threads &&
           grid.ny / (result.down + 1) >= depth)
        result.down++;
    while (result.ring_rows < depth + 2)
        result.ring_rows *= 2;
    /* An odd number of cache lines, so that the rows do not compete for the same sets. */
    result.pitch = klab_round_up(klab_divide_up(grid.nx, result.across) + 2 * depth, 16) + 8;
    return result;
}

static size_t ring_values(tiling layout) {
    return 2 * layout.ring_rows * layout.pitch + 8;
}

static span share_of(size_t total, size_t parts, size_t index) {
    return (span){klab_share_start(total, parts, index), klab_share_start(total, parts, index + 1)};
}

static klab_status wavefront_pass(const klab_call *call, wave_grid grid, wave_pass pass) {
    const tiling layout = tiling_of(call, grid);
    const size_t tiles = layout.across * layout.down;
    const bool stream = klab_should_stream(call->device, 2 * grid.nx * grid.ny * sizeof(double));
    double *rings = (double *)((char *)call->scratch + wave_pass_scratch(call, (size_t)call->knobs[KNOB_DEPTH]));
#pragma omp parallel for schedule(static) num_threads(call->device->processors) if (tiles > 1)
    for (size_t index = 0; index < tiles; index++) {
        tile t = {.kept_rows = share_of(grid.ny, layout.down, index / layout.across),
                  .kept_columns = share_of(grid.nx, layout.across, index % layout.across),
                  /* Column 1, where the vector loop starts, falls on a cache line. */
                  .ring = rings + (size_t)omp_get_thread_num() * ring_values(layout) + 7,
                  .ring_rows = layout.ring_rows,
                  .pitch = layout.pitch};
        t.columns = widened(t.kept_columns, pass.steps, grid.nx);
        solve_tile(grid, pass, &t, stream);
    }
    return klab_ok();
}

static klab_status wavefront_run(const klab_call *call) {
    return wave_run_passes(call, (size_t)call->knobs[KNOB_DEPTH], wavefront_pass);
}

static klab_status wavefront_plan(const klab_call *call, klab_plan *plan) {
    const wave_grid grid = wave_grid_of(call);
    const size_t rings = (size_t)call->device->processors * ring_values(tiling_of(call, grid)) * sizeof(double);
    plan->scratch_bytes = klab_sum(wave_pass_scratch(call, (size_t)call->knobs[KNOB_DEPTH]), rings);
    /* Against `rows`, at 2: the bookkeeping of each row pays off from a few steps and a few vectors of width. */
    plan->cost = wave_steps_of(call) >= 3 && grid.nx >= 64 ? 1 : 3;
    return klab_ok();
}

const klab_variant wave_cpu_wavefront = {
    .size = sizeof(klab_variant),
    .name = "wavefront",
    .backend = KLAB_CPU,
    .run = wavefront_run,
    .idea = "many steps a pass: a few rows of each time level stay in cache",
    .knobs = {{"depth", 30, 1, 126, "steps a pass"}, {"width", 512, 8, 65536, "columns that a tile keeps"}},
    .plan = wavefront_plan,
};
