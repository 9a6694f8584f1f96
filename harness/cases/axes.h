/* Axis values: from what a user writes, to one spelling each, to the members of a case's problem. */
#ifndef KLAB_HARNESS_AXES_H
#define KLAB_HARNESS_AXES_H

#include "harness/cases/catalog.h"

/* Appends the values of `list` in their one spelling: plain decimal, a choice's name, a file's path.
 * With `list` NULL, the axis's own. */
klab_status klab_axis_expand(const klab_axis *axis, const char *list, GPtrArray *values);

typedef enum klab_params_form {
    KLAB_PARAMS_FULL, /* Every axis in the case's order, and files by path: enough to build the problem. */
    KLAB_PARAMS_KEY   /* The `params` column: sorted, and files by base name. */
} klab_params_form;

/* Appends "name=value name=value", percent-escaped. `values` has one for each axis, or NULL to leave it out. */
klab_status klab_params_format(const klab_entry *entry, const char *const *values, klab_params_form form,
                               GString *text);

/* A case's problem struct, filled in. */
typedef struct klab_problem {
    const klab_entry *entry;
    void *data;
    GPtrArray *values; /* One for each axis. A data axis's member points here. */
} klab_problem;

/* From KLAB_PARAMS_FULL text. Close it even if this fails. */
klab_status klab_problem_open(klab_problem *problem, const klab_entry *entry, const char *params);
void klab_problem_close(klab_problem *problem);

/* Appends the values of its data axes that are files, and not generators. */
void klab_problem_files(const klab_problem *problem, GPtrArray *files);

/* The member of an integer axis, or the position of a choice, in a problem's struct. */
int64_t klab_axis_integer(const klab_axis *axis, const void *data);

/* Appends the integer axes as the struct has them now, which a case's `shrink` or `shorten` may have changed. */
void klab_problem_describe(const klab_problem *problem, GString *text);

#endif
