#include "harness/results/import/points.h"

#include <math.h>

klab_imported_point *klab_imported_add(klab_imported *file) {
    klab_imported_point *point = g_new(klab_imported_point, 1);
    *point = (klab_imported_point){.name = g_string_new(NULL),
                                   .timer = "",
                                   .flush = "",
                                   .case_name = g_string_new(NULL),
                                   .variant = g_string_new(NULL),
                                   .block = g_string_new(NULL),
                                   .device = g_string_new(NULL),
                                   .reason = g_string_new(NULL),
                                   .backend = "cpu",
                                   .cache = "cold",
                                   .params = klab_words_new(),
                                   .knobs = klab_words_new(),
                                   .series = klab_words_new(),
                                   .grade = KLAB_UNCHECKED,
                                   .repetitions = g_array_new(false, false, sizeof(double))};
    point->samples = point->time_ns = point->min_ns = point->q1_ns = point->q3_ns = point->items = point->bytes = NAN;
    g_ptr_array_add(file->points, point);
    return point;
}

void klab_imported_point_free(void *pointer) {
    klab_imported_point *point = pointer;
    GString *texts[] = {point->name, point->case_name, point->variant, point->block, point->device, point->reason};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        klab_text_free(&texts[i]);
    g_ptr_array_unref(point->params);
    g_ptr_array_unref(point->knobs);
    g_ptr_array_unref(point->series);
    g_array_unref(point->repetitions);
    g_free(point);
}

void klab_imported_add_pair(GPtrArray *pairs, const char *name, const char *value) {
    KLAB_LOCAL_TEXT(pair);
    klab_text_add_escaped(pair, name);
    g_string_append(pair, "=");
    klab_text_add_escaped(pair, value);
    klab_words_add(pairs, pair->str);
}

void klab_imported_set_deviation(klab_imported_point *point, double relative) {
    static const double DEVIATIONS_TO_QUARTILE = 0.6745;
    point->q1_ns = point->time_ns * exp(-DEVIATIONS_TO_QUARTILE * relative);
    point->q3_ns = point->time_ns * exp(DEVIATIONS_TO_QUARTILE * relative);
}
