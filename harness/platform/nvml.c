#include "harness/platform/nvml.h"

#include <dlfcn.h>
#include <glib.h>

enum { NVML_SUCCESS = 0, NVML_NOT_SUPPORTED = 3, NVML_INSUFFICIENT_SIZE = 7, NVML_CLOCK_SM = 1 };

enum { OLDEST_ARCH = 75 }; /* An older card may drive the display, and nvcc may not know it. */

/* The reasons that slow a busy GPU. Idling and a clock that the owner set are not among them. */
enum {
    SOFTWARE_POWER_CAP = 0x4,
    HARDWARE_SLOWDOWN = 0x8,
    SOFTWARE_THERMAL = 0x20,
    HARDWARE_THERMAL = 0x40,
    HARDWARE_POWER_BRAKE = 0x80,
    THROTTLED = SOFTWARE_POWER_CAP | HARDWARE_SLOWDOWN | SOFTWARE_THERMAL | HARDWARE_THERMAL | HARDWARE_POWER_BRAKE
};

/* `function` is the address of a function pointer. */
static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool start(klab_nvml *nvml) {
    int (*init)(void) = NULL;
    *nvml = (klab_nvml){.library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)};
    return nvml->library && find(nvml->library, "nvmlInit_v2", &init) && init() == NVML_SUCCESS &&
           find(nvml->library, "nvmlShutdown", &nvml->shutdown);
}

void klab_nvml_archs(int *archs, size_t capacity) {
    int (*count_devices)(unsigned *) = NULL;
    int (*device_at)(unsigned, void **) = NULL;
    int (*capability)(void *, int *, int *) = NULL;
    unsigned count = 0;
    klab_nvml nvml;
    if (start(&nvml) && find(nvml.library, "nvmlDeviceGetCount_v2", &count_devices) &&
        find(nvml.library, "nvmlDeviceGetHandleByIndex_v2", &device_at) &&
        find(nvml.library, "nvmlDeviceGetCudaComputeCapability", &capability))
        count_devices(&count);
    for (unsigned i = 0; i < count; i++) {
        int major = 0;
        int minor = 0;
        if (device_at(i, &nvml.device) != NVML_SUCCESS || capability(nvml.device, &major, &minor) != NVML_SUCCESS)
            continue;
        const int arch = 10 * major + minor;
        size_t place = 0;
        while (place < capacity && archs[place] && archs[place] != arch)
            place++;
        if (place < capacity && arch >= OLDEST_ARCH)
            archs[place] = arch;
    }
    klab_nvml_close(&nvml);
}

/* Asked about a card under MIG, NVML counts the processes of all its instances. */
void klab_nvml_find_instance(klab_nvml *nvml, const unsigned char *uuid) {
    int (*device_named)(const char *, void **) = NULL;
    int (*is_instance)(void *, unsigned *) = NULL;
    g_autoptr(GString) name = g_string_new("MIG-");
    for (int i = 0; i < 16; i++)
        g_string_append_printf(name, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
    void *found = NULL;
    unsigned answer = 0;
    if (nvml->device && find(nvml->library, "nvmlDeviceGetHandleByUUID", &device_named) &&
        find(nvml->library, "nvmlDeviceIsMigDeviceHandle", &is_instance) &&
        device_named(name->str, &found) == NVML_SUCCESS && is_instance(found, &answer) == NVML_SUCCESS && answer)
        nvml->instance = found;
}

void klab_nvml_open(klab_nvml *nvml, const char *pci_bus_id, char *driver, unsigned capacity) {
    int (*driver_version)(char *, unsigned) = NULL;
    int (*device_at)(const char *, void **) = NULL;
    driver[0] = '\0';
    if (!start(nvml))
        return;
    void *library = nvml->library;
    if (find(library, "nvmlSystemGetDriverVersion", &driver_version) &&
        driver_version(driver, capacity) != NVML_SUCCESS)
        driver[0] = '\0';
    if (!find(library, "nvmlDeviceGetHandleByPciBusId_v2", &device_at) ||
        device_at(pci_bus_id, &nvml->device) != NVML_SUCCESS)
        return;
    find(library, "nvmlDeviceGetClockInfo", &nvml->clock);
    if (!find(library, "nvmlDeviceGetCurrentClocksEventReasons", &nvml->throttle_reasons))
        find(library, "nvmlDeviceGetCurrentClocksThrottleReasons", &nvml->throttle_reasons);
    find(library, "nvmlDeviceGetComputeRunningProcesses_v3", &nvml->processes);
    find(library, "nvmlDeviceGetTotalEnergyConsumption", &nvml->energy);
}

klab_conditions klab_nvml_read(const klab_nvml *nvml) {
    klab_conditions conditions = {.sm_clock_mhz = NAN};
    unsigned mhz = 0;
    unsigned long long reasons = 0;
    unsigned processes = 0;
    if (nvml->clock && nvml->clock(nvml->device, NVML_CLOCK_SM, &mhz) == NVML_SUCCESS)
        conditions.sm_clock_mhz = mhz;
    if (nvml->throttle_reasons && nvml->throttle_reasons(nvml->device, &reasons) == NVML_SUCCESS)
        conditions.throttled = (reasons & THROTTLED) != 0;
    /* Asked for no list, it answers with the count. */
    if (nvml->processes &&
        nvml->processes(nvml->instance ? nvml->instance : nvml->device, &processes, NULL) == NVML_INSUFFICIENT_SIZE)
        conditions.processes = processes;
    return conditions;
}

klab_status klab_nvml_energy(const klab_nvml *nvml, double *joules) {
    unsigned long long millijoules = 0;
    if (!nvml->energy)
        return KLAB_FAIL(KLAB_REFUSED, "NVML, which reads the GPU's energy, is not there or does not know this GPU");
    const int result = nvml->energy(nvml->device, &millijoules);
    if (result == NVML_NOT_SUPPORTED)
        return KLAB_FAIL(KLAB_REFUSED, "this GPU has no energy counter");
    if (result != NVML_SUCCESS)
        return KLAB_FAIL(KLAB_REFUSED, "NVML cannot read the GPU's energy counter (its error %d)", result);
    *joules = 1e-3 * (double)millijoules;
    return klab_ok();
}

void klab_nvml_close(klab_nvml *nvml) {
    if (nvml->shutdown)
        nvml->shutdown();
    if (nvml->library)
        dlclose(nvml->library);
    *nvml = (klab_nvml){0};
}
