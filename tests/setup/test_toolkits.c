/* A toolkit that is too old for klab, or older than the GPU: this machine's nvcc, behind a script that says so. */
#include "tests/occupancy/toolkit.h"
#include "tests/setup/stand_ins.h"

/* It knows no architecture after sm_86. */
static void use_nvcc(const char *first_line) {
    stand_in("nvcc", test_format("%s\ncase $* in\n"
                                 "*--list-gpu-arch*) printf 'compute_%%s\\n' 50 86 75 80 && exit ;;\n"
                                 "*compute_89* | *compute_9*) echo Unsupported gpu architecture && exit 1 ;;\n"
                                 "esac\nPATH=${PATH#*:} exec '%s' \"$@\"",
                                 first_line, TEST_NVCC));
}

#define WITH_STAND_INS(status, ...)                                                                                    \
    expect_exit(status, "sh", "-c", "unset CUDACXX; PATH=$PWD/bin:$PATH KLAB_CACHE=cache exec \"$@\"", "sh",           \
                __VA_ARGS__)

/* A project that holds toolchain/ alone. */
static const char *configure(int status, const char *option) {
    expect_exit(0, "sh", "-c",
                "rm -rf build && mkdir -p p/include p/base/device p/bench p/examples p/harness p/kernels p/tests && "
                "cp -r \"$KLAB_SOURCE/toolchain\" p && echo x >p/include/x.h");
    write_text("p/meson.build", "project('p', 'c', 'cpp')\ncc = meson.get_compiler('c')\nsubdir('toolchain')\n"
                                "message('flags: [' + ' '.join(cuda_flags) + ']')\n");
    write_text("p/meson_options.txt", read_file(in_source("meson_options.txt"), NULL));
    return WITH_STAND_INS(status, "meson", "setup", "build", "p", option).out;
}

static void a_toolkit_that_cannot_serve_is_named(void **state) {
    (void)state;
    use_nvcc("case $* in *--version*) printf 'NVIDIA (R) Cuda\\nrelease 11.5, V11.5.119\\n' && exit ;; esac");
    assert_contains(configure(1, "-Dcuda=auto"), "needs CUDA 12.0 or later, and this nvcc is 11.5.119");
    use_nvcc("case $* in *--version*) ;; *) echo unsupported GNU version && exit 1 ;; esac");
    assert_contains(configure(1, "-Dcuda=auto"), "nvcc cannot compile");
    assert_contains(configure(0, "-Dcuda=disabled"), "flags: []");
}

static void klab_is_built_as_ptx_for_a_newer_gpu(void **state) {
    (void)state;
    use_nvcc("");
    stand_in("nvidia-smi", "printf '%s\\n' 12.0 8.0 9.0 6.1");
    const char *out = configure(0, "-Dcuda=auto");
    assert_contains(out, "does not know sm_120, which will run the PTX of sm_86");
    assert_contains(out, "[-lineinfo -gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86 "
                         "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_80,code=compute_80]");
}

static void a_module_is_compiled_as_ptx_for_a_newer_gpu(void **state) {
    (void)state;
    use_nvcc("");
    write_text("device only.h", "");
    expect_exit(0, "cp", in_source("tests/modules/launches.cu"), ".");
    /* It compiles and loads. Only figures without the GPU need machine code. */
    assert_contains(WITH_STAND_INS(2, in_build("klab"), "occupancy", "launches.cu", "--arch=sm_90").err,
                    "no machine code for sm_90");
    assert_contains(read_file("log", NULL), "[-gencode=arch=compute_86,code=compute_86]");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(a_toolkit_that_cannot_serve_is_named),
                                       scratch_test(klab_is_built_as_ptx_for_a_newer_gpu),
                                       scratch_test(a_module_is_compiled_as_ptx_for_a_newer_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
