/* Running another program, with no shell in between. */
#ifndef KLAB_IO_PROGRAM_H
#define KLAB_IO_PROGRAM_H

#include "base/io/text.h"

/* Runs arguments[0] from PATH with empty input, and appends its output and its errors to `output`.
 * KLAB_REFUSED if it is not installed; KLAB_FAULT if it fails. `arguments` ends with NULL. */
klab_status klab_program_run(const char *const *arguments, klab_text *output);

#endif
