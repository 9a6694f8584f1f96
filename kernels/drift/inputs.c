/* Checking what the caller gives. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/drift/drift_internal.h"

/* Within these, a position times drift_stretch is a finite float. */
static const double LARGEST_LENGTH = 1e18, SMALLEST_SCALE = 1e-30, LARGEST_SCALE = 1e30;

klab_status klab_drift_validate(const klab_drift_problem *given) {
    const klab_drift_problem problem = given ? *given : (klab_drift_problem){0};
    if (problem.points == 0 || problem.points > KLAB_DRIFT_MAX_POINTS)
        return KLAB_FAIL(KLAB_INVALID, "points must be 1 to %d, not %zu", KLAB_DRIFT_MAX_POINTS, problem.points);
    if (problem.segments == 0 || problem.segments > KLAB_DRIFT_MAX_SEGMENTS)
        return KLAB_FAIL(KLAB_INVALID, "segments must be 1 to %d, not %zu", KLAB_DRIFT_MAX_SEGMENTS, problem.segments);
    if (drift_dims(&problem) != 2 && drift_dims(&problem) != 3)
        return KLAB_FAIL(KLAB_INVALID, "dims must be 2 or 3, not %d", problem.dims);
    if (problem.radius != 0 && !(problem.radius >= 1 / LARGEST_LENGTH && problem.radius <= LARGEST_LENGTH))
        return KLAB_FAIL(KLAB_INVALID, "the radius must be %g to %g, not %g", 1 / LARGEST_LENGTH, LARGEST_LENGTH,
                         problem.radius);
    if (problem.radius != 0 && problem.pairs != 0)
        return KLAB_FAIL(KLAB_INVALID, "give a pair list or a radius, not both");
    return problem.scale != 0 ? drift_check_scale(problem.scale) : klab_ok();
}

klab_status drift_check_scale(double scale) {
    if (!(scale >= SMALLEST_SCALE && scale <= LARGEST_SCALE))
        return KLAB_FAIL(KLAB_INVALID, "the scale must be positive, %g to %g, not %g", SMALLEST_SCALE, LARGEST_SCALE,
                         scale);
    return klab_ok();
}

klab_status drift_check_correction(const klab_drift_problem *problem, const double *correction) {
    for (size_t i = 0; i < drift_unknowns(problem); i++)
        if (!(fabs(correction[i]) <= LARGEST_LENGTH))
            return KLAB_FAIL(KLAB_INVALID, "the %c correction of segment %zu is %g", "xyz"[i / problem->segments],
                             i % problem->segments, correction[i]);
    return klab_ok();
}

klab_status drift_points_bound(const klab_drift_problem *problem, const float *coordinates, drift_points *points) {
    for (int axis = 0; axis < drift_dims(problem); axis++) {
        const float *values = coordinates + (size_t)axis * problem->points;
        float low = values[0];
        float high = values[0];
        for (size_t i = 0; i < problem->points; i++) {
            if (!(fabsf(values[i]) <= LARGEST_LENGTH))
                return KLAB_FAIL(KLAB_INVALID, "the %c coordinate of point %zu is %g", "xyz"[axis], i, values[i]);
            low = values[i] < low ? values[i] : low;
            high = values[i] > high ? values[i] : high;
        }
        points->low[axis] = low;
        points->high[axis] = high;
    }
    return klab_ok();
}

klab_status drift_points_read(const klab_call *call, drift_points *points) {
    const klab_drift_problem *problem = call->problem;
    const klab_backend backend = call->device->backend;
    const size_t coordinate_bytes = (size_t)drift_dims(problem) * problem->points * sizeof(float);
    const size_t segment_bytes = problem->points * sizeof(uint32_t);
    *points = (drift_points){.coordinates = malloc(coordinate_bytes), .segment_of = malloc(segment_bytes)};
    if (!points->coordinates || !points->segment_of)
        return KLAB_FAIL(KLAB_NO_MEMORY, "out of host memory for %zu points", problem->points);
    KLAB_TRY(
        klab_copy(backend, points->coordinates, call->buffers[KLAB_DRIFT_COORDINATES], coordinate_bytes, call->stream));
    KLAB_TRY(klab_copy(backend, points->segment_of, call->buffers[KLAB_DRIFT_SEGMENT_OF], segment_bytes, call->stream));
    KLAB_TRY(klab_stream_wait(backend, call->stream));
    for (size_t i = 0; i < problem->points; i++)
        if (points->segment_of[i] >= problem->segments)
            return KLAB_FAIL(KLAB_INVALID, "point %zu is in segment %" PRIu32 ", and the segments are 0 to %zu", i,
                             points->segment_of[i], problem->segments - 1);
    return drift_points_bound(problem, points->coordinates, points);
}

void drift_points_free(drift_points *points) {
    free(points->coordinates);
    free(points->segment_of);
    *points = (drift_points){0};
}

klab_status drift_bad_pair(const klab_drift_problem *problem, uint64_t pair) {
    return KLAB_FAIL(KLAB_INVALID, "pair %" PRIu64 " names a point that is not there: the points are 0 to %zu", pair,
                     problem->points - 1);
}

klab_status drift_check_pairs(const klab_drift_problem *problem, const uint32_t *pair_list) {
    for (size_t i = 0; i < 2 * problem->pairs; i++)
        if (pair_list[i] >= problem->points)
            return drift_bad_pair(problem, i / 2);
    return klab_ok();
}

klab_status drift_state_open(klab_call *call, size_t bytes, klab_call_function build) {
    const klab_drift_problem *problem = call->problem;
    uint64_t *links = calloc(problem->segments, sizeof *links);
    drift_pair_counts *pair_counts = call->state = links ? calloc(1, bytes) : NULL;
    if (!pair_counts) {
        free(links);
        return KLAB_FAIL(KLAB_NO_MEMORY, "out of host memory");
    }
    *pair_counts = (drift_pair_counts){.pairs = problem->pairs, .links = links};
    const klab_status status = build(call);
    if (klab_failed(status)) {
        call->variant->close(call);
        call->state = NULL;
    }
    return status;
}
