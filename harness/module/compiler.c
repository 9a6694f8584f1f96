#include "harness/module/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "base/io/files.h"
#include "base/io/names.h"
#include "base/io/program.h"
#include "harness/module/dependencies.h"

static const char *const NVCC_FLAG_VARIABLES[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
static const char *const PATH_VARIABLES[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};

enum { FIRST_SPECIFIC_ARCH = 90 }; /* From here on, instructions such as wgmma need the target with an "a". */

enum { MAX_FLAG_FILE_DEPTH = 3 };

static const char *setting_of(const char *variable) {
    return g_getenv(variable) ? g_getenv(variable) : "";
}

/* The toolkit is often installed without being on PATH. */
static char *find_nvcc(void) {
    char *on_path = g_find_program_in_path("nvcc");
    const char *home = g_getenv("CUDA_HOME");
    return on_path ? on_path : g_build_filename(home ? home : "/usr/local/cuda", "bin", "nvcc", NULL);
}

static klab_status find_program(klab_compiler *compiler) {
    const bool is_cuda = compiler->language == KLAB_CUDA_FILE;
    const bool is_cpp = compiler->language == KLAB_CPP_FILE;
    const char *variable = is_cuda ? "CUDACXX" : is_cpp ? "CXX" : "CC";
    const char *setting = g_getenv(variable);
    g_auto(GStrv) words = NULL;
    if (setting && *setting && !g_shell_parse_argv(setting, NULL, &words, NULL))
        return KLAB_FAIL(KLAB_INVALID, "$%s is no command: %s", variable, setting);
    g_autofree char *name = words ? g_strdup(words[0]) : is_cuda ? find_nvcc() : g_strdup(is_cpp ? "c++" : "cc");
    char *path = g_find_program_in_path(name);
    if (!path)
        return KLAB_FAIL(KLAB_INVALID, "cannot compile %s: there is no %s; install %s, or name the compiler in $%s",
                         klab_word(compiler->sources, 0), words ? name : klab_base_name(name),
                         is_cuda ? "the CUDA toolkit" : "GCC", variable);
    g_ptr_array_add(compiler->program, path);
    for (size_t i = 1; words && words[i]; i++)
        klab_words_add(compiler->program, words[i]);
    return klab_ok();
}

/* These take the next word as their value, whatever that looks like. */
static bool takes_value(const char *flag) {
    return g_regex_match_simple("^(-[IDUlL]|-include|-isystem|-iquote|--pre-include|-X[a-z]+|--[a-z]+-options)$", flag,
                                G_REGEX_RAW, 0);
}

static bool is_for_linker(const char *word) {
    if (*word != '-')
        return g_regex_match_simple("\\.(a|o|so(\\.[0-9]+)*)$", word, G_REGEX_RAW, 0);
    return g_regex_match_simple("^-(L|Wl,|Xlinker|l(?!ineinfo$|to$))", word, G_REGEX_RAW, 0);
}

static void sort_words(klab_compiler *compiler, const klab_origin *origin, GPtrArray *flags) {
    klab_words_add_all(compiler->sources, origin->files);
    for (guint i = 0; i < origin->flags->len; i++) {
        const char *word = klab_word(origin->flags, i);
        GPtrArray *list = is_for_linker(word)       ? compiler->libraries
                          : klab_names_source(word) ? compiler->sources
                                                    : flags;
        klab_words_add(list, word);
        if (takes_value(word) && i + 1 < origin->flags->len)
            klab_words_add(list, klab_word(origin->flags, ++i));
    }
}

/* What is handed to another tool, as in -Xptxas -O3, does not count, unless that is the host's compiler. */
static bool has_flag(const GPtrArray *flags, const char *pattern) {
    for (guint i = 0; i < flags->len; i++) {
        const char *word = klab_word(flags, i);
        const char *equals = strchr(word, '=');
        const bool is_for_host = g_str_has_prefix(word, "-Xcompiler") || g_str_has_prefix(word, "--compiler-options");
        if (g_regex_match_simple(pattern, is_for_host && equals ? equals + 1 : word, G_REGEX_RAW, 0))
            return true;
        i += takes_value(word) && !is_for_host;
    }
    return false;
}

/* The newest architecture that nvcc lists, up to `arch`. If it lists none, the compilation will say what is wrong. */
static int nearest_known_arch(const klab_compiler *compiler, int arch) {
    KLAB_LOCAL_WORDS(command);
    KLAB_LOCAL_TEXT(listed);
    klab_words_add_all(command, compiler->program);
    klab_words_add(command, "--list-gpu-arch");
    g_ptr_array_add(command, NULL);
    if (klab_failed(klab_program_run((const char *const *)command->pdata, listed)))
        return arch;
    int nearest = 0;
    for (const char *at = listed->str; (at = strstr(at, "compute_")); at++) {
        const int known = (int)strtol(at + strlen("compute_"), NULL, 10);
        nearest = known <= arch && known > nearest ? known : nearest;
    }
    return nearest ? nearest : arch;
}

/* A GPU that is newer than the toolkit gets PTX, which its driver compiles. */
static char *flag_for_arch(const klab_compiler *compiler, int arch) {
    const int known = nearest_known_arch(compiler, arch);
    const char *suffix = arch >= FIRST_SPECIFIC_ARCH ? "a" : "";
    return known == arch ? g_strdup_printf("-gencode=arch=compute_%d%s,code=sm_%d%s", arch, suffix, arch, suffix)
                         : g_strdup_printf("-gencode=arch=compute_%d,code=compute_%d", known, known);
}

/* A default gives way to the user's own flag of that kind, since nvcc complains of a second one. */
static void add_defaults(klab_compiler *compiler, const GPtrArray *given, const int *archs) {
    GPtrArray *flags = compiler->flags;
    if (!has_flag(given, "^(-O|--optimize)"))
        klab_words_add(flags, "-O3");
    if (compiler->language != KLAB_C_FILE && !has_flag(given, "^--?std"))
        klab_words_add(flags, "-std=c++17");
    /* Unrelated code then does not move a loop across a cache line, and so change its time. */
    if (!has_flag(given, "-f(no-)?align-functions"))
        klab_words_add(flags, compiler->language == KLAB_CUDA_FILE ? "-Xcompiler=-falign-functions=64"
                                                                   : "-falign-functions=64");
    if (compiler->language != KLAB_CUDA_FILE) {
        klab_words_add(flags, "-fopenmp");
        return;
    }
    klab_words_add(flags, "-Xcompiler=-fopenmp");
    klab_words_add(flags, "--extended-lambda");
    if (!has_flag(given, "^(-G|--device-debug)$"))
        klab_words_add(flags, "-lineinfo");
    for (; *archs && !has_flag(given, "^(-arch|-gencode|--gpu-architecture|--generate-code)"); archs++)
        g_ptr_array_add(flags, flag_for_arch(compiler, *archs));
}

/* nvcc hands its files to a shell, in double quotes, and would run what such a name holds. */
static klab_status require_plain_names(const GPtrArray *sources) {
    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *path = g_canonicalize_filename(klab_word(sources, i), NULL);
        if (strpbrk(path, "$`\"\\\n"))
            return KLAB_FAIL(KLAB_INVALID, "nvcc cannot compile %s, whose path has one of $ ` \" \\; rename it", path);
    }
    return klab_ok();
}

klab_status klab_compiler_choose(klab_compiler *compiler, const klab_origin *origin, const int *archs) {
    *compiler = (klab_compiler){.language = klab_origin_language(origin),
                                .program = klab_words_new(),
                                .flags = klab_words_new(),
                                .sources = klab_words_new(),
                                .libraries = klab_words_new()};
    KLAB_LOCAL_WORDS(given);
    sort_words(compiler, origin, given);
    if (compiler->language == KLAB_CUDA_FILE)
        KLAB_TRY(require_plain_names(compiler->sources));
    KLAB_TRY(find_program(compiler));
    add_defaults(compiler, given, archs);
    klab_words_add_all(compiler->flags, given);
    return klab_ok();
}

/* `definition` is what follows -D. */
static bool defines_one_of(const char *definition, char *const *macros) {
    const size_t length = strcspn(definition, "=");
    for (; *macros; macros++)
        if (strncmp(*macros, definition, length) == 0 && (*macros)[length] == '=')
            return true;
    return false;
}

void klab_compiler_with_macros(klab_compiler *compiler, const klab_compiler *model, const char *macros) {
    *compiler = (klab_compiler){.language = model->language,
                                .program = g_ptr_array_ref(model->program),
                                .flags = klab_words_new(),
                                .sources = g_ptr_array_ref(model->sources),
                                .libraries = g_ptr_array_ref(model->libraries)};
    g_auto(GStrv) definitions = g_strsplit(macros, " ", -1);
    for (guint i = 0; i < model->flags->len; i++) {
        const char *flag = klab_word(model->flags, i);
        const char *value = takes_value(flag) && i + 1 < model->flags->len ? klab_word(model->flags, ++i) : NULL;
        if (g_str_has_prefix(flag, "-D") && defines_one_of(value ? value : flag + 2, definitions))
            continue;
        klab_words_add(compiler->flags, flag);
        if (value)
            klab_words_add(compiler->flags, value);
    }
    for (char **definition = definitions; *definition; definition++)
        g_ptr_array_add(compiler->flags, g_strconcat("-D", *definition, NULL));
}

void klab_compiler_free(klab_compiler *compiler) {
    g_clear_pointer(&compiler->program, g_ptr_array_unref);
    g_clear_pointer(&compiler->flags, g_ptr_array_unref);
    g_clear_pointer(&compiler->sources, g_ptr_array_unref);
    g_clear_pointer(&compiler->libraries, g_ptr_array_unref);
}

void klab_compiler_add_flags(const klab_compiler *compiler, GString *text) {
    klab_text_add_shell_words(text, compiler->flags);
    klab_text_add_shell_words(text, compiler->libraries);
    for (size_t i = 0; i < G_N_ELEMENTS(NVCC_FLAG_VARIABLES) && compiler->language == KLAB_CUDA_FILE; i++)
        if (g_getenv(NVCC_FLAG_VARIABLES[i]))
            g_string_append_printf(text, " %s", g_getenv(NVCC_FLAG_VARIABLES[i]));
}

/* nvcc calls a host compiler, and a wrapper such as ccache calls the next word. */
static void add_program_stamp(const char *name, GString *text) {
    g_autofree char *path = name ? g_find_program_in_path(name) : NULL;
    klab_file_add_stamp(path ? path : "", text);
}

void klab_compiler_describe(const klab_compiler *compiler, GString *text) {
    g_autofree char *folder = g_get_current_dir();
    g_string_append(text, folder);
    klab_text_add_shell_words(text, compiler->program);
    klab_text_add_shell_words(text, compiler->sources);
    klab_compiler_add_flags(compiler, text);
    for (size_t i = 0; i < G_N_ELEMENTS(PATH_VARIABLES); i++)
        g_string_append_printf(text, "\n%s", setting_of(PATH_VARIABLES[i]));
    for (guint i = 0; i < compiler->program->len; i++)
        add_program_stamp(klab_word(compiler->program, i), text);
    add_program_stamp("gcc", text);
    add_program_stamp(g_getenv("NVCC_CCBIN"), text);
}

/* A flag may name a file or a folder in many ways: -Idir, -Wp,-Idir, --include-path=a,b, -isystem dir, @file. A file
 * may hold further flags. */
static void list_paths(const char *words, int depth, GPtrArray *files, GPtrArray *folders) {
    g_auto(GStrv) pieces =
        g_regex_split_simple("[,:=@\\s\"']|(?<!\\w)-(?:I|L|isystem|iquote|idirafter)", words, G_REGEX_RAW, 0);
    const char *whole = words + (g_regex_match_simple("^-[IL]", words, G_REGEX_RAW, 0) ? 2 : *words == '@');
    for (char **piece = pieces;; piece++) {
        const char *path = *piece ? *piece : whole; /* A name may have a separator in it. */
        g_autofree char *contents = NULL;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            klab_names_add(folders, path);
        } else if (klab_is_file(path) && klab_words_find(files, path) < 0) {
            klab_words_add(files, path);
            if (depth > 0 && !is_for_linker(path) && g_file_get_contents(path, &contents, NULL, NULL))
                list_paths(contents, depth - 1, files, folders);
        }
        if (!*piece)
            return;
    }
}

void klab_compiler_list_paths(const klab_compiler *compiler, GPtrArray *files, GPtrArray *folders) {
    KLAB_LOCAL_WORDS(words);
    klab_words_add_all(words, compiler->flags);
    klab_words_add_all(words, compiler->libraries);
    for (size_t i = 0; i < G_N_ELEMENTS(NVCC_FLAG_VARIABLES); i++)
        klab_words_add(words, setting_of(NVCC_FLAG_VARIABLES[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(PATH_VARIABLES); i++)
        klab_words_add(words, setting_of(PATH_VARIABLES[i]));
    for (guint i = 0; i < words->len; i++)
        list_paths(klab_word(words, i), MAX_FLAG_FILE_DEPTH, files, folders);
}
