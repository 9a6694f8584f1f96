/* A module as the command line names it: source files with the compiler's flags, one shared object, or one
 * Python file. */
#ifndef KLAB_HARNESS_ORIGIN_H
#define KLAB_HARNESS_ORIGIN_H

#include "base/io/text.h"

typedef enum klab_file_kind {
    KLAB_OTHER_FILE,
    KLAB_BUILT_MODULE,
    KLAB_PYTHON_FILE,
    KLAB_C_FILE, /* From here on they are compiled. */
    KLAB_CPP_FILE,
    KLAB_CUDA_FILE
} klab_file_kind;

/* By the ending alone. */
klab_file_kind klab_file_kind_of(const char *path);

/* Whether an argument names a file that can be a module. */
bool klab_names_module(const char *argument);
bool klab_names_source(const char *argument);

typedef struct klab_origin {
    GPtrArray *files; /* Empty for the cases that the program has anyway. */
    GPtrArray *flags;
} klab_origin;

/* The kind of the file that asks most of a compiler. Further source files may stand among the flags. */
klab_file_kind klab_origin_language(const klab_origin *origin);

/* For a command that names the module again: the files, and at its end the flags. Each word follows a space. */
void klab_origin_add_files(const klab_origin *origin, GString *command);
void klab_origin_add_flags(const klab_origin *origin, GString *command);

#endif
