/* Which plots a run's rows call for. */
#ifndef KLAB_HARNESS_FIGURES_H
#define KLAB_HARNESS_FIGURES_H

#include "base/io/table.h"
#include "harness/results/json.h"

typedef struct klab_figure {
    const char *script; /* Without ".gp". */
    klab_text name;     /* Of its files, without an ending: safe, and unique in the run. */
    size_t row;         /* A row of its case, back end, cache and, if `is_of_series`, series. */
    bool is_of_series;
    bool is_page;   /* It has only some of the rows that its script would find in the whole run. */
    json_t *rows;   /* The numbers of the rows that it draws. */
    json_t *family; /* Those of the first row of each variant of its case, whose order sets the colours. */
} klab_figure;

/* Start from {0}. */
typedef struct klab_figures {
    klab_figure *at;
    size_t count, capacity;
    bool has_heat_map, has_roofline;
} klab_figures;

/* `csv` names the table in errors. */
klab_status klab_figures_choose(const klab_table *results, const char *csv, klab_figures *figures);
void klab_figures_free(klab_figures *figures);

/* Whether a script may be given the whole table: gnuplot reads its every cell as written, and in little time. */
bool klab_suits_gnuplot(const klab_table *results);

/* A result CSV of only what the figure needs, with octal escapes for the characters that gnuplot misreads. */
klab_status klab_figure_excerpt(const klab_table *results, const klab_figure *figure, klab_text *csv);

#endif
