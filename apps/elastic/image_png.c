/* PNG, through libpng, with no transform but a byte for each small sample. */
#include <png.h>
#include <stdlib.h>

#include "apps/elastic/image.h"
#include "base/io/text.h"

/* libpng leaves a failed call by longjmp, so all that has to be freed is here. */
typedef struct png_reading {
    elastic_image *image;
    png_structp png;
    png_infop info;
    png_bytep rows;
    klab_status status;
} png_reading;

static void fail(png_structp png, png_const_charp message) {
    png_reading *reading = png_get_error_ptr(png);
    reading->status = KLAB_FAIL(KLAB_INVALID, "%s is a damaged PNG image: %s", reading->image->path, message);
    png_longjmp(png, 1);
}

static void ignore(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void note_palette(const png_reading *reading) {
    png_colorp colours = NULL;
    int count = 0;
    unsigned brightness[PNG_MAX_PALETTE_LENGTH];
    png_get_PLTE(reading->png, reading->info, &colours, &count);
    for (int i = 0; i < count; i++)
        brightness[i] = colours[i].red + colours[i].green + colours[i].blue;
    image_note_palette(reading->image, brightness, (size_t)count);
}

/* An interlaced image is held whole, since each pass adds to every row. */
static klab_status read_rows(png_reading *reading) {
    elastic_image *image = reading->image;
    const bool is_wide = png_get_bit_depth(reading->png, reading->info) == 16;
    image->opaque = is_wide ? 65535 : 255;
    png_set_packing(reading->png);
    const int passes = png_set_interlace_handling(reading->png);
    png_read_update_info(reading->png, reading->info);
    const size_t row_bytes = png_get_rowbytes(reading->png, reading->info);
    if (!(reading->rows = calloc(passes > 1 ? image->height : 1, row_bytes)))
        return KLAB_OUT_OF_MEMORY;
    for (int pass = 1; pass <= passes; pass++) {
        for (size_t row = 0; row < image->height; row++) {
            png_bytep bytes = reading->rows + (passes > 1 ? row * row_bytes : 0);
            png_read_row(reading->png, bytes, NULL);
            if (pass < passes)
                continue;
            for (size_t i = 0; i < image->width * image->channels; i++)
                image->samples[i] = is_wide ? png_get_uint_16(bytes + 2 * i) : bytes[i];
            KLAB_TRY(image_pass_row(image, row));
        }
    }
    png_read_end(reading->png, NULL);
    return klab_ok();
}

static klab_status read_png(png_reading *reading, FILE *file) {
    if (setjmp(png_jmpbuf(reading->png)))
        return reading->status;
    png_init_io(reading->png, file);
    png_read_info(reading->png, reading->info);
    KLAB_TRY(image_begin(reading->image, png_get_image_width(reading->png, reading->info),
                         png_get_image_height(reading->png, reading->info),
                         png_get_channels(reading->png, reading->info)));
    if (png_get_color_type(reading->png, reading->info) == PNG_COLOR_TYPE_PALETTE)
        note_palette(reading);
    return reading->image->take_row ? read_rows(reading) : klab_ok();
}

klab_status image_read_png(FILE *file, elastic_image *image) {
    png_reading reading = {.image = image};
    reading.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reading, fail, ignore);
    reading.info = png_create_info_struct(reading.png);
    const klab_status status = reading.info ? read_png(&reading, file) : KLAB_OUT_OF_MEMORY;
    png_destroy_read_struct(&reading.png, &reading.info, NULL);
    free(reading.rows);
    return status;
}
