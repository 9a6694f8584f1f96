#include "harness/profile/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/files.h"

enum { POLL_MICROSECONDS = 5000, QUOTED_LINES = 2, QUOTED_BYTES = 130 };

static const struct {
    const char *sign, *remedy;
} KNOWN_CAUSES[] = {
    {"ERR_NVGPUCTRPERM",
     "the driver refuses its counters to this user (ERR_NVGPUCTRPERM). Run as root, in a container with "
     "--cap-add=SYS_ADMIN, or have the nvidia module loaded with NVreg_RestrictProfilingToAdminUsers=0; "
     "--tool nsys needs no counters"},
    {"driver resource was unavailable",
     "something else holds the GPU's counters. Stop the other profiler, or DCGM with `dcgmi profile --pause`"},
    {"Failed to initialize the profiler",
     "it cannot reach the GPU's counters. Use an Nsight Compute that is as new as the driver, outside a sandbox; "
     "--tool nsys needs no counters"},
};

bool klab_has_option(const GPtrArray *arguments, const char *name, char letter) {
    const size_t length = strcspn(name, "=");
    for (size_t i = 0; i < arguments->len; i++) {
        const char *word = klab_word(arguments, i);
        if ((strcspn(word, "=") == length && strncmp(word, name, length) == 0) ||
            (letter && word[0] == '-' && word[1] == letter))
            return true;
    }
    return false;
}

void klab_add_default(GPtrArray *arguments, const GPtrArray *extra, const char *setting, char letter) {
    if (!klab_has_option(extra, setting, letter))
        klab_words_add(arguments, setting);
}

void klab_add_arguments(GPtrArray *arguments, const char *const *words) {
    for (; *words; words++)
        klab_words_add(arguments, *words);
}

/* What the tools print whether or not anything went wrong. */
static bool is_chatter(const char *line) {
    static const char *const STARTS[] = {"[",      "\t",    "==PROF==",          "Generat",
                                         "usage:", "Try '", "Processing events", "Collecting data"};
    for (size_t i = 0; i < KLAB_LENGTH(STARTS); i++)
        if (strncmp(line, STARTS[i], strlen(STARTS[i])) == 0)
            return true;
    return !*line;
}

static void quote_last_lines(const char *printed, GString *quote) {
    KLAB_LOCAL_WORDS(lines);
    klab_words_split(lines, printed, '\n');
    size_t first = lines->len;
    for (size_t kept = 0; first > 0 && kept < QUOTED_LINES;) {
        char *line = klab_word(lines, --first);
        line[strcspn(line, "\r")] = '\0';
        kept += !is_chatter(line);
    }
    for (size_t i = first; i < lines->len; i++)
        if (!is_chatter(klab_word(lines, i)))
            g_string_append_printf(quote, "%s%.*s", quote->len ? " / " : ": ", QUOTED_BYTES, klab_word(lines, i));
}

klab_status klab_tool_failure(const char *what, const char *log) {
    KLAB_LOCAL_TEXT(printed);
    KLAB_LOCAL_TEXT(quote);
    KLAB_TRY(klab_file_read(log, printed));
    for (size_t i = 0; i < KLAB_LENGTH(KNOWN_CAUSES); i++)
        if (strstr(printed->str, KNOWN_CAUSES[i].sign))
            return KLAB_FAIL(KLAB_FAULT, "%s: %s", what, KNOWN_CAUSES[i].remedy);
    quote_last_lines(printed->str, quote);
    return KLAB_FAIL(KLAB_FAULT, "%s%s", what, quote->str);
}

/* Into files, not pipes: nsys leaves an agent behind for a while, which would hold a pipe open.
 * GLib's own spawning would give SIGHUP its default action again, and so undo `nohup`. */
static int spawn(char *const *argv, char *const *environment, const char *out, const char *log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666);
    if (out)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    else
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int error = posix_spawn(child, argv[0], &actions, NULL, argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static klab_status await_tool(const klab_batch *batch, pid_t child, int *ending) {
    bool is_told = false;
    pid_t ended = 0;
    while ((ended = waitpid(child, ending, WNOHANG)) == 0) {
        if (*batch->interrupt && !is_told)
            is_told = kill(child, SIGTERM) == 0;
        usleep(POLL_MICROSECONDS);
    }
    if (*batch->interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    return ended > 0 ? klab_ok() : klab_file_error("wait for", batch->tool);
}

klab_status klab_tool_run(const klab_batch *batch, const GPtrArray *arguments, char *const *environment,
                          const char *out, const char *log) {
    KLAB_LOCAL_WORDS(argv);
    klab_words_add(argv, batch->tool);
    klab_words_add_all(argv, arguments);
    g_ptr_array_add(argv, NULL);

    pid_t child = 0;
    int ending = 0;
    errno = spawn((char *const *)argv->pdata, environment, out, log, &child);
    if (errno)
        return klab_file_error("run", batch->tool);
    KLAB_TRY(await_tool(batch, child, &ending));
    if (ending == 0)
        return klab_ok();
    KLAB_LOCAL_TEXT(what);
    if (WIFSIGNALED(ending))
        g_string_append_printf(what, "%s died of signal %d", klab_base_name(batch->tool), WTERMSIG(ending));
    else
        g_string_append_printf(what, "%s failed with status %d", klab_base_name(batch->tool), WEXITSTATUS(ending));
    return klab_tool_failure(what->str, log);
}

klab_status klab_tool_table(const klab_batch *batch, const char *const *arguments, const char *header,
                            klab_table *table) {
    KLAB_LOCAL_WORDS(words);
    KLAB_LOCAL_TEXT(out);
    KLAB_LOCAL_TEXT(log);
    KLAB_LOCAL_TEXT(printed);
    klab_add_arguments(words, arguments);
    /* In other locales, ncu groups the digits of its numbers. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    KLAB_TRY(klab_tool_run(batch, words, environment, klab_path_join(out, batch->scratch, "table"),
                           klab_path_join(log, batch->scratch, "errors")));
    KLAB_TRY(klab_file_read(out->str, printed));
    const char *start = strstr(printed->str, header);
    if (start)
        return klab_table_parse(table, start, strlen(start), "the profiler's table");
    /* nsys ends with status 0 even if it could not make the table. */
    g_string_truncate(printed, 0);
    KLAB_TRY(klab_file_read(log->str, printed));
    return strstr(printed->str, "ERROR") ? klab_tool_failure("the profiler cannot read its report", log->str)
                                         : klab_ok();
}
