/* Many steps a pass, with a group of one: a warp takes a strip 96 columns wide through every step (strip.cuh).
 *
 * Warps never wait for each other, and so narrow a strip gives every warp one even on a grid of middling size. The
 * price is the halo: at 16 steps, a third of the strip. */
#include "kernels/wave/bands.cuh"

namespace {

constexpr unsigned MAX_THREADS = 128;

/* Columns a lane. With two, a deep strip is half halo. With four, registers run out at 11 levels. */
constexpr int COLUMNS = 3;

template <int Depth, Weights Kind>
__global__ void __launch_bounds__(MAX_THREADS, warps_per_scheduler(registers_for(COLUMNS, Depth)))
    wave_strips(wave_grid grid, wave_pass pass, Bands bands) {
    run_band<WarpGroup<COLUMNS, 1>, Depth, Kind>(grid, pass, bands);
}

struct Strips {
    using Group = WarpGroup<COLUMNS, 1>;
    static constexpr int MAX_LEVELS = 16;       /* What 255 registers hold. */
    static constexpr Weights CHEAPEST = SQUARE; /* Shuffles and memory bound it, not arithmetic. */
    static constexpr const char *NAME = "wave_strips";
    static constexpr BandClocks CLOCKS = {3200, 2100, 140, 190};

    template <int Depth, Weights Kind>
    static constexpr auto KERNEL = wave_strips<Depth, std::min(Kind, CHEAPEST)>;
};

klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    return plan_in_bands<Strips>(call, plan);
}

} // namespace

const klab_variant wave_cuda_strips = {
    .name = "strips",
    .backend = KLAB_CUDA,
    .run = run_in_bands<Strips>,
    .blocks = "128,64,32",
    .idea = "many steps a pass: a warp streams down a strip with two rows of every time level in registers",
    .knobs = {{"depth", 0, 1, Strips::MAX_LEVELS, "steps a pass"}, {"rows", 0, 1, 1 << 30, "rows a warp"}},
    .plan = plan,
    .tuning = "rows=4..1024:x2,6..768:x2",
};
