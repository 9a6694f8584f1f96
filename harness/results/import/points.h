/* What the readers of the two formats make of a file, before it becomes rows. */
#ifndef KLAB_HARNESS_IMPORT_POINTS_H
#define KLAB_HARNESS_IMPORT_POINTS_H

#include "harness/results/json.h"
#include "harness/timing/outcome.h"

/* The name of a variant that the file does not name, and of the axis that tells a file's GPUs apart. */
#define KLAB_UNNAMED_VARIANT "default"
#define KLAB_DEVICE_AXIS "device"

/* A number that the file does not give is NaN. */
typedef struct klab_imported_point {
    GString *name, *case_name, *variant, *block, *device, *reason;
    const char *backend, *cache;
    const char *timer, *flush; /* Only in klab's own files. They point into the document. */
    GPtrArray *params, *knobs; /* Of escaped "name=value". */
    klab_grade grade;
    GArray *repetitions; /* Each one's time, in nanoseconds. */
    double samples, time_ns, min_ns, q1_ns, q3_ns;
    double items, bytes; /* Of one call. */
    double size;
    GPtrArray *series; /* `params` without the axes that `size` runs along. */
} klab_imported_point;

typedef struct klab_imported {
    const char *tool;
    GString *commit, *date;
    GPtrArray *points;
} klab_imported;

/* Adds an unchecked point on the CPU, with a cold cache. */
klab_imported_point *klab_imported_add(klab_imported *file);
void klab_imported_point_free(void *pointer);

/* Appends "name=value", escaped. */
void klab_imported_add_pair(GPtrArray *pairs, const char *name, const char *value);

/* Sets the quartiles that times would have whose logarithms are normal, with this deviation over their mean. */
void klab_imported_set_deviation(klab_imported_point *point, double relative);

klab_status klab_import_gbench(const json_t *document, klab_imported *file);
klab_status klab_import_nvbench(const json_t *document, klab_imported *file);

/* Neither format says which argument is the size. Sets `size` and `series` for `points`, which are of one case. */
void klab_imported_choose_sizes(const GPtrArray *points);

#endif
