/* The host's side of strip.cuh: how a run is cut into passes, and a pass into groups. `Design` has
 *
 *     Group, MAX_LEVELS, NAME    its WarpGroup, the most steps that one of its warps takes, and the kernel's name
 *     KERNEL<Levels, Weights>    the kernel (levels.cuh), and the CHEAPEST weights that have one of their own
 *     CLOCKS                     its BandClocks */
#ifndef KLAB_WAVE_BANDS_CUH
#define KLAB_WAVE_BANDS_CUH

#include <algorithm>
#include <utility>

#include "kernels/common/cost.h"
#include "kernels/common/passes.cuh"
#include "kernels/common/search.cuh"
#include "kernels/wave/strip.cuh"

enum { KNOB_DEPTH, KNOB_ROWS };

/* What a design costs besides its arithmetic and traffic. */
struct BandClocks {
    double call, pass;
    double turn, stall; /* Of a warp: on the units that it shares, and waiting. */
};

/* Two rows of doubles for each level, and what addresses and the row in the making need. */
constexpr int registers_for(int columns, int levels) {
    return 4 * columns * (levels + 1) + (columns > 3 ? 30 : 48);
}

constexpr int warps_per_scheduler(int registers) {
    const int fit = REGISTERS_PER_LANE / registers;
    return fit < 2 ? 2 : fit > 6 ? 6 : fit;
}

template <typename Design>
class BandedPass {
  public:
    BandedPass(const klab_call *call, wave_grid grid, size_t depth)
        : device(call->device), nx(grid.nx), ny(grid.ny), depth(depth), levels(klab_divide_up(depth, Group::RUNNERS)),
          block_groups(call->block.x / Group::THREADS), strips(klab_divide_up(nx, Group::WIDTH - 2 * depth)),
          weights(std::min(weights_of(grid), Design::CHEAPEST)),
          band_rows(call->knobs[KNOB_ROWS] ? call->knobs[KNOB_ROWS] : cheapest_band()) {}

    auto launch() const {
        return make_launch(Design::NAME, kernel(std::make_integer_sequence<int, Design::MAX_LEVELS>()),
                           line_of(blocks(band_rows)), line_of(block_groups * Group::THREADS),
                           block_groups * Group::SLOTS * sizeof(typename Group::Slot));
    }

    Bands bands() const {
        return {unsigned(strips), int(band_rows)};
    }

    double cost() const {
        return cost(band_rows);
    }

  private:
    using Group = typename Design::Group;

    template <int... Offsets>
    auto kernel(std::integer_sequence<int, Offsets...>) const {
        using Kernel = void (*)(wave_grid, wave_pass, Bands);
        const Kernel kernels[][sizeof...(Offsets)] = {{Design::template KERNEL<1 + Offsets, GENERAL>...},
                                                      {Design::template KERNEL<1 + Offsets, SQUARE>...},
                                                      {Design::template KERNEL<1 + Offsets, AT_LIMIT>...}};
        return kernels[weights][levels - 1];
    }

    /* Each band repeats 2 x depth rows, so the candidates are the fewest bands that fill one wave of groups or two: a
     * second evens out what the first leaves idle. A very wide grid takes enough waves for four bands. */
    size_t band_for(size_t sharing, size_t extra_waves) const {
        const size_t resident = size_t(device->processors) * SCHEDULERS_PER_SM * sharing / Group::RUNNERS;
        const size_t bands = (klab_divide_up(4 * strips, resident) + extra_waves) * resident / strips;
        return klab_divide_up(ny, klab_min(bands, klab_divide_up(ny, depth)));
    }

    /* A deep warp nearly keeps its scheduler busy alone. Where bands are short, their halos cost more than that
     * loses. */
    size_t cheapest_band() const {
        const size_t most = warps_per_scheduler(registers_for(Group::COLUMNS, levels));
        size_t best = band_for(most, 1);
        double least = cost(best);
        for (size_t sharing = most; sharing > 0; sharing--) {
            const size_t band = band_for(sharing, 0);
            if (const double clocks = cost(band); clocks < least) {
                best = band;
                least = clocks;
            }
        }
        return best;
    }

    size_t blocks(size_t band) const {
        return klab_divide_up(strips * klab_divide_up(ny, band), block_groups);
    }

    /* About a third of the halos' reads miss the L2. */
    double cost(size_t band) const {
        constexpr BandClocks clocks = Design::CLOCKS;
        const size_t rows_in = klab_min(band, ny) + 2 * depth;
        const sm_load load =
            load_of_blocks(device, blocks(band), block_groups * Group::RUNNERS, registers_for(Group::COLUMNS, levels));
        const size_t instructions =
            weights == AT_LIMIT ? 4 * levels - levels / 3 : (weights == SQUARE ? 4 : 5) * levels;
        const double arithmetic = cost_of_fp64(device, double(instructions) * Group::COLUMNS);
        const double turn = load.issue * arithmetic + load.shared * clocks.turn + load.stall * clocks.stall;
        const double cells = double(nx) * ny;
        const double halos = double(strips) * Group::WIDTH * klab_divide_up(ny, band) * rows_in - cells;
        const double traffic = cost_of_bytes(device, 32 * cells, 32 * cells) + cost_of_bytes(device, 6 * halos, 0);
        return clocks.pass + cost_of_both((rows_in + Group::RUNNERS) * turn, traffic);
    }

    const klab_device *device;
    size_t nx, ny, depth, levels, block_groups, strips;
    Weights weights;
    size_t band_rows;
};

template <typename Design>
klab_status run_in_bands(const klab_call *call) {
    return wave_run_passes(call, call->knobs[KNOB_DEPTH], [](const klab_call *call, wave_grid grid, wave_pass pass) {
        const BandedPass<Design> banded(call, grid, pass.steps);
        return start_closely(banded.launch(), call, pass.follows, grid, pass, banded.bands());
    });
}

template <typename Design>
klab_status plan_in_bands(const klab_call *call, klab_plan *plan) {
    const size_t steps = wave_steps_of(call);
    const auto pass_of = [&](size_t depth) { return BandedPass<Design>(call, wave_grid_of(call), depth); };
    for (const int depth : knob_values(call, KNOB_DEPTH))
        offer(plan, Design::CLOCKS.call + pass_count(steps, depth) * pass_of(pass_steps(steps, depth, 0)).cost(),
              {depth});

    const size_t depth = plan->knobs[KNOB_DEPTH];
    record_passes(plan, steps, depth, [&](size_t length) { return pass_of(length).launch(); });
    plan->scratch_bytes = wave_pass_scratch(call, depth);
    return klab_ok();
}

#endif
