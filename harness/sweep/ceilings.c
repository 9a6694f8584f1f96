#include "harness/sweep/ceilings.h"

#include <stdlib.h>

unsigned klab_backends_needing(const klab_schedule *schedule, klab_ceiling ceiling) {
    const char *setting = getenv("KLAB_CEILINGS");
    if (g_strcmp0(setting, "0") == 0)
        return 0;
    const bool wants_all = g_strcmp0(setting, "all") == 0;
    unsigned backends = 0;
    for (const klab_point *point = schedule->points; point < schedule->points + schedule->count; point++)
        if (!point->problem.entry->is_ceiling && (wants_all || point->problem.ceilings >> ceiling & 1))
            backends |= point->problem.backend;
    return backends;
}

bool klab_drop_ceilings_unless_alone(const klab_catalog *catalog, bool *chosen) {
    bool any_other = false;
    for (size_t i = 0; i < catalog->count; i++)
        any_other = any_other || (chosen[i] && !catalog->entries[i].is_ceiling);
    for (size_t i = 0; i < catalog->count && any_other; i++)
        chosen[i] = chosen[i] && !catalog->entries[i].is_ceiling;
    return any_other;
}
