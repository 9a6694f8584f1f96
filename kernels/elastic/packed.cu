/* Twelve iterations a pass, on a copy of the grid that is laid out for the copy engine of sm_90.
 *
 * In `strips`, a warp interrupts its levels for loads, stores and moduli, and a quarter of its work is halo. Here the
 * moduli are worked out once a call, whole rows move as bulk copies, and four warps share a strip twice as wide. The
 * price is a trip through memory at each end of the call, and 88 bytes a cell of scratch. The values are the same.
 *
 * All full passes are one launch, in which a block starts as soon as its neighbours in the pass before allow. A large
 * grid is cut into bands. A middling one would then be much halo, so it is left whole: its passes run down the grid at
 * the same time, each a few dozen rows behind the one before.
 *
 * packed.cuh has the kernel, records.cuh the layout, runners.cuh a warp's work, and tiling.cuh the blocks' order. */
#include <climits>

#include "kernels/common/cost.h"
#include "kernels/common/search.cuh"
#include "kernels/elastic/packed.cuh"

namespace {

enum { KNOB_ROWS, KNOB_BLOCKS, KNOB_PERIOD };

constexpr int MAX_PERIOD = 1 << 30;

/* How a call is cut into blocks. */
struct Layout {
    const klab_device *device;
    elastic_grid grid;
    size_t steps, passes, rows, strips, band_rows, bands, sm_blocks, period;

    Layout(const klab_call *call, size_t band, size_t sm_blocks, size_t period)
        : device(call->device), grid(elastic_grid_of(call)), steps(elastic_steps_of(call)),
          passes(klab_divide_up(steps, DEPTH)), rows(grid.ny + 1), strips(strips_of(grid)),
          band_rows(klab_min(band, rows)), bands(klab_divide_up(rows, band_rows)), sm_blocks(sm_blocks),
          period(period) {}

    Layout(const klab_call *call, const int64_t *knobs)
        : Layout(call, knobs[KNOB_ROWS], knobs[KNOB_BLOCKS], knobs[KNOB_PERIOD]) {}

    /* Ux has a column more than the grid. */
    static size_t strips_of(const elastic_grid &grid) {
        return klab_divide_up(grid.nx + 1, KEPT_GROUPS * GROUP);
    }

    size_t groups() const {
        return strips * KEPT_GROUPS + 2 * MARGIN;
    }

    size_t passes_of(bool is_short) const {
        return is_short ? steps % DEPTH > 0 : steps / DEPTH;
    }

    size_t tiles() const {
        return klab_product(passes, strips * bands);
    }

    /* With no period, a block waits once, for all of its input. */
    size_t period_rounds() const {
        return period ? klab_divide_up(period, UNROLL) : MAX_PERIOD;
    }

    size_t record_bytes() const {
        return klab_product(groups() * rows, sizeof(double2) * (2 * MOTION_HEAD + MODULI_HEAD + 3 * TAIL));
    }

    size_t progress_bytes() const {
        return (1 + tiles()) * sizeof(int);
    }

    PackedGrid packed_in(void *scratch) const {
        const Records<MOTION_HEAD> even = {static_cast<double2 *>(scratch), groups()};
        const size_t pairs = rows * even.row_pairs();
        return {{even, {even.first + pairs, groups()}},
                {even.first + 2 * pairs, groups()},
                int(grid.nx),
                int(grid.ny),
                grid.dt};
    }

    Tiling tiling_in(void *scratch) const {
        return {int(strips), int(bands), int(band_rows), int(rows),
                reinterpret_cast<int *>(static_cast<char *>(scratch) + record_bytes())};
    }

    auto pack() const {
        return make_launch("elastic_pack", elastic_pack, folded_grid(klab_divide_up(groups(), PACK_GROUPS), rows),
                           line_of(PACK_THREADS));
    }

    auto unpack() const {
        const size_t range = elastic_end_row_y(grid) - grid.first_row;
        return make_launch("elastic_unpack", elastic_unpack, folded_grid(klab_divide_up(groups(), PACK_GROUPS), range),
                           line_of(PACK_THREADS));
    }

    /* All the full passes, or the short one after them. Half of an SM's shared memory keeps a second block out. */
    auto launch(bool is_short) const {
        return make_launch("elastic_packed", is_short ? elastic_packed<true> : elastic_packed<false>,
                           line_of(passes_of(is_short) * bands * strips), line_of(THREADS),
                           sm_blocks == 1 ? lone_shared_bytes(device) : sizeof(Shared));
    }

    static size_t lone_shared_bytes(const klab_device *device) {
        return klab_max(sizeof(Shared), device->shared_per_processor / 2);
    }
};

klab_status run(const klab_call *call) {
    const Layout layout(call, call->knobs);
    const PackedGrid packed = layout.packed_in(call->scratch);
    const Tiling tiling = layout.tiling_in(call->scratch);
    const Factors factors = factors_of(layout.grid);
    const klab_elastic_motion from = elastic_motion_of(call, KLAB_ELASTIC_UX);
    KLAB_TRY(klab_fill(KLAB_CUDA, tiling.progress, 0, layout.progress_bytes(), call->stream));
    KLAB_TRY(layout.pack().start(call->stream, layout.grid, factors, elastic_material_of(call), from, packed.motion[0],
                                 packed.motion[1], packed.moduli));
    for (const bool is_short : {false, true})
        if (layout.passes_of(is_short))
            KLAB_TRY(layout.launch(is_short).start(call->stream, packed, factors, tiling, layout.period_rounds(),
                                                   layout.steps % DEPTH));
    return layout.unpack().start(call->stream, layout.grid, packed.motion[layout.passes % 2], from,
                                 elastic_motion_of(call, KLAB_ELASTIC_NEW_UX));
}

klab_status open(klab_call *call) {
    for (const auto kernel : {elastic_packed<false>, elastic_packed<true>})
        KLAB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           int(Layout::lone_shared_bytes(call->device))),
                      "allowing more shared memory");
    return klab_ok();
}

constexpr double BLOCK_START = 1300; /* In clocks. */

/* A block's turn, alone on its SM or beside another. */
double turn_cost(const klab_device *device, size_t sharing) {
    return fmax(sharing == 1 ? 1000 : 1700, sharing * cost_of_fp64(device, 21.0 * LEVELS * GROUP));
}

/* Each pass waits for its neighbours' whole bands, so it takes a block's time even where the SMs are not full. */
double cost_in_bands(const Layout &layout) {
    const size_t turns = klab_round_up(layout.band_rows + DEPTH + TRANSIT, UNROLL), sharing = layout.sm_blocks;
    const double block = turns * turn_cost(layout.device, sharing) + BLOCK_START;
    /* The last band may be short. */
    const double tiles = double(layout.strips) * (layout.rows + layout.bands * (turns - layout.band_rows)) / turns;
    const double waves = tiles / layout.device->processors / sharing;
    const double fewest_waves = sharing == 1 ? 1 : 1.06; /* Of two blocks on an SM, the later one is the slower. */
    return (waves <= fewest_waves ? layout.passes * fewest_waves : layout.passes * waves + 0.3) * block;
}

/* A pass starts `lag` turns after the one before it, or when there are SMs for all its strips. The slower of two
 * blocks on an SM holds up all passes after its own. */
double cost_overlapped(const Layout &layout, size_t passes) {
    if (passes == 0)
        return 0;
    const size_t period = layout.period_rounds() * UNROLL;
    const double turns = layout.rows + TRANSIT, lag = klab_round_up(period + AHEAD + TRANSIT + 1, period) + 2;
    const double places = double(layout.device->processors) * layout.sm_blocks / layout.strips;
    const double at_once = places < 1 ? places : floor(places), last = passes - 1;
    const double last_start = fmax(last * lag, floor(last / at_once) * turns + fmod(last, at_once) * lag);
    const double turn = turn_cost(layout.device, layout.sm_blocks) * (layout.sm_blocks == 1 ? 0.97 : 1.2);
    return (last_start + turns * fmax(1, 1 / places)) * (turn + 800.0 / period) + BLOCK_START;
}

double cost(const Layout &layout) {
    const double bytes = 73.0 * layout.grid.nx * layout.grid.ny + layout.record_bytes();
    const double ends = 3 * COST_LAUNCH + 1.2 * cost_of_bytes(layout.device, bytes, INFINITY);
    if (layout.bands > 1 || !layout.period)
        return ends + cost_in_bands(layout);
    return ends + cost_overlapped(layout, layout.passes_of(false)) + cost_overlapped(layout, layout.passes_of(true));
}

/* The whole grid at a few periods, and bands that give each SM one tile a pass, two tiles, and so on. */
void offer_layouts(const klab_call *call, klab_plan *plan, int blocks) {
    const elastic_grid grid = elastic_grid_of(call);
    const auto consider = [&](size_t band, int period) {
        const int64_t rows = call->knobs[KNOB_ROWS], given = call->knobs[KNOB_PERIOD];
        const int knobs[] = {int(rows ? rows : klab_max(band, DEPTH)), blocks, int(given ? given : period)};
        offer(plan, cost(Layout(call, knobs[0], knobs[1], knobs[2])), {knobs[0], knobs[1], knobs[2]});
    };
    for (size_t sm_tiles = 1; sm_tiles <= 6; sm_tiles++) {
        const size_t bands = klab_max(sm_tiles * call->device->processors / Layout::strips_of(grid), 1);
        const size_t band = klab_divide_up(grid.ny + 1, bands);
        consider(band / UNROLL * UNROLL, 0);
        consider(klab_round_up(band, UNROLL), 0);
    }
    for (const int period : {4, 8, 20})
        consider(grid.ny + 1, period);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    if (running_arch(call->device) < 90)
        return KLAB_FAIL(KLAB_REFUSED, "needs the bulk copies of sm_90");
    if (call->device->arch >= 120 && !BULK_LOADS_NAME_THE_BLOCK)
        return KLAB_FAIL(KLAB_REFUSED, "on this GPU, it needs a build with CUDA 12.8 or later");
    for (const int blocks : knob_values(call, KNOB_BLOCKS))
        offer_layouts(call, plan, blocks);

    const Layout layout(call, plan->knobs);
    if (layout.tiles() >= INT_MAX)
        return KLAB_FAIL(KLAB_REFUSED, "takes fewer than %d tiles in all passes together", INT_MAX);
    for (const bool is_short : {false, true})
        if (layout.passes_of(is_short))
            layout.launch(is_short).record(plan);
    layout.pack().record(plan);
    layout.unpack().record(plan);
    plan->scratch_bytes = klab_sum(layout.record_bytes(), layout.progress_bytes());
    /* A grid that only just fits must still run, so `auto` leaves it to `strips`. */
    if (plan->scratch_bytes > call->device->memory_bytes / 4)
        plan->cost = 0;
    return klab_ok();
}

} // namespace

const klab_variant elastic_step_cuda_packed = {
    .name = "packed",
    .backend = KLAB_CUDA,
    .run = run,
    .idea = "twelve iterations a pass: four warps hand on the rows of a packed grid, which bulk copies move",
    .knobs = {{"rows", 0, DEPTH, INT_MAX, "rows a block"},
              {"blocks", 0, 1, MAX_BLOCKS, "blocks an SM"},
              {"period", 0, 1, MAX_PERIOD, "rows between a block's waits"}},
    .plan = plan,
    .open = open,
    .tuning = "rows=16..4096:x2,24..3072:x2 period=8,20,4096",
};
