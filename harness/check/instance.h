/* An instance is one variant, shape and set of knobs, opened on a fixture and ready to be called. Several may be open
 * on one fixture and take samples in turn, since each sample puts in place all that its call will find. */
#ifndef KLAB_HARNESS_INSTANCE_H
#define KLAB_HARNESS_INSTANCE_H

#include "harness/check/fixture.h"
#include "harness/check/poison.h"

/* A slot is one of the case's buffers, or after them the variant's scratch. It has three regions. */
#define KLAB_EVERY_SLOT SIZE_MAX
typedef enum klab_region { KLAB_INSIDE, KLAB_BAND_AFTER, KLAB_BAND_BEFORE, KLAB_REGIONS_OF_SLOT } klab_region;

typedef struct klab_slot_region {
    size_t slot;
    klab_region region;
} klab_slot_region;

/* What a call finds in memory. */
typedef struct klab_contents {
    const klab_input *input;
    klab_poison poison; /* In every guard band, and in the slots that are no input. */

    /* To find out which memory a result depends on, one slot may have another poison: inside, or in both bands. */
    struct {
        bool is_inside, is_in_bands;
        size_t slot;
        klab_poison poison;
    } probe;
} klab_contents;

/* Only `variant` is required. */
typedef struct klab_instance_settings {
    const klab_variant *variant;
    klab_shape block;
    const int64_t *knobs;
    const klab_entry *entry; /* The variant's case, which is a rebuild's if it is not the fixture's. */
    bool has_own_outputs;    /* It shares only the fixture's KLAB_IN buffers, so its result outlasts others' calls. */
    klab_stream stream;      /* The variant's, if that is not the platform's. */

    bool takes_turns;                   /* Another instance may use its slots between its samples. */
    const struct klab_instance *lender; /* It takes this one's slots where they fit, and must be closed before it. */
} klab_instance_settings;

/* A variant may keep the address of its call, so an instance must not be moved. */
typedef struct klab_instance {
    klab_fixture *fixture;
    const klab_entry *entry;
    klab_problem own_problem; /* For a rebuild's variant. */
    klab_call call;
    klab_plan plan;
    klab_tolerance *tolerances; /* By buffer. */
    klab_guarded **slots;       /* Each is the fixture's buffer, a lender's slot, or its place in `own`. */
    klab_guarded *own;
    size_t slot_count;
    bool takes_turns;

    /* Room for every region, so that a sample allocates nothing. `compared` says where each comparison looks. */
    klab_write *writes;
    klab_comparison *comparisons;
    klab_slot_region *compared;
    klab_difference *differences;
    size_t comparison_count;

    const klab_input *opened_on; /* NULL while the variant is closed. */
    double setup_ns;             /* Of the last `open`; NaN for a variant that has none. */
    bool has_run;                /* Since it was opened. */
    bool blocks_stream;          /* Its calls queue behind the blocking kernel, until that has timed out. */
    klab_trace_mode trace_mode;  /* While this is set, the tracer times its calls in place of the timer. */

    /* The checked calls so far. */
    klab_contents contents;     /* The last one's. */
    klab_contents first_passed; /* Its input is NULL until one has passed. */
    size_t calls;
    size_t calls_in_a_row;          /* Since the last call that was not checked. */
    uint64_t seen[KLAB_MAX_INPUTS]; /* For each of the fixture's inputs, one more than its number when it last ran. */
    size_t inputs_seen;
    double last_ns;
    klab_trace last_trace;
    double error, tolerance; /* Of the output that came nearest its tolerance. NaN with no answer to compare. */
    bool did_damage;         /* The last call changed an input or a guard band, and its outputs were right. */
} klab_instance;

/* Plans the call, allocates its scratch, and opens the variant with `input` in the slots. Close the instance even if
 * this fails. */
klab_status klab_instance_open(klab_instance *instance, klab_fixture *fixture, const klab_input *input,
                               klab_instance_settings settings);
void klab_instance_close(klab_instance *instance);

/* Opens the variant afresh, on the slots as they lie now and with `input` in them. */
klab_status klab_instance_reopen(klab_instance *instance, const klab_input *input);

/* Closes the variant, and moves one slot, or KLAB_EVERY_SLOT. The others go back between their bands. */
klab_status klab_instance_move(klab_instance *instance, size_t slot, klab_guard guard);

const klab_buffer *klab_instance_buffer(const klab_instance *instance, size_t slot);

/* The same poison everywhere. */
static inline klab_contents klab_contents_of(const klab_input *input, klab_poison poison) {
    return (klab_contents){.input = input, .poison = poison};
}

/* The pattern that a slot, or one of its bands, gets from the instance's `contents`. */
uint64_t klab_instance_pattern(const klab_instance *instance, size_t slot, klab_region region);

/* How much is known to be in place already. */
typedef enum klab_in_place { KLAB_NONE_IN_PLACE, KLAB_FIXED_IN_PLACE, KLAB_INPUTS_IN_PLACE } klab_in_place;

/* Enqueues the writing of `contents`, which become the instance's. */
klab_status klab_instance_load(klab_instance *instance, const klab_contents *contents, klab_in_place in_place);

/* Enqueues only that of the `inout` buffers, again. */
klab_status klab_instance_restore(klab_instance *instance);

/* Has the tracer time the calls from now on, or no longer. KLAB_REFUSED says why it cannot. */
klab_status klab_instance_trace(klab_instance *instance, klab_trace_mode mode);

/* Whether this process runs under Nsight Systems, Nsight Compute or the sanitizer. */
bool klab_is_profiled(void);

#endif
