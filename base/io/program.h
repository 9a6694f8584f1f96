/* Running another program, with no shell in between. */
#ifndef KLAB_IO_PROGRAM_H
#define KLAB_IO_PROGRAM_H

#include <signal.h>

#include "base/io/text.h"

/* Runs arguments[0] from PATH with empty input, and appends its output and its errors to `output`.
 * KLAB_REFUSED if it is not installed; KLAB_FAULT if it fails. `arguments` ends with NULL. */
klab_status klab_program_run(const char *const *arguments, GString *output);

typedef struct klab_program {
    const char *const *arguments;
    const char *setting;                    /* "NAME=VALUE" for its environment, or NULL. */
    const volatile sig_atomic_t *interrupt; /* Once this holds a signal, the program gets it too. May be NULL. */
    const char *directory;                  /* To run it in, or NULL. */
} klab_program;

/* The same, but it fails only if the program cannot be run. `*ending` is as from waitpid. */
klab_status klab_program_await(klab_program program, GString *output, int *ending);

/* Only starts it, with its output and its errors going to the open file `output`. The caller waits for `*child`. */
klab_status klab_program_start(klab_program program, int output, pid_t *child);

/* A KLAB_FAULT that quotes what the program printed, on one line, or else says how it ended. It is a
 * KLAB_IO_ERROR if the limit on a file's size ended it. */
klab_status klab_program_failure(const char *program, int ending, const char *printed);

#endif
