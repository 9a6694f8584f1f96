/* The two sides of `klab ab`, as its command line names them: what each is, and the command that runs it. */
#ifndef KLAB_HARNESS_AB_SIDES_H
#define KLAB_HARNESS_AB_SIDES_H

#include "harness/cli/ab/round.h"
#include "harness/results/json.h"

/* Compiles the sides that are source files, and picks the best arrangement that they allow. `directories` may each be
 * NULL. Close the plan even if this fails. */
klab_status klab_sides_open(klab_round_plan *plan, const klab_command_options *options, const char *const *directories,
                            bool is_quiet);
void klab_sides_close(klab_round_plan *plan);

/* Sets a side's command for the next round, and takes `out`. */
void klab_side_prepare(klab_build_side *side, char *out, const GPtrArray *arguments, const GPtrArray *compiler_flags);

/* For the side's KLAB_PAIRING_FILE. */
json_t *klab_side_describe(const klab_round_plan *plan, int side, const char *id);

#endif
