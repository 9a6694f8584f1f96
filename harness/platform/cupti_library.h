/* Finding CUPTI's library. It is loaded only when a call is to be traced, and then stays. */
#ifndef KLAB_HARNESS_CUPTI_LIBRARY_H
#define KLAB_HARNESS_CUPTI_LIBRARY_H

#include <klab/status.h>

/* `*library` is for dlsym. KLAB_REFUSED if there is none. */
klab_status klab_cupti_find(void **library);

#endif
