/* A problem's points: its variants, each at its block shapes and knob values. */
#ifndef KLAB_HARNESS_POINTS_H
#define KLAB_HARNESS_POINTS_H

#include "harness/sweep/schedule.h"

bool klab_selects_variant(const klab_selection *selection, const klab_variant *variant, klab_backend backend);

klab_status klab_add_points(klab_schedule *schedule, klab_scheduled_problem problem, const klab_selection *selection,
                            bool one_shape);

/* Gives a call the point's knobs, with all defaults filled in, and asks the variant's constraint. Unlike a plan, that
 * needs no rebuild. */
klab_status klab_point_constrain(const klab_point *point, klab_call *call);

/* A copy that lives as long as the schedule. */
void klab_schedule_intern(klab_schedule *schedule, const GString *text, const char **copy);

#endif
