/* Reading some rows of the material into host memory. Only the map is read whole, to learn its levels. */
#ifndef KLAB_APPS_ELASTIC_MATERIAL_H
#define KLAB_APPS_ELASTIC_MATERIAL_H

#include "apps/elastic/config_file.h"

/* Takes the grid's size from an image, or sees that they agree. */
klab_status elastic_settle_size(elastic_config *config);

klab_status elastic_read_mask(const elastic_config *config, size_t first_row, size_t rows, int8_t *mask);

/* Refuses a value that is negative or not finite. */
klab_status elastic_read_modulus(const elastic_config *config, elastic_modulus modulus, size_t first_row, size_t rows,
                                 float *values);

#endif
