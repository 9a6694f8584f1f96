#include "harness/worker/setup.h"

#include "harness/check/answer.h"

klab_status klab_build_problem(klab_fixture *fixture, klab_platform *platform, const klab_catalog *catalog,
                               const klab_request *request, klab_fixture_settings settings) {
    settings.seed = request->seed;
    settings.barred_stand_ins = request->barred_stand_ins;
    klab_range_push("input and answer");
    const klab_status status =
        klab_fixture_build(fixture, platform, &catalog->entries[request->entry], request->params, settings);
    klab_range_pop();
    return status;
}

klab_status klab_open_variant(klab_instance *instance, klab_fixture *fixture, const klab_request *request,
                              klab_instance_settings settings) {
    settings.entry = fixture->problem.entry;
    settings.variant = &settings.entry->variants[request->variant];
    settings.block = request->block;
    settings.knobs = request->knobs;
    klab_phase_enter(KLAB_PHASE_VARIANT, "the variant's set-up");
    KLAB_TRY(klab_rebuild_enter(&request->rebuild, &settings.entry, &settings.variant));
    return klab_instance_open(instance, fixture, fixture->inputs, settings);
}
