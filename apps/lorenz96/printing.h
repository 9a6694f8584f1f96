/* States as standard output shows them. */
#ifndef KLAB_LORENZ96_APP_PRINTING_H
#define KLAB_LORENZ96_APP_PRINTING_H

#include "apps/lorenz96/crew.h"

enum { SHOWN_VALUES = 36 };

/* Appends the time and the first values of each of `count` states, whose members have `k` values. */
void print_states(GString *text, const crew *team, const double *times, const double *const *states, size_t count,
                  size_t k);

#endif
