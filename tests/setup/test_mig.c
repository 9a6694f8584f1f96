/* Under MIG, other instances' processes do not share our GPU. A small library stands in for NVML. */
#include <dlfcn.h>

#include "harness/platform/nvml.h"
#include "tests/setup/stand_ins.h"

/* A handle points at its count of processes. */
static const char LIBRARY[] =
    "#include <string.h>\n"
    "static unsigned card = 5, instance = 1;\n"
    "int nvmlInit_v2(void) { return 0; }\n"
    "int nvmlShutdown(void) { return 0; }\n"
    "int nvmlDeviceGetHandleByPciBusId_v2(const char *id, unsigned **found) { *found = &card; return 0; }\n"
    "int nvmlDeviceIsMigDeviceHandle(unsigned *device, unsigned *is) { *is = device == &instance; return 0; }\n"
    "int nvmlDeviceGetComputeRunningProcesses_v3(unsigned *device, unsigned *n, void *all) { *n = *device; return 7; "
    "}\n"
    "int nvmlDeviceGetHandleByUUID(const char *uuid, unsigned **found) {\n"
    "    *found = &instance;\n"
    "    return strcmp(uuid, \"MIG-f0010203-0405-0607-0809-0a0b0c0d0e0f\") ? 6 : 0;\n"
    "}\n";

static unsigned processes_on(const unsigned char *uuid) {
    klab_nvml nvml;
    char driver[32];
    klab_nvml_open(&nvml, "0000:01:00.0", driver, sizeof driver);
    klab_nvml_find_instance(&nvml, uuid);
    const unsigned processes = klab_nvml_read(&nvml).processes;
    klab_nvml_close(&nvml);
    return processes;
}

static void only_our_instances_processes_count(void **state) {
    (void)state;
    write_text("nvml.c", LIBRARY);
    expect_exit(0, "cc", "-shared", "-fPIC", "-Wl,-soname,libnvidia-ml.so.1", "nvml.c", "-o", "nvml.so");
    assert_non_null(dlopen("./nvml.so", RTLD_NOW)); /* The loader now takes it for any library of that name. */
    assert_int_equal(processes_on((unsigned char[16]){0xf0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}), 1);
    assert_int_equal(processes_on((unsigned char[16]){0}), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(only_our_instances_processes_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
