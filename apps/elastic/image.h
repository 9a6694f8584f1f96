/* A map of the material, row by row, as the numbers that its file stores. Nothing is scaled, so a label stays
 * itself. */
#ifndef KLAB_APPS_ELASTIC_IMAGE_H
#define KLAB_APPS_ELASTIC_IMAGE_H

#include <stdio.h>

#include <klab/status.h>

typedef struct elastic_image {
    /* The caller's. Without `take_row`, only the header is read. */
    const char *path;
    klab_status (*take_row)(const struct elastic_image *image, size_t row, const double *levels);
    void *context;

    size_t width, height;
    bool zero_is_not_black; /* Then "0" may mean the stored number or the black pixels. */
    bool has_labels;        /* A palette that is no full ramp, so that the numbers say nothing of brightness. */

    /* For the readers: a row of `channels` samples a pixel. The second of two, or the fourth, is alpha. */
    size_t channels;
    double opaque;
    double *samples;
} elastic_image;

/* PGM, PNG and TIFF are known by their first bytes. Any other file is raw bytes, of the size that `image` is given. */
bool image_has_header(FILE *file, const char *path);
klab_status image_read(FILE *file, elastic_image *image);

/* ---- For the readers ---- */

klab_status image_read_pgm(FILE *file, elastic_image *image);
klab_status image_read_png(FILE *file, elastic_image *image);
klab_status image_read_tiff(FILE *file, elastic_image *image);

/* Once the header is read. It allocates `samples` if rows are wanted. */
klab_status image_begin(elastic_image *image, size_t width, size_t height, size_t channels);

/* Hands on the row in `samples`. Refuses a pixel that is coloured, transparent or not finite. */
klab_status image_pass_row(const elastic_image *image, size_t row);

/* `brightness` has an entry for each of the palette's colours. */
void image_note_palette(elastic_image *image, const unsigned *brightness, size_t count);

#endif
