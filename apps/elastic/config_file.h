/* The config file: the original's keys, each checked for its type and range. */
#ifndef KLAB_APPS_ELASTIC_CONFIG_FILE_H
#define KLAB_APPS_ELASTIC_CONFIG_FILE_H

#include <klab/elastic.h>

/* The last is the engineering shear strain, dUx/dy + dUy/dx. */
enum { XX, YY, XY, STRAINS };

/* A file of float32, or where `path` is NULL one value for every cell. */
typedef struct elastic_modulus {
    const char *key, *path;
    double value;
} elastic_modulus;

typedef struct elastic_config {
    struct json_t *document; /* Owns the paths. */
    const char *matrix;
    double pore, threshold; /* The level that is pore, or the one that pores are below. NaN if left out. */
    elastic_modulus k, g;
    /* The whole grid. Until the set-up derives them, sizes that were left out are 0 and other numbers are NaN. */
    klab_elastic_problem problem;
    double length[2];
    double strain[STRAINS];
    size_t niter, output_step;
    double eiter;
    int *devices;
    size_t device_count;
    bool names_devices;
} elastic_config;

/* With `has_unit_loads`, the config needs no load of its own. Free it even if this fails. */
klab_status elastic_config_read(elastic_config *config, const char *path, bool has_unit_loads);
void elastic_config_free(elastic_config *config);

#endif
