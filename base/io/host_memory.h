#ifndef KLAB_IO_HOST_MEMORY_H
#define KLAB_IO_HOST_MEMORY_H

#include <klab/device.h>

/* KLAB_NO_MEMORY if the machine, or this container, lacks that much. Linux grants an allocation that it cannot back,
 * and kills some process once it is touched, so a failed malloc is no guide. */
klab_status klab_host_memory_allows(size_t bytes);

#endif
