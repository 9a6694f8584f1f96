#include "harness/compare/allowance.h"

#include <math.h>

static const double STEADY_DRIFT = 0.03, UNSTEADY_DRIFT = 0.05, SHORT_NS = 10000, SHARED_DRIFT = 1;
static const double ONE_SAMPLE_DRIFT = 0.5, ENOUGH_SAMPLES = 6;

static double allowance_of(klab_round round, bool is_gpu, bool is_lone) {
    const bool is_steady = is_gpu && !round.is_throttled && exp(round.time) >= SHORT_NS;
    double allowance = round.is_shared ? SHARED_DRIFT : log1p(is_steady ? STEADY_DRIFT : UNSTEADY_DRIFT);
    if (!is_lone)
        return allowance;
    /* What varies within a run can vary as much between runs. */
    allowance = fmax(allowance, fmax(round.spread / 2, round.repetition_range));
    /* A power cap bites after the first samples, and how hard differs from run to run. */
    allowance = fmax(allowance, round.is_throttled ? round.over_fastest : 0);
    if (round.samples > 0 && round.samples < ENOUGH_SAMPLES)
        allowance = fmax(allowance, ONE_SAMPLE_DRIFT / round.samples);
    return allowance;
}

double klab_drift_allowance(const klab_evidence *point) {
    const bool is_lone = point->counts[KLAB_BASE] == 1 || point->counts[KLAB_NEW] == 1;
    double allowance = 0;
    for (int side = 0; side < KLAB_SIDES; side++)
        for (size_t i = 0; i < point->counts[side]; i++)
            allowance = fmax(allowance, allowance_of(point->rounds[side][i], point->is_gpu, is_lone));
    return allowance;
}
