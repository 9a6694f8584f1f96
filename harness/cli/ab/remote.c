#include "harness/cli/ab/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "config.h"

/* Structs cross the socket as they are. The number rises whenever they, or the way to take a sample, change. */
static const char GREETING[] = "klab " KLAB_VERSION ", turns 2";

enum { POLL_MILLISECONDS = 100 };

/* An instruction's pointers are sent only to say whether there is a name. Its samples follow, and then the name. */
typedef struct message {
    klab_instruction instruction;
    char data[sizeof(double) * KLAB_MAX_SAMPLES + KLAB_MAX_POINT_NAME];
} message;

void klab_remote_close(klab_remote *remote) {
    if (remote->socket >= 0)
        close(remote->socket);
    remote->socket = -1;
}

static klab_status lose(klab_remote *remote) {
    remote->has_hung_up = true;
    return KLAB_FAIL(KLAB_FAULT, "the other process of this comparison has ended");
}

static klab_status put(klab_remote *remote, const void *bytes, size_t count) {
    return TEMP_FAILURE_RETRY(send(remote->socket, bytes, count, MSG_NOSIGNAL)) < 0 ? lose(remote) : klab_ok();
}

/* With its terminator, since a message of no bytes cannot be told from a hang-up. */
static klab_status put_text(klab_remote *remote, const char *text) {
    return put(remote, text, strlen(text) + 1);
}

/* `*count` is the room, and then the message's length. */
static klab_status get(klab_remote *remote, void *bytes, size_t *count) {
    while (!*remote->interrupt) {
        if (poll(&(struct pollfd){.fd = remote->socket, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        const ssize_t got = TEMP_FAILURE_RETRY(recv(remote->socket, bytes, *count, 0));
        if (got <= 0)
            return lose(remote);
        *count = (size_t)got;
        return klab_ok();
    }
    return KLAB_FAIL(KLAB_FAULT, "interrupted");
}

static bool hears_greeting(klab_remote *remote) {
    char heard[sizeof GREETING + 1];
    size_t count = sizeof heard;
    return !klab_failed(get(remote, heard, &count)) && count == sizeof GREETING && memcmp(heard, GREETING, count) == 0;
}

/* ---- In klab ab ---- */

bool klab_remote_await_greeting(klab_remote *remote) {
    return hears_greeting(remote);
}

klab_status klab_remote_start(klab_remote *remote) {
    return put_text(remote, GREETING);
}

klab_status klab_remote_await_names(klab_remote *remote, GPtrArray *names) {
    for (char name[KLAB_MAX_POINT_NAME];;) {
        size_t count = sizeof name;
        KLAB_TRY(get(remote, name, &count));
        name[count - 1] = '\0';
        if (!*name)
            return klab_ok();
        klab_words_add(names, name);
    }
}

klab_status klab_remote_ask(void *remote, const klab_instruction *instruction, klab_response *response) {
    message m;
    size_t bytes = instruction->sample_count * sizeof(double);
    m.instruction = *instruction;
    if (bytes)
        memcpy(m.data, instruction->samples, bytes);
    if (instruction->name)
        bytes += 1 + MIN(g_strlcpy(m.data + bytes, instruction->name, KLAB_MAX_POINT_NAME), KLAB_MAX_POINT_NAME - 1);
    KLAB_TRY(put(remote, &m, offsetof(message, data) + bytes));
    bytes = sizeof *response;
    return get(remote, response, &bytes);
}

klab_status klab_remote_finish(klab_remote *remote) {
    return put_text(remote, "");
}

/* ---- In the side ---- */

klab_remote klab_remote_greet(const volatile sig_atomic_t *interrupt) {
    const char *number = getenv(KLAB_TURNS_VARIABLE);
    klab_remote remote = {.socket = number ? (int)strtol(number, NULL, 10) : -1, .interrupt = interrupt};
    unsetenv(KLAB_TURNS_VARIABLE);
    /* A script in between may have closed it, and the number may now be another file's. */
    int type = 0;
    if (getsockopt(remote.socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 || type != SOCK_SEQPACKET)
        return (klab_remote){.socket = -1};
    fcntl(remote.socket, F_SETFD, FD_CLOEXEC);
    if (klab_failed(put_text(&remote, GREETING)) || !hears_greeting(&remote))
        klab_remote_close(&remote);
    return remote;
}

klab_status klab_remote_follow(klab_remote *remote, klab_run *run) {
    g_autoptr(klab_side_run) side = klab_side_run_new(run);
    for (guint i = 0; i < side->names->len; i++)
        KLAB_TRY(put_text(remote, klab_word(side->names, i)));
    KLAB_TRY(put_text(remote, ""));
    for (message m;;) {
        size_t bytes = sizeof m;
        KLAB_TRY(get(remote, &m, &bytes));
        if (bytes < offsetof(message, data))
            return klab_ok();
        klab_response response;
        m.instruction.samples = (const double *)m.data;
        m.instruction.name = m.instruction.name ? m.data + m.instruction.sample_count * sizeof(double) : NULL;
        KLAB_TRY(klab_side_run_ask(side, &m.instruction, &response));
        KLAB_TRY(put(remote, &response, sizeof response));
    }
}
