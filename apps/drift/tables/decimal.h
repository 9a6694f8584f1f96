/* Numbers in a table, with either decimal mark, and with the count of their decimals.
 *
 * strtod and printf would take longer than all the rest of reading and writing a table. */
#ifndef KLAB_SMLM_DECIMAL_H
#define KLAB_SMLM_DECIMAL_H

#include "apps/drift/tables/fields.h"

typedef struct klab_decimal {
    double value; /* NaN for an empty field, and for NaN, Inf, NA and their like. */
    int decimals; /* What it takes to write it without an exponent. */
    char mark;    /* '.', ',' or 0. */
} klab_decimal;

/* False for a field that is neither a number nor a missing one. */
bool klab_decimal_parse(klab_field field, klab_decimal *number);

enum { KLAB_DECIMAL_BYTES = 32 };

/* Writes a value below 1e15 with that many decimals, as far as a double has them, and returns the length. */
size_t klab_decimal_format(char text[KLAB_DECIMAL_BYTES], double value, int decimals, char mark);

#endif
