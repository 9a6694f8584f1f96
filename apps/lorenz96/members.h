/* The files PREFIX_0, PREFIX_1, ... They grow as the run goes, so that they can be read during it.
 *
 * Rows wait in memory, member by member, and go out together. The first members' files stay open; the others are opened
 * for each flush, and so get a much larger buffer. A flush that cannot be finished is taken back, so that all files
 * have the same rows. The writers share out the members. */
#ifndef KLAB_LORENZ96_APP_MEMBERS_H
#define KLAB_LORENZ96_APP_MEMBERS_H

#include "apps/lorenz96/crew.h"
#include "base/io/text.h"

enum { MAX_OPEN_MEMBERS = 256 };

/* Start from {0}. */
typedef struct member_files {
    const char *prefix;
    size_t k, members;
    const crew *writers;
    int files[MAX_OPEN_MEMBERS];
    size_t open_count;
    double *held; /* `capacity` rows of member 0, then of member 1, ... NULL where rows are written as they come. */
    size_t capacity, rows;
    size_t written_rows;
    double written_at;
    _Atomic double deadline; /* For members_hurry; 0 for none. */
} member_files;

/* How many writers the limit on open files has room for. */
size_t members_most_writers(void);

/* The first touches no file, and the second empties them all. Close them even if one fails. */
klab_status members_open(member_files *files, const char *prefix, size_t k, size_t members, size_t expected_rows,
                         const crew *writers);
klab_status members_start(member_files *files);

klab_status members_add(member_files *files, const double *const *states, size_t count);

/* From any thread: a flush that is still under way a quarter of a second from now is given up. */
void members_hurry(member_files *files);

/* Writes the rows that still wait. */
klab_status members_close(member_files *files);

#endif
