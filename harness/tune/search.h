/* Finding the fastest of many candidates from noisy timings. It knows them only through a callback, and has no clock.
 *
 *   screening     one brief measurement of each, the most promising first, until the budget is spent
 *   finals        the few that are near the best, in turns; their screening times are forgotten
 *   confirmation  the winner and the default, in rounds of paired samples; the margin comes from these alone
 *
 * The least of many noisy times is lucky, so no stage's times are used to judge what they picked. */
#ifndef KLAB_HARNESS_TUNE_SEARCH_H
#define KLAB_HARNESS_TUNE_SEARCH_H

#include "harness/supervisor/turns.h"

enum { KLAB_COORDINATES = 1 + KLAB_MAX_KNOBS, KLAB_DEFAULT_CANDIDATE = 0 };

typedef enum klab_stage { KLAB_UNTRIED, KLAB_SCREENING, KLAB_FINALS, KLAB_CONFIRMATION } klab_stage;

typedef struct klab_candidate {
    /* Given. Only a candidate of the same group, its variant, says anything about another. */
    size_t group;
    double place[KLAB_COORDINATES]; /* Its shape and knobs, each from 0 to 1 along the values that are tried. */
    double cost;                    /* The variant's own estimate, or 0. */
    bool is_start;                  /* Always screened, whatever the budget. A group needs one. */
    bool is_lookalike; /* It seems to do what an earlier one does, so it waits until the others are done. */

    /* Found. */
    klab_stage stage; /* The last that it reached. */
    bool has_failed;
    double times[KLAB_CONFIRMATION + 1]; /* By stage; NaN for one that it had no part in. */
} klab_candidate;

typedef struct klab_measurement {
    double time;  /* NaN if the candidate is wrong, crashed or cannot run. */
    double spent; /* Of the budget. */
} klab_measurement;

/* A failed status ends the search. */
typedef klab_status (*klab_measurer)(void *context, size_t candidate, klab_stage stage, klab_measurement *measurement);

/* Takes one round of paired samples of two candidates, the first of which is opened first. One that fails has ended. */
typedef klab_status (*klab_pairer)(void *context, const size_t *candidates, klab_pairs *pairs);

typedef struct klab_search {
    klab_candidate *candidates; /* The default comes first. */
    size_t count;
    double budget; /* For screening, after the default's own measurement, which also builds the problem. */
    klab_measurer measure;
    klab_pairer pair;
    bool is_gpu;
    void *context;
    /* May be NULL. It is called between screenings, and may move `candidates` and append to them. */
    klab_status (*extend)(struct klab_search *search);
    /* May be NULL. For candidates that take time to get ready: it is given the untried ones, the most promising first,
     * and returns once one can be measured. `*chosen` is its place among them. */
    klab_status (*prepare)(void *context, const size_t *ranked, size_t count, size_t *chosen);
} klab_search;

typedef struct klab_finding {
    size_t best;    /* The fastest that is not the default, and that never failed. 0 if there is none. */
    double margin;  /* The default's time over the best's, less one. NaN unless both ran. */
    bool is_better; /* The margin is beyond the noise. */
} klab_finding;

klab_status klab_search_run(klab_search *search, klab_finding *finding);

/* From the last stage that gave it a time; NaN if it failed or was not tried. */
double klab_candidate_time(const klab_candidate *candidate);

#endif
