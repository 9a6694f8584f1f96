/* A progress line with the time left. On a terminal it redraws itself; in a log it appears every few seconds. */
#ifndef KLAB_IO_PROGRESS_H
#define KLAB_IO_PROGRESS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct klab_progress {
    FILE *out; /* NULL: silent. */
    bool is_terminal, is_drawn;
    size_t total;
    double started, last_shown;
} klab_progress;

klab_progress klab_progress_start(FILE *out, size_t total);
void klab_progress_show(klab_progress *progress, size_t done, const char *doing);

/* Takes the line off the terminal, before other output or at the end. */
void klab_progress_clear(klab_progress *progress);

#endif
