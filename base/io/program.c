#include "base/io/program.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100 };

static char **environment_with(const char *setting) {
    if (!setting)
        return g_get_environ();
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    return g_environ_setenv(g_get_environ(), parts[0], parts[1], true);
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* nohup ignores the first, and a script's background job the second. GLib would let both end the program. */
typedef struct ignored_signals {
    bool hang_up, interrupt;
} ignored_signals;

/* Runs in the child, before the program starts. */
static void prepare_child(void *context) {
    const ignored_signals *ignored = context;
    if (ignored->hang_up)
        signal(SIGHUP, SIG_IGN);
    if (ignored->interrupt)
        signal(SIGINT, SIG_IGN);
    /* Signals that are blocked here, for a thread that waits for them, must still be able to end the program. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

klab_status klab_program_start(klab_program program, int output, pid_t *child) {
    /* gnuplot gets its files as open descriptors. */
    const GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES;
    ignored_signals ignored = {is_ignored(SIGHUP), is_ignored(SIGINT)};
    g_auto(GStrv) environment = environment_with(program.setting);
    g_autoptr(GError) error = NULL;
    if (g_spawn_async_with_fds(program.directory, (char **)program.arguments, environment, flags, prepare_child,
                               &ignored, child, -1, output, -1, &error))
        return klab_ok();
    if (g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return KLAB_FAIL(KLAB_REFUSED, "cannot run %s: %s", program.arguments[0], strerror(ENOENT));
    return KLAB_FAIL(KLAB_IO_ERROR, "cannot run %s: %s", program.arguments[0], error->message);
}

klab_status klab_program_failure(const char *program, int ending, const char *printed) {
    KLAB_LOCAL_TEXT(line);
    for (const char *at = printed; *at; at++)
        if (!isspace((unsigned char)*at))
            g_string_append_printf(line, "%s%c", line->len && isspace((unsigned char)at[-1]) ? " " : "", *at);
    if (line->len == 0 && WIFSIGNALED(ending))
        g_string_append(line, strsignal(WTERMSIG(ending)));
    else if (line->len == 0)
        g_string_append_printf(line, "exit status %d", WEXITSTATUS(ending));
    const bool could_not_write = WIFSIGNALED(ending) && WTERMSIG(ending) == SIGXFSZ;
    return KLAB_FAIL(could_not_write ? KLAB_IO_ERROR : KLAB_FAULT, "%s failed: %s", program, line->str);
}

static void collect_output(klab_program program, pid_t child, int from, GString *output) {
    char piece[4096];
    for (const volatile sig_atomic_t *interrupt = program.interrupt;;) {
        if (interrupt && *interrupt) {
            kill(child, *interrupt);
            interrupt = NULL;
        }
        if (poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, interrupt ? POLL_MILLISECONDS : -1) <= 0)
            continue;
        const ssize_t count = TEMP_FAILURE_RETRY(read(from, piece, sizeof piece));
        if (count <= 0)
            return;
        g_string_append_len(output, piece, (size_t)count);
    }
}

klab_status klab_program_await(klab_program program, GString *output, int *ending) {
    pid_t child = 0;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return KLAB_FAIL(KLAB_IO_ERROR, "cannot run %s: %s", program.arguments[0], strerror(errno));
    const klab_status started = klab_program_start(program, ends[1], &child);
    close(ends[1]);
    if (!klab_failed(started))
        collect_output(program, child, ends[0], output);
    close(ends[0]);
    KLAB_TRY(started);
    if (TEMP_FAILURE_RETRY(waitpid(child, ending, 0)) < 0)
        return KLAB_FAIL(KLAB_FAULT, "cannot wait for %s: %s", program.arguments[0], strerror(errno));
    return klab_ok();
}

klab_status klab_program_run(const char *const *arguments, GString *output) {
    int ending = 0;
    KLAB_TRY(klab_program_await((klab_program){.arguments = arguments}, output, &ending));
    return ending == 0 ? klab_ok() : klab_program_failure(arguments[0], ending, output->str);
}
