/* Reading the `name=value` pairs of a row's `params`, `knobs` and `chosen`. Names and values stay percent-escaped. */
#ifndef KLAB_HARNESS_REPORT_PAIRS_H
#define KLAB_HARNESS_REPORT_PAIRS_H

#include "harness/results/names.h"

/* A new map from each name to its value. A word without '=' is left out. */
klab_name_map *klab_pairs_read(const char *text);

/* "" for a name that is not there. */
const char *klab_pairs_text(const klab_name_map *pairs, const char *name);

/* Whether the value is a finite number in decimal, as gnuplot too would read it. */
bool klab_pairs_have_number(const klab_name_map *pairs, const char *name);

/* Appends a word, after a space unless it is the first. An empty word adds nothing. */
void klab_add_word(GString *text, const char *word);
void klab_add_pair(GString *text, const klab_name_map *pairs, const char *name);

#endif
