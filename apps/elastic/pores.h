/* Which levels of the map are pore, and whether the config says enough to tell. */
#ifndef KLAB_APPS_ELASTIC_PORES_H
#define KLAB_APPS_ELASTIC_PORES_H

#include "apps/elastic/config_file.h"
#include "apps/elastic/image.h"

/* Reads the whole map, of the config's size, and keeps `rows` rows of it as a mask. */
klab_status pores_read(FILE *file, const elastic_config *config, size_t first_row, size_t rows, int8_t *mask);

#endif
