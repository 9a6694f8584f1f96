/* Reading public structs from callers that were compiled against an older or newer header. */
#ifndef KLAB_BASE_GROWTH_H
#define KLAB_BASE_GROWTH_H

#include <string.h>

/* The size that a struct declares in its first field. Zero means the size that we know. */
static inline size_t klab_struct_size(const void *from, size_t known_size) {
    size_t size = 0;
    memcpy(&size, from, sizeof size);
    return size ? size : known_size;
}

/* Copies the fields that both sides know. The rest become zero, their default; all do if `from` is NULL. */
static inline void klab_struct_read(void *to, size_t to_size, const void *from) {
    memset(to, 0, to_size);
    if (from) {
        const size_t from_size = klab_struct_size(from, to_size);
        memcpy(to, from, from_size < to_size ? from_size : to_size);
    }
    memcpy(to, &to_size, sizeof to_size);
}

#endif
