/* Segmented PGM images, binary (P5) or plain (P2), as masks: 0 is pore and any other value is solid. */
#ifndef KLAB_APPS_ELASTIC_PGM_H
#define KLAB_APPS_ELASTIC_PGM_H

#include <stdint.h>
#include <stdio.h>

#include <klab/status.h>

typedef struct pgm_header {
    size_t width, height;
    size_t pixel_bytes; /* 0 for a plain image. */
} pgm_header;

/* By its name or its first bytes. Leaves the file at its start. */
bool pgm_is_image(FILE *file, const char *path);

/* Leaves the file at the first pixel, which is where pgm_read_mask takes it. */
klab_status pgm_read_header(FILE *file, const char *path, pgm_header *header);
klab_status pgm_read_mask(FILE *file, const char *path, pgm_header header, size_t first_row, size_t rows, int8_t *mask);

#endif
