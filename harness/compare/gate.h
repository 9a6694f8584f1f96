/* The gate file: which points decide the exit status, their thresholds, and the slowdowns and losses that are
 * accepted. */
#ifndef KLAB_HARNESS_COMPARE_GATE_H
#define KLAB_HARNESS_COMPARE_GATE_H

#include "harness/sweep/key.h"

#define KLAB_GATE_FILE "klab-gate.conf"

typedef enum klab_rule_kind {
    KLAB_RULE_GATE,
    KLAB_RULE_IGNORE,
    KLAB_RULE_THRESHOLD,
    KLAB_RULE_ACCEPT,
    KLAB_RULE_ALLOW
} klab_rule_kind;

/* What a point can lose, other than speed. */
typedef enum klab_loss {
    KLAB_NO_LOSS,
    KLAB_LOSS_MISSING,
    KLAB_LOSS_UNCHECKED,
    KLAB_LOSS_LOOSER,
    KLAB_LOSS_METHOD, /* Its times were taken by different methods, and do not compare. */
    KLAB_LOSSES
} klab_loss;

/* As in "accept missing". */
const char *klab_loss_name(klab_loss loss);

typedef struct klab_rule {
    klab_rule_kind kind;
    size_t line;
    double fraction;
    klab_loss loss;       /* Of an `accept` rule that has no fraction. */
    GPtrArray *selectors; /* "case=wave_*" */
    GString *reason;
} klab_rule;

/* Start from {0}, which gates every point but the ceilings and the peers. */
typedef struct klab_gate_file {
    const char *path;
    klab_rule *rules;
    size_t count, capacity;
} klab_gate_file;

klab_status klab_gate_file_read(klab_gate_file *gate, const char *path);
void klab_gate_file_free(klab_gate_file *gate);

/* "3" or "3%", above 0, as a fraction. */
klab_status klab_parse_percent(const char *text, double *fraction);

bool klab_rule_matches(const klab_rule *rule, klab_key key);

/* Whether a `gate` rule selects the CUDA back end by name, and not the CPU too. */
bool klab_gate_names_gpu(const klab_gate_file *gate);

/* The reason of the last `allow` rule that names the point, or NULL. `gate` is a klab_gate_file. */
const char *klab_gate_allowance(const void *gate, klab_key key);

typedef struct klab_policy {
    bool gates;
    bool is_unnamed;                           /* It would gate, if only a `gate` rule named it. */
    double threshold;                          /* 0 for the default. */
    const klab_rule *acceptances[KLAB_LOSSES]; /* Or NULL. That for KLAB_NO_LOSS is of a slowdown. */
} klab_policy;

/* `threshold` is the command line's, or 0. It overrides the file's general threshold, but none with selectors. */
klab_policy klab_policy_of(const klab_gate_file *gate, klab_key key, double threshold);

#endif
