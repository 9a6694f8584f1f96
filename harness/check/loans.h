/* Python code may keep an array that lies on one of klab's buffers for longer than the point lasts. Such a buffer is
 * freed when the last of those arrays goes. */
#ifndef KLAB_HARNESS_LOANS_H
#define KLAB_HARNESS_LOANS_H

#include <stdbool.h>
#include <stddef.h>

#include <klab/status.h>

/* Any thread may call these two. */
KLAB_API void klab_loan_take(const void *address);
KLAB_API void klab_loan_return(const void *address);

typedef struct klab_span {
    const char *start;
    size_t bytes;
} klab_span;

/* Calls `release` once no address in either span is lent, which is most often at once. */
void klab_release_after_loans(klab_span first, klab_span second, void (*release)(void *memory), void *memory);

#endif
