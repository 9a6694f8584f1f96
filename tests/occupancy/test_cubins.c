/* The figures that klab reads from a binary are those that ptxas printed when it made it, however it was built. */
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/occupancy/compiled.h"
#include "tests/occupancy/toolkit.h"
#include "tests/support/support.h"

typedef struct library {
    const char *log;
    const void *(*kernel)(const char *name);
    const void *(*namesake)(void);
} library;

/* Each short name, and a part of its symbol. */
static const char *const KERNELS[][2] = {{"churning<256>", "8churningILi256E"},
                                         {"churning<1024>", "8churningILi1024E"},
                                         {"sharing<100>", "7sharingILi100E"},
                                         {"sharing<5000>", "7sharingILi5000E"},
                                         {"dynamic", "'dynamic'"},
                                         {"outer::waiting", "5outer7waiting"},
                                         {"indexing", "8indexing"}};

/* One nvcc line. `flags` are split by the shell. Libraries stay loaded, so each needs a name of its own. */
static library build(const char *name, const char *flags) {
    const char *path = test_format("./%s.so", name);
    const finished nvcc = expect_exit(
        0, "/bin/sh", "-c", test_format("\"$0\" -shared -Xcompiler -fPIC -Xptxas -v %s -o \"$@\" 2>&1", flags),
        TEST_NVCC, path, in_source("tests/occupancy/kernels.cu"), in_source("tests/occupancy/namesake.cu"));
    void *handle = dlopen(path, RTLD_NOW);
    require(handle, "%s", dlerror());
    library built = {.log = nvcc.out};
    *(void **)&built.kernel = dlsym(handle, "planted_kernel");
    *(void **)&built.namesake = dlsym(handle, "planted_namesake");
    return built;
}

/* From the kernel's first "Compiling entry function" for that architecture to the end of its "Used" line. */
static const char *entry_of(const char *log, const char *symbol, int arch) {
    for (const char *at = log; (at = strstr(at, "Compiling entry function")); at++) {
        const char *title = test_format("%.*s", (int)strcspn(at, "\n"), at);
        const char *used = strstr(at, "Used ");
        if (used && strstr(title, symbol) && strstr(title, test_format("for 'sm_%d", arch)))
            return test_format("%.*s", (int)(used + strcspn(used, "\n") - at), at);
    }
    fail_at(__FILE__, __LINE__, "ptxas did not report %s for sm_%d", symbol, arch);
}

static long number_before(const char *entry, const char *words) {
    const char *at = strstr(entry, words);
    while (at && at[-1] != ' ')
        at--;
    return at ? strtol(at, NULL, 10) : 0;
}

static klab_status find(const void *kernel, int arch, const char *name, klab_kernel_figures *figures) {
    KLAB_SCOPED(klab_compiled_close) klab_compiled compiled = {.arch = arch};
    KLAB_LOCAL_TEXT(found);
    KLAB_TRY(klab_compiled_find(&compiled, kernel, found, figures));
    assert_string_equal(found->str, name);
    return klab_ok();
}

/* Before CUDA 13, a cubin may not tell spills from other local memory. They are then unknown, and never wrong. */
static void assert_spills(const klab_kernel_figures *figures, double bytes, long expected) {
    if (TEST_TOOLKIT >= 1300 || figures->local_bytes == 0 || !isnan(bytes))
        assert_near(bytes, (double)expected, 0);
}

static void assert_as_ptxas_said(library built, size_t count, int built_for, int arch) {
    for (size_t i = 0; i < count; i++) {
        const char *entry = entry_of(built.log, KERNELS[i][1], built_for);
        klab_kernel_figures figures = {0};
        assert_ok(find(built.kernel(KERNELS[i][0]), arch, KERNELS[i][0], &figures));
        assert_int_equal(figures.registers, number_before(entry, " registers"));
        assert_int_equal(figures.shared_bytes, number_before(entry, " bytes smem"));
        assert_int_equal(figures.local_bytes, number_before(entry, " bytes stack frame"));
        assert_spills(&figures, figures.spill_stores, number_before(entry, " bytes spill stores"));
        assert_spills(&figures, figures.spill_loads, number_before(entry, " bytes spill loads"));
        if (strstr(entry, " barriers"))
            assert_int_equal(figures.barriers, number_before(entry, " barriers"));
    }
}

static void every_generation_agrees_with_ptxas(void **state) {
    (void)state;
    const int newest = TEST_TOOLKIT >= 1208 ? 120 : 90;
    const library built =
        build("plain", test_format("-gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80 "
                                   "-gencode=arch=compute_90a,code=sm_90a %s",
                                   newest == 120 ? "-gencode=arch=compute_120,code=sm_120" : ""));
    const int archs[][2] = {{75, 75}, {80, 80}, {80, 86}, {90, 90}, {120, 120}, {120, 121}};
    for (size_t i = 0; i < KLAB_LENGTH(archs) && archs[i][0] <= newest; i++)
        assert_as_ptxas_said(built, KLAB_LENGTH(KERNELS), archs[i][0], archs[i][1]);

    klab_kernel_figures figures = {0};
    assert_ok(find(built.kernel("churning<1024>"), 90, "churning<1024>", &figures));
    assert_true(figures.local_bytes > 0 && figures.max_threads == 1024);
    assert_true(figures.spill_stores > 0 || TEST_TOOLKIT < 1300);
    assert_ok(find(built.kernel("indexing"), 90, "indexing", &figures));
    assert_int_equal(figures.local_bytes, 512);
    assert_spills(&figures, figures.spill_stores, 0);
    assert_ok(find(built.namesake(), 90, "indexing", &figures));
    assert_int_equal(figures.local_bytes, 0);

    assert_fails(find(built.namesake(), 100, "", &figures), KLAB_INVALID, "no machine code for sm_100, only for sm_75");
    assert_fails(find(built.namesake(), 87, "", &figures), KLAB_INVALID, "-arch=sm_87");
    assert_fails(find(test_memory(1), 90, "", &figures), KLAB_INVALID, "in no executable or library");
}

static void compressed_code_is_read(void **state) {
    (void)state;
    assert_as_ptxas_said(build("default", "-arch=sm_90 -Xfatbin -compress-all"), KLAB_LENGTH(KERNELS), 90, 90);
    if (TEST_TOOLKIT < 1208) /* It has only LZ4. The default of CUDA 13 is zstd. */
        return;
    assert_as_ptxas_said(build("lz4", "-arch=sm_90 -Xfatbin -compress-all --compress-mode=speed"), KLAB_LENGTH(KERNELS),
                         90, 90);
}

/* Linked device code no longer says which file a static kernel came from, so namesakes are refused. */
static void separately_compiled_code_is_read(void **state) {
    (void)state;
    const library built = build("rdc", "-arch=sm_90 -rdc=true");
    klab_kernel_figures figures = {0};
    assert_ok(find(built.kernel("sharing<100>"), 90, "sharing<100>", &figures));
    assert_int_equal(figures.shared_bytes, 800);
    assert_as_ptxas_said(built, 2, 90, 90);
    assert_fails(find(built.namesake(), 90, "", &figures), KLAB_INVALID, "rename one");
}

static void what_cannot_be_read_gets_its_remedy(void **state) {
    (void)state;
    klab_kernel_figures figures;
    assert_fails(find(build("stripped", "-arch=sm_90 -Xlinker -s").namesake(), 90, "", &figures), KLAB_INVALID,
                 "if it is stripped");
    assert_fails(find(build("ptx", "-gencode=arch=compute_90,code=compute_90").namesake(), 90, "", &figures),
                 KLAB_INVALID, "no machine code for sm_90, only");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_generation_agrees_with_ptxas),
        scratch_test(compressed_code_is_read),
        scratch_test(separately_compiled_code_is_read),
        scratch_test(what_cannot_be_read_gets_its_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
