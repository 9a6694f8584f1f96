#include "harness/cases/axes.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/names.h"
#include "base/io/values.h"

static void choices_of(const klab_axis *axis, GPtrArray *choices) {
    if (axis->choices)
        klab_words_split(choices, axis->choices, ',');
}

static klab_status parse_member(const klab_axis *axis, const char *text, int64_t *value) {
    const unsigned bits = 8 * (unsigned)axis->width - axis->is_signed;
    const int64_t max = bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
    return klab_parse_bounded("it", text, axis->is_signed ? -max - 1 : 0, max, value);
}

static klab_status expand_integers(const klab_axis *axis, const char *list, GPtrArray *values) {
    size_t checked = values->len;
    KLAB_TRY(klab_expand_integers(list, values));
    for (int64_t value = 0; checked < values->len; checked++)
        KLAB_TRY(parse_member(axis, klab_word(values, checked), &value));
    return klab_ok();
}

static klab_status expand_reals(const klab_axis *axis, const char *list, GPtrArray *values) {
    size_t checked = values->len;
    KLAB_TRY(klab_expand_reals(list, values));
    for (; checked < values->len && axis->width == sizeof(float); checked++)
        if (isinf(strtof(klab_word(values, checked), NULL)))
            return KLAB_FAIL(KLAB_INVALID, "it is a float, which cannot hold %s", klab_word(values, checked));
    return klab_ok();
}

static klab_status add_named(const klab_axis *axis, const char *item, GPtrArray *values) {
    KLAB_LOCAL_WORDS(choices);
    choices_of(axis, choices);
    if (klab_words_find(choices, item) < 0 && !klab_is_file(item))
        item += strspn(item, " "); /* As in "rk4, euler". */
    if (klab_words_find(choices, item) < 0) {
        if (axis->kind == KLAB_CHOICE)
            return klab_unknown_name("choice", item, choices);
        if (access(item, R_OK) != 0) {
            const bool could_be_generator = errno == ENOENT && !strpbrk(item, "/.");
            return could_be_generator ? klab_unknown_name("file or generator", item, choices)
                                      : klab_status_recode(KLAB_INVALID, klab_file_error("read", item));
        }
        if (!klab_is_file(item))
            return KLAB_FAIL(KLAB_INVALID, "%s is not a regular file", item);
    }
    klab_words_add(values, item);
    return klab_ok();
}

static klab_status expand(const klab_axis *axis, const char *list, GPtrArray *values) {
    if (axis->kind == KLAB_INTEGER)
        return expand_integers(axis, list, values);
    if (axis->kind == KLAB_REAL)
        return expand_reals(axis, list, values);
    if (axis->kind == KLAB_DATA && klab_is_file(list)) /* Its name may have a comma. */
        return add_named(axis, list, values);
    KLAB_LOCAL_WORDS(items);
    klab_words_split(items, list, ',');
    for (size_t i = 0; i < items->len; i++)
        KLAB_TRY(add_named(axis, klab_word(items, i), values));
    return klab_ok();
}

klab_status klab_axis_expand(const klab_axis *axis, const char *list, GPtrArray *values) {
    list = list ? list : axis->values;
    if (!list && axis->choices) {
        g_ptr_array_add(values, g_strndup(axis->choices, strcspn(axis->choices, ",")));
        return klab_ok();
    }
    if (!list)
        return KLAB_FAIL(KLAB_INVALID, "axis %s has no values: give -a %s=VALUES", axis->name, axis->name);
    const klab_status status = expand(axis, list, values);
    return klab_failed(status) ? KLAB_FAIL(status.code, "axis %s: %s", axis->name, status.message) : status;
}

static klab_status is_left_out(const klab_axis *axis, const char *value, klab_params_form form, bool *left_out) {
    *left_out = !value;
    if (*left_out || form == KLAB_PARAMS_FULL || !axis->added_later)
        return klab_ok();
    KLAB_LOCAL_WORDS(defaults);
    KLAB_TRY(klab_axis_expand(axis, NULL, defaults));
    *left_out = klab_words_find(defaults, value) == 0;
    return klab_ok();
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const klab_axis *const *)a)->name, (*(const klab_axis *const *)b)->name);
}

klab_status klab_params_format(const klab_entry *entry, const char *const *values, klab_params_form form,
                               GString *text) {
    const klab_axis *order[KLAB_MAX_AXES] = {0};
    for (size_t i = 0; i < entry->axis_count; i++)
        order[i] = &entry->axes[i];
    if (form != KLAB_PARAMS_FULL)
        qsort(order, entry->axis_count, sizeof(const klab_axis *), by_name);

    const size_t start = text->len;
    for (size_t i = 0; i < entry->axis_count; i++) {
        const char *value = values[order[i] - entry->axes];
        bool left_out = false;
        KLAB_TRY(is_left_out(order[i], value, form, &left_out));
        if (left_out)
            continue;
        g_string_append_printf(text, "%s%s=", text->len > start ? " " : "", order[i]->name);
        klab_text_add_escaped(text,
                              order[i]->kind == KLAB_DATA && form != KLAB_PARAMS_FULL ? klab_base_name(value) : value);
    }
    return klab_ok();
}

/* Members are little-endian, as every host that CUDA supports is. */
static klab_status store(const klab_axis *axis, const char *text, void *member) {
    KLAB_LOCAL_WORDS(choices);
    int64_t integer = 0;
    double real = 0;
    switch (axis->kind) {
    case KLAB_INTEGER:
        KLAB_TRY(parse_member(axis, text, &integer));
        memcpy(member, &integer, axis->width);
        break;
    case KLAB_CHOICE:
        choices_of(axis, choices);
        integer = klab_words_find(choices, text);
        memcpy(member, &integer, axis->width);
        break;
    case KLAB_REAL:
        KLAB_TRY(klab_parse_real(text, &real));
        klab_set(axis->width == sizeof(float) ? KLAB_F32 : KLAB_F64, member, 0, real);
        break;
    case KLAB_DATA:
        memcpy(member, &text, sizeof text);
        break;
    }
    return klab_ok();
}

/* What lies before a problem's struct, so that every callback can find its case. */
typedef struct problem_header {
    void *context;
    max_align_t data[];
} problem_header;

static problem_header *header_of(const void *data) {
    return (problem_header *)((const char *)data - offsetof(problem_header, data));
}

void *klab_context(const void *problem) {
    return header_of(problem)->context;
}

klab_status klab_problem_open(klab_problem *problem, const klab_entry *entry, const char *params) {
    problem_header *header = g_malloc0(sizeof *header + entry->spec.problem_size);
    header->context = entry->spec.context;
    *problem = (klab_problem){.entry = entry, .data = header->data, .values = klab_words_new()};
    if (entry->spec.defaults)
        memcpy(problem->data, entry->spec.defaults, entry->spec.problem_size);
    for (size_t i = 0; i < entry->axis_count; i++) {
        const char *equals = strchr(params, '=');
        if (!equals)
            return KLAB_FAIL(KLAB_INVALID, "axis %s has no value", entry->axes[i].name);
        params = strchrnul(equals, ' ');
        g_ptr_array_add(problem->values, g_strndup(equals + 1, (size_t)(params - equals - 1)));
        klab_unescape(klab_word(problem->values, i));
        KLAB_TRY(store(&entry->axes[i], klab_word(problem->values, i), (char *)problem->data + entry->axes[i].offset));
    }
    return klab_ok();
}

void klab_problem_close(klab_problem *problem) {
    g_free(problem->data ? header_of(problem->data) : NULL);
    g_clear_pointer(&problem->values, g_ptr_array_unref);
    problem->data = NULL;
}

void klab_problem_files(const klab_problem *problem, GPtrArray *files) {
    for (size_t i = 0; i < problem->entry->axis_count; i++) {
        KLAB_LOCAL_WORDS(choices);
        if (problem->entry->axes[i].kind != KLAB_DATA)
            continue;
        choices_of(&problem->entry->axes[i], choices);
        if (klab_words_find(choices, klab_word(problem->values, i)) < 0)
            klab_names_add(files, klab_word(problem->values, i));
    }
}

int64_t klab_axis_integer(const klab_axis *axis, const void *data) {
    const char *member = (const char *)data + axis->offset;
    int64_t whole = 0;
    if (axis->width < sizeof whole)
        return (int64_t)klab_get((axis->is_signed ? KLAB_I8 : KLAB_U8) + __builtin_ctzl(axis->width), member, 0);
    memcpy(&whole, member, sizeof whole);
    return whole;
}

void klab_problem_describe(const klab_problem *problem, GString *text) {
    const char *separator = "";
    for (size_t i = 0; i < problem->entry->axis_count; i++) {
        const klab_axis *axis = &problem->entry->axes[i];
        if (axis->kind != KLAB_INTEGER)
            continue;
        g_string_append_printf(text, "%s%s=%" PRId64, separator, axis->name, klab_axis_integer(axis, problem->data));
        separator = " ";
    }
}
