/* An occupancy report: a row for each kernel that each point of a schedule plans to launch. */
#ifndef KLAB_HARNESS_SURVEY_H
#define KLAB_HARNESS_SURVEY_H

#include <signal.h>

#include "harness/supervisor/rebuilder.h"

/* Appends the CSV. With `ask_runtime`, the device must be the current GPU. Otherwise none is needed. */
klab_status klab_survey(const klab_schedule *schedule, klab_rebuilder *rebuilder, const klab_device *device,
                        bool ask_runtime, const volatile sig_atomic_t *interrupt, GString *csv);

#endif
