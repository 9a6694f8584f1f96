/* klab check: every selected point against its reference, with no timing and no files. */
#include "harness/cli/commands.h"
#include "harness/report/summary.h"

klab_status klab_command_check(klab_invocation *invocation, const klab_command_options *options) {
    KLAB_SCOPED(klab_supervisor_close) klab_supervisor supervisor = {0};
    KLAB_TRY(klab_supervisor_open(&supervisor, invocation, options, false));
    klab_supervisor_start_progress(&supervisor, 1);

    size_t counts[KLAB_GRADE_COUNT] = {0};
    klab_status status = klab_ok();
    for (; supervisor.done < supervisor.schedule.count; supervisor.done++) {
        const klab_point *point = &supervisor.schedule.points[supervisor.done];
        klab_reply reply;
        status = klab_supervisor_ask(&supervisor, point, KLAB_CHECK_POINT, &reply);
        if (klab_failed(status))
            break;
        klab_supervisor_note(&supervisor, point, &reply.outcome);
        counts[reply.outcome.grade]++;
    }
    klab_progress_clear(&supervisor.progress);

    KLAB_LOCAL_TEXT(tally);
    klab_add_tally(counts, &tally);
    printf("%s%s%s", klab_text_get(&supervisor.skips), klab_text_get(&supervisor.failures), klab_text_get(&tally));
    invocation->exit_status = counts[KLAB_WRONG] + counts[KLAB_CRASHED] ? KLAB_EXIT_FAILED : KLAB_EXIT_FINE;
    return status;
}
