/* A point's key, which joins it across runs, and the name made from it. */
#ifndef KLAB_HARNESS_KEY_H
#define KLAB_HARNESS_KEY_H

#include "base/io/table.h"
#include "harness/cases/needs.h"

typedef struct klab_key {
    const char *case_name, *variant, *backend, *params, *block, *knobs, *cache;
} klab_key;

klab_key klab_key_of_row(const klab_table *results, size_t row);

/* Appends "wave_step/nx=128/ny=128/steps=1/cuda/tiles/block=256/depth=8", and "/hot" for a hot cache. This is the
 * point's name for Google Benchmark, in benchmark.json, in samples.csv and in NVTX. */
void klab_key_name(klab_key key, GString *name);

/* Appends an extended regular expression that matches just `text`, without anchors. */
void klab_add_literal_pattern(GString *pattern, const char *text);

/* Appends the words of a shell command that select the point, each after a space. */
void klab_key_add_selection(klab_key key, GString *command);

#define KLAB_CEILING_PREFIX "ceiling_"
bool klab_is_ceiling(const char *case_name);

/* KLAB_CEILING_COUNT if the case measures none. */
klab_ceiling klab_ceiling_of_case(const char *case_name);

#endif
