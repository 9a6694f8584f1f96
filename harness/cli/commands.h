/* The commands. Each prints its own output; klab_main prints a failed status, and exits with 2. */
#ifndef KLAB_HARNESS_COMMANDS_H
#define KLAB_HARNESS_COMMANDS_H

#include "harness/cli/supervisor.h"

klab_status klab_command_list(klab_invocation *invocation, const klab_command_options *options);
klab_status klab_command_check(klab_invocation *invocation, const klab_command_options *options);
klab_status klab_command_run(klab_invocation *invocation, const klab_command_options *options);
klab_status klab_command_report(klab_invocation *invocation, const klab_command_options *options);

#endif
