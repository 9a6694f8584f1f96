/* Inputs for the GFC tests: the original's own streams, and seeded values. */
#ifndef KLAB_TESTS_GFC_SAMPLES_H
#define KLAB_TESTS_GFC_SAMPLES_H

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include <klab/gfc.h>
#include <klab/klab.h>

#include "tests/support/support.h"

typedef struct span {
    const uint8_t *bytes;
    size_t count;
} span;

static inline span span_of_file(const char *path) {
    span file = {0};
    file.bytes = (const uint8_t *)read_file(path, &file.count);
    return file;
}

static inline void require_same(span got, span want, const char *what) {
    require(got.count == want.count, "%s: %zu bytes, expected %zu", what, got.count, want.count);
    for (size_t at = 0; at < want.count; at++)
        require(got.bytes[at] == want.bytes[at], "%s: byte %zu is 0x%02x, expected 0x%02x", what, at, got.bytes[at],
                want.bytes[at]);
}

/* NAME.B-W[-d].gfc is what the original made of NAME.f64. */
typedef struct golden {
    const char *raw_path, *stream_path;
    int blocks, warps, dim; /* `dim` is 0 where the original was given none. */
} golden;

enum { GOLDEN_COUNT = 15 };

static inline golden golden_at(size_t index) {
    glob_t found;
    require(glob(in_source("tests/golden/gfc/*.gfc"), 0, NULL, &found) == 0 && found.gl_pathc == GOLDEN_COUNT,
            "there should be %d golden streams", GOLDEN_COUNT);
    golden sample = {.stream_path = test_format("%s", found.gl_pathv[index])};
    globfree(&found);
    char *at = strchr(klab_base_name(sample.stream_path), '.');
    sample.raw_path = test_format("%.*s.f64", (int)(at - sample.stream_path), sample.stream_path);
    sample.blocks = (int)strtol(at + 1, &at, 10);
    sample.warps = (int)strtol(at + 1, &at, 10);
    sample.dim = *at == '-' ? (int)strtol(at + 1, NULL, 10) : 0;
    return sample;
}

/* A seed and how much of it is used up. */
typedef struct dice {
    uint64_t seed, rolls;
} dice;

static inline size_t roll(dice *state, size_t sides) {
    return klab_random(state->seed, state->rolls++) % sides;
}

/* Stretches of every kind, so that groups range from 16 bytes to 272, with both signs and every length between. */
static inline span seeded_values(size_t n, uint64_t seed) {
    uint64_t *values = test_memory(n * sizeof *values);
    for (size_t i = 0; i < n; i++) {
        const uint64_t bits = klab_random(seed, i);
        const uint64_t base = klab_random(seed + 1, i / 700);
        const uint64_t step = bits >> klab_random(seed + 2, i) % 64;
        const uint64_t edge = (UINT64_C(1) << (bits % 9 ? bits % 9 * 8 - 1 : 63) << (bits >> 8 & 1)) - (bits >> 9 & 1);
        const uint64_t kinds[] = {base, bits, base + step, base - step, bits >> 10 & 1 ? base + edge : base};
        values[i] = kinds[base % KLAB_LENGTH(kinds)];
    }
    return (span){(const uint8_t *)values, n * sizeof *values};
}

#endif
