#include "harness/worker/row.h"

#include <stdio.h>

#include "base/device/planning.h"
#include "harness/check/mismatch.h"

static void note_answer(const klab_fixture *fixture, const klab_variant *variant, klab_outcome *outcome) {
    const klab_case *spec = &fixture->problem.entry->spec;
    if (!fixture->inputs->has_answer) {
        outcome->grade = KLAB_UNCHECKED;
        snprintf(outcome->reason, sizeof outcome->reason, "the case has no reference%s",
                 spec->reference_variant ? " on this back end" : "");
        return;
    }
    snprintf(outcome->checked_by, sizeof outcome->checked_by, "%s",
             fixture->answered_by ? fixture->answered_by->name : "reference");
    if (fixture->answered_by != variant)
        return;
    outcome->flags |= KLAB_FLAG_SELF_CHECKED;
    if (*fixture->stand_in_problem) {
        snprintf(outcome->reason, sizeof outcome->reason,
                 "it gave this problem's answer, having passed the reference at %s", fixture->stand_in_problem);
    } else {
        outcome->missing_checks |= KLAB_MISSING_REFERENCE;
        snprintf(outcome->reason, sizeof outcome->reason, "the case names it as its own reference");
    }
}

void klab_note_problem(const klab_fixture *fixture, const klab_variant *variant, bool hot, klab_outcome *outcome) {
    const klab_work *work = &fixture->layout.work;
    const klab_device *device = &fixture->platform->device;
    klab_traffic traffic = {.cache_bytes = (double)device->cache_bytes, .hot = hot};
    klab_fixture_traffic(fixture, &traffic.read, &traffic.written, &outcome->ratio);
    outcome->has_input = true;
    outcome->input_hash = fixture->inputs->hash;
    outcome->scale = work->scale;
    outcome->items = work->items;
    outcome->bytes = work->bytes > 0 ? work->bytes : traffic.read + traffic.written;
    outcome->flops = work->flops;
    outcome->needs = klab_needs_of(work, device->backend, traffic);
    note_answer(fixture, variant, outcome);
}

/* `chosen` is what `auto` picked, or the knobs that were left to the variant. */
klab_status klab_note_plan(const klab_instance *instance, const klab_request *request, klab_reply *reply) {
    const klab_platform *platform = instance->fixture->platform;
    klab_outcome *outcome = &reply->outcome;
    snprintf(outcome->chosen, sizeof outcome->chosen, "%.*s", (int)sizeof instance->plan.chosen, instance->plan.chosen);
    klab_append_open_knobs(&instance->fixture->problem.entry->variants[request->variant], request->knobs,
                           instance->call.knobs, outcome->chosen, sizeof outcome->chosen);
    if (strlen(outcome->chosen) + 1 == sizeof outcome->chosen)
        return KLAB_FAIL(KLAB_INVALID, "its knobs take over %zu bytes to write down; give them shorter names",
                         sizeof outcome->chosen - 2);
    outcome->setup_ns = instance->setup_ns;
    if (platform->calls->resources && instance->plan.launch_count > 0 && instance->plan.launches[0].kernel)
        platform->calls->resources(platform, &instance->plan.launches[0], &outcome->resources);
    reply->launches = instance->call.variant->plan ? klab_plan_launches(&instance->plan) : 0;
    reply->repeats_kernel = reply->launches > instance->plan.launch_count;
    return klab_ok();
}

klab_status klab_rate_fixture(klab_rated_fixture *rated, klab_instance *instance, const char *prefix) {
    KLAB_LOCAL_TEXT(tolerances);
    klab_add_tolerances(tolerances, instance, prefix);
    if (strcmp(tolerances->str, rated->tolerances->str) == 0)
        return klab_ok();
    g_string_truncate(rated->tolerances, 0);
    KLAB_TRY(klab_strength_of(instance, &rated->strength));
    g_string_append(rated->tolerances, tolerances->str);
    return klab_ok();
}

/* A check that cannot fail is none, unless a shorter run makes up for it. */
klab_status klab_note_strength(const klab_built_problem *problem, klab_outcome *outcome) {
    const klab_rated_fixture *whole = &problem->whole;
    const klab_rated_fixture *shortened = &problem->shortened;
    if (snprintf(outcome->tolerances, sizeof outcome->tolerances, "%s%s%s", whole->tolerances->str,
                 shortened->tolerances->len ? " " : "", shortened->tolerances->str) >= (int)sizeof outcome->tolerances)
        return KLAB_FAIL(KLAB_INVALID,
                         "its tolerances take over %zu bytes to write down; give the outputs shorter names",
                         sizeof outcome->tolerances - 1);
    if (!whole->fixture.inputs->has_answer) {
        outcome->missing_checks |= KLAB_MISSING_ANSWER;
    } else if (!*whole->strength.weakness) {
        outcome->missing_checks |= whole->strength.tells_inputs_apart ? 0 : KLAB_MISSING_INPUTS;
    } else if (shortened->fixture.input_count && !*shortened->strength.weakness) {
        outcome->missing_checks |= KLAB_MISSING_FULL_LENGTH;
    } else {
        outcome->grade = KLAB_UNCHECKED;
        outcome->missing_checks |= KLAB_MISSING_ANSWER;
        outcome->is_too_loose = true;
        snprintf(outcome->reason, sizeof outcome->reason, "%s", whole->strength.weakness);
    }
    return klab_ok();
}
