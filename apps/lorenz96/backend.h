/* Where a run computes, and how its threads are shared out. */
#ifndef KLAB_LORENZ96_APP_BACKEND_H
#define KLAB_LORENZ96_APP_BACKEND_H

#include "apps/lorenz96/options.h"

/* Settles the back end in `options`, and says so on standard error if that is the CPU and was not asked for. */
klab_status backend_open(lorenz_options *options, klab_device *device);

/* How many of OpenMP's threads to set aside for the output, once the back end is settled. With 0, the one thread that
 * writes has too little to do to need a core of its own. */
size_t backend_writers(const lorenz_options *options);

#endif
