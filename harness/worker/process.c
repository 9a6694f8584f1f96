#include "harness/worker/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/clock.h"
#include "harness/module/module.h"

#define FILES_VARIABLE "KLAB_WORKER_FILES" /* The descriptors of the socket and of the shared phase. */

enum { POLL_MILLISECONDS = 100 };

/* Each has a CUDA runtime, with memory and keys for thread-local data, of which a process has only 1024. */
enum { MOST_REBUILDS = 128 };

static const double EXIT_SECONDS = 20; /* For a worker that was told to go: a profiler may be writing its report. */

static bool send_all(int socket, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, count - done, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        const ssize_t got = TEMP_FAILURE_RETRY(recv(socket, (char *)bytes + done, count - done, 0));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static size_t request_bytes(const klab_request *request) {
    return klab_is_on_open_point(request) ? KLAB_BRIEF_REQUEST : sizeof *request;
}

static size_t reply_bytes(const klab_reply *reply) {
    return reply->is_brief ? KLAB_BRIEF_REPLY : sizeof *reply;
}

static bool receive_request(int socket, klab_request *request) {
    return receive_all(socket, request, KLAB_BRIEF_REQUEST) &&
           receive_all(socket, (char *)request + KLAB_BRIEF_REQUEST, request_bytes(request) - KLAB_BRIEF_REQUEST);
}

static bool receive_reply(int socket, klab_reply *reply) {
    return receive_all(socket, reply, KLAB_BRIEF_REPLY) &&
           receive_all(socket, (char *)reply + KLAB_BRIEF_REPLY, reply_bytes(reply) - KLAB_BRIEF_REPLY);
}

/* NULL on failure. */
static klab_phase *map_phase(int file) {
    void *phase = mmap(NULL, sizeof(klab_phase), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return phase == MAP_FAILED ? NULL : phase;
}

/* ---- The worker's end ---- */

/* A supervisor that died before we asked for a signal sends none, and may have left a request that never ends. */
static bool has_hung_up(int socket) {
    struct pollfd end = {.fd = socket, .events = POLLRDHUP};
    return poll(&end, 1, 0) > 0;
}

bool klab_process_is_worker(void) {
    return getenv(FILES_VARIABLE);
}

int klab_process_serve(klab_worker *worker) {
    g_autofree char *setting = g_strdup(getenv(FILES_VARIABLE));
    char *numbers = setting;
    const int socket = (int)strtol(numbers, &numbers, 10);
    const int phase_file = (int)strtol(numbers, NULL, 10);
    klab_phase *phase = map_phase(phase_file);
    close(phase_file);
    unsetenv(FILES_VARIABLE);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    /* Ctrl-C and a scheduler signal every process. The supervisor decides what they mean, and outlives us. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!phase || has_hung_up(socket))
        return !phase;
    klab_phase_share(phase);

    klab_request request;
    klab_reply reply;
    memset(&reply, 0, sizeof reply);
    bool is_heard = true;
    while (is_heard && receive_request(socket, &request)) {
        klab_worker_serve(worker, &request, &reply);
        fflush(stdout);
        is_heard = send_all(socket, &reply, reply_bytes(&reply));
    }
    klab_worker_close(worker);
    return !is_heard;
}

/* ---- The supervisor's end ---- */

/* What a variant prints goes to standard error, so that it cannot break a table or JSON on standard output.
 * GLib's own spawning would give SIGHUP its default action again, and so undo `nohup`. */
static int spawn_worker(klab_process *process, int worker_socket) {
    const int phase_file = memfd_create("klab-phase", MFD_CLOEXEC);
    if (phase_file < 0)
        return errno;
    if (ftruncate(phase_file, sizeof(klab_phase)) != 0 || !(process->shared = map_phase(phase_file))) {
        const int error = errno;
        close(phase_file);
        return error;
    }
    *process->shared = (klab_phase){.name = "starting the worker"};

    g_autofree char *numbers = g_strdup_printf("%d %d", worker_socket, phase_file);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), FILES_VARIABLE, numbers, true);
    environment = g_environ_setenv(environment, KLAB_TICKET_VARIABLE, process->ticket, true);
    if (process->second_ticket)
        environment = g_environ_setenv(environment, KLAB_SECOND_TICKET_VARIABLE, process->second_ticket, true);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    /* These keep the two open in the worker. A compiler that another thread starts meanwhile does not get them. */
    posix_spawn_file_actions_adddup2(&actions, worker_socket, worker_socket);
    posix_spawn_file_actions_adddup2(&actions, phase_file, phase_file);
    /* Still this very program, even if its file has been rebuilt since. */
    const int error = posix_spawn(&process->child, "/proc/self/exe", &actions, NULL, process->argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(phase_file);
    return error;
}

static void unmap_phase(klab_process *process) {
    if (process->shared)
        munmap(process->shared, sizeof *process->shared);
    process->shared = NULL;
}

static klab_status start_worker(klab_process *process) {
    KLAB_TRY(klab_ticket_check(process->ticket));
    if (process->second_ticket)
        KLAB_TRY(klab_ticket_check(process->second_ticket));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return KLAB_FAIL(KLAB_IO_ERROR, "cannot start a worker: %s", strerror(errno));
    const int error = spawn_worker(process, ends[1]);
    close(ends[1]);
    process->socket = ends[0];
    if (error == 0)
        return klab_ok();
    close(ends[0]);
    unmap_phase(process);
    process->child = 0;
    return KLAB_FAIL(KLAB_IO_ERROR, "cannot start a worker: %s; --in-process runs without one", strerror(error));
}

/* Hangs up, and kills the worker if it has not gone within `patience` seconds. Returns its wait status. */
static int stop_worker(klab_process *process, double patience) {
    int ending = 0;
    close(process->socket);
    const double deadline = klab_now() + patience;
    pid_t ended = 0;
    while ((ended = waitpid(process->child, &ending, WNOHANG)) == 0 && klab_now() < deadline)
        usleep(1000);
    if (ended == 0) {
        kill(process->child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(process->child, &ending, 0));
    }
    unmap_phase(process);
    process->child = 0;
    return ending;
}

/* False after a time-out or an interrupt. Counting polls leaves out the time that a job spends suspended. */
static bool await_reply(const klab_process *process) {
    struct pollfd waiting = {.fd = process->socket, .events = POLLIN};
    uint64_t step = process->shared->steps;
    for (uint64_t waited = 0; !*process->interrupt && (double)waited < 1000 * process->timeout;) {
        const int ready = poll(&waiting, 1, POLL_MILLISECONDS);
        if (ready > 0)
            return true;
        waited += ready < 0 && errno == EINTR ? 0 : POLL_MILLISECONDS;
        if (step != process->shared->steps)
            waited = 0;
        step = process->shared->steps;
    }
    return false;
}

static void explain_death(int ending, char *reason, size_t capacity) {
    if (!WIFSIGNALED(ending))
        snprintf(reason, capacity, "the worker exited with status %d", WEXITSTATUS(ending));
    else
        snprintf(reason, capacity, "the worker died of signal %d (%s)%s", WTERMSIG(ending), strsignal(WTERMSIG(ending)),
                 WTERMSIG(ending) == SIGKILL ? ", perhaps for want of memory" : "");
}

klab_status klab_process_ask(klab_process *process, const klab_request *request, klab_reply *reply) {
    if (!process->child && klab_is_on_open_point(request)) {
        klab_reply_not_open(reply);
        return klab_ok();
    }
    if (!process->child)
        KLAB_TRY(start_worker(process));
    const bool in_time = !send_all(process->socket, request, request_bytes(request)) || await_reply(process);
    const bool has_replied = in_time && receive_reply(process->socket, reply);
    process->has_timed_out = !in_time;
    process->phase = *process->shared;
    process->phase.name[sizeof process->phase.name - 1] = '\0'; /* A wild write may have reached it. */
    if (has_replied && reply->is_brief)
        return klab_ok();
    if (has_replied) {
        /* A fault leaves a CUDA context unusable, and a wrong CPU variant may have written anywhere. */
        if (reply->outcome.grade == KLAB_CRASHED ||
            (reply->outcome.grade == KLAB_WRONG && request->backend == KLAB_CPU))
            stop_worker(process, 0);
        else if (reply->rebuilds >= MOST_REBUILDS && request->place == 0 && request->task != KLAB_OPEN_POINT)
            stop_worker(process, EXIT_SECONDS);
        return reply->status;
    }

    const int ending = stop_worker(process, in_time ? EXIT_SECONDS : 0);
    if (*process->interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    char what[128];
    if (in_time)
        explain_death(ending, what, sizeof what);
    else
        snprintf(what, sizeof what, "time-out after %g s (--timeout sets the limit)", process->timeout);
    if (request->task == KLAB_DESCRIBE_DEVICE)
        return KLAB_FAIL(KLAB_FAULT, "cannot open the device: %s", what);
    reply->is_brief = false;
    klab_outcome_clear(&reply->outcome);
    reply->outcome.grade = KLAB_CRASHED;
    klab_blame_phase(&process->phase, what, &reply->outcome);
    return klab_ok();
}

void klab_process_close(klab_process *process) {
    if (process->child)
        stop_worker(process, EXIT_SECONDS);
}
