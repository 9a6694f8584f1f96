#include "harness/cases/tolerance.h"

#include <float.h>
#include <glib.h>

#include "base/io/order.h"
#include "harness/cases/elements.h"

enum {
    LEAST_ROW = 64,
    SAMPLE = 4096,
    CONSTANT_SHARE = 16, /* A value that fills this part of the sample is a mask or a padding, and no result. */
    QUARTILE_FACTOR = 8
};

/* Sums in the narrow types are kept in single precision, so only a few roundings separate two right results. */
double klab_default_rtol(klab_type type) {
    const klab_type_facts facts = klab_facts_of(type);
    const int epsilons_log2 = facts.width == 8 ? 12 : facts.width == 4 ? 9 : facts.width == 2 ? 2 : 0;
    return klab_type_is_float(type) ? ldexp(1, epsilons_log2 - facts.fraction_bits) : 0;
}

static double finite_value(klab_type type, const void *values, size_t index) {
    const double value = klab_get(type, values, index);
    return isfinite(value) ? value : 0;
}

/* The upper quartile of the sampled magnitudes that are neither zero nor a constant. Zero if there are none. */
static double upper_quartile(klab_type type, const void *values, size_t count) {
    const size_t taken = klab_min(count, SAMPLE);
    g_autofree double *sample = g_new(double, taken);
    for (size_t i = 0; i < taken; i++)
        sample[i] = fabs(finite_value(type, values, count > SAMPLE ? klab_random(0, i) % count : i));
    klab_sort(sample, taken);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < taken; first = end) {
        const double value = sample[first];
        while (end < taken && sample[end] == value)
            end++;
        if (value == 0 || end - first > klab_max(1, taken / CONSTANT_SHARE))
            continue;
        for (size_t i = first; i < end; i++)
            sample[kept++] = value;
    }
    return kept ? sample[kept * 3 / 4] : 0;
}

/* A row's size is its root mean square plus its standard deviation: values of both signs come of more cancellation than
 * values of one size. Sums are in units of `cap`, and one that overflows only makes its row reach the cap. */
static double largest_row_size(klab_type type, const void *values, size_t count, size_t row, double cap) {
    double largest = 0;
#pragma omp parallel for schedule(static) reduction(max : largest) if (count > SAMPLE * LEAST_ROW)
    for (size_t first = 0; first <= count - row; first += row) {
        double mean = 0;
        double mean_square = 0;
        for (size_t i = first; i < first + row; i++) {
            const double value = finite_value(type, values, i) / cap;
            mean += value / (double)row;
            mean_square += value * value / (double)row;
        }
        largest = fmax(largest, sqrt(mean_square) + sqrt(fmax(0, mean_square - mean * mean)));
    }
    return cap * fmin(1, largest);
}

/* Rows differ in size, as in causal attention, so the largest counts. The quartile keeps a few huge values from
 * letting any error through among the others. Two digits keep a change in the last place from moving the result. */
double klab_scale_of(klab_type type, const void *expected, size_t count, size_t row) {
    for (size_t i = 0; i < count; i++)
        if (isnan(klab_get(type, expected, i)))
            return NAN;
    const double cap = count ? fmin(QUARTILE_FACTOR * upper_quartile(type, expected, count), DBL_MAX) : 0;
    if (cap == 0)
        return 0;
    row = klab_min(klab_round_up(LEAST_ROW, klab_max(row, 1)), count);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.1e", largest_row_size(type, expected, count, row, cap));
    return fmin(g_ascii_strtod(digits, NULL), DBL_MAX);
}

/* Where the exponent is wide, denormals are often flushed. Elsewhere they are everyday values, a step apart. */
klab_tolerance klab_scaled_tolerance(klab_type type, double rtol, double scale) {
    const klab_type_facts facts = klab_facts_of(type);
    const bool may_flush = 8 * (int)facts.width - 1 - facts.fraction_bits >= 8;
    const double underflow = klab_element_value(type, may_flush ? UINT64_C(1) << facts.fraction_bits : 1);
    return rtol > 0 ? (klab_tolerance){KLAB_RELATIVE, rtol, fmax(scale, underflow / rtol)} : (klab_tolerance){0};
}
