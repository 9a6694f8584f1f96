#include "apps/elastic/image.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"
#include "base/io/files.h"

enum { MAX_EXTENT = 2000000000, FULL_PALETTE = 256 };

typedef klab_status (*image_reader)(FILE *file, elastic_image *image);

#ifndef KLAB_HAVE_PNG
klab_status image_read_png(FILE *file, elastic_image *image) {
    (void)file;
    return KLAB_FAIL(KLAB_REFUSED, "%s is a PNG image, and this build lacks libpng (libpng-dev); save it as PGM",
                     image->path);
}
#endif

#ifndef KLAB_HAVE_TIFF
klab_status image_read_tiff(FILE *file, elastic_image *image) {
    (void)file;
    return KLAB_FAIL(KLAB_REFUSED, "%s is a TIFF image, and this build lacks libtiff (libtiff-dev); save it as PGM",
                     image->path);
}
#endif

static klab_status read_bytes(FILE *file, elastic_image *image) {
    KLAB_TRY(image_begin(image, image->width, image->height, 1));
    for (size_t row = 0; image->take_row && row < image->height; row++) {
        for (size_t i = 0; i < image->width; i++)
            image->samples[i] = getc_unlocked(file);
        if (feof(file) || ferror(file))
            return KLAB_FAIL(KLAB_IO_ERROR, "cannot read row %zu of %s", row, image->path);
        KLAB_TRY(image_pass_row(image, row));
    }
    return klab_ok();
}

/* Leaves the file at its start. */
static image_reader reader_for(FILE *file, const char *path) {
    static const struct {
        const char *start;
        image_reader reader;
    } FORMATS[] = {{"\x89PNG", image_read_png},
                   {"II*", image_read_tiff},
                   {"MM\0*", image_read_tiff},
                   {"II+", image_read_tiff},
                   {"MM\0+", image_read_tiff}};
    char start[4] = {0};
    const size_t got = fread(start, 1, sizeof start, file);
    rewind(file);
    for (size_t i = 0; got == sizeof start && i < KLAB_LENGTH(FORMATS); i++)
        if (memcmp(start, FORMATS[i].start, sizeof start) == 0)
            return FORMATS[i].reader;
    const bool is_pgm =
        start[0] == 'P' && (start[1] == '2' || start[1] == '5') && start[2] && strchr(" \t\r\n", start[2]);
    return is_pgm || klab_has_ending(path, "pgm") ? image_read_pgm : read_bytes;
}

bool image_has_header(FILE *file, const char *path) {
    return reader_for(file, path) != read_bytes;
}

klab_status image_read(FILE *file, elastic_image *image) {
    const klab_status status = reader_for(file, image->path)(file, image);
    free(image->samples);
    image->samples = NULL;
    return status;
}

klab_status image_begin(elastic_image *image, size_t width, size_t height, size_t channels) {
    if (width < 2 || height < 2 || width > MAX_EXTENT || height > MAX_EXTENT)
        return KLAB_FAIL(KLAB_INVALID, "%s is %zu x %zu pixels, and each side must be from 2 to 2e9", image->path,
                         width, height);
    if (image->width && (image->width != width || image->height != height))
        return KLAB_FAIL(KLAB_INVALID, "\"mesh_size\" is %zu x %zu, but %s is %zu x %zu", image->width, image->height,
                         image->path, width, height);
    image->width = width;
    image->height = height;
    image->channels = channels;
    if (image->take_row && !(image->samples = calloc(width, channels * sizeof *image->samples)))
        return KLAB_OUT_OF_MEMORY;
    return klab_ok();
}

klab_status image_pass_row(const elastic_image *image, size_t row) {
    const size_t channels = image->channels;
    for (size_t i = 0; i < image->width; i++) {
        const double *pixel = image->samples + i * channels;
        const char *flaw = !isfinite(pixel[0])                                              ? "not finite"
                           : channels > 2 && (pixel[1] != pixel[0] || pixel[2] != pixel[0]) ? "coloured"
                           : channels % 2 == 0 && pixel[channels - 1] != image->opaque      ? "transparent"
                                                                                            : NULL;
        if (flaw)
            return KLAB_FAIL(KLAB_INVALID, "%s: the pixel at [%zu, %zu] is %s; save the image as grey levels or labels",
                             image->path, i, row, flaw);
        image->samples[i] = pixel[0];
    }
    return image->take_row(image, row, image->samples);
}

void image_note_palette(elastic_image *image, const unsigned *brightness, size_t count) {
    bool rises = false;
    bool falls = false;
    for (size_t i = 1; i < count; i++) {
        rises |= brightness[i] > brightness[i - 1];
        falls |= brightness[i] < brightness[i - 1];
    }
    image->zero_is_not_black = count > 0 && brightness[0] > 0;
    image->has_labels = count < FULL_PALETTE || (rises && falls);
}
