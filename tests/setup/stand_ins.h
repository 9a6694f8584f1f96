/* Scripts in ./bin that stand in for a machine's programs. */
#ifndef KLAB_TESTS_STAND_INS_H
#define KLAB_TESTS_STAND_INS_H

#include <string.h>
#include <sys/stat.h>

#include "tests/support/support.h"

static inline void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

/* A program that logs its name and each argument in brackets, and then runs `then`. */
static inline void stand_in(const char *name, const char *then) {
    const char *path = test_format("bin/%s", name);
    assert_ok(klab_make_folder("bin"));
    write_text(path, test_format("#!/bin/sh\n{ printf %s; printf ' [%%s]' \"$@\"; echo; } >>log\n%s\n", name, then));
    assert_int_equal(chmod(path, 0755), 0);
}

#endif
