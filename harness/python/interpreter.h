/* The Python interpreter that this process runs in, if any, and how libklab calls it. python/klab/_native.py is the
 * other side. Requests and answers are JSON, but for the timed call. */
#ifndef KLAB_HARNESS_PYTHON_INTERPRETER_H
#define KLAB_HARNESS_PYTHON_INTERPRETER_H

#include <stdint.h>

#include "harness/results/json.h"

typedef struct klab_python_answer klab_python_answer;

/* It calls klab_python_reply once before it returns. */
typedef void (*klab_python_server)(const char *request, klab_python_answer *answer);

KLAB_API void klab_python_attach(klab_python_server server);

/* `text` is JSON if `code` is KLAB_OK, and otherwise the reason. */
KLAB_API void klab_python_reply(klab_python_answer *answer, klab_code code, const char *text);

bool klab_python_is_attached(void);

/* Takes `request`. `result` may be NULL. */
klab_status klab_python_ask(json_t *request, json_t **result);

static inline json_t *klab_python_address(const void *pointer) {
    return json_integer((json_int_t)(uintptr_t)pointer);
}

/* The start of a command that runs the package: $KLAB_PYTHON or python3, and the package's __main__.py. */
klab_status klab_python_command(GPtrArray *words);

/* Replaces this process by an interpreter that calls klab_host_main with the same arguments. It returns if it fails. */
klab_status klab_python_become(char *const *argv);

#endif
