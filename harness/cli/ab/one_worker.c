/* A round in which this process supervises both sides, and one worker holds both modules. */
#include <unistd.h>

#include "base/io/files.h"
#include "harness/cli/ab/round.h"
#include "harness/cli/ab/side_run.h"
#include "harness/cli/commands.h"
#include "harness/cli/host.h"
#include "harness/cli/outputs.h"
#include "harness/platform/settings.h"

typedef struct hosted_side {
    klab_command_options options;
    klab_catalog catalog;
    klab_invocation invocation;
    klab_run run;
    klab_side_run *side_run;
} hosted_side;

typedef struct hosted_pair {
    hosted_side sides[KLAB_PAIR]; /* In the order of loading. */
    klab_link link;
} hosted_pair;

static void hosted_pair_close(hosted_pair *pair) {
    klab_link_close(&pair->link);
    for (hosted_side *side = pair->sides; side < pair->sides + KLAB_PAIR; side++) {
        g_clear_pointer(&side->side_run, klab_side_run_free);
        klab_run_close(&side->run);
        klab_catalog_free(&side->catalog);
        klab_options_free(&side->options);
    }
}

static klab_status enter(const char *directory) {
    return !directory || chdir(directory) == 0 ? klab_ok() : klab_file_error("enter", directory);
}

static klab_status load(hosted_pair *pair, size_t place, klab_build_side *build, const klab_round_plan *plan) {
    hosted_side *side = &pair->sides[place];
    char *const *argv = (char *const *)build->words->pdata;
    KLAB_TRY(enter(build->directory));
    KLAB_TRY(
        klab_options_parse(&side->options, &klab_run_command.syntax, (int)g_strv_length((char **)argv) - 2, argv + 2));
    /* Loading a module that was linked with -ffast-math can switch that on for the whole process. */
    const klab_device host = {.backend = KLAB_CPU};
    const uint64_t settings = klab_process_settings(&host);
    KLAB_TRY(klab_module_load(&build->module));
    if (klab_process_settings(&host) != settings)
        return KLAB_FAIL(KLAB_REFUSED, KLAB_CHANGES_SETTINGS);
    side->invocation = (klab_invocation){.argv = argv,
                                         .module = &build->module,
                                         .catalog = &side->catalog,
                                         .interrupt = plan->interrupt,
                                         .shared_link = &pair->link,
                                         .module_number = place,
                                         .directory = build->directory};
    return klab_host_catalog(&side->catalog, &build->module);
}

static klab_status open_run(hosted_side *side) {
    KLAB_TRY(enter(side->invocation.directory));
    KLAB_TRY(klab_run_open(&side->run, &side->invocation, &side->options));
    side->side_run = klab_side_run_new(&side->run);
    return klab_ok();
}

static klab_status finish_run(hosted_side *side) {
    KLAB_SCOPED(klab_stored_free) klab_stored stored = {0};
    KLAB_TRY(klab_stored_read(&stored, side->run.folder.path->str));
    return klab_run_write_files(&side->run, &stored, true);
}

klab_status klab_round_in_one_worker(klab_round_plan *plan) {
    KLAB_SCOPED(hosted_pair_close) hosted_pair pair = {0};
    hosted_side *first = &pair.sides[0];
    hosted_side *second = &pair.sides[1];
    KLAB_TRY(load(&pair, 0, &plan->sides[plan->first], plan));
    KLAB_TRY(load(&pair, 1, &plan->sides[1 - plan->first], plan));
    pair.link = klab_link_for(&first->invocation, &first->options);
    pair.link.process.second_ticket = second->invocation.module->ticket;
    KLAB_TRY(open_run(first));
    KLAB_TRY(open_run(second));
    const klab_partner partners[] = {{klab_side_run_ask, first->side_run}, {klab_side_run_ask, second->side_run}};
    KLAB_TRY(klab_pair_runs(partners, (GPtrArray *[]){first->side_run->names, second->side_run->names}, plan->pairing));
    KLAB_TRY(finish_run(first));
    return finish_run(second);
}
