/* Running the buggy executable on the test's back end. */
#ifndef KLAB_TESTS_CHECKS_RUNS_H
#define KLAB_TESTS_CHECKS_RUNS_H

#include "tests/support/results.h"

/* AddressSanitizer would turn a guard page's signal into an exit status, and print pages about it. */
#define BUGGY(command, ...)                                                                                            \
    "env", "KLAB_CEILINGS=0", "ASAN_OPTIONS=handle_segv=0:exitcode=99", in_build("tests/checks/buggy"), command,       \
        "--quiet", "--backend", klab_backend_name(test_backend()), __VA_ARGS__

static inline const char *cell_of(const klab_table *results, const char *case_name, const char *variant,
                                  const char *column) {
    return klab_table_text(results, row_of(results, case_name, variant, NULL), column);
}

/* Runs the first command that `output` gives for a failed point. */
static inline finished run_again(const char *output) {
    const char *command = strstr(output, in_build("tests/checks/buggy"));
    require(command, "no command in: %s", output);
    return run_program("sh", "-c", test_format("%.*s", (int)strcspn(command, "\n"), command));
}

#endif
