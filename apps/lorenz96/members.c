#include "apps/lorenz96/members.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <klab/device.h>

#include "base/device/numbers.h"
#include "base/io/clock.h"
#include "base/io/files.h"
#include "base/io/host_memory.h"

enum { OPEN_BYTES = 2 << 20, REOPENED_BYTES = 256 << 20, LEAST_REOPENED_ROWS = 4 };
enum { MAX_WRITERS = 8 };
enum { PIECE_VALUES = 1 << 19 }; /* Between two checks of the deadline. */

static const double HURRIED_SECONDS = 0.25;
static const double MOST_SECONDS_HELD = 10; /* Rows that come slowly would otherwise wait for hours. */

static char *path_of(const member_files *files, size_t member) {
    return g_strdup_printf("%s_%zu", files->prefix, member);
}

static klab_status write_error(const member_files *files, size_t member) {
    const int cause = errno;
    g_autofree char *path = path_of(files, member);
    errno = cause;
    return klab_file_error("write", path);
}

static klab_status open_member(const member_files *files, size_t member, int *file) {
    g_autofree char *path = path_of(files, member);
    *file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    return *file >= 0 ? klab_ok() : klab_file_error("write", path);
}

/* CUDA, and whoever started the program, need descriptors too. */
static size_t open_allowance(void) {
    struct rlimit limit;
    const size_t share = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 4 : 0;
    return klab_max(1, klab_min(MAX_OPEN_MEMBERS, share));
}

size_t members_most_writers(void) {
    return klab_min(MAX_WRITERS, open_allowance());
}

klab_status members_open(member_files *files, const char *prefix, size_t k, size_t members, size_t expected_rows,
                         const crew *writers) {
    files->prefix = prefix;
    files->k = k;
    files->members = members;
    files->writers = writers;
    const size_t row_bytes = klab_max(1, k * members * sizeof(double));
    const size_t fitting = members <= open_allowance() ? OPEN_BYTES / row_bytes
                                                       : klab_max(REOPENED_BYTES / row_bytes, LEAST_REOPENED_ROWS);
    files->capacity = klab_min(fitting, expected_rows);
    if (files->capacity > 1) {
        KLAB_TRY(klab_host_memory_allows(files->capacity * row_bytes));
        if (!(files->held = malloc(files->capacity * row_bytes)))
            return KLAB_OUT_OF_MEMORY;
    }
    return klab_ok();
}

/* Only where there is something to lose: ext4 writes a truncated file to the disk as soon as it is closed. */
static klab_status cut_member(member_files *files, size_t member) {
    g_autofree char *path = path_of(files, member);
    const off_t bytes = (off_t)(files->written_rows * files->k * sizeof(double));
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size <= bytes)
        return klab_ok();
    return truncate(path, bytes) == 0 ? klab_ok() : klab_file_error("write", path);
}

klab_status members_start(member_files *files) {
    for (size_t member = 0; member < files->members; member++)
        KLAB_TRY(cut_member(files, member));
    for (const size_t count = klab_min(files->members, open_allowance()); files->open_count < count;
         files->open_count++)
        KLAB_TRY(open_member(files, files->open_count, &files->files[files->open_count]));
    files->written_at = klab_now();
    return klab_ok();
}

void members_hurry(member_files *files) {
    files->deadline = klab_now() + HURRIED_SECONDS;
}

static klab_status write_values(member_files *files, size_t member, int file, const double *values, size_t count) {
    for (size_t done = 0; done < count; done += PIECE_VALUES) {
        if (files->deadline > 0 && klab_now() > files->deadline)
            return KLAB_FAIL(KLAB_REFUSED, "stopped by a signal");
        if (!klab_write_all(file, values + done, klab_min(count - done, PIECE_VALUES) * sizeof *values, -1))
            return write_error(files, member);
    }
    return klab_ok();
}

static klab_status write_member(member_files *files, size_t member, const double *values, size_t count) {
    if (member < files->open_count)
        return write_values(files, member, files->files[member], values, count);
    int file = -1;
    KLAB_TRY(open_member(files, member, &file));
    const klab_status status = write_values(files, member, file, values, count);
    return close(file) == 0 || klab_failed(status) ? status : write_error(files, member);
}

static size_t first_member(const member_files *files, size_t writer) {
    return klab_share_start(files->members, files->writers->size, writer);
}

/* How far a writer came: it has touched no member from `end` on. */
typedef struct write_result {
    klab_status status;
    size_t end;
} write_result;

typedef struct write_job {
    member_files *files;
    const double *values;
    size_t pitch, rows;
    write_result results[MAX_CREW];
} write_job;

static void write_share(void *data, size_t writer) {
    write_job *job = data;
    klab_status status = klab_ok();
    size_t member = first_member(job->files, writer);
    for (; member < first_member(job->files, writer + 1) && !klab_failed(status); member++)
        status = write_member(job->files, member, job->values + member * job->pitch, job->rows * job->files->k);
    job->results[writer] = (write_result){status, member};
}

static void take_back(member_files *files, const write_result *results) {
    for (size_t writer = 0; writer < files->writers->size; writer++)
        for (size_t member = first_member(files, writer); member < results[writer].end; member++)
            cut_member(files, member);
}

/* Members are `pitch` values apart. The error is that of the first member that has one. */
static klab_status write_rows(member_files *files, const double *values, size_t pitch, size_t rows) {
    write_job job = {.files = files, .values = values, .pitch = pitch, .rows = rows};
    crew_run(files->writers, write_share, &job);
    for (size_t writer = 0; writer < files->writers->size; writer++) {
        if (klab_failed(job.results[writer].status)) {
            take_back(files, job.results);
            return job.results[writer].status;
        }
    }
    files->written_rows += rows;
    files->written_at = klab_now();
    return klab_ok();
}

static klab_status flush(member_files *files) {
    const size_t rows = files->rows;
    files->rows = 0;
    return write_rows(files, files->held, files->capacity * files->k, rows);
}

typedef struct hold_job {
    const member_files *files;
    const double *const *states;
    size_t count;
} hold_job;

static void hold_share(void *data, size_t writer) {
    const hold_job *job = data;
    const member_files *files = job->files;
    const size_t k = files->k;
    const size_t first = first_member(files, writer);
    const size_t end = first_member(files, writer + 1);
    for (size_t row = 0; row < job->count; row++)
        for (size_t member = first; member < end; member++)
            memcpy(files->held + (member * files->capacity + files->rows + row) * k, job->states[row] + member * k,
                   k * sizeof(double));
}

klab_status members_add(member_files *files, const double *const *states, size_t count) {
    for (size_t done = 0; done < count;) {
        if (!files->held) {
            KLAB_TRY(write_rows(files, states[done++], files->k, 1));
            continue;
        }
        const size_t fitting = klab_min(count - done, files->capacity - files->rows);
        crew_run(files->writers, hold_share, &(hold_job){files, states + done, fitting});
        done += fitting;
        files->rows += fitting;
        if (files->rows == files->capacity || klab_now() - files->written_at > MOST_SECONDS_HELD)
            KLAB_TRY(flush(files));
    }
    return klab_ok();
}

klab_status members_close(member_files *files) {
    klab_status status = files->rows > 0 ? flush(files) : klab_ok();
    for (size_t member = 0; member < files->open_count; member++)
        if (close(files->files[member]) != 0 && !klab_failed(status))
            status = write_error(files, member);
    free(files->held);
    files->held = NULL;
    files->open_count = 0;
    return status;
}
