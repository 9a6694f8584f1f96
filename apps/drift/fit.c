/* The optimiser sees the same problem whether there are 100 pairs or 1e9. Its value is the cost per overlapping pair,
 * times the number of terms, and its variables are changes of the coefficients in units of sigma. Each is also weighted
 * by the root of its term's share of the points, which evens out the curvature between busy and quiet terms. */
#include "apps/drift/fit.h"

#include <math.h>
#include <stdlib.h>

#include "apps/drift/minimise.h"
#include "base/device/range.h"

/* The pairs say nothing of a curve that is farther from their own than the bound. */
static const double BOUND_IN_SIGMAS = 5;

typedef struct fitter {
    const drift_spline *spline;
    int split;
    double sigma, value_per_cost;
    size_t curve_count, count; /* Halves x dims, and that times the terms. */
    double *curves;
    double *start, *coefficients, *nm_per_unit, *x, *bound; /* The first owns the memory of all. */
    drift_effort *effort;
} fitter;

static void fitter_free(fitter *state) {
    free(state->start);
}

static size_t half_of(int split, size_t quarter) {
    return split != DRIFT_WHOLE && quarter != 0 && quarter != (size_t)split;
}

static double shrink_of(const drift_pairs *pairs, size_t curve) {
    return curve % (size_t)pairs->dims == DRIFT_Z ? pairs->depth : 1;
}

static void set_curves(const fitter *state, const double *x) {
    const drift_spline *spline = state->spline;
    for (size_t i = 0; i < state->count; i++)
        state->coefficients[i] = state->start[i] + x[i] * state->nm_per_unit[i];
    for (size_t c = 0; c < state->curve_count; c++)
        drift_spline_values(spline, state->coefficients + c * spline->term_count,
                            state->curves + c * spline->pairs->slice_count);
}

/* The kernel's rows are axes x quarters. */
static size_t curve_of_row(const fitter *state, size_t row) {
    return half_of(state->split, row % DRIFT_QUARTERS) * (size_t)state->spline->pairs->dims + row / DRIFT_QUARTERS;
}

static klab_status evaluate(void *context, const double *x, double *value, double *gradient) {
    fitter *state = context;
    const drift_pairs *pairs = state->spline->pairs;
    const size_t slices = pairs->slice_count;
    const size_t terms = state->spline->term_count;
    const size_t rows = (size_t)pairs->dims * DRIFT_QUARTERS;
    set_curves(state, x);
    for (size_t row = 0; row < rows; row++) {
        const size_t curve = curve_of_row(state, row);
        const double scale = 1 / shrink_of(pairs, curve);
        for (size_t s = 0; s < slices; s++)
            pairs->correction[row * slices + s] =
                (pairs->slices[s].drift[row / DRIFT_QUARTERS] - state->curves[curve * slices + s]) * scale;
    }
    double cost = 0;
    KLAB_TRY(
        klab_drift_evaluate(pairs->kernel, pairs->correction, 4 * state->sigma * state->sigma, &cost, pairs->gradient));
    if (state->value_per_cost == 0)
        state->value_per_cost = (double)state->count / pairs->dims / fmax(-cost, 1);
    *value = cost * state->value_per_cost;
    for (size_t i = 0; i < state->count; i++)
        gradient[i] = 0;
    for (size_t row = 0; row < rows; row++)
        drift_spline_gather(state->spline, pairs->gradient + row * slices, gradient + curve_of_row(state, row) * terms);
    for (size_t i = 0; i < state->count; i++)
        gradient[i] *= -state->value_per_cost * state->nm_per_unit[i] / shrink_of(pairs, i / terms);

    char doing[96];
    snprintf(doing, sizeof doing, "%zu segments, sigma %.3g nm, evaluation %zu", state->spline->segments, state->sigma,
             ++state->effort->evaluations);
    klab_progress_show(&state->effort->progress, state->effort->stage, doing);
    return klab_ok();
}

klab_status drift_fit(const drift_spline *spline, int split, double sigma, double least_step, double *curves,
                      drift_effort *effort) {
    KLAB_RANGE("minimise");
    const size_t terms = spline->term_count;
    KLAB_SCOPED(fitter_free) fitter state = {spline, split, sigma, .curves = curves, .effort = effort};
    state.curve_count = (size_t)spline->pairs->dims * (split == DRIFT_WHOLE ? 1 : 2);
    state.count = state.curve_count * terms;
    state.start = calloc(state.count, 5 * sizeof(double));
    if (!state.start)
        return KLAB_OUT_OF_MEMORY;
    state.coefficients = state.start + state.count;
    state.nm_per_unit = state.coefficients + state.count;
    state.x = state.nm_per_unit + state.count;
    state.bound = state.x + state.count;
    for (size_t c = 0; c < state.curve_count; c++)
        drift_spline_fit(spline, curves + c * spline->pairs->slice_count, state.start + c * terms);
    const double usual_weight = (double)spline->movie->point_count / (double)terms / 2;
    for (size_t i = 0; i < state.count; i++) {
        const double root = sqrt(fmax(spline->terms[i % terms].weight, 0.1) / usual_weight);
        state.nm_per_unit[i] = sigma * shrink_of(spline->pairs, i / terms) / root;
        state.bound[i] = BOUND_IN_SIGMAS * root;
    }
    minimisation task = {.count = state.count,
                         .x = state.x,
                         .bound = state.bound,
                         .least_step = least_step,
                         .evaluate = evaluate,
                         .context = &state};
    KLAB_TRY(minimise(&task));
    set_curves(&state, state.x);
    return klab_ok();
}
