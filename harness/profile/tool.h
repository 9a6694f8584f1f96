/* Running a profiler, and making sense of how it ended. */
#ifndef KLAB_HARNESS_TOOL_H
#define KLAB_HARNESS_TOOL_H

#include "base/io/table.h"
#include "harness/profile/profiler.h"

/* Whether the arguments have the option, as "--name", "--name=value" or "-n". `letter` may be 0. */
bool klab_has_option(const GPtrArray *arguments, const char *name, char letter);

/* Appends "--name=value", unless `extra` sets that option: both profilers refuse one that is given twice. */
void klab_add_default(GPtrArray *arguments, const GPtrArray *extra, const char *setting, char letter);

/* `words` ends with NULL. */
void klab_add_arguments(GPtrArray *arguments, const char *const *words);

/* Runs the batch's tool with these arguments, in this environment. Its errors go to the file `log`, and so does its
 * output if `out` is NULL. KLAB_FAULT if it fails, with the cause and the remedy as far as the log shows them. */
klab_status klab_tool_run(const klab_batch *batch, const GPtrArray *arguments, char *const *environment,
                          const char *out, const char *log);

/* Runs the tool for the CSV that it prints, whose header begins with `header`. Without one, the table has no rows,
 * unless the tool told of an error. */
klab_status klab_tool_table(const klab_batch *batch, const char *const *arguments, const char *header,
                            klab_table *table);

/* A failure that says `what` happened, then the remedy if the log shows a known cause, or else its last words. */
klab_status klab_tool_failure(const char *what, const char *log);

#endif
