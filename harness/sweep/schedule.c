#include "harness/sweep/schedule.h"

#include <stdlib.h>
#include <string.h>

#include <klab/gbench.h>

#include "base/io/names.h"
#include "harness/sweep/ceilings.h"
#include "harness/sweep/cross.h"
#include "harness/sweep/points.h"

#define NO_CPU_VARIANT "no chosen variant has .backend = KLAB_CPU, is a c.cpu_variant, or takes arrays on the host"

typedef struct builder {
    klab_schedule *schedule;
    const klab_selection *selection;
    GHashTable *seen; /* From each problem's key to its full parameters. */
    klab_scheduled_problem problem;
    bool one_shape;
} builder;

/* Only a problem that is invalid stops the run. One that is too large for this machine is for the worker to skip. */
static klab_status check_problem(klab_scheduled_problem *scheduled) {
    const char *params = scheduled->params;
    KLAB_SCOPED(klab_problem_close) klab_problem problem = {0};
    klab_layout layout;
    KLAB_TRY(klab_problem_open(&problem, scheduled->entry, scheduled->full));
    const klab_status status = klab_layout_describe(&layout, &problem);
    scheduled->ceilings = klab_failed(status) ? 0 : klab_possible_needs(&layout, scheduled->backend, scheduled->hot);
    return status.code == KLAB_INVALID ? KLAB_FAIL(KLAB_INVALID, "%s%s%s", params, *params ? ": " : "", status.message)
                                       : klab_ok();
}

static klab_status intern_params(builder *b, const char *const *values, klab_params_form form, const char **params) {
    KLAB_LOCAL_TEXT(text);
    KLAB_TRY(klab_params_format(b->problem.entry, values, form, text));
    klab_schedule_intern(b->schedule, text, params);
    return klab_ok();
}

static klab_status add_problem(void *context, const char *const *values, const char *const *series) {
    builder *b = context;
    klab_scheduled_problem *problem = &b->problem;
    KLAB_TRY(intern_params(b, values, KLAB_PARAMS_FULL, &problem->full));
    KLAB_TRY(intern_params(b, values, KLAB_PARAMS_KEY, &problem->params));
    KLAB_TRY(intern_params(b, series, KLAB_PARAMS_KEY, &problem->series));
    const char *earlier = g_hash_table_lookup(b->seen, problem->params);
    if (earlier && strcmp(earlier, problem->full) != 0)
        return KLAB_FAIL(KLAB_INVALID, "two inputs would both be recorded as '%s'; give the files different names",
                         problem->params);
    if (earlier)
        return klab_ok();
    g_hash_table_insert(b->seen, (char *)problem->params, (char *)problem->full);
    KLAB_TRY(check_problem(problem));
    return klab_add_points(b->schedule, *problem, b->selection, b->one_shape);
}

static klab_status add_sweeps(builder *b) {
    const klab_entry *entry = b->problem.entry;
    unsigned suites = b->selection->suites ? b->selection->suites : KLAB_DEFAULT;
    suites |= suites & KLAB_FULL ? KLAB_DEFAULT : 0;
    b->one_shape = suites == KLAB_QUICK;
    if (entry->sweep_count == 0)
        return klab_cross(entry, b->selection->axes, "", add_problem, b);
    for (const klab_sweep *sweep = entry->sweeps; sweep < entry->sweeps + entry->sweep_count; sweep++)
        if (sweep->suites & suites && (!sweep->backend || sweep->backend == b->problem.backend))
            KLAB_TRY(klab_cross(entry, b->selection->axes, sweep->axes, add_problem, b));
    return klab_ok();
}

static bool has_variant(const klab_entry *entry, const klab_selection *selection, klab_backend backend) {
    for (size_t i = 0; i < entry->variant_count; i++)
        if (klab_selects_variant(selection, &entry->variants[i], backend))
            return true;
    return false;
}

static klab_status add_case(klab_schedule *schedule, const klab_entry *entry, const klab_selection *selection,
                            unsigned backends) {
    for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU; backend++) {
        if (!(backends & backend) || !has_variant(entry, selection, backend))
            continue;
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        builder b = {schedule, selection, seen, {.entry = entry, .backend = backend, .hot = selection->hot}, false};
        const klab_status status = add_sweeps(&b);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "%s: %s", entry->spec.name, status.message);
    }
    return klab_ok();
}

/* By default a case runs on the GPU if it can, and on the CPU otherwise. */
static unsigned backends_for(const klab_entry *entry, const klab_selection *selection, bool has_gpu) {
    if (selection->backends)
        return selection->backends;
    return has_gpu && has_variant(entry, selection, KLAB_CUDA) ? KLAB_CUDA : KLAB_CPU;
}

/* Whether `setting`, as in "data=noisy", is for a data axis of the case. */
static bool sets_data(const klab_entry *entry, const char *setting) {
    const int axis = klab_entry_find_axis(entry, setting, strcspn(setting, "="));
    return axis >= 0 && entry->axes[axis].kind == KLAB_DATA;
}

static bool is_given_data(const klab_entry *entry, const klab_selection *selection) {
    for (size_t i = 0; i < selection->axes->len; i++)
        if (sets_data(entry, klab_word(selection->axes, i)))
            return true;
    return false;
}

static klab_status try_with_own_data(const klab_entry *entry, const klab_selection *selection, unsigned backends) {
    KLAB_SCOPED(klab_schedule_free) klab_schedule unused = {0};
    KLAB_LOCAL_WORDS(others);
    for (size_t i = 0; i < selection->axes->len; i++)
        if (!sets_data(entry, klab_word(selection->axes, i)))
            klab_names_add(others, klab_word(selection->axes, i));
    klab_selection without_data = *selection;
    without_data.axes = others;
    return add_case(&unused, entry, &without_data, backends);
}

static bool is_fault_of_the_data(klab_status status, const klab_entry *entry, const klab_selection *selection,
                                 unsigned backends) {
    return status.code == KLAB_INVALID && !strstr(status.message, KLAB_TOO_MANY_POINTS.message) &&
           is_given_data(entry, selection) && !klab_failed(try_with_own_data(entry, selection, backends));
}

/* Cases that read different kinds of data share the axis's name. One that cannot use the given data is left out, as
 * long as another can. */
static klab_status add_cases(klab_schedule *schedule, const klab_catalog *catalog, const klab_selection *selection,
                             const bool *chosen, bool has_gpu) {
    klab_status first_refusal = klab_ok();
    bool data_is_used = false;
    for (size_t i = 0; i < catalog->count; i++) {
        if (!chosen[i])
            continue;
        const klab_entry *entry = &catalog->entries[i];
        const unsigned backends = backends_for(entry, selection, has_gpu);
        const size_t before = schedule->count;
        const klab_status status = add_case(schedule, entry, selection, backends);
        if (!is_fault_of_the_data(status, entry, selection, backends)) {
            KLAB_TRY(status);
            data_is_used = data_is_used || (schedule->count > before && is_given_data(entry, selection));
            continue;
        }
        schedule->count = before;
        first_refusal = klab_failed(first_refusal) ? first_refusal : status;
        g_string_append(schedule->other_data, "Not run, for want of its own kind of data: ");
        klab_text_add_printable(schedule->other_data, status.message);
        g_string_append(schedule->other_data, "\n");
    }
    return data_is_used ? klab_ok() : first_refusal;
}

void klab_schedule_keep(klab_schedule *schedule, const bool *keep) {
    size_t kept = 0;
    for (size_t i = 0; i < schedule->count; i++)
        if (keep[i])
            schedule->points[kept++] = schedule->points[i];
    schedule->count = kept;
}

size_t klab_schedule_problem_end(const klab_schedule *schedule, size_t first) {
    size_t end = first;
    while (end < schedule->count && schedule->points[end].problem.full == schedule->points[first].problem.full)
        end++;
    return end;
}

unsigned klab_schedule_backends(const klab_schedule *schedule) {
    unsigned backends = 0;
    for (size_t i = 0; i < schedule->count; i++)
        backends |= schedule->points[i].problem.backend;
    return backends;
}

/* Drops the points that the filter does not match, and any that was asked for twice. */
static klab_status apply_filter(klab_schedule *schedule, const char *filter) {
    g_autofree const char **names = g_new0(const char *, schedule->count + 1);
    g_autofree bool *keep = g_new0(bool, schedule->count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < schedule->count; i++)
        names[i] = schedule->points[i].name;
    if (filter)
        KLAB_TRY(klab_gbench_match(filter, names, schedule->count, keep));
    for (size_t i = 0; i < schedule->count; i++)
        keep[i] = (keep[i] || !filter) && g_hash_table_add(seen, (char *)names[i]);
    const char *example = names[0];
    klab_schedule_keep(schedule, keep);
    if (schedule->count == 0 && filter)
        return KLAB_FAIL(KLAB_INVALID, "--benchmark_filter='%s' matches no point; their names look like %s", filter,
                         example);
    return klab_ok();
}

static void apply_shard(klab_schedule *schedule, const klab_selection *selection) {
    schedule->dealt = g_new(klab_dealt_point, schedule->count + 1);
    for (size_t first = 0, end = 0, problem = 0; first < schedule->count; first = end, problem++) {
        end = klab_schedule_problem_end(schedule, first);
        for (size_t i = first; i < end; i++)
            schedule->dealt[i] = (klab_dealt_point){schedule->points[i].name, problem % selection->shards};
    }
    schedule->dealt_count = schedule->count;
    schedule->count = 0;
    for (size_t i = 0; i < schedule->dealt_count; i++)
        if (schedule->dealt[i].shard == selection->shard)
            schedule->points[schedule->count++] = schedule->points[i];
}

/* Puts the ceilings, at their own sizes and shapes, in front of the points that are there. */
static klab_status prepend_ceilings(klab_schedule *schedule, const klab_catalog *catalog) {
    KLAB_SCOPED(klab_selection_free) klab_selection standard = klab_selection_new();
    const size_t others = schedule->count;
    for (const klab_entry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (!entry->is_ceiling)
            continue;
        const klab_ceiling ceiling = klab_ceiling_of_case(entry->spec.name);
        standard.hot = ceiling == KLAB_CEILING_LAUNCH; /* The floor must not wait for memory. */
        KLAB_TRY(add_case(schedule, entry, &standard, klab_backends_needing(schedule, ceiling)));
    }
    const size_t ceilings = schedule->count - others;
    g_autofree klab_point *added = g_memdup2(schedule->points + others, ceilings * sizeof *added);
    if (added) {
        memmove(schedule->points + ceilings, schedule->points, others * sizeof *added);
        memcpy(schedule->points, added, ceilings * sizeof *added);
    }
    return klab_ok();
}

static void note_cases_that_need_a_gpu(GString *names, const klab_catalog *catalog, const klab_selection *selection,
                                       const bool *chosen) {
    for (size_t i = 0; i < catalog->count; i++) {
        const klab_entry *entry = &catalog->entries[i];
        if (!chosen[i] || !has_variant(entry, selection, KLAB_CUDA) || has_variant(entry, selection, KLAB_CPU))
            continue;
        g_string_append(names, names->len ? ", " : "");
        klab_text_add_printable(names, entry->spec.name);
    }
}

static klab_status explain_empty(const klab_catalog *catalog, const klab_selection *selection, const bool *chosen,
                                 bool has_gpu) {
    bool any_variant = false;
    for (size_t i = 0; i < catalog->count; i++)
        for (klab_backend backend = KLAB_CUDA; backend <= KLAB_CPU && chosen[i]; backend++)
            any_variant = any_variant || (backends_for(&catalog->entries[i], selection, has_gpu) & backend &&
                                          has_variant(&catalog->entries[i], selection, backend));
    if (any_variant)
        return KLAB_FAIL(KLAB_INVALID, "nothing to run: the chosen cases have no problem in this suite; see --suite");
    if (selection->backends == KLAB_CUDA)
        return KLAB_FAIL(KLAB_INVALID, "nothing to run on the GPU: the chosen variants are all for the CPU");
    return KLAB_FAIL(KLAB_INVALID, "nothing to run on the CPU: " NO_CPU_VARIANT);
}

klab_status klab_schedule_build(klab_schedule *schedule, const klab_catalog *catalog, const klab_selection *selection,
                                bool has_gpu, bool with_ceilings) {
    schedule->needs_gpu = g_string_new(NULL);
    schedule->other_data = g_string_new(NULL);
    g_autofree bool *chosen = g_new0(bool, catalog->count + 1);
    KLAB_TRY(klab_selection_cases(selection, catalog, chosen));
    with_ceilings = klab_drop_ceilings_unless_alone(catalog, chosen) && with_ceilings;
    KLAB_TRY(klab_selection_check_names(selection, catalog, chosen));
    KLAB_TRY(add_cases(schedule, catalog, selection, chosen, has_gpu));
    if (!has_gpu && !selection->backends)
        note_cases_that_need_a_gpu(schedule->needs_gpu, catalog, selection, chosen);
    if (schedule->count == 0 && schedule->needs_gpu->len)
        return KLAB_FAIL(KLAB_INVALID, "cannot run %s without a GPU: " NO_CPU_VARIANT, schedule->needs_gpu->str);
    if (schedule->count == 0)
        return explain_empty(catalog, selection, chosen, has_gpu);
    KLAB_TRY(apply_filter(schedule, selection->filter));
    if (selection->shards)
        apply_shard(schedule, selection);
    return with_ceilings ? prepend_ceilings(schedule, catalog) : klab_ok();
}

void klab_schedule_explain_omissions(const klab_schedule *schedule, GString *text) {
    g_string_append(text, schedule->other_data->str);
    if (schedule->needs_gpu->len)
        g_string_append_printf(text, "Not run, for want of a GPU: %s\n", schedule->needs_gpu->str);
}

void klab_schedule_free(klab_schedule *schedule) {
    free(schedule->points);
    g_free(schedule->dealt);
    klab_text_free(&schedule->needs_gpu);
    klab_text_free(&schedule->other_data);
    g_clear_pointer(&schedule->owned, g_ptr_array_unref);
    *schedule = (klab_schedule){0};
}
