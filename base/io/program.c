#include "base/io/program.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(const char *const *arguments, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    const int error = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Quotes what the program printed, on one line, or else says how it ended. */
static klab_status explain_failure(const char *program, int ending, const char *printed) {
    KLAB_LOCAL_TEXT(line);
    for (const char *at = printed; *at; at++)
        if (!isspace((unsigned char)*at))
            klab_text_add(&line, "%s%c", line.length && isspace((unsigned char)at[-1]) ? " " : "", *at);
    if (line.length == 0 && WIFSIGNALED(ending))
        klab_text_add(&line, "%s", strsignal(WTERMSIG(ending)));
    else if (line.length == 0)
        klab_text_add(&line, "exit status %d", WEXITSTATUS(ending));
    return KLAB_FAIL(KLAB_FAULT, "%s failed: %s", program, klab_text_get(&line));
}

klab_status klab_program_run(const char *const *arguments, klab_text *output) {
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return KLAB_FAIL(KLAB_IO_ERROR, "cannot run %s: %s", arguments[0], strerror(errno));
    const int error = start(arguments, ends[1], &child);
    close(ends[1]);
    char piece[4096];
    for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(ends[0], piece, sizeof piece))) > 0;)
        klab_text_add_bytes(output, piece, (size_t)count);
    close(ends[0]);
    if (error)
        return KLAB_FAIL(error == ENOENT ? KLAB_REFUSED : KLAB_IO_ERROR, "cannot run %s: %s", arguments[0],
                         strerror(error));
    int ending = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)
        return KLAB_FAIL(KLAB_FAULT, "cannot wait for %s: %s", arguments[0], strerror(errno));
    return ending == 0 ? klab_ok() : explain_failure(arguments[0], ending, klab_text_get(output));
}
