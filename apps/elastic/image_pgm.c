/* PGM, binary (P5) or plain (P2). The packaged readers either scale its levels by the largest value, which changes
 * labels, or refuse a largest value such as 1. */
#include <ctype.h>
#include <sys/stat.h>

#include "apps/elastic/image.h"
#include "base/io/files.h"

enum { MAX_GREY = 65535, MAX_EXTENT = 2000000000 };

/* A comment reads as the line break that ends it. */
static int next_character(FILE *file) {
    int c = getc_unlocked(file);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = getc_unlocked(file);
    return c;
}

/* Also takes the one blank after it. */
static bool read_number(FILE *file, size_t max, size_t *number) {
    int c = next_character(file);
    while (isspace(c))
        c = next_character(file);
    const bool has_digits = isdigit(c);
    for (*number = 0; isdigit(c) && *number <= max; c = next_character(file))
        *number = 10 * *number + (size_t)(c - '0');
    return has_digits && *number <= max && (c == EOF || isspace(c));
}

/* `bytes` is 0 for a plain image. */
static bool read_pixel(FILE *file, size_t bytes, size_t *value) {
    if (bytes == 0)
        return read_number(file, MAX_GREY, value);
    *value = 0;
    for (size_t i = 0; i < bytes; i++)
        *value = *value << 8 | (unsigned char)getc_unlocked(file);
    return !feof_unlocked(file) && !ferror_unlocked(file);
}

static klab_status read_rows(FILE *file, const elastic_image *image, size_t pixel_bytes) {
    size_t value = 0;
    for (size_t row = 0; row < image->height; row++) {
        for (size_t i = 0; i < image->width; i++) {
            if (!read_pixel(file, pixel_bytes, &value))
                return KLAB_FAIL(KLAB_INVALID, "%s has no valid pixel at [%zu, %zu]", image->path, i, row);
            image->samples[i] = (double)value;
        }
        KLAB_TRY(image_pass_row(image, row));
    }
    if (read_pixel(file, pixel_bytes, &value))
        return KLAB_FAIL(KLAB_INVALID, "%s has more than %zu x %zu pixels", image->path, image->width, image->height);
    return klab_ok();
}

klab_status image_read_pgm(FILE *file, elastic_image *image) {
    const int kind = getc(file) == 'P' ? getc(file) : 0;
    size_t width = 0;
    size_t height = 0;
    size_t white = 0;
    if ((kind != '2' && kind != '5') || !read_number(file, MAX_EXTENT, &width) ||
        !read_number(file, MAX_EXTENT, &height) || !read_number(file, MAX_GREY, &white) || white == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has no valid PGM header (P5 or P2, width, height, largest value)",
                         image->path);
    KLAB_TRY(image_begin(image, width, height, 1));

    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return klab_file_error("read", image->path);
    const size_t pixel_bytes = kind == '2' ? 0 : white > 255 ? 2 : 1;
    const size_t present = (size_t)(facts.st_size - ftello(file));
    if (pixel_bytes && present != width * height * pixel_bytes)
        return KLAB_FAIL(KLAB_INVALID, "%s has %zu bytes of pixels, but %zu x %zu need %zu", image->path, present,
                         width, height, width * height * pixel_bytes);
    return image->take_row ? read_rows(file, image, pixel_bytes) : klab_ok();
}
