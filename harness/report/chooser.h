/* Collecting a report's figures: each gets a name of its own, and a case only so many of a kind. */
#ifndef KLAB_HARNESS_REPORT_CHOOSER_H
#define KLAB_HARNESS_REPORT_CHOOSER_H

#include "harness/report/figures.h"

typedef struct klab_chooser {
    const klab_table *results;
    klab_figures *figures;
    GHashTable *names, *kinds; /* How often each file name was wanted, and each kind of plot of a case. */
    GArray *family;            /* Of the case and back end in hand. */
} klab_chooser;

klab_chooser klab_chooser_for(const klab_table *results, klab_figures *figures);
void klab_chooser_free(klab_chooser *c);

/* Sets whose variants give the following figures their colours. */
void klab_chooser_set_family(klab_chooser *c, const GArray *rows_of_case);

/* Of `wanted`, only `script`, `detail`, `along`, `others` and `is_page` count. Its texts and `rows` are copied. */
void klab_chooser_add(klab_chooser *c, klab_figure wanted, GArray *rows);

/* A figure for each `per_page` of the problems, which are lists of rows. */
void klab_chooser_add_pages(klab_chooser *c, klab_figure wanted, const GPtrArray *problems, size_t per_page);

#endif
