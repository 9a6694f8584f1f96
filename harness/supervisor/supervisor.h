/* The supervisor: what `klab run` and `klab check` share. It holds the schedule and the link to the worker, and never
 * touches CUDA itself, so that no kernel can take it down. */
#ifndef KLAB_HARNESS_SUPERVISOR_H
#define KLAB_HARNESS_SUPERVISOR_H

#include "base/io/progress.h"
#include "harness/module/module.h"
#include "harness/supervisor/options.h"
#include "harness/supervisor/rebuilder.h"
#include "harness/worker/link.h"

enum { KLAB_EXIT_FINE = 0, KLAB_EXIT_FAILED = 1, KLAB_EXIT_USAGE = 2, KLAB_EXIT_UNDECIDED = 3 };

/* What every command is given. */
typedef struct klab_invocation {
    char *const *argv;
    const klab_loaded *module; /* These two are for the commands that take cases. */
    const klab_catalog *catalog;
    const volatile sig_atomic_t *interrupt;
    int exit_status; /* For the command to set, when it has not failed outright. */

    /* For one side of a comparison. */
    klab_link *shared_link; /* To a worker that holds both sides, */
    size_t module_number;   /* and this one's place there. */
    const char *directory;  /* Where that worker runs this side's code, or NULL. */
    unsigned own_workers;   /* 1 if the other side has a worker of its own. */
} klab_invocation;

typedef struct klab_supervised_device {
    klab_device device;
    char driver[64];
} klab_supervised_device;

/* Start from {0}. */
typedef struct klab_supervisor {
    const klab_invocation *invocation;
    const klab_command_options *options;
    klab_link *link; /* `own_link`, unless the invocation has one. */
    klab_link own_link;
    klab_schedule schedule;
    klab_rebuilder *rebuilder;
    bool rebuilds_on_demand; /* Otherwise all of the schedule's are made before its first point runs. */
    klab_supervised_device devices[KLAB_CPU + 1]; /* By back end. */
    klab_progress progress;
    size_t done;
    GString *failures; /* Each failed point, with the command that runs it again. */
    GString *refusals; /* The other skipped points of the problem in hand, in case none of it runs. */
    const char *refused_problem;
    size_t unrefused; /* How many of its points are not among them. */
    GString *skips;   /* The skipped points that the user would miss, and others whose checks need a word. */
    GString *last_weakness;
    size_t missing_checks[KLAB_MISSING_KINDS]; /* Points, by bit. */
    size_t unanswered;                         /* Points whose reference ran out of time. */
} klab_supervisor;

/* A link to a worker that has yet to be started. */
klab_link klab_link_for(const klab_invocation *invocation, const klab_command_options *options);

/* Finds the devices and builds the schedule. Says on standard error when it falls back on the CPU. */
klab_status klab_supervisor_open(klab_supervisor *supervisor, const klab_invocation *invocation,
                                 const klab_command_options *options, bool with_ceilings);
void klab_supervisor_close(klab_supervisor *supervisor);

/* Call once the schedule is final. */
void klab_supervisor_start_progress(klab_supervisor *supervisor, int repetitions);

/* A point, spelt out for another process of this executable. This may have to compile. */
klab_status klab_supervisor_request(klab_supervisor *supervisor, const klab_point *point, klab_task task,
                                    klab_request *request);

/* One repetition of a point. */
klab_status klab_supervisor_ask(klab_supervisor *supervisor, const klab_point *point, klab_task task,
                                klab_reply *reply);

/* Call when a point has ended. */
void klab_supervisor_note(klab_supervisor *supervisor, const klab_point *point, const klab_outcome *outcome);

/* The part of that which tells of checks that are weak or missing. */
void klab_supervisor_note_checks(klab_supervisor *supervisor, const klab_point *point, const klab_outcome *outcome);

/* Adds a wrong or crashed point to `failures`. `inputs` is an outcome's `inputs`, or 0. */
void klab_supervisor_note_failure(klab_supervisor *supervisor, const klab_point *point, klab_grade grade,
                                  const char *reason, size_t inputs);

/* Appends all that was noted. */
void klab_supervisor_add_notes(const klab_supervisor *supervisor, GString *text);

/* Fails if points went untried because their reference ran out of time. */
klab_status klab_supervisor_require_answers(const klab_supervisor *supervisor);

#endif
