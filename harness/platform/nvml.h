/* Clocks, throttling, energy and other users of the GPU, from NVML. It is loaded at run time: it comes with the driver,
 * and not every toolkit has its header. Without it these stay unknown. */
#ifndef KLAB_HARNESS_NVML_H
#define KLAB_HARNESS_NVML_H

#include "harness/platform/platform.h"

typedef struct klab_nvml {
    void *library, *device;
    void *instance; /* Under MIG, the part of `device` that is ours; otherwise NULL. */
    int (*shutdown)(void);
    int (*clock)(void *device, int domain, unsigned *mhz);
    int (*throttle_reasons)(void *device, unsigned long long *reasons);
    int (*processes)(void *device, unsigned *count, void *list);
    int (*energy)(void *device, unsigned long long *millijoules);
} klab_nvml;

/* NVML numbers GPUs in its own order, so the device goes by its PCI address. `driver` gets the version, or "". */
void klab_nvml_open(klab_nvml *nvml, const char *pci_bus_id, char *driver, unsigned capacity);
klab_conditions klab_nvml_read(const klab_nvml *nvml);
klab_status klab_nvml_energy(const klab_nvml *nvml, double *joules);
void klab_nvml_close(klab_nvml *nvml);

/* If the 16 bytes of `uuid` name a MIG instance, only its processes count from now on. */
void klab_nvml_find_instance(klab_nvml *nvml, const unsigned char *uuid);

/* Lists the architectures of this machine's GPUs, such as 90, each once. `archs` starts as zeros. */
void klab_nvml_archs(int *archs, size_t capacity);

#endif
