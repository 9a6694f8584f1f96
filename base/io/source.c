#include "base/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/device/numbers.h"
#include "base/io/files.h"

enum {
    HELD_UNIT = 2 << 20, /* A huge page. */
    PIPE_BYTES = 1 << 20 /* The most that Linux grants by default; fewer switches between the pipe's two ends. */
};

klab_status klab_source_open(klab_source *source, const char *path) {
    const bool is_standard = !path || strcmp(path, "-") == 0;
    *source = (klab_source){.name = is_standard ? "standard input" : path,
                            .file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    source->owns_file = !is_standard && source->file >= 0;
    struct stat facts;
    if (source->file < 0 || fstat(source->file, &facts) != 0)
        return klab_file_error("read", source->name);
    if (S_ISFIFO(facts.st_mode))
        fcntl(source->file, F_SETPIPE_SZ, PIPE_BYTES);
    /* The files in /proc claim to be empty, so an empty file is read like a pipe. */
    const off_t position = lseek(source->file, 0, SEEK_CUR);
    source->has_size = S_ISREG(facts.st_mode) && position >= 0 && facts.st_size > position;
    source->remaining = source->has_size ? (size_t)(facts.st_size - position) : 0;
    return klab_ok();
}

void klab_source_close(klab_source *source) {
    if (source->held)
        munmap(source->held, source->capacity);
    if (source->owns_file)
        close(source->file);
    *source = (klab_source){0};
}

static klab_status read_file(klab_source *source, char *to, size_t count, size_t *got) {
    for (*got = 0; *got < count && !source->has_ended;) {
        const ssize_t piece = TEMP_FAILURE_RETRY(read(source->file, to + *got, count - *got));
        if (piece < 0)
            return klab_file_error("read", source->name);
        source->has_ended = piece == 0;
        *got += (size_t)piece;
    }
    source->remaining -= klab_min(source->remaining, *got);
    return klab_ok();
}

/* Remapping moves no bytes, and untouched pages cost nothing. */
static klab_status grow_held(klab_source *source) {
    const size_t capacity = klab_round_up(source->capacity + source->capacity / 4 + 1, HELD_UNIT);
    char *held = source->held ? mremap(source->held, source->capacity, capacity, MREMAP_MAYMOVE)
                              : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (held == MAP_FAILED)
        return KLAB_FAIL(KLAB_NO_MEMORY, "cannot hold over %.3g GB of %s in memory; a file would need none",
                         (double)source->capacity / 1e9, source->name);
    madvise(held, capacity, MADV_HUGEPAGE);
    source->held = held;
    source->capacity = capacity;
    return klab_ok();
}

klab_status klab_source_measure(klab_source *source, size_t enough, size_t *available) {
    while (!source->has_size && !source->has_ended && source->end - source->begin < enough) {
        if (source->end == source->capacity)
            KLAB_TRY(grow_held(source));
        const size_t count = klab_min(source->capacity - source->end, enough - (source->end - source->begin));
        size_t got = 0;
        KLAB_TRY(read_file(source, source->held + source->end, count, &got));
        source->end += got;
    }
    *available = source->has_size ? source->remaining : source->end - source->begin;
    return klab_ok();
}

static size_t take_held(klab_source *source, char *to, size_t count) {
    count = klab_min(count, source->end - source->begin);
    if (count == 0)
        return 0;
    memcpy(to, source->held + source->begin, count);
    const size_t first_unit = source->begin / HELD_UNIT;
    source->begin += count;
    madvise(source->held + first_unit * HELD_UNIT, (source->begin / HELD_UNIT - first_unit) * HELD_UNIT, MADV_DONTNEED);
    return count;
}

klab_status klab_source_read(klab_source *source, void *to, size_t count, size_t *got) {
    *got = take_held(source, to, count);
    size_t more = 0;
    if (*got < count)
        KLAB_TRY(read_file(source, (char *)to + *got, count - *got, &more));
    *got += more;
    return klab_ok();
}
