/* Which plots a run's rows call for. */
#ifndef KLAB_HARNESS_FIGURES_H
#define KLAB_HARNESS_FIGURES_H

#include "harness/report/groups.h"

/* Each plot costs a process, and a sweep over two axes calls for one at every value of each. */
enum { KLAB_MOST_OF_A_KIND = 32 };

typedef struct klab_figure {
    const char *script; /* Without ".gp". */
    GString *name;      /* Of its files, without an ending: safe, and unique in the run. */
    const klab_table *table;
    size_t row;           /* A row of its case, back end, cache and detail. */
    const char *detail;   /* The column that tells it from the case's other plots of its kind, or NULL. */
    char *along, *others; /* For a sweep, as in klab_varied. Otherwise NULL. */
    bool is_page;         /* It has only some of the rows that its script would find in the whole table. */
    GArray *rows;         /* The rows that it draws. */
    GArray *family;       /* The first row of each variant of its case, whose order sets the colours. */
    GString *svg;         /* Empty until it is drawn. */
} klab_figure;

/* Start from {.all = g_ptr_array_new()}, and `wants_all`. */
typedef struct klab_figures {
    GPtrArray *all; /* Of klab_figure. */
    bool wants_all;
    size_t left_out; /* Unless all are wanted, those of a case beyond KLAB_MOST_OF_A_KIND. */
    bool has_heat_map, has_roofline;
} klab_figures;

/* Each appends. The tables must outlive the figures. */
void klab_figures_choose(const klab_table *results, klab_figures *figures);
void klab_figures_choose_history(const klab_table *history, klab_figures *figures);
void klab_figures_free(klab_figures *figures);

#endif
