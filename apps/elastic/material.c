#include "apps/elastic/material.h"

#include <math.h>
#include <sys/stat.h>

#include "apps/elastic/pgm.h"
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

static klab_status read_raw(const elastic_config *config, const char *key, const char *path, size_t cell_bytes,
                            size_t first_row, size_t rows, void *to) {
    const size_t nx = config->problem.nx;
    const size_t ny = config->problem.ny;
    KLAB_SCOPED(close_file) FILE *file = NULL;
    size_t bytes = 0;
    KLAB_TRY(open_file(key, path, &file, &bytes));
    if (bytes != nx * ny * cell_bytes)
        return KLAB_FAIL(KLAB_INVALID, "\"%s\": %s has %zu bytes, but %zu x %zu cells of %s need %zu", key, path, bytes,
                         nx, ny, cell_bytes == 1 ? "int8" : "float32", nx * ny * cell_bytes);
    if (fseeko(file, (off_t)(first_row * nx * cell_bytes), SEEK_SET) != 0 ||
        fread(to, nx * cell_bytes, rows, file) != rows)
        return klab_file_error("read", path);
    return klab_ok();
}

klab_status elastic_settle_size(elastic_config *config) {
    klab_elastic_problem *problem = &config->problem;
    KLAB_SCOPED(close_file) FILE *file = NULL;
    size_t bytes = 0;
    KLAB_TRY(open_file("matrix", config->matrix, &file, &bytes));
    if (!pgm_is_image(file, config->matrix))
        return problem->nx
                   ? klab_ok()
                   : KLAB_FAIL(KLAB_INVALID, "the key \"mesh_size\" is missing, and %s is no PGM image to take it from",
                               config->matrix);
    pgm_header header = {0};
    KLAB_TRY(pgm_read_header(file, config->matrix, &header));
    if (problem->nx && (problem->nx != header.width || problem->ny != header.height))
        return KLAB_FAIL(KLAB_INVALID, "\"mesh_size\" is %zu x %zu, but %s is %zu x %zu", problem->nx, problem->ny,
                         config->matrix, header.width, header.height);
    problem->nx = header.width;
    problem->ny = header.height;
    return klab_ok();
}

klab_status elastic_read_mask(const elastic_config *config, size_t first_row, size_t rows, int8_t *mask) {
    KLAB_SCOPED(close_file) FILE *file = NULL;
    size_t bytes = 0;
    KLAB_TRY(open_file("matrix", config->matrix, &file, &bytes));
    if (!pgm_is_image(file, config->matrix))
        return read_raw(config, "matrix", config->matrix, sizeof *mask, first_row, rows, mask);
    pgm_header header = {0};
    KLAB_TRY(pgm_read_header(file, config->matrix, &header));
    if (header.width != config->problem.nx || header.height != config->problem.ny)
        return KLAB_FAIL(KLAB_INVALID, "%s changed while it was read", config->matrix);
    return pgm_read_mask(file, config->matrix, header, first_row, rows, mask);
}

klab_status elastic_read_modulus(const elastic_config *config, elastic_modulus modulus, size_t first_row, size_t rows,
                                 float *values) {
    const size_t nx = config->problem.nx;
    if (!modulus.path) {
        for (size_t i = 0; i < rows * nx; i++)
            values[i] = (float)modulus.value;
        return klab_ok();
    }
    KLAB_TRY(read_raw(config, modulus.key, modulus.path, sizeof *values, first_row, rows, values));
    for (size_t i = 0; i < rows * nx; i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return KLAB_FAIL(KLAB_INVALID,
                             "\"%s\": %s has %g at [%zu, %zu], but a modulus must be finite and not negative",
                             modulus.key, modulus.path, values[i], i % nx, first_row + i / nx);
    return klab_ok();
}
