#ifndef KLAB_LORENZ96_APP_DIGITS_H
#define KLAB_LORENZ96_APP_DIGITS_H

enum { DIGITS_BYTES = 24 };

/* Writes what printf's %g would into DIGITS_BYTES of room. Returns its end, which has no zero.
 *
 * A run prints 36 values a step unless it is told not to, and printf would take most of its time. */
char *digits_put(char *text, double value);

#endif
