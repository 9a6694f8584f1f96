#include "harness/cli/ab/round.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/program.h"
#include "harness/cli/ab/kept.h"
#include "harness/cli/ab/remote.h"
#include "harness/platform/settings.h"
#include "harness/results/manifest.h"

enum { QUOTED_BYTES = 300, WAIT_MICROSECONDS = 2000 };

/* ---- A process of the round ---- */

typedef struct child {
    pid_t id;    /* 0 once it has ended. */
    int printed; /* A file, so that it never waits for a reader. */
    klab_remote remote;
} child;

#define NO_CHILD ((child){.printed = -1, .remote.socket = -1})

/* Returns its wait status, and appends what it printed. An interrupt is passed on. */
static int await_child(child *c, const volatile sig_atomic_t *interrupt, GString *output) {
    int ending = 0;
    klab_remote_close(&c->remote);
    for (bool is_told = false; c->id && waitpid(c->id, &ending, WNOHANG) == 0; usleep(WAIT_MICROSECONDS)) {
        if (*interrupt && !is_told)
            kill(c->id, *interrupt);
        is_told = *interrupt;
    }
    char piece[4096];
    for (ssize_t at = 0, count = 0; (count = pread(c->printed, piece, sizeof piece, at)) > 0; at += count)
        g_string_append_len(output, piece, count);
    if (c->printed >= 0)
        close(c->printed);
    *c = NO_CHILD;
    return ending;
}

static void stop_children(child (*children)[KLAB_SIDES]) {
    static const volatile sig_atomic_t STOP = SIGTERM;
    KLAB_LOCAL_TEXT(unread);
    for (int side = 0; side < KLAB_SIDES; side++)
        await_child(&(*children)[side], &STOP, unread);
}

static klab_status cannot_start(void) {
    return KLAB_FAIL(KLAB_IO_ERROR, "cannot start a round: %s", strerror(errno));
}

static klab_status start_side(child *c, const klab_round_plan *plan, int side, bool offers_turns) {
    int ends[2] = {-1, -1};
    if ((c->printed = memfd_create("klab-output", MFD_CLOEXEC)) < 0 ||
        (offers_turns && socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0))
        return cannot_start();
    c->remote = (klab_remote){.socket = ends[0], .interrupt = plan->interrupt};
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    g_autofree char *setting = offers_turns ? g_strdup_printf(KLAB_TURNS_VARIABLE "=%d", ends[1]) : NULL;
    const klab_program program = {.arguments = (const char *const *)plan->sides[side].words->pdata,
                                  .setting = setting,
                                  .directory = plan->sides[side].directory};
    const klab_status status = klab_program_start(program, c->printed, &c->id);
    if (offers_turns)
        close(ends[1]);
    return status;
}

/* ---- How a side ended ---- */

/* The last lines, each from its start, where a message has its cause. */
static const char *last_words(const GString *output) {
    const char *start = output->str;
    for (const char *end = start; (end = strchr(end, '\n')) && end[strspn(end, "\n")]; end++)
        if (output->len - (size_t)(start - output->str) > QUOTED_BYTES)
            start = end + 1;
    return start;
}

static klab_status explain_ending(klab_round_plan *plan, int side, int ending, const GString *output) {
    g_autofree char *name = g_strdup_printf("the %s build, %s,", KLAB_SIDE_NAMES[side], plan->sides[side].name);
    const bool died = WIFSIGNALED(ending) || WEXITSTATUS(ending) > 128;
    plan->new_side_died = side == KLAB_NEW && died;
    if (WIFSIGNALED(ending))
        return KLAB_FAIL(KLAB_FAULT, "%s died: %s", name, strsignal(WTERMSIG(ending)));
    if (ending == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s wrote no run; is it a klab executable?", name);
    return klab_program_failure(name, ending, last_words(output));
}

/* Status 1 is a wrong or crashed point, which its row reports. A whole run with 2 has skipped points to report. */
static bool has_answered(int ending, const char *folder) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(manifest, NULL);
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) > 2 || !klab_holds_run(folder))
        return false;
    return WEXITSTATUS(ending) < 2 ||
           (!klab_failed(klab_manifest_read(klab_path_join(path, folder, KLAB_MANIFEST_FILE), &manifest)) &&
            json_is_true(json_object_get(manifest, "complete")));
}

static klab_status finish_side(child *c, klab_round_plan *plan, int side) {
    KLAB_LOCAL_TEXT(output);
    const int ending = await_child(c, plan->interrupt, output);
    if (side == KLAB_NEW)
        g_string_assign(plan->output, output->str);
    if (*plan->interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    return has_answered(ending, plan->sides[side].out) ? klab_ok() : explain_ending(plan, side, ending, output);
}

/* ---- The arrangements ---- */

/* Starts the round again. */
static klab_status step_down(klab_round_plan *plan, klab_arrangement arrangement, const char *reason) {
    plan->arrangement = arrangement;
    plan->reason = reason;
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_remove_run(plan->sides[side].out);
    return klab_round_run(plan);
}

/* A side that waits for instructions runs alone once its socket is closed, and one that has run just ends. */
static klab_status run_in_sequence(child *children, klab_round_plan *plan) {
    const int order[] = {plan->first, 1 - plan->first};
    const bool second_is_running = children[order[1]].id != 0;
    for (int i = 0; i < KLAB_SIDES; i++) {
        const int side = order[i ^ second_is_running];
        if (!children[side].id)
            KLAB_TRY(start_side(&children[side], plan, side, false));
        KLAB_TRY(finish_side(&children[side], plan, side));
    }
    return klab_ok();
}

/* False if a side fails to open its run, or the two have no point in common. Either comes of a GPU that admits only one
 * process at a time. */
static bool open_together(klab_remote *const *remotes, GPtrArray *const *names) {
    for (int i = 0; i < KLAB_SIDES; i++)
        if (klab_failed(klab_remote_start(remotes[i])))
            return false;
    for (int i = 0; i < KLAB_SIDES; i++)
        if (klab_failed(klab_remote_await_names(remotes[i], names[i])))
            return false;
    for (guint i = 0; i < names[0]->len; i++)
        if (g_ptr_array_find_with_equal_func(names[1], klab_word(names[0], i), g_str_equal, NULL))
            return true;
    return false;
}

static klab_status lead_sides(klab_remote *const *remotes, GPtrArray *const *names, klab_pairing pairing) {
    const klab_partner partners[] = {{klab_remote_ask, remotes[0]}, {klab_remote_ask, remotes[1]}};
    KLAB_TRY(klab_pair_runs(partners, names, pairing));
    KLAB_TRY(klab_remote_finish(remotes[0]));
    return klab_remote_finish(remotes[1]);
}

static klab_status run_with_worker_each(child *children, klab_round_plan *plan) {
    const int order[] = {plan->first, 1 - plan->first};
    for (int i = 0; i < KLAB_SIDES; i++) {
        KLAB_TRY(start_side(&children[order[i]], plan, order[i], true));
        if (!klab_remote_await_greeting(&children[order[i]].remote)) {
            plan->arrangement = KLAB_IN_SEQUENCE;
            plan->reason = "a side is of another version of klab";
            return run_in_sequence(children, plan);
        }
    }
    KLAB_LOCAL_WORDS(first_names);
    KLAB_LOCAL_WORDS(second_names);
    GPtrArray *const names[] = {first_names, second_names};
    klab_remote *const remotes[] = {&children[order[0]].remote, &children[order[1]].remote};
    if (!open_together(remotes, names)) {
        stop_children((child(*)[KLAB_SIDES])children);
        return step_down(plan, KLAB_IN_SEQUENCE, "they cannot be open at the same time");
    }
    const klab_status status = lead_sides(remotes, names, plan->pairing);
    for (int side = 0; side < KLAB_SIDES; side++)
        if (!klab_failed(status) || children[side].remote.has_hung_up)
            KLAB_TRY(finish_side(&children[side], plan, side));
    return status;
}

static void become_round(const child *c, klab_round_plan *plan) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(c->printed, STDOUT_FILENO);
    dup2(c->printed, STDERR_FILENO);
    const klab_status status = klab_round_in_one_worker(plan);
    if (klab_failed(status))
        fprintf(stderr, "%s\n", status.message);
    fflush(NULL);
    _exit(klab_failed(status) ? KLAB_EXIT_USAGE : KLAB_EXIT_FINE);
}

/* Whatever stops this round, a process for each side either gets past it, or shows whose fault it is. */
static klab_status run_in_one_worker(child *c, klab_round_plan *plan) {
    fflush(NULL);
    if ((c->printed = memfd_create("klab-output", MFD_CLOEXEC)) < 0 || (c->id = fork()) < 0) {
        c->id = 0;
        return cannot_start();
    }
    if (c->id == 0)
        become_round(c, plan);
    const int ending = await_child(c, plan->interrupt, plan->output);
    if (*plan->interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    if (ending == 0)
        return klab_ok();
    const bool changes_settings = strstr(plan->output->str, KLAB_CHANGES_SETTINGS);
    return step_down(plan, KLAB_WORKER_EACH,
                     changes_settings ? KLAB_CHANGES_SETTINGS : "they did not run in one process");
}

klab_status klab_round_run(klab_round_plan *plan) {
    KLAB_SCOPED(stop_children) child children[KLAB_SIDES] = {NO_CHILD, NO_CHILD};
    g_string_truncate(plan->output, 0);
    if (*plan->interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    return plan->arrangement == KLAB_ONE_WORKER    ? run_in_one_worker(children, plan)
           : plan->arrangement == KLAB_WORKER_EACH ? run_with_worker_each(children, plan)
                                                   : run_in_sequence(children, plan);
}
