/* A fixture is one problem set up on one platform: the buffers that variants work in, and several inputs with their
 * answers. It is built once, and serves every variant and shape of the problem. */
#ifndef KLAB_HARNESS_FIXTURE_H
#define KLAB_HARNESS_FIXTURE_H

#include "harness/cases/layout.h"
#include "harness/check/guarded.h"

enum { KLAB_MAX_INPUTS = 8 };

/* A copy that variants never see, and that the back end can read. */
typedef struct klab_kept {
    void *data;
    klab_backend home;
    bool is_mapped;
} klab_kept;

typedef struct klab_input {
    uint64_t number; /* With the seed, it decides the contents. */
    uint64_t hash;
    bool has_answer;

    /* By buffer. */
    klab_kept *given; /* Only the first input holds the `fixed` ones. */
    klab_kept *expected;
    size_t *used; /* Elements that count: all, unless the buffer has a length. */
} klab_input;

typedef struct klab_fixture_settings {
    uint64_t seed;
    /* Goes into every input but the first, so that no variant has met them in another fixture. Opening mixes the
     * problem in, so it need only tell apart the fixtures of one problem. */
    uint64_t salt;
    size_t barred_stand_ins; /* How many of the preferred candidates to pass over. */
    size_t most_inputs;      /* 0 for as many as are cheap. */
    bool copies_on_host;     /* So that a problem fits. */
    bool is_shortened;       /* The problem is the one that the case's `shorten` makes of it. */
} klab_fixture_settings;

/* Host memory by buffer. Start from {0}. */
typedef struct klab_host_buffers {
    void *at[KLAB_MAX_BUFFERS];
} klab_host_buffers;

typedef struct klab_fixture {
    klab_platform *platform;
    klab_device host; /* For the case's own functions. */
    klab_fixture_settings settings;
    klab_problem problem;
    klab_layout layout;
    klab_guarded *buffers;      /* One for each of the layout's. */
    const klab_input *in_place; /* The input that any instance last put into them. */

    klab_backend home; /* Of the kept copies. */
    klab_input inputs[KLAB_MAX_INPUTS];
    size_t input_count, most_inputs;
    uint64_t next_number; /* Of an input that no variant has seen. */

    bool makes_inputs_together;
    void *pinned;                           /* For copies to the GPU. */
    klab_host_buffers given, expected, got; /* The copies that a case's `judge` gets. */

    double reference_seconds;
    const klab_variant *answered_by; /* If the answers are not from the case's reference function. */
    char stand_in_problem[160];      /* What a stand-in passed the reference on. */
    bool has_met_cache;              /* Some variant was faster on repeats, and may remember every input so far. */
} klab_fixture;

/* Opens the problem, and nothing else yet: the caller may still change it. Close the fixture even if this fails. */
klab_status klab_fixture_open(klab_fixture *fixture, klab_platform *platform, const klab_entry *entry,
                              const char *params, klab_fixture_settings settings);
void klab_fixture_close(klab_fixture *fixture);

static inline const void *klab_fixture_given(const klab_fixture *fixture, const klab_input *input, size_t buffer) {
    return (fixture->layout.buffers[buffer].fixed ? fixture->inputs : input)->given[buffer].data;
}

/* The least traffic of the first input, by the lengths that are really used, and a codec's ratio or NaN. */
void klab_fixture_traffic(const klab_fixture *fixture, double *read, double *written, double *ratio);

/* Allocates one of `host`, unless it is there. */
klab_status klab_fixture_need_on_host(const klab_fixture *fixture, klab_host_buffers *host, size_t buffer);
void klab_host_buffers_free(const klab_fixture *fixture, klab_host_buffers *host);

/* Copies a whole buffer, from and to anywhere, and waits. */
klab_status klab_fixture_copy(const klab_fixture *fixture, size_t buffer, void *to, const void *from);

/* Empties an input, and gives it a number. */
void klab_input_reset(const klab_fixture *fixture, klab_input *input, uint64_t number);
void klab_input_free(const klab_fixture *fixture, klab_input *input);

#endif
