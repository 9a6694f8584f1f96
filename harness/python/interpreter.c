#include "harness/python/interpreter.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/module/installation.h"

struct klab_python_answer {
    klab_status status;
    json_t *result;
};

static klab_python_server attached;

void klab_python_attach(klab_python_server server) {
    attached = server;
}

bool klab_python_is_attached(void) {
    return attached;
}

void klab_python_reply(klab_python_answer *answer, klab_code code, const char *text) {
    json_error_t error;
    answer->result = code == KLAB_OK ? json_loads(text, JSON_DECODE_ANY, &error) : NULL;
    answer->status = code != KLAB_OK  ? KLAB_FAIL(code, "%s", text)
                     : answer->result ? klab_ok()
                                      : KLAB_FAIL(KLAB_FAULT, "Python's answer cannot be read: %s", error.text);
}

klab_status klab_python_ask(json_t *request, json_t **result) {
    klab_python_answer answer = {.status = KLAB_FAIL(KLAB_FAULT, "Python gave no answer")};
    char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    if (!text)
        return KLAB_OUT_OF_MEMORY;
    const locale_t ours = uselocale(LC_GLOBAL_LOCALE); /* Python takes its files' encoding from it. */
    attached(text, &answer);
    uselocale(ours);
    free(text);
    if (result)
        *result = answer.result;
    else
        json_decref(answer.result);
    return answer.status;
}

klab_status klab_python_command(GPtrArray *words) {
    KLAB_SCOPED(klab_installation_free) klab_installation installation = {0};
    KLAB_TRY(klab_installation_read(&installation));
    if (!installation.python)
        return KLAB_FAIL(KLAB_INVALID, "this klab was installed without its Python package");
    const char *given = getenv("KLAB_PYTHON");
    const char *name = given && *given ? given : "python3";
    char *program = g_find_program_in_path(name);
    if (!program)
        return KLAB_FAIL(KLAB_INVALID, "there is no %s to run Python cases with; KLAB_PYTHON names the interpreter",
                         name);
    g_ptr_array_add(words, program);
    g_ptr_array_add(words, g_build_filename(installation.python, "__main__.py", NULL));
    return klab_ok();
}

klab_status klab_python_become(char *const *argv) {
    KLAB_LOCAL_WORDS(words);
    KLAB_TRY(klab_python_command(words));
    klab_words_add(words, "--host");
    for (; *argv; argv++)
        klab_words_add(words, *argv);
    g_ptr_array_add(words, NULL);
    execv(klab_word(words, 0), (char **)words->pdata);
    return klab_file_error("run", klab_word(words, 0));
}
