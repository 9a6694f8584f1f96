/* Numbers are read and written with a point, whatever locale the caller of libklab has set. */
#ifndef KLAB_IO_PLAIN_LOCALE_H
#define KLAB_IO_PLAIN_LOCALE_H

#include <locale.h>

#include "base/io/text.h"

static inline void klab_restore_locale(const locale_t *callers) {
    const locale_t plain = uselocale(*callers);
    if (plain != *callers)
        freelocale(plain);
}

/* This thread has the "C" locale until the end of the block. */
#define KLAB_PLAIN_LOCALE                                                                                              \
    KLAB_SCOPED(klab_restore_locale)                                                                                   \
    __attribute__((unused)) const locale_t klab_callers_locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))

#endif
