#include "harness/check/loans.h"

#include <glib.h>
#include <stdint.h>

typedef struct waiting_release {
    klab_span spans[2];
    void (*release)(void *memory);
    void *memory;
} waiting_release;

static GMutex lock;
static GSList *lent;    /* An address stands here once for each loan. */
static GSList *waiting; /* Of waiting_release. */

static bool is_lent(const waiting_release *candidate) {
    for (const GSList *loan = lent; loan; loan = loan->next)
        for (size_t i = 0; i < G_N_ELEMENTS(candidate->spans); i++)
            if ((uintptr_t)loan->data - (uintptr_t)candidate->spans[i].start < candidate->spans[i].bytes)
                return true;
    return false;
}

/* With the lock held. */
static void release_what_is_free(void) {
    for (GSList *link = waiting, *next = NULL; link; link = next) {
        waiting_release *candidate = link->data;
        next = link->next;
        if (is_lent(candidate))
            continue;
        candidate->release(candidate->memory);
        g_free(candidate);
        waiting = g_slist_delete_link(waiting, link);
    }
}

void klab_loan_take(const void *address) {
    g_mutex_lock(&lock);
    lent = g_slist_prepend(lent, (void *)address);
    g_mutex_unlock(&lock);
}

void klab_loan_return(const void *address) {
    g_mutex_lock(&lock);
    lent = g_slist_remove(lent, address);
    release_what_is_free();
    g_mutex_unlock(&lock);
}

void klab_release_after_loans(klab_span first, klab_span second, void (*release)(void *memory), void *memory) {
    const waiting_release candidate = {{first, second}, release, memory};
    g_mutex_lock(&lock);
    waiting = g_slist_prepend(waiting, g_memdup2(&candidate, sizeof candidate));
    release_what_is_free();
    g_mutex_unlock(&lock);
}
