#include "harness/tune/descent.h"

#include <inttypes.h>

#include "harness/sweep/points.h"
#include "harness/tune/values.h"

/* The shape comes first. */
static size_t count_coordinates(const klab_descent *descent) {
    return 1 + descent->settings->len;
}

/* It stops at SIZE_MAX. */
static size_t count_combinations(const klab_variant *variant, const klab_selection *values) {
    size_t count = variant->blocks ? values->blocks.count : 1;
    for (size_t i = 0; i < values->knobs->len; i++) {
        KLAB_LOCAL_WORDS(list);
        klab_words_split(list, klab_word(values->knobs, i), ',');
        count = klab_product(count, list->len);
    }
    return count;
}

klab_descent *klab_descent_new(const klab_variant *variant, const klab_selection *values) {
    if (values->knobs->len <= KLAB_MOST_THINNED_KNOBS || count_combinations(variant, values) <= KLAB_MOST_CANDIDATES)
        return NULL;
    const klab_descent descent = {
        .variant = variant, .shapes = values->blocks, .settings = g_ptr_array_ref(values->knobs)};
    return g_memdup2(&descent, sizeof descent);
}

void klab_descent_free(klab_descent *descent) {
    g_ptr_array_unref(descent->settings);
    g_free(descent);
}

klab_status klab_descent_step(klab_descent *descent, const klab_config *centre, klab_scheduled_problem problem,
                              klab_schedule *points) {
    const size_t coordinate = descent->steps++ % count_coordinates(descent);
    KLAB_SCOPED(klab_selection_free) klab_selection step = klab_selection_new();
    klab_words_add(step.variants, descent->variant->name);
    step.blocks = descent->shapes;
    if (coordinate != 0 && descent->variant->blocks) {
        step.blocks.count = 1;
        step.blocks.shapes[0] = centre ? centre->point.block : descent->shapes.shapes[0];
    }
    for (size_t i = 0; i < descent->settings->len; i++) {
        const char *setting = klab_word(descent->settings, i);
        if (coordinate == 1 + i)
            klab_words_add(step.knobs, setting);
        else if (!centre)
            g_ptr_array_add(step.knobs, g_strndup(setting, strcspn(setting, ",")));
        else if (klab_has_value(descent->variant, centre->knobs, i))
            g_ptr_array_add(step.knobs,
                            g_strdup_printf("%s=%" PRId64, descent->variant->knobs[i].name, centre->knobs[i]));
    }
    return klab_add_points(points, problem, &step, false);
}

bool klab_descent_has_ended(const klab_descent *descent) {
    return descent->idle_steps >= count_coordinates(descent);
}
