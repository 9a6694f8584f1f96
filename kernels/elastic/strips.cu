/* Many iterations a pass, with no stress ever stored: 73 bytes a cell buy `Depth` iterations.
 *
 * A warp owns a strip 64 or 96 columns wide and streams down a band of its rows. As each row of the input arrives,
 * every time level advances by one row, each a row behind the level before it:
 *
 *      level     0   1   2   3  = Depth               |<- Depth ->|<------ kept ------>|<- Depth ->|
 *      row j     *                                     lane 0  lane 1  ...                   lane 31
 *      row j-1   o   *
 *      row j-2       o   *          * is made in this turn.   Neighbours along a row come by shuffle. The strip's ends
 *      row j-3           o   *      o is in registers.        get wrong ones, and the error eats a column a level:
 *                                                             that is the halo, which the next strip computes too.
 *
 * A row's moduli are worked out once, as it arrives, and then serve each level in turn. They wait in a ring in shared
 * memory: in registers they would take 6 a cell and level beside the motion's 8, and all be moved every turn.
 *
 * Warps never wait for each other, so a block is one warp: its shared memory is then small enough for any GPU.
 * level.cuh has the arithmetic, and strip.cuh the loads and stores. */
#include <utility>

#include "kernels/common/cost.h"
#include "kernels/common/overlap.cuh"
#include "kernels/common/passes.cuh"
#include "kernels/common/search.cuh"
#include "kernels/elastic/strip.cuh"

namespace {

enum { KNOB_DEPTH, KNOB_COLUMNS, KNOB_ROWS };

/* A turn outlasts DRAM's latency, so one row in flight while another is in use is enough. */
constexpr int QUEUE_ROWS = 2;

/* Columns a lane. Three waste less on the halo; two leave registers for more levels. */
constexpr int MIN_COLUMNS = 2, MAX_COLUMNS = 3;

/* As many levels as 255 registers hold. */
constexpr int max_depth(int columns) {
    return columns == 2 ? 10 : 6;
}

/* Four doubles a cell for each level; and the material, the addresses and the row in the making. */
constexpr int registers_for(int depth, int columns) {
    return columns * (8 * depth + 36) + 28;
}

constexpr int warps_per_scheduler(int depth, int columns) {
    const int fit = REGISTERS_PER_LANE / registers_for(depth, columns);
    return fit < 2 ? 2 : fit > 4 ? 4 : fit;
}

constexpr int warps_per_sm(int depth, int columns) {
    return SCHEDULERS_PER_SM * warps_per_scheduler(depth, columns);
}

/* The last `Depth` rows' moduli. A lane reads only what it wrote. */
template <int Depth, int Columns>
struct Ring {
    struct Place {
        Row<Columns> direct[WARP], cross[WARP], corner[WARP];
    } places[Depth];

    __device__ void put(int newest, const Moduli<Columns> &moduli) {
        places[newest].direct[threadIdx.x] = moduli.direct;
        places[newest].cross[threadIdx.x] = moduli.cross;
        places[newest].corner[threadIdx.x] = moduli.corner;
    }

    /* What was put `age` turns before the newest. Counted in bytes, its address is a selection plus a constant. */
    __device__ Moduli<Columns> get(int newest, int age) const {
        const unsigned unwrapped = newest * sizeof(Place) + threadIdx.x * sizeof(Row<Columns>);
        const unsigned start = newest < age ? unwrapped + unsigned(sizeof places) : unwrapped;
        const unsigned offset = start - age * unsigned(sizeof(Place));
        const auto *own = reinterpret_cast<const Row<Columns> *>(reinterpret_cast<const char *>(places) + offset);
        return {own[0], own[WARP], own[2 * WARP]};
    }
};

template <int Depth, int Columns>
__global__ void __launch_bounds__(WARP, warps_per_sm(Depth, Columns))
    elastic_strips(elastic_grid grid, Factors factors, elastic_pass pass, int band_rows) {
    __shared__ Slot<Columns> queue[QUEUE_ROWS];
    __shared__ Ring<Depth, Columns> ring;

    /* Neighbouring warps take neighbouring strips, so that the halo which both read comes from DRAM once. */
    const int first_column = int(blockIdx.x * (WARP * Columns - 2 * Depth)) - Depth;
    const Strip<Columns> strip = {pass, int(grid.nx), int(grid.ny), first_column};
    const int first_row = int(klab_min(grid.first_row + folded_block_row() * band_rows, grid.end_row));
    const int end_row = first_row + min(band_rows, int(grid.end_row) - first_row);
    const int first_input = first_row - Depth, end_input = end_row + Depth;

    await_launch_before();
#pragma unroll
    for (int ahead = 0; ahead < QUEUE_ROWS; ahead++) {
        strip.request(queue[unsigned(first_input + ahead) % QUEUE_ROWS], first_input + ahead);
        __pipeline_commit();
    }
    Material<Columns> cells = {}, below = strip.load_material(first_input);
    copy_fixed_faces(grid, pass);
    /* Until its first row arrives, a level works on zeros. Those results are the band's halo. */
    for (int place = 0; place < Depth; place++)
        ring.put(place, {});

    const MovingRows<Columns> moving = strip.moving_rows(grid.dt);
    Motion<Columns> held[Depth] = {};
    int newest = 0;
#pragma unroll 1
    for (int j = first_input; j < end_input; j++) {
        /* The moduli of the row above the one that arrives, and the material for the next turn. */
        newest = newest + 1 < Depth ? newest + 1 : 0;
        ring.put(newest, fold_material(factors, grid.mask_any, cells, below));
        cells = below;
        below = strip.load_material(j + 1);

        /* Row j goes through every level, and row j - Depth comes out into the same slot. */
        Slot<Columns> &slot = queue[unsigned(j) % QUEUE_ROWS];
        __pipeline_wait_prior(QUEUE_ROWS - 1);
        __syncwarp();
        Motion<Columns> row = slot.read();
#pragma unroll
        for (int level = 0; level < Depth; level++)
            row = advance_level(factors, ring.get(newest, level), moving, j - 1 - level, held[level], row);
        slot.write(row);
        __syncwarp();

        /* The slot is emptied, and asked to fill again. */
        if (j - Depth >= first_row)
            strip.store(slot, j - Depth, Depth);
        if (j + QUEUE_ROWS < end_input)
            strip.request(slot, j + QUEUE_ROWS);
        __pipeline_commit();
    }
}

using Kernel = void (*)(elastic_grid, Factors, elastic_pass, int);

template <int Columns, int... Offsets>
Kernel kernel_among(size_t depth, std::integer_sequence<int, Offsets...>) {
    const Kernel kernels[] = {elastic_strips<1 + Offsets, Columns>...};
    return kernels[depth - 1];
}

Kernel kernel_of(size_t depth, size_t columns) {
    return columns == 2 ? kernel_among<2>(depth, std::make_integer_sequence<int, max_depth(2)>())
                        : kernel_among<3>(depth, std::make_integer_sequence<int, max_depth(3)>());
}

/* How a pass of `depth` iterations is cut into warps. */
struct Layout {
    const klab_device *device;
    size_t nx, rows, depth, columns, strips, band_rows;

    Layout(const klab_call *call, const elastic_grid &grid, size_t depth, size_t columns)
        : device(call->device), nx(grid.nx), rows(grid.end_row - grid.first_row), depth(depth), columns(columns),
          strips(klab_divide_up(nx, WARP * columns - 2 * depth)),
          band_rows(call->knobs[KNOB_ROWS] ? klab_min(call->knobs[KNOB_ROWS], rows) : cheapest_band()) {}

    /* Each band repeats 2 x depth rows, so the candidates are the fewest bands that give every SM two warps, four, and
     * so on. A very wide grid takes enough waves for four bands, so that the last is nearly full. Bands of one
     * row are nearly all halo, and pay only on the smallest grids. */
    size_t cheapest_band() const {
        size_t best = rows;
        for (int sm_warps = 2; sm_warps <= warps_per_sm(depth, columns); sm_warps += 2) {
            const size_t resident = size_t(device->processors) * sm_warps;
            const size_t band = klab_divide_up(rows, klab_divide_up(4 * strips, resident) * resident / strips);
            if ((band > 1 || sm_warps == 2) && cost(band) < cost(best))
                best = band;
        }
        return best;
    }

    size_t warps(size_t band) const {
        return strips * klab_divide_up(rows, band);
    }

    /* Beside its arithmetic, a turn has each level's shuffles and moduli, and each column's loads and stores. Levels
     * past the sixth cost more. DRAM is a little slower for many streams than for few. */
    double cost(size_t band) const {
        const size_t registers = REGISTERS_PER_LANE / warps_per_scheduler(depth, columns);
        const sm_load load = load_of_blocks(device, warps(band), 1, registers);
        const double levels = 12.0 * depth + 38.0 * (klab_max(depth, 6) - 6);
        const double turn = load.issue * (cost_of_fp64(device, 21.0 * depth * columns) + levels) +
                            load.shared * 230 * columns + load.stall * 570;
        const double bytes = 73.0 * nx * rows;
        const double traffic = cost_of_bytes(device, bytes, bytes) * (1 + 0.008 * columns / load.stall);
        return 3900 + cost_of_both((band + 2 * depth) * turn, traffic);
    }

    auto launch() const {
        return make_launch("elastic_strips", kernel_of(depth, columns),
                           folded_grid(strips, klab_divide_up(rows, band_rows)), line_of(WARP));
    }
};

klab_status run_pass(const klab_call *call, elastic_grid grid, elastic_pass pass) {
    const Layout layout(call, grid, pass.steps, call->knobs[KNOB_COLUMNS]);
    return start_closely(layout.launch(), call, pass.follows, grid, factors_of(grid), pass, layout.band_rows);
}

klab_status run(const klab_call *call) {
    return elastic_run_passes(call, call->knobs[KNOB_DEPTH], run_pass);
}

klab_status plan(const klab_call *call, klab_plan *plan) {
    const elastic_grid grid = elastic_grid_of(call);
    const size_t steps = elastic_steps_of(call);
    for (const int columns : knob_values(call, KNOB_COLUMNS)) {
        for (const int depth : knob_values(call, KNOB_DEPTH)) {
            if (depth > max_depth(columns) || (elastic_has_range(grid) && size_t(depth) < steps))
                continue;
            const Layout layout(call, grid, pass_steps(steps, depth, 0), columns);
            const double code = 260.0 * layout.depth * columns; /* The first pass fetches it. */
            offer(plan, code + pass_count(steps, depth) * layout.cost(layout.band_rows), {depth, columns});
        }
    }
    if (plan->cost == 0)
        return KLAB_FAIL(KLAB_REFUSED, "takes a depth of up to %d with 3 columns, and a range of rows only in one pass",
                         max_depth(3));

    const size_t depth = plan->knobs[KNOB_DEPTH], columns = plan->knobs[KNOB_COLUMNS];
    record_passes(plan, steps, depth, [&](size_t length) { return Layout(call, grid, length, columns).launch(); });
    plan->scratch_bytes = elastic_pass_scratch(call, depth);
    return klab_ok();
}

} // namespace

const klab_variant elastic_step_cuda_strips = {
    .name = "strips",
    .backend = KLAB_CUDA,
    .run = run,
    .idea = "many iterations a pass: a warp streams down a strip with a row of every time level in registers",
    .knobs = {{"depth", 0, 1, max_depth(MIN_COLUMNS), "iterations a pass"},
              {"columns", 0, MIN_COLUMNS, MAX_COLUMNS, "columns a lane"},
              {"rows", 0, 1, 1 << 30, "rows a warp"}},
    .plan = plan,
    .tuning = "rows=1..512:x2,3..384:x2",
};
