#include "harness/module/origin.h"

#include "base/io/files.h"

klab_file_kind klab_file_kind_of(const char *path) {
    static const struct {
        const char *ending;
        klab_file_kind kind;
    } ENDINGS[] = {{".cu", KLAB_CUDA_FILE},  {".c", KLAB_C_FILE},     {".cpp", KLAB_CPP_FILE},
                   {".cc", KLAB_CPP_FILE},   {".cxx", KLAB_CPP_FILE}, {".so", KLAB_BUILT_MODULE},
                   {".py", KLAB_PYTHON_FILE}};
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        if (g_str_has_suffix(path, ENDINGS[i].ending))
            return ENDINGS[i].kind;
    return KLAB_OTHER_FILE;
}

bool klab_names_module(const char *argument) {
    return klab_file_kind_of(argument) != KLAB_OTHER_FILE && klab_is_file(argument);
}

bool klab_names_source(const char *argument) {
    return klab_file_kind_of(argument) >= KLAB_C_FILE && klab_is_file(argument);
}

klab_file_kind klab_origin_language(const klab_origin *origin) {
    klab_file_kind language = KLAB_OTHER_FILE;
    for (guint i = 0; i < origin->files->len; i++)
        language = MAX(language, klab_file_kind_of(klab_word(origin->files, i)));
    for (guint i = 0; i < origin->flags->len; i++)
        if (klab_names_source(klab_word(origin->flags, i)))
            language = MAX(language, klab_file_kind_of(klab_word(origin->flags, i)));
    return language;
}

void klab_origin_add_files(const klab_origin *origin, GString *command) {
    klab_text_add_shell_words(command, origin->files);
}

void klab_origin_add_flags(const klab_origin *origin, GString *command) {
    g_string_append(command, origin->flags->len ? " --" : "");
    klab_text_add_shell_words(command, origin->flags);
}
