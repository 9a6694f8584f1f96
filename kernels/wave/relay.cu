/* Many steps a pass, for the largest grids: four warps take a strip 256 columns wide through six steps each, and hand
 * its rows on (strip.cuh).
 *
 * Registers bound a warp's columns times its levels. Spreading the levels over a group buys both: 24 steps a pass where
 * strips.cu has 16, a halo of a fifth where it has a third, and a shuffle for every two cells instead of four for
 * three. The price is a barrier a turn, which an SM's second group hides, and few strips on a small grid. */
#include "kernels/wave/bands.cuh"

namespace {

constexpr int COLUMNS = 8, RUNNERS = 4; /* A runner for each of an SM's schedulers. */
using RelayGroup = WarpGroup<COLUMNS, RUNNERS>;

template <int Levels, Weights Kind>
__global__ void __launch_bounds__(RelayGroup::THREADS, warps_per_scheduler(registers_for(COLUMNS, Levels)))
    wave_relay(wave_grid grid, wave_pass pass, Bands bands) {
    run_band<RelayGroup, Levels, Kind>(grid, pass, bands);
}

struct Relay {
    using Group = RelayGroup;
    static constexpr int MAX_LEVELS = 6; /* What 255 registers hold. */
    static constexpr Weights CHEAPEST = AT_LIMIT;
    static constexpr const char *NAME = "wave_relay";
    static constexpr BandClocks CLOCKS = {500, 5900, 210, 120};

    template <int Levels, Weights Kind>
    static constexpr auto KERNEL = wave_relay<Levels, Kind>;
};

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_line_block(call->block));
    if (call->block.x != RelayGroup::THREADS)
        return KLAB_FAIL(KLAB_REFUSED, "takes blocks of %d threads", RelayGroup::THREADS);
    return plan_in_bands<Relay>(call, plan);
}

} // namespace

const klab_variant wave_cuda_relay = {
    .name = "relay",
    .backend = KLAB_CUDA,
    .run = run_in_bands<Relay>,
    .blocks = "128",
    .idea = "many steps a pass: four warps each take a wide strip through a few steps, and hand its rows on",
    .knobs = {{"depth", 0, 1, RUNNERS *Relay::MAX_LEVELS, "steps a pass"}, {"rows", 0, 1, 1 << 30, "rows a block"}},
    .plan = plan,
    .tuning = "depth=8..24:4 rows=16..2048:x2,24..1536:x2",
};
