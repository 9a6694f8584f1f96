/* Rows for Python: those of a stored run, and that of one point that is measured in the caller's own process. Each
 * function gives JSON, which the caller frees with klab_python_free. */
#ifndef KLAB_HARNESS_PYTHON_ROWS_H
#define KLAB_HARNESS_PYTHON_ROWS_H

#include <klab/status.h>

/* A list of objects. `path` is a run's folder, or a CSV. */
KLAB_API klab_status klab_python_read_rows(const char *path, char **rows);

/* One object, with `samples_ns` too. `catalog` has one case, with no axes and one variant. */
KLAB_API klab_status klab_python_bench(const char *catalog, int device, bool hot, double max_time, char **row);

KLAB_API void klab_python_free(char *json);

#endif
