/* A table of localisations, as microscopes, fitting programs and spreadsheets save it: reading its coordinates and
 * frames, and writing it back with nothing changed but the coordinates. */
#ifndef KLAB_SMLM_TABLE_H
#define KLAB_SMLM_TABLE_H

#include <stdint.h>

#include "apps/common/sink.h"

enum { KLAB_SMLM_AXES = 3, KLAB_SMLM_Z = 2, KLAB_SMLM_FRAME = 3, KLAB_SMLM_ROLES = 4 };

/* A shift with this many decimals, in nm, is written without loss. */
enum { KLAB_SMLM_DECIMALS = 3 };

/* What a header may leave open. Errors name these by the flags of klab-drift. All zeros leaves it to the header. */
typedef struct klab_smlm_hints {
    const char *columns[KLAB_SMLM_ROLES]; /* --x, --y, --z, --frame: a name, or a number from 1. */
    const char *units;                    /* --units: "um", or "px,nm" where z has its own. */
    double pixel_size;                    /* --pixel-size, in nm. */
    bool ignores_z;                       /* --2d */
    const GPtrArray *names;               /* In place of a header, for rows with spaces between their fields. */
} klab_smlm_hints;

typedef struct klab_smlm_layout {
    char separator; /* A space stands for any run of spaces and tabs. */
    size_t first_row;
    GPtrArray *names;                  /* One for each column; empty ones where there is no header. */
    ptrdiff_t column[KLAB_SMLM_ROLES]; /* -1 for a z that is not there. */
} klab_smlm_layout;

/* A row with a frame and at least one coordinate. */
typedef struct klab_smlm_shift {
    size_t start; /* In the table's text. */
    int64_t frame;
} klab_smlm_shift;

typedef struct klab_smlm_table {
    size_t points;      /* Rows with coordinates and a frame, in the file's order; at least 1. */
    size_t passed;      /* Rows that lack one of these. Of those, */
    size_t frameless;   /* the ones with a coordinate but no frame, which cannot be shifted. */
    size_t totals;      /* Rows of sums or means, which are no localisations. */
    size_t total_line;  /* The line of the first. */
    int dims;           /* 3 if z varies. */
    float *coordinates; /* dims x points, in nm from `centre`: all x, then all y, then all z. */
    int64_t *frames;
    int64_t first_frame, last_frame;                       /* Of all rows. */
    double centre[KLAB_SMLM_AXES], extent[KLAB_SMLM_AXES]; /* The mean, and the largest less the smallest, in nm. */
    double unit[KLAB_SMLM_AXES];                           /* The file's, in nm. */
    bool assumes_nm;                                       /* Neither the header nor a hint gave a unit. */

    /* For writing it back. */
    const char *name; /* For messages. */
    GString *text;
    const char *encoding; /* iconv's name, if the file is UTF-16. Otherwise NULL. */
    klab_smlm_layout layout;
    char decimal_mark;
    klab_smlm_shift *shifts; /* In the file's order. */
    size_t shift_count;
} klab_smlm_table;

#define KLAB_LOCAL_SMLM_TABLE(name) KLAB_SCOPED(klab_smlm_free) klab_smlm_table name = {0}

/* "-" is standard input. `hints` may be NULL. Free the table even if this fails. */
klab_status klab_smlm_read(klab_smlm_table *table, const char *path, const klab_smlm_hints *hints);
void klab_smlm_free(klab_smlm_table *table);

/* Its two steps. The first sets the name, the text and its encoding. It refuses at once a table that would not fit in
 * memory, if the caller needs `row_bytes` more for each row. */
klab_status klab_smlm_load(klab_smlm_table *table, const char *path, size_t row_bytes);
klab_status klab_smlm_parse(klab_smlm_table *table, const klab_smlm_hints *hints);

/* A metre. Beyond it lies only the result of a fit that failed, which counts as missing. */
static inline bool klab_smlm_is_coordinate(double nm) {
    return nm >= -1e9 && nm <= 1e9;
}

/* Gives what to subtract from a frame's coordinates, in nm. Several threads call it at once. */
typedef void (*klab_smlm_drift)(const void *context, int64_t frame, double drift[KLAB_SMLM_AXES]);

klab_status klab_smlm_write(const klab_smlm_table *table, klab_smlm_drift drift, const void *context, klab_sink *sink);

/* Whether the loaded text of `other` could have been written from the table, with no drift in its first frame. */
bool klab_smlm_is_shifted(const klab_smlm_table *table, const klab_smlm_table *other);

#endif
