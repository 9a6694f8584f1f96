/* A build without MPI. */
#include "apps/elastic/ranks.h"

const ranks_calls *const RANKS = NULL;
