/* The CPU as a device. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/device/backend.h"
#include "base/device/numbers.h"

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20, THREAD_PIECE = 4 << 20, ASSUMED_CACHE = 32 << 20 };

/* The value of a line "KEY : VALUE", or NULL if it has another key. */
static const char *value_of(const char *line, const char *key) {
    if (strncmp(line, key, strlen(key)) != 0)
        return NULL;
    line += strlen(key);
    line += strspn(line, " \t");
    return *line == ':' ? line + 1 + strspn(line + 1, " ") : NULL;
}

/* Arm's cores have numbers for their maker and their design, and one chip may have several kinds. */
static void add_core(char *cores, size_t capacity, const char *implementer, const char *part) {
    char core[48];
    snprintf(core, sizeof core, "%.15s:%.15s", implementer, part);
    const size_t used = strlen(cores);
    if (!strstr(cores, core))
        snprintf(cores + used, capacity - used, "%s%s", used ? " + " : "Arm ", core);
}

void klab_cpu_name(const char *cpuinfo, char *name, size_t capacity) {
    FILE *file = fopen(cpuinfo, "r");
    char line[256];
    char implementer[16] = "";
    char cores[128] = "";
    *name = '\0';
    while (file && !*name && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *value = value_of(line, "model name");
        value = value ? value : value_of(line, "cpu"); /* On POWER. */
        if (value && strncmp(value, "ARMv", 4) != 0)   /* Where Arm has a model name, it is the same for all. */
            snprintf(name, capacity, "%s", value);
        if ((value = value_of(line, "CPU implementer")))
            snprintf(implementer, sizeof implementer, "%s", value);
        if ((value = value_of(line, "CPU part")))
            add_core(cores, sizeof cores, implementer, value);
    }
    if (!*name)
        snprintf(name, capacity, "%s", *cores ? cores : "CPU");
    if (file)
        fclose(file);
}

/* From sysfs, which gives the cache that a core can reach. On AMD, sysconf gives the whole package's. */
static size_t last_level_cache(void) {
    size_t largest = 0;
    for (int level = 0; level < 8; level++) {
        char text[96];
        snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu0/cache/index%d/size", level);
        FILE *file = fopen(text, "r");
        if (!file)
            break;
        if (fgets(text, sizeof text, file))
            largest = klab_max(largest, strtoull(text, NULL, 10) << 10);
        fclose(file);
    }
    if (largest)
        return largest;
    const long reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return reported > 0 ? (size_t)reported : ASSUMED_CACHE;
}

static klab_status cpu_open(klab_device *device, int index) {
    (void)index;
    klab_cpu_name("/proc/cpuinfo", device->name, sizeof device->name);
    device->processors = omp_get_max_threads();
    device->cache_bytes = last_level_cache();
    device->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return klab_ok();
}

static klab_status cpu_alloc(size_t bytes, void **memory) {
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
    if (posix_memalign(memory, alignment, bytes) != 0)
        return KLAB_FAIL(KLAB_NO_MEMORY, "cannot allocate %.3g GB of host memory", (double)bytes / 1e9);
    if (alignment == HUGE_PAGE)
        madvise(*memory, bytes, MADV_HUGEPAGE); /* Fewer page faults and TLB misses; harmless if declined. */
    return klab_ok();
}

static klab_status cpu_copy(void *to, const void *from, size_t bytes, klab_stream stream) {
    (void)stream;
#pragma omp parallel for schedule(static) if (bytes > THREAD_PIECE)
    for (size_t at = 0; at < bytes; at += THREAD_PIECE)
        memcpy((char *)to + at, (const char *)from + at, klab_min(THREAD_PIECE, bytes - at));
    return klab_ok();
}

static klab_status cpu_fill(void *to, unsigned char byte, size_t bytes, klab_stream stream) {
    (void)stream;
#pragma omp parallel for schedule(static) if (bytes > THREAD_PIECE)
    for (size_t at = 0; at < bytes; at += THREAD_PIECE)
        memset((char *)to + at, byte, klab_min(THREAD_PIECE, bytes - at));
    return klab_ok();
}

static klab_status cpu_event_open(klab_event **event) {
    struct timespec *time = calloc(1, sizeof *time);
    *event = (klab_event *)time;
    return *event ? klab_ok() : KLAB_FAIL(KLAB_NO_MEMORY, "out of host memory");
}

static klab_status cpu_event_record(klab_event *event, klab_stream stream) {
    (void)stream;
    clock_gettime(CLOCK_MONOTONIC, (struct timespec *)event);
    return klab_ok();
}

static klab_status cpu_event_seconds(klab_event *start, klab_event *end, double *seconds) {
    const struct timespec *from = (const struct timespec *)start;
    const struct timespec *to = (const struct timespec *)end;
    *seconds = (double)(to->tv_sec - from->tv_sec) + 1e-9 * (double)(to->tv_nsec - from->tv_nsec);
    return klab_ok();
}

static void cpu_event_close(klab_event *event) {
    free(event);
}

const klab_backend_calls klab_cpu_calls = {
    .open = cpu_open,
    .alloc = cpu_alloc,
    .free = free,
    .host_alloc = cpu_alloc,
    .host_free = free,
    .copy = cpu_copy,
    .fill = cpu_fill,
    .event_open = cpu_event_open,
    .event_record = cpu_event_record,
    .event_seconds = cpu_event_seconds,
    .event_close = cpu_event_close,
};
