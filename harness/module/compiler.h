/* Which compiler builds a module's source files, and with which flags. */
#ifndef KLAB_HARNESS_COMPILER_H
#define KLAB_HARNESS_COMPILER_H

#include "harness/module/origin.h"

typedef struct klab_compiler {
    klab_file_kind language;
    GPtrArray *program; /* Its path, and any words that $CC or its like has after it. */
    GPtrArray *flags;   /* klab's defaults, and then the user's. */
    GPtrArray *sources;
    GPtrArray *libraries; /* What only the linker gets: archives, objects, -l and -L. */
} klab_compiler;

/* `archs` are those to compile for unless the flags name their own, such as 90; it ends with 0.
 * Start from {0}, and free it even if this fails. */
klab_status klab_compiler_choose(klab_compiler *compiler, const klab_origin *origin, const int *archs);
void klab_compiler_free(klab_compiler *compiler);

/* A copy of `model` that defines `macros`, such as "TILE=64 STAGES=3", in place of its own definitions of them. */
void klab_compiler_with_macros(klab_compiler *compiler, const klab_compiler *model, const char *macros);

/* The flags, as a run records them. */
void klab_compiler_add_flags(const klab_compiler *compiler, GString *text);

/* All that decides its output, but for what is in the files that it reads. */
void klab_compiler_describe(const klab_compiler *compiler, GString *text);

/* Appends the files and the folders that the flags or the environment name. */
void klab_compiler_list_paths(const klab_compiler *compiler, GPtrArray *files, GPtrArray *folders);

#endif
