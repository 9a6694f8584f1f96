#include "apps/lorenz96/printing.h"

#include <string.h>

#include "apps/lorenz96/digits.h"
#include "base/device/numbers.h"
#include "base/io/text.h"

enum { SHARED_STATES = 128 }; /* Fewer take less time than waking the crew. */

typedef struct print_job {
    const double *times;
    const double *const *states;
    size_t count, k, shares;
    GString *texts[MAX_CREW];
} print_job;

static void print_state(GString *text, double t, const double *state, size_t k) {
    char line[(SHOWN_VALUES + 2) * (DIGITS_BYTES + 2)];
    char *end = stpcpy(digits_put(stpcpy(line, "X at t="), t), ":\n[ ");
    for (size_t i = 0; i < klab_min(k, SHOWN_VALUES); i++)
        end = stpcpy(digits_put(end, state[i]), ", ");
    end = k > SHOWN_VALUES ? stpcpy(end, "... ]\n") : stpcpy(end - 2, " ]\n");
    g_string_append_len(text, line, end - line);
}

static void print_share(void *data, size_t share) {
    print_job *job = data;
    if (share > 0)
        job->texts[share] = g_string_new(NULL);
    const size_t end = klab_share_start(job->count, job->shares, share + 1);
    for (size_t i = klab_share_start(job->count, job->shares, share); i < end; i++)
        print_state(job->texts[share], job->times[i], job->states[i], job->k);
}

void print_states(GString *text, const crew *team, const double *times, const double *const *states, size_t count,
                  size_t k) {
    print_job job = {times, states, count, k, count < SHARED_STATES ? 1 : team->size, {text}};
    if (job.shares == 1)
        print_share(&job, 0);
    else
        crew_run(team, print_share, &job);
    for (size_t share = 1; share < job.shares; share++) {
        g_string_append_len(text, job.texts[share]->str, (gssize)job.texts[share]->len);
        klab_text_free(&job.texts[share]);
    }
}
