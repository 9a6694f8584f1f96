#include "harness/tune/space.h"

#include <inttypes.h>

#include <klab/gbench.h>

#include "harness/cases/layout.h"
#include "harness/results/names.h"
#include "harness/sweep/points.h"
#include "harness/tune/descent.h"
#include "harness/tune/values.h"

typedef struct klab_space_builder {
    klab_space *space;
    const klab_device *device;
    const char *filter;
    klab_scheduled_problem scheduled;
    klab_problem problem;
    GHashTable *seen;   /* Labels, and what plans launch. */
    GHashTable *listed; /* The selected points' names. A knob's preset is often among its values too. */
    GPtrArray *descents;
    size_t most_points; /* At which the descents stop. */
} builder;

void klab_space_free(klab_space *space) {
    klab_schedule_free(&space->points);
    g_free(space->configs);
    g_free(space->candidates);
    if (!space->builder)
        return;
    klab_problem_close(&space->builder->problem);
    g_hash_table_unref(space->builder->seen);
    g_hash_table_unref(space->builder->listed);
    g_ptr_array_unref(space->builder->descents);
    g_free(space->builder);
}

/* With `selection` NULL, just its default point. */
static klab_status add_variant(const builder *b, const klab_variant *variant, const klab_selection *selection) {
    KLAB_SCOPED(klab_selection_free) klab_selection one = klab_selection_new();
    klab_words_add(one.variants, variant->name);
    if (!selection)
        return klab_add_points(&b->space->points, b->scheduled, &one, true);
    one.blocks = selection->blocks;
    if (one.blocks.count == 0 && variant->blocks)
        KLAB_TRY(klab_shapes_parse(variant->blocks, &one.blocks));
    KLAB_TRY(klab_tuning_values(variant, selection, variant->blocks ? one.blocks.count : 1, b->space->can_rebuild,
                                one.knobs));
    klab_descent *descent = klab_descent_new(variant, &one);
    if (!descent)
        return klab_add_points(&b->space->points, b->scheduled, &one, false);
    g_ptr_array_add(b->descents, descent);
    return klab_descent_step(descent, NULL, b->scheduled, &b->space->points);
}

/* Another library is nothing that this one could choose, so a peer takes part only if it is named. */
static bool starts_variant(const klab_point *scheduled, size_t i, const klab_selection *selection) {
    return (i == 0 || scheduled[i].variant != scheduled[i - 1].variant) &&
           (selection->variants->len > 0 || !klab_is_peer(scheduled[i].variant->name));
}

/* First those that could be the default, in order of preference; `*defaults` says how many. */
static klab_status list_points(const builder *b, const klab_point *scheduled, size_t count,
                               const klab_selection *selection, size_t *defaults) {
    const klab_scheduled_problem problem = scheduled->problem;
    for (size_t i = 0; i < problem.entry->variant_count; i++)
        if (klab_is_auto(problem.entry->variants[i].name) && problem.entry->variants[i].backend == problem.backend)
            KLAB_TRY(add_variant(b, &problem.entry->variants[i], NULL));
    for (size_t i = 0; i < count; i++)
        if (starts_variant(scheduled, i, selection))
            KLAB_TRY(add_variant(b, scheduled[i].variant, NULL));
    *defaults = b->space->points.count;
    for (size_t i = 0; i < count; i++)
        if (starts_variant(scheduled, i, selection))
            KLAB_TRY(add_variant(b, scheduled[i].variant, selection));
    return klab_ok();
}

/* Depths of 13 and 14 both cut 48 steps into four passes. But a knob may also reach a kernel as an argument, unseen by
 * the plan, so equal launches at an equal cost only make a candidate wait. */
static void find_lookalike(const builder *b, const klab_plan *plan, klab_candidate *candidate) {
    KLAB_LOCAL_TEXT(key);
    g_string_append_printf(key, "plan %zu %a", candidate->group, plan->cost);
    for (const klab_launch *l = plan->launches; l < plan->launches + plan->launch_count; l++)
        g_string_append_printf(key, " %p %u,%u,%u %u,%u,%u %zu %llu", l->kernel, l->grid.x, l->grid.y, l->grid.z,
                               l->block.x, l->block.y, l->block.z, l->shared_bytes, (unsigned long long)l->count);
    const bool is_new = klab_name_set_add(b->seen, key->str);
    candidate->is_lookalike = !is_new && plan->cost > 0 && plan->launch_count > 0;
}

static void add_label(GString *label, const klab_call *call, const klab_point *point) {
    g_string_append_printf(label, "%s%s%s", point->variant->name, *point->block_text ? " block=" : "",
                           point->block_text);
    for (size_t i = 0; i < klab_variant_knob_count(point->variant); i++)
        if (klab_has_value(point->variant, call->knobs, i))
            g_string_append_printf(label, " %s=%" PRId64, point->variant->knobs[i].name, call->knobs[i]);
}

static bool is_default(const klab_space *space, const klab_point *point, const int64_t *knobs) {
    const klab_config *first = space->configs;
    return first->point.variant == point->variant && strcmp(first->point.block_text, point->block_text) == 0 &&
           memcmp(first->knobs, knobs, sizeof first->knobs) == 0;
}

/* A plan that fails otherwise than by refusing stays in, so that the worker reports it. A point that needs a rebuild
 * has its plan there, and is only held to its constraint here. */
static void add_candidate(const builder *b, const klab_point *point, bool is_selected) {
    klab_space *space = b->space;
    klab_call call = {
        .variant = point->variant, .device = b->device, .problem = b->problem.data, .block = point->block};
    klab_plan plan = {0};
    const klab_status allowed = klab_point_constrain(point, &call);
    const klab_status planned = klab_failed(allowed) || point->macros ? allowed : klab_call_plan(&call, &plan);
    if (planned.code == KLAB_REFUSED) {
        const bool breaks_constraint = klab_failed(allowed) && !klab_failed(klab_call_settle(&call));
        if (is_selected && space->refused + space->constrained == 0)
            space->first_refusal = planned;
        *(breaks_constraint ? &space->constrained : &space->refused) += is_selected;
        return;
    }
    KLAB_LOCAL_TEXT(label);
    add_label(label, &call, point);
    space->has_selected_default |= is_selected && (space->count == 0 || is_default(space, point, call.knobs));
    if (!klab_name_set_add(b->seen, label->str))
        return;
    if (klab_is_auto(point->variant->name) && *plan.chosen) {
        g_string_truncate(label, 0);
        g_string_append_printf(label, "%.*s", (int)sizeof plan.chosen, plan.chosen);
    }

    klab_config *config = &space->configs[space->count];
    klab_candidate *candidate = &space->candidates[space->count++];
    *config = (klab_config){.point = *point, .label = "", .reason = ""};
    memcpy(config->knobs, call.knobs, sizeof config->knobs);
    *candidate =
        (klab_candidate){.group = (size_t)(point->variant - point->problem.entry->variants), .cost = plan.cost};
    klab_schedule_intern(&space->points, label, &config->label);
    find_lookalike(b, &plan, candidate);
}

static void make_room(klab_space *space, size_t more) {
    space->configs = g_renew(klab_config, space->configs, space->count + more);
    space->candidates = g_renew(klab_candidate, space->candidates, space->count + more);
}

/* From the points that were listed from `first` on. */
static klab_status add_selected(const builder *b, size_t first) {
    const klab_schedule *listed = &b->space->points;
    const size_t count = listed->count - first;
    g_autofree const char **names = g_new(const char *, count + 1);
    g_autofree bool *matched = g_new0(bool, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = listed->points[first + i].name;
    if (b->filter)
        KLAB_TRY(klab_gbench_match(b->filter, names, count, matched));
    make_room(b->space, count);
    for (size_t i = 0; i < count; i++)
        if ((!b->filter || matched[i]) && klab_name_set_add(b->listed, names[i]))
            add_candidate(b, &listed->points[first + i], true);
    return klab_ok();
}

klab_status klab_space_build(klab_space *space, const klab_point *scheduled, size_t count,
                             const klab_selection *selection, const klab_device *device) {
    builder *b = space->builder = g_new(builder, 1);
    *b = (builder){.space = space,
                   .device = device,
                   .filter = selection->filter,
                   .scheduled = scheduled->problem,
                   .seen = klab_name_set_new(),
                   .listed = klab_name_set_new(),
                   .descents = g_ptr_array_new_with_free_func((GDestroyNotify)klab_descent_free)};
    klab_layout layout;
    size_t defaults = 0;
    KLAB_TRY(klab_problem_open(&b->problem, scheduled->problem.entry, scheduled->problem.full));
    space->first_refusal = klab_layout_describe(&layout, &b->problem);
    if (klab_failed(space->first_refusal))
        return klab_ok();
    KLAB_TRY(list_points(b, scheduled, count, selection, &defaults));
    b->most_points = space->points.count + KLAB_MOST_CANDIDATES;
    make_room(space, 1);
    for (size_t i = 0; i < defaults && space->count == 0; i++)
        add_candidate(b, &space->points.points[i], false);
    KLAB_TRY(add_selected(b, defaults));
    klab_space_place(space);
    return klab_ok();
}

/* Whether all of the variant's candidates have been screened. If so, `*fastest` is NULL if none has a time. */
static bool is_screened(const klab_space *space, const klab_variant *variant, const klab_config **fastest) {
    double least = INFINITY;
    for (size_t i = space->has_selected_default ? 0 : 1; i < space->count; i++) {
        if (space->configs[i].point.variant != variant)
            continue;
        if (space->candidates[i].stage == KLAB_UNTRIED)
            return false;
        if (klab_candidate_time(&space->candidates[i]) < least) {
            least = klab_candidate_time(&space->candidates[i]);
            *fastest = &space->configs[i];
        }
    }
    return true;
}

klab_status klab_space_extend(klab_space *space) {
    const builder *b = space->builder;
    const size_t known = space->count;
    for (size_t i = 0; i < b->descents->len; i++) {
        klab_descent *descent = b->descents->pdata[i];
        const klab_config *fastest = NULL;
        while (!klab_descent_has_ended(descent) && space->points.count < b->most_points &&
               is_screened(space, descent->variant, &fastest)) {
            const size_t first = space->points.count;
            const size_t before = space->count;
            KLAB_TRY(klab_descent_step(descent, fastest, b->scheduled, &space->points));
            KLAB_TRY(add_selected(b, first));
            descent->idle_steps = space->count > before ? 0 : descent->idle_steps + 1;
        }
    }
    for (size_t i = known; i < space->count; i++)
        space->candidates[i].is_lookalike = false; /* One that waited would hold up its descent. */
    return klab_ok();
}
