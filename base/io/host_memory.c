#include "base/io/host_memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io/files.h"

/* The number after `label` in a file, or `otherwise`. */
static double read_figure(const char *path, const char *label, double otherwise) {
    KLAB_LOCAL_TEXT(contents);
    if (klab_failed(klab_file_read(path, &contents)))
        return otherwise;
    const char *at = strstr(klab_text_get(&contents), label);
    char *end = NULL;
    const double figure = at ? strtod(at + strlen(label), &end) : 0;
    return at && end != at + strlen(label) ? figure : otherwise;
}

klab_status klab_host_memory_allows(size_t bytes) {
    const double machine = 1024 * read_figure("/proc/meminfo", "MemAvailable:", INFINITY);
    const double container =
        read_figure("/sys/fs/cgroup/memory.max", "", INFINITY) - read_figure("/sys/fs/cgroup/memory.stat", "anon ", 0);
    const double old_container = read_figure("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", INFINITY) -
                                 read_figure("/sys/fs/cgroup/memory/memory.stat", "total_rss ", 0);
    const double available = fmin(machine, fmin(container, old_container));
    if ((double)bytes > 0.95 * available)
        return KLAB_FAIL(KLAB_NO_MEMORY, "it needs %.3g GB of host memory, and %.3g GB are free", (double)bytes / 1e9,
                         available / 1e9);
    return klab_ok();
}
