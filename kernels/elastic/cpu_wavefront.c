/* Several elasticity iterations in one trip through memory, on CPU threads and vectors.
 *
 * A tile is the cells to keep and a halo as wide as the pass is long, cut off at the walls. It is solved as a problem
 * of its own: a false wall's error travels a cell an iteration, and so stays in the halo.
 *
 *      iteration   1   2   3
 *      row j + 1                 just loaded, with the mask folded into its moduli
 *      row j       *             An iteration updates a row in place, from that row and the next as the iteration
 *      row j - 1   .   *         before left them, and from the stresses that it found in the row before.
 *      row j - 2   .   .   *     Only these rows are live, in a ring that stays in the core's own cache.
 */
#include "base/device/cpu_tuning.h"
#include "kernels/common/cpu_tiles.h"
#include "kernels/common/knobs.h"
#include "kernels/elastic/cpu_material.h"

enum { KNOB_DEPTH, KNOB_WIDTH };

/* The lines of one row in the ring. With the mask folded in, sxx = DIRECT exx + CROSS eyy, and syy likewise. */
enum { UX, UY, VX, VY, DIRECT, CROSS, CORNER, ROW_LINES };

/* What a ring may take of a core's cache, which is 512 KB or more on the servers of the last ten years. */
enum { RING_BYTES = 384 << 10 };

typedef struct tile {
    span kept_rows, kept_columns, rows, columns;
    size_t width, ring_rows, pitch;
    double *ring;
    bool stream;
} tile;

/* A ring row for each iteration and two more. Each comes with two lines, syy and tauXY, that an iteration carries from
 * row to row; then there are three lines for the stresses of the row in hand. */
static size_t ring_lines(size_t ring_rows) {
    return ring_rows * (ROW_LINES + 2) + 3;
}

KLAB_INLINE double *ring_row(const tile *t, size_t row) {
    return t->ring + row % t->ring_rows * ROW_LINES * t->pitch;
}

KLAB_INLINE double *carried_lines(const tile *t, size_t level) {
    return t->ring + (t->ring_rows * ROW_LINES + 2 * level) * t->pitch;
}

/* Of the corner that follows `cell` in x and in y. */
KLAB_INLINE float folded_corner_modulus(elastic_grid grid, klab_elastic_material material, size_t cell) {
    const int8_t *mask = material.mask;
    const float *g = material.g;
    const size_t below = cell + grid.nx;
    const bool is_solid =
        elastic_corner_is_solid(grid.mask_any, mask[cell], mask[cell + 1], mask[below], mask[below + 1]);
    return zero_unless(is_solid, elastic_corner_modulus(g[cell], g[cell + 1], g[below], g[below + 1]));
}

KLAB_INLINE void fold_row(elastic_grid grid, klab_elastic_material material, const tile *t, size_t j) {
    const size_t first = j * grid.nx + t->columns.begin;
    const size_t width = t->width;
    double *direct = ring_row(t, j) + DIRECT * t->pitch;
    double *cross = ring_row(t, j) + CROSS * t->pitch;
    double *corner = ring_row(t, j) + CORNER * t->pitch;
#pragma omp simd
    for (size_t i = 0; i < width; i++) {
        const double k = zero_unless(material.mask[first + i] != 0, material.k[first + i]);
        const double g = zero_unless(material.mask[first + i] != 0, material.g[first + i]);
        direct[i] = k + g * (4.0 / 3);
        cross[i] = k - g * (2.0 / 3);
    }
    if (j + 1 == t->rows.end)
        return;
#pragma omp simd
    for (size_t i = 0; i < width - 1; i++)
        corner[i] = folded_corner_modulus(grid, material, first + i);
}

/* Past the tile's last cell row there is only Uy. */
KLAB_INLINE void load_row(elastic_grid grid, elastic_pass pass, const tile *t, size_t j) {
    double *row = ring_row(t, j);
    const size_t at = j * grid.nx + t->columns.begin;
    const size_t x_at = j * elastic_x_pitch(grid) + t->columns.begin;
    const size_t bytes = t->width * sizeof *row;
    memcpy(row + UY * t->pitch, pass.from.uy + at, bytes);
    if (j == t->rows.end)
        return;
    memcpy(row + VY * t->pitch, pass.from.vy + at, bytes);
    memcpy(row + UX * t->pitch, pass.from.ux + x_at, bytes + sizeof *row);
    memcpy(row + VX * t->pitch, pass.from.vx + x_at, bytes + sizeof *row);
    fold_row(grid, pass.material, t, j);
}

/* The stresses of row j, and of the corners that follow it. The last corner of a row does not exist, and nor do those
 * after the last row: they are computed from whatever the ring holds, and never used. */
KLAB_INLINE void find_stresses(elastic_grid grid, const tile *t, size_t j, double *sxx, double *syy, double *sxy) {
    const size_t pitch = t->pitch;
    const size_t width = t->width;
    const double *row = ring_row(t, j);
    const double *ux = row + UX * pitch;
    const double *uy = row + UY * pitch;
    const double *next_ux = ring_row(t, j + 1) + UX * pitch;
    const double *next_uy = ring_row(t, j + 1) + UY * pitch;
#pragma omp simd
    for (size_t i = 0; i < width; i++) {
        const double exx = (ux[i + 1] - ux[i]) * grid.inv_dx;
        const double eyy = (next_uy[i] - uy[i]) * grid.inv_dy;
        const double shear = (next_ux[i + 1] - ux[i + 1]) * grid.inv_dy + (next_uy[i + 1] - next_uy[i]) * grid.inv_dx;
        const double direct = row[DIRECT * pitch + i];
        const double cross = row[CROSS * pitch + i];
        sxy[i] = row[CORNER * pitch + i] * shear;
        sxx[i] = direct * exx + cross * eyy;
        syy[i] = cross * exx + direct * eyy;
    }
}

KLAB_INLINE void move_x(elastic_grid grid, size_t width, const double *sxx, const double *sxy, const double *last_sxy,
                        double *u, double *v) {
#pragma omp simd
    for (size_t i = 1; i < width; i++) {
        v[i] = grid.keep_x * v[i] + grid.push_x * (sxx[i] - sxx[i - 1]) + grid.push_y * (sxy[i - 1] - last_sxy[i - 1]);
        u[i] += grid.dt * v[i];
    }
}

KLAB_INLINE void move_y(elastic_grid grid, size_t width, const double *syy, const double *last_syy,
                        const double *last_sxy, double *u, double *v) {
#pragma omp simd
    for (size_t i = 1; i < width - 1; i++) {
        v[i] =
            grid.keep_y * v[i] + grid.push_y * (syy[i] - last_syy[i]) + grid.push_x * (last_sxy[i] - last_sxy[i - 1]);
        u[i] += grid.dt * v[i];
    }
}

KLAB_INLINE void iterate_row(elastic_grid grid, const tile *t, size_t level, size_t j) {
    const size_t pitch = t->pitch;
    double *row = ring_row(t, j);
    double *last_syy = carried_lines(t, level);
    double *last_sxy = last_syy + pitch;
    double *syy = carried_lines(t, t->ring_rows);
    double *sxy = syy + pitch;
    double *sxx = sxy + pitch;
    find_stresses(grid, t, j, sxx, syy, sxy);
    if (j > t->rows.begin && j + 1 < t->rows.end)
        move_x(grid, t->width, sxx, sxy, last_sxy, row + UX * pitch, row + VX * pitch);
    if (j > t->rows.begin)
        move_y(grid, t->width, syy, last_syy, last_sxy, row + UY * pitch, row + VY * pitch);
    memcpy(last_syy, syy, t->width * sizeof *syy);
    memcpy(last_sxy, sxy, t->width * sizeof *sxy);
}

/* The extra column of Ux and Vx goes with the last cell, as the extra row of Uy and Vy does. */
KLAB_INLINE void keep_row(elastic_grid grid, elastic_pass pass, const tile *t, size_t j) {
    const double *row = ring_row(t, j) + (t->kept_columns.begin - t->columns.begin);
    const size_t at = j * grid.nx + t->kept_columns.begin;
    const size_t x_at = j * elastic_x_pitch(grid) + t->kept_columns.begin;
    const size_t count = span_length(t->kept_columns);
    const size_t x_count = count + (t->kept_columns.end == grid.nx);
    klab_copy_out(pass.to.ux + x_at, row + UX * t->pitch, x_count, t->stream);
    klab_copy_out(pass.to.vx + x_at, row + VX * t->pitch, x_count, t->stream);
    klab_copy_out(pass.to.uy + at, row + UY * t->pitch, count, t->stream);
    klab_copy_out(pass.to.vy + at, row + VY * t->pitch, count, t->stream);
    if (j + 1 == grid.ny) {
        memcpy(pass.to.uy + at + grid.nx, pass.from.uy + at + grid.nx, count * sizeof *row);
        memcpy(pass.to.vy + at + grid.nx, pass.from.vy + at + grid.nx, count * sizeof *row);
    }
}

KLAB_CLONED static void solve_tile(elastic_grid grid, elastic_pass pass, const tile *t) {
    /* Unused corners are computed from stale values, and the CPU is slow on those that happen to be denormal. */
    memset(t->ring, 0, ring_lines(t->ring_rows) * t->pitch * sizeof *t->ring);
    load_row(grid, pass, t, t->rows.begin);
    for (size_t front = t->rows.begin; front + 1 < t->kept_rows.end + pass.steps; front++) {
        if (front < t->rows.end)
            load_row(grid, pass, t, front + 1);
        for (size_t level = 0; level < klab_min(pass.steps, front + 1 - t->rows.begin); level++) {
            const size_t j = front - level;
            if (j >= t->rows.end)
                continue;
            iterate_row(grid, t, level, j);
            if (level + 1 == pass.steps && j >= t->kept_rows.begin)
                keep_row(grid, pass, t, j);
        }
    }
    if (t->stream)
        klab_stream_fence();
}

static size_t depth_of(const klab_call *call) {
    return klab_min((size_t)call->knobs[KNOB_DEPTH], elastic_steps_of(call));
}

static tiling tiles_of(const klab_call *call, elastic_grid grid, size_t width) {
    const span rows = {grid.first_row, grid.end_row};
    const size_t updates = klab_product(grid.nx * span_length(rows), ELASTIC_CELL_UPDATES * depth_of(call));
    return tiling_of((span){0, grid.nx}, rows, width, depth_of(call), klab_thread_parts(call->device, updates));
}

/* Room for Ux's extra column, in an odd number of cache lines, so that the lines do not compete for the same sets. */
static size_t ring_pitch(tiling tiles, size_t depth) {
    return klab_round_up(tile_most_columns(tiles, depth), 16) + 8;
}

static size_t ring_values(tiling tiles, size_t depth) {
    return ring_lines(depth + 2) * ring_pitch(tiles, depth) + 8;
}

typedef struct pass_job {
    const klab_call *call;
    elastic_grid grid;
    elastic_pass pass;
    tiling tiles;
} pass_job;

static void solve_share(const void *data, size_t thread) {
    const pass_job *job = data;
    const elastic_grid grid = job->grid;
    const size_t depth = depth_of(job->call);
    double *rings = (double *)((char *)job->call->scratch + elastic_pass_scratch(job->call, depth));
    tile t = {.ring_rows = depth + 2,
              .pitch = ring_pitch(job->tiles, depth),
              /* Column 1, where the updates start, falls on a cache line. */
              .ring = rings + thread * ring_values(job->tiles, depth) + 7,
              .stream = klab_should_stream(job->call->device, 4 * grid.nx * grid.ny * sizeof(double))};
    const span share = tiles_of_thread(job->tiles, thread);
    for (size_t index = share.begin; index < share.end; index++) {
        t.kept_rows = tile_kept_rows(job->tiles, index);
        t.kept_columns = tile_kept_columns(job->tiles, index);
        t.rows = span_widened(t.kept_rows, job->pass.steps, grid.ny);
        t.columns = span_widened(t.kept_columns, job->pass.steps, grid.nx);
        t.width = span_length(t.columns);
        solve_tile(grid, job->pass, &t);
    }
}

static klab_status wavefront_pass(const klab_call *call, elastic_grid grid, elastic_pass pass) {
    const pass_job job = {call, grid, pass, tiles_of(call, grid, (size_t)call->knobs[KNOB_WIDTH])};
    klab_on_threads(job.tiles.threads, solve_share, &job);
    return klab_ok();
}

static klab_status wavefront_run(const klab_call *call) {
    return elastic_run_passes(call, depth_of(call), wavefront_pass);
}

/* A range of rows must be done in one pass. */
static int64_t usual_depth(const klab_call *call, elastic_grid grid) {
    enum { DEEPEST = 16, WIDTH = 256 };
    const size_t updates = klab_product(grid.nx * grid.ny, (size_t)ELASTIC_CELL_UPDATES * FEWEST_TILE_STEPS);
    const size_t threads = elastic_has_range(grid) ? 1 : klab_thread_parts(call->device, updates);
    return depth_for_threads(grid.nx, grid.ny, WIDTH, threads, DEEPEST);
}

static klab_status wavefront_plan(const klab_call *given, klab_plan *plan) {
    const elastic_grid grid = elastic_grid_of(given);
    const klab_call settled = with_knob(given, plan, KNOB_DEPTH, usual_depth(given, grid));
    const klab_call *call = &settled;
    const size_t depth = depth_of(call);
    if (elastic_has_range(grid) && elastic_steps_of(call) > depth)
        return KLAB_FAIL(KLAB_REFUSED, "a range of rows needs a depth of at least its steps");
    if (plan->knobs[KNOB_WIDTH] == 0)
        plan->knobs[KNOB_WIDTH] = (int64_t)klab_max(RING_BYTES / sizeof(double) / ring_lines(depth + 2), 4 * depth);
    const tiling tiles = tiles_of(call, grid, (size_t)plan->knobs[KNOB_WIDTH]);
    const size_t rings = tiles.threads * ring_values(tiles, depth) * sizeof(double);
    plan->scratch_bytes = klab_sum(elastic_pass_scratch(call, depth), rings);
    plan->cost = 1;
    return klab_ok();
}

const klab_variant elastic_step_cpu_wavefront = {
    .name = "wavefront",
    .backend = KLAB_CPU,
    .run = wavefront_run,
    .idea = "several iterations a pass: a few rows stay in cache, and no stress is stored",
    .knobs = {{"depth", 0, 1, 64, "iterations a pass"}, {"width", 0, 8, 65536, "columns that a tile keeps"}},
    .plan = wavefront_plan,
};
