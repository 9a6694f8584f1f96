#include "harness/occupancy/compiled.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "base/io/files.h"
#include "base/io/names.h"
#include "harness/occupancy/cubin.h"
#include "harness/occupancy/fatbin.h"
#include "harness/occupancy/kernel_name.h"

typedef struct compiled_kernel {
    char *signature;
    size_t fatbin;
    int fit; /* Of a fat binary's cubins that can run, the driver takes the one that fits best. */
    klab_kernel_figures figures;
} compiled_kernel;

typedef struct klab_binary {
    const struct link_map *map;
    int arch;
    GString *file;
    klab_elf elf;
    klab_section fatbins;
    GPtrArray *archs; /* Those that it has any code for. */
    GArray *kernels;
} klab_binary;

void klab_compiled_close(klab_compiled *compiled) {
    klab_binary *binary = compiled->binary;
    if (!binary)
        return;
    klab_elf_close(&binary->elf);
    klab_text_free(&binary->file);
    g_ptr_array_unref(binary->archs);
    for (guint i = 0; i < binary->kernels->len; i++)
        g_free(g_array_index(binary->kernels, compiled_kernel, i).signature);
    g_array_unref(binary->kernels);
    g_clear_pointer(&compiled->binary, g_free);
}

static klab_status add_kernel(klab_binary *binary, const klab_cubin *cubin, const klab_elf *elf, size_t symbol) {
    KLAB_LOCAL_TEXT(signature);
    compiled_kernel kernel = {.fatbin = cubin->fatbin, .fit = 2 * cubin->arch + cubin->is_specific};
    KLAB_TRY(klab_cubin_figures(elf, symbol, cubin->arch, &kernel.figures));
    klab_kernel_signature(klab_elf_symbol_name(elf, klab_elf_symbol(elf, symbol)), signature);
    kernel.signature = g_strdup(signature->str);
    g_array_append_val(binary->kernels, kernel);
    return klab_ok();
}

static klab_status add_cubin(void *context, const klab_cubin *cubin) {
    klab_binary *binary = context;
    g_autofree char *arch = g_strdup_printf("sm_%d%s", cubin->arch, cubin->is_specific ? "a" : "");
    klab_names_add(binary->archs, arch);
    if (!klab_cubin_runs_on(cubin, binary->arch))
        return klab_ok();

    g_autofree unsigned char *owned = NULL;
    klab_bytes image;
    KLAB_SCOPED(klab_elf_close) klab_elf elf = {0};
    KLAB_TRY(klab_cubin_unpack(cubin, &image, &owned));
    if (!klab_elf_open(&elf, image))
        return KLAB_FAIL(KLAB_INVALID, "the machine code is packed in a way that klab cannot read; give nvcc "
                                       "--no-compress");
    for (size_t i = 0; i < elf.symbol_count; i++)
        if (klab_cubin_is_kernel(klab_elf_symbol(&elf, i)))
            KLAB_TRY(add_kernel(binary, cubin, &elf, i));
    return klab_ok();
}

static const char *title_of(const klab_binary *binary) {
    return *binary->map->l_name ? binary->map->l_name : "this executable";
}

static klab_status read_binary(klab_binary *binary) {
    KLAB_TRY(klab_file_read(*binary->map->l_name ? binary->map->l_name : "/proc/self/exe", binary->file));
    if (!klab_elf_open(&binary->elf, (klab_bytes){(const unsigned char *)binary->file->str, binary->file->len}))
        return KLAB_FAIL(KLAB_INVALID, "%s is not a 64-bit ELF file", title_of(binary));
    binary->fatbins = klab_elf_find(&binary->elf, ".nv_fatbin", "");
    return klab_fatbin_walk(binary->fatbins.contents, add_cubin, binary);
}

static klab_status open_binary_of(klab_compiled *compiled, const void *kernel) {
    Dl_info unused;
    struct link_map *map = NULL;
    if (!dladdr1(kernel, &unused, (void **)&map, RTLD_DL_LINKMAP) || !map)
        return KLAB_FAIL(KLAB_INVALID, "its kernel is in no executable or library; one that is compiled at run time "
                                       "needs a GPU");
    if (compiled->binary && compiled->binary->map == map)
        return klab_ok();
    klab_compiled_close(compiled);
    compiled->binary = g_new(klab_binary, 1);
    *compiled->binary = (klab_binary){.map = map,
                                      .arch = compiled->arch,
                                      .file = g_string_new(NULL),
                                      .archs = klab_words_new(),
                                      .kernels = g_array_new(false, false, sizeof(compiled_kernel))};
    const klab_status status = read_binary(compiled->binary);
    if (klab_failed(status))
        klab_compiled_close(compiled);
    return status;
}

/* Static kernels of several source files may share a name. A file's local symbols are adjacent, after an STT_FILE, and
 * one of them marks its fat binary. SIZE_MAX where that does not tell. */
static size_t fatbin_beside(const klab_binary *binary, size_t symbol) {
    const klab_elf *elf = &binary->elf;
    const GElf_Sym kernel = klab_elf_symbol(elf, symbol);
    /* A hidden symbol is local too, but only since it was linked, and may stand anywhere. */
    if (ELF64_ST_BIND(kernel.st_info) != STB_LOCAL || ELF64_ST_VISIBILITY(kernel.st_other) != STV_DEFAULT)
        return SIZE_MAX;
    while (symbol > 0 && ELF64_ST_TYPE(klab_elf_symbol(elf, symbol).st_info) != STT_FILE)
        symbol--;
    while (++symbol < elf->symbol_count && ELF64_ST_TYPE(klab_elf_symbol(elf, symbol).st_info) != STT_FILE) {
        const GElf_Sym found = klab_elf_symbol(elf, symbol);
        if (strcmp(klab_elf_symbol_name(elf, found), "fatbinData") == 0)
            return found.st_value - binary->fatbins.header.sh_addr;
    }
    return SIZE_MAX;
}

static bool same_figures(const klab_kernel_figures *a, const klab_kernel_figures *b) {
    return a->registers == b->registers && a->shared_bytes == b->shared_bytes && a->local_bytes == b->local_bytes &&
           a->max_threads == b->max_threads && a->barriers == b->barriers;
}

/* Looks in one fat binary, or in all for SIZE_MAX. */
static const compiled_kernel *best_match(const klab_binary *binary, const char *signature, size_t fatbin,
                                         bool *is_ambiguous) {
    const compiled_kernel *best = NULL;
    for (guint i = 0; i < binary->kernels->len; i++) {
        const compiled_kernel *kernel = &g_array_index(binary->kernels, compiled_kernel, i);
        if ((fatbin != SIZE_MAX && kernel->fatbin != fatbin) || strcmp(kernel->signature, signature) != 0)
            continue;
        if (!best || kernel->fit > best->fit) {
            best = kernel;
            *is_ambiguous = false;
        } else if (kernel->fit == best->fit && !same_figures(&kernel->figures, &best->figures)) {
            *is_ambiguous = true;
        }
    }
    return best;
}

static klab_status explain_missing(const klab_binary *binary, const char *name) {
    KLAB_LOCAL_TEXT(built);
    for (size_t i = 0; i < binary->archs->len; i++)
        g_string_append_printf(built, "%s%s", i ? ", " : "", klab_word(binary->archs, i));
    const int arch = binary->arch;
    if (binary->kernels->len == 0)
        return KLAB_FAIL(
            KLAB_INVALID,
            "%s has no machine code for sm_%d, only %s%s; for a source file, use `klab occupancy FILE -- "
            "-arch=sm_%d`, or else build with nvcc -arch=sm_%d, -DCMAKE_CUDA_ARCHITECTURES=%d, "
            "-Dcuda_args=-arch=sm_%d (Meson) or -Dgpu_arch=%d (klab itself). The toolkit must know that architecture",
            title_of(binary), arch, built->len ? "for " : "PTX", built->str, arch, arch, arch, arch, arch);
    return KLAB_FAIL(KLAB_INVALID,
                     "%s has no machine code for sm_%d of %.200s; if that is a __global__ function, use `klab "
                     "occupancy FILE -- -arch=sm_%d`, or compile its file with nvcc -arch=sm_%d or "
                     "-DCMAKE_CUDA_ARCHITECTURES=%d",
                     title_of(binary), arch, name, arch, arch, arch);
}

static klab_status look_up(const klab_binary *binary, size_t symbol, GString *name, klab_kernel_figures *figures) {
    KLAB_LOCAL_TEXT(signature);
    klab_kernel_signature(klab_elf_symbol_name(&binary->elf, klab_elf_symbol(&binary->elf, symbol)), signature);
    klab_kernel_short_name(signature->str, name);
    /* Under -rdc, a file's own fat binary is in another section, and its kernels are in the linked one. */
    const size_t beside = fatbin_beside(binary, symbol);
    bool is_ambiguous = false;
    const compiled_kernel *kernel =
        best_match(binary, signature->str, beside < binary->fatbins.header.sh_size ? beside : SIZE_MAX, &is_ambiguous);
    if (!kernel)
        return explain_missing(binary, name->str);
    if (is_ambiguous)
        return KLAB_FAIL(KLAB_INVALID, "several files have a kernel named %.200s, and they differ; rename one",
                         name->str);
    *figures = kernel->figures;
    return klab_ok();
}

klab_status klab_compiled_find(klab_compiled *compiled, const void *kernel, GString *name,
                               klab_kernel_figures *figures) {
    KLAB_TRY(open_binary_of(compiled, kernel));
    const klab_binary *binary = compiled->binary;
    for (size_t i = 0; i < binary->elf.symbol_count; i++) {
        const GElf_Sym symbol = klab_elf_symbol(&binary->elf, i);
        /* GCC's aliases, such as "NAME.localalias", have a dot. */
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == (uintptr_t)kernel - binary->map->l_addr &&
            !strchr(klab_elf_symbol_name(&binary->elf, symbol), '.'))
            return look_up(binary, i, name, figures);
    }
    return KLAB_FAIL(KLAB_INVALID,
                     "%s has no symbol for its kernel; if it is stripped, use the copy in the build folder, or link "
                     "without -s",
                     title_of(binary));
}
