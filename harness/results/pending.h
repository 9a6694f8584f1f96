/* Two lists in run.json. `pending` has the points that were asked for and have no row: it lets a run that was cut off
 * stay incomplete when it is resumed with another selection. `points` has those that had a row, so that a row which is
 * lost later is missed. Neither has the ceilings. */
#ifndef KLAB_HARNESS_PENDING_H
#define KLAB_HARNESS_PENDING_H

#include "base/io/table.h"
#include "harness/results/json.h"

klab_status klab_pending_add(json_t *manifest, const char *point);

/* Adds the points that another run has or lacks. */
klab_status klab_pending_add_from(json_t *manifest, const json_t *other);

/* Adds the points that have samples. They are the only trace of a lost row in a run that has no `points`. */
klab_status klab_pending_add_sampled(json_t *manifest, const klab_table *samples);

/* Sorts the points of both lists by whether `results` has them, and drops repeats. `pending` goes with its last. */
klab_status klab_pending_update(json_t *manifest, const klab_table *results);

size_t klab_pending_count(const json_t *manifest);
const char *klab_pending_at(const json_t *manifest, size_t index);

/* For a manifest that is kept only as a record. */
void klab_pending_forget_points(json_t *manifest);

#endif
