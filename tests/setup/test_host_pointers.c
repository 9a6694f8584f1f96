/* Kernels reach registered host memory by the address that the runtime gives, which under WSL2 is not the host's.
 * The linker routes calls through this file. On the CPU it stands in for the runtime and the kernels. On a GPU it only
 * hides that the host's address would do. */
#include <cuda_runtime_api.h>
#include <string.h>

#include "harness/platform/platform.h"
#include "tests/support/support.h"

enum { BYTES = 4096, OFFSET = 256 };

static _Alignas(BYTES) char registered[BYTES];
static char alias[BYTES], on_device[BYTES];
static const void *handed[3];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker sets these names. */
#define WRAP(name) __typeof__(name) __wrap_##name, __real_##name
WRAP(cudaDeviceGetAttribute);
WRAP(cudaPointerGetAttributes);
WRAP(klab_cuda_write);
WRAP(klab_cuda_compare);

cudaError_t __wrap_cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    *value = 0;
    return attribute == cudaDevAttrCanUseHostPointerForRegisteredMem
               ? cudaSuccess
               : __real_cudaDeviceGetAttribute(value, attribute, device);
}

cudaError_t __wrap_cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *address) {
    if (test_backend() == KLAB_CUDA)
        return __real_cudaPointerGetAttributes(attributes, address);
    const size_t offset = (uintptr_t)address - (uintptr_t)registered;
    *attributes = (struct cudaPointerAttributes){.type = offset < BYTES ? cudaMemoryTypeHost : cudaMemoryTypeDevice,
                                                 .devicePointer = offset < BYTES ? alias + offset : (void *)address};
    return cudaSuccess;
}

klab_status __wrap_klab_cuda_write(const klab_device *device, const klab_write *writes, size_t count,
                                   klab_stream stream) {
    for (size_t i = 0; i < count; i++)
        handed[i] = writes[i].from;
    return test_backend() == KLAB_CUDA ? __real_klab_cuda_write(device, writes, count, stream) : klab_ok();
}

klab_status __wrap_klab_cuda_compare(const klab_device *device, const klab_comparison *comparisons, size_t count,
                                     klab_difference *totals, klab_stream stream) {
    for (size_t i = 0; i < count; i++)
        handed[i] = comparisons[i].want;
    return test_backend() == KLAB_CUDA ? __real_klab_cuda_compare(device, comparisons, count, totals, stream)
                                       : KLAB_FAIL(KLAB_REFUSED, "no GPU");
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void only_registered_memory_gets_another_address(void **state) {
    (void)state;
    klab_platform platform = {0};
    (void)klab_cuda_memory.open(&platform); /* Without a GPU it gets no further than the question. */
    const klab_write writes[] = {{.from = registered + OFFSET}, {.from = on_device}, {.from = NULL}};
    const klab_comparison comparisons[] = {{.want = on_device}, {.want = NULL}, {.want = registered}};
    assert_ok(klab_cuda_memory.write(&platform, writes, KLAB_LENGTH(writes)));
    assert_true(handed[0] == alias + OFFSET && handed[1] == on_device && !handed[2]);
    assert_fails(klab_cuda_memory.compare(&platform, comparisons, KLAB_LENGTH(comparisons)), KLAB_REFUSED, "no GPU");
    assert_true(handed[0] == on_device && !handed[1] && handed[2] == alias);
    klab_cuda_memory.close(&platform);
}

static void kernels_read_registered_memory_by_that_address(void **state) {
    (void)state;
    klab_platform platform;
    klab_difference found;
    for (size_t i = 0; i < BYTES; i++)
        registered[i] = (char)(i % 101);
    assert_ok(klab_platform_open(&platform, KLAB_CUDA, 0));
    assert_ok(platform.memory->map(registered, BYTES));
    void *copy = on_backend(NULL, OFFSET);
    const klab_comparison comparison = {.type = KLAB_U8, .got = copy, .want = registered + OFFSET, .count = OFFSET};
    assert_ok(platform.memory->write(&platform, &(klab_write){copy, registered + OFFSET, 0, OFFSET}, 1));
    assert_ok(platform.memory->compare(&platform, &comparison, 1));
    assert_ok(platform.memory->differences(&platform, &found, 1));
    assert_int_equal(found.mismatches, 0);
    fetch(alias, copy, OFFSET);
    assert_memory_equal(alias, registered + OFFSET, OFFSET);
    platform.memory->unmap(registered);
    klab_platform_close(&platform);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest on_cpu[] = {scratch_test(only_registered_memory_gets_another_address)};
    const struct CMUnitTest on_gpu[] = {scratch_test(kernels_read_registered_memory_by_that_address)};
    return test_backend() == KLAB_CPU ? cmocka_run_group_tests(on_cpu, NULL, NULL)
                                      : cmocka_run_group_tests(on_gpu, NULL, NULL);
}
