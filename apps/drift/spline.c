/* The spline's terms are B-splines. A step's term is the step less its smooth likeness in B-splines, a sawtooth a few
 * segments wide. That spans the same curves as the plain step, and is nearly independent of the other terms. */
#include "apps/drift/spline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"

enum { ORDER = 3, FITTING_SWEEPS = 40 };

static size_t smooth_terms(const drift_spline *spline) {
    return spline->segments + ORDER - 1;
}

/* The three B-splines that are not zero at that time, by the rule of Cox and de Boor. Returns the first one's index. */
static size_t shapes_at(const drift_spline *spline, double time, double shapes[ORDER]) {
    size_t low = 0;
    for (size_t high = spline->segments; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        if (spline->knots[middle + ORDER - 1] <= time)
            low = middle;
        else
            high = middle;
    }
    const double *knot = spline->knots + low + 1;
    const double along = (time - knot[1]) / (knot[2] - knot[1]);
    shapes[0] = (1 - along) * (knot[2] - time) / (knot[2] - knot[0]);
    shapes[2] = along * (time - knot[1]) / (knot[3] - knot[1]);
    shapes[1] = 1 - shapes[0] - shapes[2];
    return low;
}

/* The first B-spline whose middle lies after the step. */
static size_t first_after(const drift_spline *spline, size_t term) {
    const double time = spline->movie->frames[spline->steps[term - smooth_terms(spline)]].time;
    size_t index = 1;
    while (index + 1 < smooth_terms(spline) && (spline->knots[index + 1] + spline->knots[index + 2]) / 2 < time)
        index++;
    return index;
}

/* The sum of the B-splines from `lowest` to `highest`, or for a step's term that sum taken from the step. */
static double term_at(const drift_spline *spline, size_t term, size_t lowest, size_t frame, double time) {
    const bool is_step = term >= smooth_terms(spline);
    double shapes[ORDER];
    const size_t first = shapes_at(spline, time, shapes);
    double sum = 0;
    for (size_t i = 0; i < ORDER; i++)
        sum += first + i == lowest || (is_step && first + i > lowest) ? shapes[i] : 0;
    return is_step ? (frame >= spline->steps[term - smooth_terms(spline)]) - sum : sum;
}

static size_t slice_from(const drift_pairs *pairs, double time) {
    size_t low = 0;
    for (size_t high = pairs->slice_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (pairs->slices[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static klab_status make_term(drift_spline *spline, size_t index) {
    const size_t lowest = index < smooth_terms(spline) ? index : first_after(spline, index);
    drift_term *term = &spline->terms[index];
    term->first = slice_from(spline->pairs, spline->knots[lowest - (index != lowest)]);
    term->end = slice_from(spline->pairs, spline->knots[lowest + ORDER]);
    term->values = calloc(term->end - term->first + 1, sizeof *term->values);
    if (!term->values)
        return KLAB_OUT_OF_MEMORY;
    for (size_t s = term->first; s < term->end; s++) {
        const drift_slice *slice = &spline->pairs->slices[s];
        term->values[s - term->first] = term_at(spline, index, lowest, slice->first, slice->time);
        term->weight += slice->points * pow(term->values[s - term->first], 2);
    }
    return klab_ok();
}

static void set_knots(drift_spline *spline, const klab_segments *segments) {
    const drift_frame *frames = spline->movie->frames;
    for (size_t i = 0; i < ORDER; i++) {
        spline->knots[i] = frames[0].time - 0.5;
        spline->knots[smooth_terms(spline) + i] = frames[spline->movie->frame_count - 1].time + 0.5;
    }
    for (size_t t = 0; t < segments->count; t++) {
        const drift_frame *first = &frames[segments->at[t].first_frame];
        if (t > 0)
            spline->knots[t + ORDER - 1] = (first[-1].time + first->time) / 2;
        for (const drift_frame *frame = first; frame <= &frames[segments->at[t].last_frame]; frame++)
            spline->middle[t] += frame->time * (double)(frame->end - frame->first) / (double)segments->at[t].points;
    }
}

klab_status drift_spline_open(drift_spline *spline, const drift_movie *movie, const drift_pairs *pairs, klab_cut cut,
                              size_t amount) {
    KLAB_LOCAL_SEGMENTS(segments);
    KLAB_TRY(drift_movie_cut(movie, cut, amount, &segments));
    *spline = (drift_spline){.movie = movie, .pairs = pairs, .segments = segments.count};
    spline->knots = calloc(smooth_terms(spline) + ORDER, sizeof *spline->knots);
    spline->middle = calloc(segments.count, sizeof *spline->middle);
    spline->steps = calloc(pairs->slice_count, sizeof *spline->steps);
    spline->terms = calloc(smooth_terms(spline) + pairs->slice_count, sizeof *spline->terms);
    if (!spline->knots || !spline->middle || !spline->steps || !spline->terms)
        return KLAB_OUT_OF_MEMORY;
    set_knots(spline, &segments);
    spline->term_count = smooth_terms(spline);
    for (size_t s = 1; s < pairs->slice_count; s++)
        if (drift_may_step(&movie->frames[pairs->slices[s].first]))
            spline->steps[spline->term_count++ - smooth_terms(spline)] = pairs->slices[s].first;
    for (size_t index = 0; index < spline->term_count; index++)
        KLAB_TRY(make_term(spline, index));
    return klab_ok();
}

void drift_spline_free(drift_spline *spline) {
    for (size_t index = 0; index < spline->term_count; index++)
        free(spline->terms[index].values);
    free(spline->knots);
    free(spline->middle);
    free(spline->steps);
    free(spline->terms);
    *spline = (drift_spline){0};
}

static void add_term(const drift_term *term, double coefficient, double *values) {
    for (size_t s = term->first; s < term->end; s++)
        values[s] += coefficient * term->values[s - term->first];
}

void drift_spline_values(const drift_spline *spline, const double *coefficients, double *values) {
    memset(values, 0, spline->pairs->slice_count * sizeof *values);
    for (size_t index = 0; index < spline->term_count; index++)
        add_term(&spline->terms[index], coefficients[index], values);
}

void drift_spline_gather(const drift_spline *spline, const double *values, double *sums) {
    for (size_t index = 0; index < spline->term_count; index++) {
        const drift_term *term = &spline->terms[index];
        for (size_t s = term->first; s < term->end; s++)
            sums[index] += values[s] * term->values[s - term->first];
    }
}

/* Each term in turn takes what it can of the misses. The first sweep starts the B-splines at the values under them,
 * and the steps at the values' own, so that a term with few points under it has a sound coefficient too. */
void drift_spline_fit(const drift_spline *spline, double *values, double *coefficients) {
    const drift_pairs *pairs = spline->pairs;
    for (size_t index = 0; index < spline->term_count; index++) {
        const bool is_step = index >= smooth_terms(spline);
        const double time = is_step ? spline->movie->frames[spline->steps[index - smooth_terms(spline)]].time
                                    : (spline->knots[index + 1] + spline->knots[index + 2]) / 2;
        const size_t s = klab_min(slice_from(pairs, time), pairs->slice_count - 1);
        coefficients[index] = values[s] - (is_step ? values[s - 1] : 0);
    }
    for (size_t index = 0; index < spline->term_count; index++)
        add_term(&spline->terms[index], -coefficients[index], values);
    for (int sweep = 0; sweep < FITTING_SWEEPS; sweep++) {
        for (size_t index = 0; index < spline->term_count; index++) {
            const drift_term *term = &spline->terms[index];
            double sum = 0;
            for (size_t s = term->first; s < term->end; s++)
                sum += pairs->slices[s].points * values[s] * term->values[s - term->first];
            const double change = sum / fmax(term->weight, 0.1);
            coefficients[index] += change;
            add_term(term, -change, values);
        }
    }
}

void drift_spline_store(const drift_spline *spline, const double *coefficients, int axis, drift_frame *frames) {
    const size_t count = spline->movie->frame_count;
    for (size_t f = 0; f < count; f++) {
        double shapes[ORDER];
        const double *near = coefficients + shapes_at(spline, frames[f].time, shapes);
        frames[f].drift[axis] = near[0] * shapes[0] + near[1] * shapes[1] + near[2] * shapes[2];
    }
    for (size_t index = smooth_terms(spline); index < spline->term_count; index++) {
        const drift_term *term = &spline->terms[index];
        const drift_slice *slices = spline->pairs->slices;
        const size_t lowest = first_after(spline, index);
        frames[spline->steps[index - smooth_terms(spline)]].step[axis] = coefficients[index];
        const size_t end = slices[klab_min(term->end, spline->pairs->slice_count - 1)].end;
        for (size_t f = slices[term->first - (term->first > 0)].first; f < end; f++)
            frames[f].drift[axis] += coefficients[index] * term_at(spline, index, lowest, f, frames[f].time);
    }
}
