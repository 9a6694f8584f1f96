/* What the tests share: cmocka, back ends, scratch folders, and running a program as a user would. */
#ifndef KLAB_TESTS_SUPPORT_H
#define KLAB_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#include <klab/device.h>

#include "base/device/numbers.h"
#include "base/io/files.h"

/* Fails the test, and does not return. cmocka's own way does not tell the static analyser so. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...) KLAB_PRINTF(3, 4);
#define require(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

void check_status_at(const char *file, int line, klab_status status, klab_code code, const char *words);
#define assert_ok(status) check_status_at(__FILE__, __LINE__, status, KLAB_OK, "")
#define assert_fails(status, code, words) check_status_at(__FILE__, __LINE__, status, code, words)

void check_contains_at(const char *file, int line, const char *text, const char *words);
#define assert_contains(text, words) check_contains_at(__FILE__, __LINE__, text, words)

/* NaN is near nothing. */
void check_near_at(const char *file, int line, const double *got, const double *want, size_t count, double bound);
#define assert_all_near(got, want, count, bound) check_near_at(__FILE__, __LINE__, got, want, count, bound)
#define assert_near(got, want, bound) assert_all_near(&(double){got}, &(double){want}, 1, bound)

/* ---- Back ends ---- */

/* For a test that is registered once for each back end, and gets its name as argv[1]. Without a GPU, the cuda one exits
 * as skipped, or as failed if KLAB_REQUIRE_GPU=1. */
void choose_backend(int argc, char **argv);
klab_backend test_backend(void);
const klab_device *test_device(void);

/* Memory on that back end, which lives until the next `leave_scratch`. `from` may be NULL. */
void *on_backend(const void *from, size_t bytes);

/* Copies from that back end, once the default stream's work is done. */
void fetch(void *to, const void *from, size_t bytes);

/* ---- Files ---- */

/* cmocka fixtures: a new empty working folder for one test. */
int enter_scratch(void **state);
int leave_scratch(void **state);
#define scratch_test(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_scratch)

/* Zeroed host memory. It and the strings below live until the next `leave_scratch`. */
void *test_memory(size_t bytes);
const char *test_format(const char *format, ...) KLAB_PRINTF(1, 2);
const char *in_source(const char *path);
const char *in_build(const char *path);

/* With a zero after the last byte. `bytes` may be NULL. */
const char *read_file(const char *path, size_t *bytes);
void write_file(const char *path, const void *contents, size_t bytes);

/* ---- Programs ---- */

typedef struct finished {
    int status; /* 128 + the signal, if one ended it. */
    const char *out, *err;
    size_t out_bytes;
} finished;

/* `arguments` ends with NULL. `input` is a file for standard input, or NULL. One program runs at a time. */
pid_t start_program(const char *const *arguments, const char *input);
finished finish_program(pid_t child);
#define run_program(...) finish_program(start_program((const char *const[]){__VA_ARGS__, NULL}, NULL))

/* Shows what the program printed if its status is another. */
finished check_exit_at(const char *file, int line, finished program, int status);
#define expect_exit(status, ...) check_exit_at(__FILE__, __LINE__, run_program(__VA_ARGS__), status)

#endif
