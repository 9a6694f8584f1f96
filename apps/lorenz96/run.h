/* The program's two jobs. Each opens the device, and names its back end in the options. Call one, before any other
 * thread starts. */
#ifndef KLAB_LORENZ96_APP_RUN_H
#define KLAB_LORENZ96_APP_RUN_H

#include "apps/lorenz96/options.h"

klab_status lorenz_run(lorenz_options *options);
klab_status lorenz_study(lorenz_options *options);

#endif
