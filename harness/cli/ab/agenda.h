/* Which points get the next round of `klab ab`, and whether there is time for it. */
#ifndef KLAB_HARNESS_AB_AGENDA_H
#define KLAB_HARNESS_AB_AGENDA_H

#include "harness/compare/comparison.h"

enum { KLAB_DEFAULT_ROUNDS = 3, KLAB_FEWEST_ROUNDS = 2 };

/* Start with the first three fields, and then call klab_agenda_start. */
typedef struct klab_agenda {
    size_t first_rounds; /* That every point gets. */
    bool rounds_are_given;
    double budget; /* In seconds; 0 until the default is known. */

    double started;
    GHashTable *rounds; /* From a point's name to those that it has had after the first. */
    GArray *costs;      /* Of each pair of runs so far. */
} klab_agenda;

void klab_agenda_start(klab_agenda *agenda);
void klab_agenda_free(klab_agenda *agenda);

/* Appends the points that are next, and returns the number of their round, which is the same for all. It returns 0 if
 * none needs another. */
size_t klab_agenda_next(klab_agenda *agenda, const klab_verdicts *comparison, GPtrArray *names);

bool klab_agenda_has_time(const klab_agenda *agenda, size_t round, size_t points);
void klab_agenda_note_cost(klab_agenda *agenda, size_t points, double seconds);

#endif
