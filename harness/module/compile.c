#include "harness/module/compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io/files.h"
#include "base/io/names.h"
#include "base/io/program.h"
#include "harness/module/dependencies.h"

/* With nothing else exported, a module's own symbols never stand in for those of another. */
static const char EXPORTS[] = "{ global: klab_module_entry; main; local: *; };\n";

static void add_all(GPtrArray *words, char *const *more, size_t count) {
    for (size_t i = 0; i < count; i++)
        klab_words_add(words, more[i]);
}

static bool is_nvcc(const klab_compilation *job) {
    return job->compiler->language == KLAB_CUDA_FILE;
}

static void add_for_host(const klab_compilation *job, GPtrArray *words, const char *flag) {
    if (is_nvcc(job))
        klab_words_add(words, "-Xcompiler");
    klab_words_add(words, flag);
}

/* nvcc would otherwise name its intermediate files by its process, and no two builds would have the same bytes. */
static void start_command(const klab_compilation *job, const char *folder, GPtrArray *words) {
    char *const keep[] = {"--keep", "--keep-dir", (char *)folder};
    klab_words_add_all(words, job->compiler->program);
    add_all(words, keep, is_nvcc(job) ? G_N_ELEMENTS(keep) : 0);
}

static klab_status run(const klab_compilation *job, GPtrArray *words, const char *doing, const char *source) {
    KLAB_LOCAL_TEXT(output);
    int ending = 0;
    g_ptr_array_add(words, NULL);
    KLAB_TRY(klab_program_await(
        (klab_program){.arguments = (const char *const *)words->pdata, .interrupt = job->interrupt}, output, &ending));
    if (*job->interrupt)
        return KLAB_FAIL(KLAB_FAULT, "interrupted");
    if (job->messages)
        g_string_append(job->messages, output->str);
    else
        fwrite(output->str, 1, output->len, stderr);
    return ending == 0 ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "%s did not %s", source, doing);
}

static klab_status compile_source(const klab_compilation *job, const char *source, const char *object,
                                  GPtrArray *dependencies) {
    const klab_compiler *compiler = job->compiler;
    const bool is_c_among_cpp = compiler->language == KLAB_CPP_FILE && klab_file_kind_of(source) == KLAB_C_FILE;
    g_autofree char *rule = g_strconcat(object, ".d", NULL);
    KLAB_LOCAL_WORDS(words);
    g_autofree char *folder = g_path_get_dirname(object);
    start_command(job, folder, words);
    for (guint i = 0; i < compiler->flags->len; i++)
        if (!is_c_among_cpp || !g_str_has_prefix(klab_word(compiler->flags, i), "-std"))
            klab_words_add(words, klab_word(compiler->flags, i));
    add_for_host(job, words, "-fPIC");
    char *const rest[] = {"-I", job->installation->include, "-MD", "-MF", rule, "-c", "-o", (char *)object};
    add_all(words, rest, G_N_ELEMENTS(rest));
    if (is_c_among_cpp)
        klab_words_add(words, "-xc");
    g_ptr_array_add(words, g_strconcat(*source == '-' || *source == '@' ? "./" : "", source, NULL));
    KLAB_TRY(run(job, words, "compile", source));
    return klab_dependencies_of_object(rule, dependencies);
}

/* In a file for the host compiler, since nvcc would split a path at its spaces and commas. */
static void add_for_linker(GString *options, const char *option, const char *value) {
    g_string_append_printf(options, "-Xlinker %s", option);
    for (; *value; value++)
        g_string_append_printf(options, "\\%c", *value);
    g_string_append_c(options, '\n');
}

static bool uses_kernels(const GPtrArray *dependencies) {
    for (guint i = 0; i < dependencies->len; i++)
        if (g_str_has_suffix(klab_word(dependencies, i), "/klab/family.h"))
            return true;
    return false;
}

/* A shared library that is named by a relative path would be looked for by that path. */
static void add_libraries(const klab_compilation *job, const GPtrArray *dependencies, GPtrArray *words) {
    const klab_installation *installation = job->installation;
    for (guint i = 0; i < job->compiler->libraries->len; i++) {
        const char *word = klab_word(job->compiler->libraries, i);
        g_ptr_array_add(words, klab_is_file(word) ? g_canonicalize_filename(word, NULL) : g_strdup(word));
    }
    if (installation->kernels && uses_kernels(dependencies)) {
        klab_words_add(words, installation->kernels);
        add_all(words, installation->kernel_libs, g_strv_length(installation->kernel_libs));
        add_all(words, installation->cuda_libs, is_nvcc(job) ? 0 : g_strv_length(installation->cuda_libs));
    }
    g_autofree char *library_folder = g_path_get_dirname(installation->library);
    char *const rest[] = {"-L", library_folder, "-lklab", "-lm"};
    add_all(words, rest, G_N_ELEMENTS(rest));
}

/* With these, nvcc's link writes the objects' temporary paths into the module. Only relocatable code needs them. */
static void add_link_flags(const GPtrArray *flags, GPtrArray *words) {
    static const char *const LINE_FLAGS[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug", NULL};
    bool is_relocatable = false;
    for (guint i = 0; i < flags->len; i++)
        is_relocatable |=
            g_regex_match_simple("^(-rdc|--relocatable-device-code)", klab_word(flags, i), G_REGEX_RAW, 0);
    for (guint i = 0; i < flags->len; i++)
        if (is_relocatable || !g_strv_contains(LINE_FLAGS, klab_word(flags, i)))
            klab_words_add(words, klab_word(flags, i));
}

/* `search` are the folders in which the module looks for shared libraries when it is loaded. */
static klab_status link_objects(const klab_compilation *job, const char *folder, const GPtrArray *objects,
                                const GPtrArray *search, const char *output, GPtrArray *dependencies) {
    g_autofree char *exports = g_build_filename(folder, "exports", NULL);
    g_autofree char *rule = g_build_filename(folder, "link.d", NULL);
    g_autofree char *options_flag = g_strconcat("@", folder, "/options", NULL);
    g_autoptr(GString) script = g_string_new(EXPORTS);
    KLAB_LOCAL_TEXT(options);
    add_for_linker(options, "--no-undefined", "");
    add_for_linker(options, "--version-script=", exports);
    add_for_linker(options, "--dependency-file=", rule);
    for (guint i = 0; i < search->len; i++)
        add_for_linker(options, "-rpath=", klab_word(search, i));
    KLAB_TRY(klab_file_write(exports, script));
    KLAB_TRY(klab_file_write(options_flag + 1, options));

    KLAB_LOCAL_WORDS(words);
    start_command(job, folder, words);
    add_link_flags(job->compiler->flags, words);
    add_for_host(job, words, options_flag);
    char *const rest[] = {"-shared", "-o", (char *)output};
    add_all(words, rest, G_N_ELEMENTS(rest));
    klab_words_add_all(words, objects);
    add_libraries(job, dependencies, words);
    KLAB_TRY(run(job, words, "link", klab_word(job->compiler->sources, 0)));

    KLAB_LOCAL_WORDS(linked);
    KLAB_TRY(klab_dependencies_of_link(rule, linked));
    for (guint i = 0; i < linked->len; i++)
        if (!g_str_has_prefix(klab_word(linked, i), folder))
            klab_names_add(dependencies, klab_word(linked, i));
    return klab_ok();
}

/* The loader knows the system's folders, and libklab is loaded already. The toolkit's stubs are only for linking. */
static void list_library_folders(const GPtrArray *dependencies, GPtrArray *folders) {
    for (guint i = 0; i < dependencies->len; i++) {
        g_autofree char *path = g_canonicalize_filename(klab_word(dependencies, i), NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        if (g_regex_match_simple("\\.so(\\.[0-9]+)*$", path, G_REGEX_RAW, 0) &&
            !g_regex_match_simple("^(/usr)?/lib(64)?/|/stubs/|/libklab\\.so", path, G_REGEX_RAW, 0))
            klab_names_add(folders, folder);
    }
}

klab_status klab_compile(const klab_compilation *job, const char *folder, const char *output, GPtrArray *dependencies) {
    const GPtrArray *sources = job->compiler->sources;
    KLAB_LOCAL_WORDS(objects);
    for (guint i = 0; i < sources->len; i++) {
        KLAB_LOCAL_TEXT(name);
        klab_text_add_printable(name, klab_word(sources, i));
        if (!job->is_quiet)
            fprintf(stderr, "Compiling %s\n", name->str);
        g_ptr_array_add(objects, g_strdup_printf("%s/%u.o", folder, i));
        KLAB_TRY(compile_source(job, klab_word(sources, i), klab_word(objects, i), dependencies));
    }
    /* Only a link tells where the linker found each library. */
    KLAB_LOCAL_WORDS(search);
    KLAB_TRY(link_objects(job, folder, objects, search, output, dependencies));
    list_library_folders(dependencies, search);
    return search->len ? link_objects(job, folder, objects, search, output, dependencies) : klab_ok();
}
