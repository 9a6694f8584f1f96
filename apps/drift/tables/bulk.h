/* Arrays with an entry for each row of a table. Their page faults cost as much as the work on them. */
#ifndef KLAB_SMLM_BULK_H
#define KLAB_SMLM_BULK_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A plain loop over fewer rows is not worth waking the threads. */
enum { KLAB_MANY_ROWS = 50000 };

/* For memory that is not yet touched. It is harmless if the system declines. */
static inline void klab_ask_for_huge_pages(void *memory, size_t bytes) {
    const size_t page = 2 << 20;
    const size_t before = -(uintptr_t)memory % page;
    if (memory && bytes >= before + page)
        madvise((char *)memory + before, (bytes - before) / page * page, MADV_HUGEPAGE);
}

static inline void *klab_bulk_calloc(size_t count, size_t size) {
    void *memory = calloc(count, size);
    klab_ask_for_huge_pages(memory, count * size);
    return memory;
}

#endif
