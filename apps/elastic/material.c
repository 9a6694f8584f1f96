#include "apps/elastic/material.h"

#include <math.h>
#include <sys/stat.h>

#include "apps/elastic/pores.h"
#include "base/io/files.h"

static void close_file(FILE **file) {
    if (*file)
        fclose(*file);
}

/* Slabs seek to their own rows, so a pipe will not do. Opening one could also wait forever. */
static klab_status open_file(const char *key, const char *path, FILE **file, size_t *bytes) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return KLAB_FAIL(KLAB_IO_ERROR, "\"%s\": %s", key, klab_file_error("read", path).message);
    if (!S_ISREG(facts.st_mode))
        return KLAB_FAIL(KLAB_INVALID, "\"%s\": %s is not a regular file", key, path);
    *bytes = (size_t)facts.st_size;
    *file = fopen(path, "rbe");
    return *file ? klab_ok() : klab_file_error("read", path);
}

static klab_status check_raw_size(const elastic_config *config, const char *key, const char *path, size_t bytes,
                                  size_t cell_bytes) {
    const size_t nx = config->problem.nx;
    const size_t ny = config->problem.ny;
    if (bytes != nx * ny * cell_bytes)
        return KLAB_FAIL(KLAB_INVALID, "\"%s\": %s has %zu bytes, but %zu x %zu cells of %s need %zu", key, path, bytes,
                         nx, ny, cell_bytes == 1 ? "int8" : "float32", nx * ny * cell_bytes);
    return klab_ok();
}

klab_status elastic_settle_size(elastic_config *config) {
    klab_elastic_problem *problem = &config->problem;
    KLAB_SCOPED(close_file) FILE *file = NULL;
    size_t bytes = 0;
    KLAB_TRY(open_file("matrix", config->matrix, &file, &bytes));
    if (!problem->nx && !image_has_header(file, config->matrix))
        return KLAB_FAIL(KLAB_INVALID,
                         "the key \"mesh_size\" is missing, and %s is no PGM, PNG or TIFF image to take it from",
                         config->matrix);
    elastic_image image = {.path = config->matrix, .width = problem->nx, .height = problem->ny};
    KLAB_TRY(image_read(file, &image));
    problem->nx = image.width;
    problem->ny = image.height;
    return klab_ok();
}

klab_status elastic_read_mask(const elastic_config *config, size_t first_row, size_t rows, int8_t *mask) {
    KLAB_SCOPED(close_file) FILE *file = NULL;
    size_t bytes = 0;
    KLAB_TRY(open_file("matrix", config->matrix, &file, &bytes));
    if (!image_has_header(file, config->matrix))
        KLAB_TRY(check_raw_size(config, "matrix", config->matrix, bytes, sizeof *mask));
    return pores_read(file, config, first_row, rows, mask);
}

klab_status elastic_read_modulus(const elastic_config *config, elastic_modulus modulus, size_t first_row, size_t rows,
                                 float *values) {
    const size_t nx = config->problem.nx;
    if (!modulus.path) {
        for (size_t i = 0; i < rows * nx; i++)
            values[i] = (float)modulus.value;
        return klab_ok();
    }
    KLAB_SCOPED(close_file) FILE *file = NULL;
    size_t bytes = 0;
    KLAB_TRY(open_file(modulus.key, modulus.path, &file, &bytes));
    KLAB_TRY(check_raw_size(config, modulus.key, modulus.path, bytes, sizeof *values));
    if (fseeko(file, (off_t)(first_row * nx * sizeof *values), SEEK_SET) != 0 ||
        fread(values, nx * sizeof *values, rows, file) != rows)
        return klab_file_error("read", modulus.path);
    for (size_t i = 0; i < rows * nx; i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return KLAB_FAIL(KLAB_INVALID,
                             "\"%s\": %s has %g at [%zu, %zu], but a modulus must be finite and not negative",
                             modulus.key, modulus.path, values[i], i % nx, first_row + i / nx);
    return klab_ok();
}
