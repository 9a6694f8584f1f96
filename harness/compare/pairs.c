#include "harness/compare/pairs.h"

#include <glib.h>
#include <math.h>

#include "harness/timing/stopping.h"

static const double TRIMMED_SHARE = 0.2, DISTURBED = 1.5;

void klab_moments_add(klab_moments *moments, double value) {
    const double step = value - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (value - moments->mean);
}

double klab_moments_error(klab_moments moments) {
    return sqrt(moments.squares / (moments.count - 1) / moments.count);
}

double klab_typical_change(const double *before, const double *after, size_t pairs) {
    const double usual_before = klab_median(before, pairs);
    const double usual_after = klab_median(after, pairs);
    g_autofree double *ratios = g_new(double, pairs);
    size_t count = 0;
    for (size_t i = 0; i < pairs; i++)
        if (before[i] <= DISTURBED * usual_before && after[i] <= DISTURBED * usual_after)
            ratios[count++] = log(after[i] / before[i]);
    if (count == 0)
        return log(usual_after / usual_before);
    klab_sort(ratios, count);
    const size_t trimmed = (size_t)(TRIMMED_SHARE * (double)count);
    klab_moments kept = {0};
    for (size_t i = trimmed; i < count - trimmed; i++)
        klab_moments_add(&kept, ratios[i]);
    return kept.mean;
}

klab_log_mean klab_log_mean_of(const double *samples, size_t count) {
    klab_moments all = {0};
    for (size_t i = 0; i < count; i++)
        klab_moments_add(&all, samples[i]);
    return (klab_log_mean){log(all.mean), count > 1 ? klab_moments_error(all) / all.mean : 0};
}
