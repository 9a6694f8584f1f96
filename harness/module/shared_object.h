/* What a shared object is, read from its file, so that none of its code runs before it is known to fit. */
#ifndef KLAB_HARNESS_SHARED_OBJECT_H
#define KLAB_HARNESS_SHARED_OBJECT_H

#include "base/io/text.h"

/* Start from {0}. */
typedef struct klab_shared_object {
    bool is_whole;
    bool has_entry;
    int abi;         /* Of its entry. */
    bool is_program; /* It has a `main`, and calls klab_main. */

    bool exports_more;   /* Than klab looks for. */
    bool exports_unique; /* A static of a template or an inline function, of which a process has only one. */

    GPtrArray *libraries; /* That it needs, by name. */
    GPtrArray *folders;   /* In which it looks for libraries, with $ORIGIN spelt out. */
} klab_shared_object;

klab_status klab_shared_object_read(klab_shared_object *object, const char *path);
void klab_shared_object_free(klab_shared_object *object);

#define KLAB_LIBRARY_PREFIX "libklab.so"

/* Whether a library is one of those that come with the compilers. */
bool klab_is_language_runtime(const char *library);

#endif
