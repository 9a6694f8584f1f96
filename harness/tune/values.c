#include "harness/tune/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"
#include "base/io/values.h"

enum { LONGEST_SPREAD = 16, OPEN_RANGE_FACTOR = 8, OPEN_RANGE_END = 1024 };

typedef struct knob_lists {
    GPtrArray *of[KLAB_MAX_KNOBS];
    bool is_users[KLAB_MAX_KNOBS];
} knob_lists;

static void knob_lists_free(knob_lists *lists) {
    for (size_t i = 0; i < KLAB_MAX_KNOBS; i++)
        g_clear_pointer(&lists->of[i], g_ptr_array_unref);
}

/* Each setting is "name=values". Those of knobs that the user has set are passed over. */
static klab_status read_settings(const klab_variant *variant, const GPtrArray *settings, bool are_users,
                                 knob_lists *lists) {
    for (size_t i = 0; i < settings->len; i++) {
        KLAB_LOCAL_TEXT(name);
        const char *setting = klab_word(settings, i);
        g_string_append_len(name, setting, strcspn(setting, "="));
        const int knob = klab_variant_find_knob(variant, name->str);
        if (!are_users && *setting && (knob < 0 || !setting[name->len]))
            return KLAB_FAIL(KLAB_INVALID, "'%s' is not KNOB=VALUES for one of its knobs", setting);
        if (knob < 0 || (!are_users && lists->is_users[knob]))
            continue;
        lists->is_users[knob] = are_users;
        KLAB_TRY(klab_expand_integers(setting + name->len + 1, lists->of[knob]));
    }
    return klab_ok();
}

static void add_value(GPtrArray *values, int64_t value) {
    g_ptr_array_add(values, g_strdup_printf("%" PRId64, value));
}

/* Keeps `count` values, evenly spaced, with both ends. */
static void thin(GPtrArray *values, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < values->len; i++) {
        if (i == kept * (values->len - 1) / (count - 1)) {
            void *dropped = values->pdata[kept];
            values->pdata[kept++] = values->pdata[i];
            values->pdata[i] = dropped;
        }
    }
    g_ptr_array_set_size(values, (gint)kept);
}

/* Powers of two, and with `halves` also 3, 6, 12 and so on. */
static void add_powers(GPtrArray *values, int64_t low, int64_t high, bool halves) {
    g_ptr_array_set_size(values, 0);
    add_value(values, low);
    for (int shift = 0; shift < 62; shift++) {
        const int64_t steps[] = {INT64_C(1) << shift, shift && halves ? INT64_C(3) << (shift - 1) : 0};
        for (size_t i = 0; i < KLAB_LENGTH(steps); i++)
            if (steps[i] && steps[i] > low && steps[i] < high)
                add_value(values, steps[i]);
    }
    add_value(values, high);
}

static void spread_over_range(const klab_knob *knob, GPtrArray *values) {
    int64_t low = knob->min ? knob->min : 1;
    int64_t high = knob->max;
    if (high == 0 && knob->preset > 0 && low < knob->preset / OPEN_RANGE_FACTOR)
        low = knob->preset / OPEN_RANGE_FACTOR;
    if (high == 0 && (knob->preset > 0 ? __builtin_mul_overflow(knob->preset, OPEN_RANGE_FACTOR, &high)
                                       : __builtin_mul_overflow(low > 0 ? low : 1, OPEN_RANGE_END, &high)))
        high = INT64_MAX;
    if ((double)high - (double)low < LONGEST_SPREAD) {
        for (int64_t step = 0; step <= high - low; step++)
            add_value(values, low + step);
        return;
    }
    add_powers(values, low, high, true);
    if (values->len > LONGEST_SPREAD)
        add_powers(values, low, high, false);
}

static void thin_to_fit(knob_lists *lists, size_t knobs, size_t shapes) {
    for (;;) {
        size_t product = shapes;
        GPtrArray *longest = NULL;
        for (size_t i = 0; i < knobs; i++) {
            product = klab_product(product, lists->of[i]->len + !lists->is_users[i]);
            if (!lists->is_users[i] && (!longest || lists->of[i]->len > longest->len))
                longest = lists->of[i];
        }
        if (product <= KLAB_MOST_CANDIDATES || !longest || longest->len <= 2)
            return;
        thin(longest, longest->len * 3 / 4);
    }
}

static void add_setting(const klab_variant *variant, size_t index, const knob_lists *lists, GPtrArray *settings) {
    const klab_knob *knob = &variant->knobs[index];
    const GPtrArray *values = lists->of[index];
    const bool is_users = lists->is_users[index];
    KLAB_LOCAL_TEXT(setting);
    g_string_append_printf(setting, "%s=", knob->name);
    if (!is_users)
        g_string_append_printf(setting, "%" PRId64 ",", knob->preset);
    for (size_t i = 0; i < values->len; i++)
        if (is_users || index >= klab_first_compiled_knob(variant) || strcmp(klab_word(values, i), "0") != 0)
            g_string_append_printf(setting, "%s,", klab_word(values, i));
    g_ptr_array_add(settings, g_strndup(setting->str, setting->len - 1));
}

static klab_status list_compiled_values(const klab_variant *variant, bool can_rebuild, knob_lists *lists) {
    for (size_t i = 0; i < klab_compiled_knob_count(variant); i++) {
        const klab_compiled_knob *knob = &variant->compiled_knobs[i];
        GPtrArray *values = lists->of[klab_first_compiled_knob(variant) + i];
        if (!can_rebuild) {
            g_ptr_array_set_size(values, 0);
            add_value(values, knob->value);
        }
        const klab_status status = values->len ? klab_ok() : klab_expand_integers(knob->values, values);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "the values of knob %s: %s", knob->name, status.message);
    }
    return klab_ok();
}

klab_status klab_tuning_values(const klab_variant *variant, const klab_selection *selection, size_t shapes,
                               bool can_rebuild, GPtrArray *settings) {
    KLAB_SCOPED(knob_lists_free) knob_lists lists = {0};
    for (size_t i = 0; i < KLAB_MAX_KNOBS; i++)
        lists.of[i] = klab_words_new();
    KLAB_LOCAL_WORDS(own);
    const size_t knobs = klab_variant_knob_count(variant);
    KLAB_TRY(read_settings(variant, selection->knobs, true, &lists));
    klab_words_split(own, variant->tuning ? variant->tuning : "", ' ');
    const klab_status status = read_settings(variant, own, false, &lists);
    if (klab_failed(status))
        return KLAB_FAIL(status.code, "the .tuning of variant %s: %s", variant->name, status.message);
    KLAB_TRY(list_compiled_values(variant, can_rebuild, &lists));
    for (size_t i = 0; i < knobs; i++)
        if (lists.of[i]->len == 0)
            spread_over_range(&variant->knobs[i], lists.of[i]);
    if (knobs <= KLAB_MOST_THINNED_KNOBS)
        thin_to_fit(&lists, knobs, shapes);
    for (size_t i = 0; i < knobs; i++)
        add_setting(variant, i, &lists, settings);
    return klab_ok();
}
