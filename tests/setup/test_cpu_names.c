/* Runs are told apart by their CPU's name, which each architecture's /proc/cpuinfo gives in its own way. */
#include "base/device/backend.h"
#include "tests/setup/stand_ins.h"

#define ARM_CORE(part)                                                                                                 \
    "processor\t: 0\nBogoMIPS\t: 50.00\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\n"          \
    "CPU variant\t: 0x0\nCPU part\t: " part "\nCPU revision\t: 1\n\n"

static void each_architecture_gives_a_name(void **state) {
    (void)state;
    const char *const machines[][2] = {
        {"processor\t: 0\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC\ncpu MHz\t\t: 2450\n", "AMD EPYC"},
        {ARM_CORE("0xd4f") ARM_CORE("0xd4f"), "Arm 0x41:0xd4f"},
        {ARM_CORE("0xd87") ARM_CORE("0xd85") ARM_CORE("0xd87"), "Arm 0x41:0xd87 + 0x41:0xd85"},
        {"model name\t: ARMv8 Processor rev 1 (v8l)\n" ARM_CORE("0xd42"), "Arm 0x41:0xd42"},
        {"processor\t: 0\ncpu\t\t: POWER9, altivec supported\nclock\t\t: 3783MHz\n", "POWER9, altivec supported"},
        {"", "CPU"},
    };
    char name[128];
    for (size_t i = 0; i < KLAB_LENGTH(machines); i++) {
        write_text("cpuinfo", machines[i][0]);
        klab_cpu_name("cpuinfo", name, sizeof name);
        assert_string_equal(name, machines[i][1]);
    }
    klab_cpu_name("absent", name, sizeof name);
    assert_string_equal(name, "CPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(each_architecture_gives_a_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
