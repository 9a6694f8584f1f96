/* A report: the plots, drawn by the gnuplot scripts in plots/, and the HTML page that holds them. */
#ifndef KLAB_HARNESS_PLOTS_H
#define KLAB_HARNESS_PLOTS_H

#include <signal.h>

#include "harness/report/drawing.h"

typedef struct klab_report_request {
    const char *const *runs; /* Each a run's folder or its CSV. Several make a history, with the newest in detail. */
    size_t run_count;
    const char *out;                        /* NULL for a folder named plots beside the newest CSV. */
    const char *program;                    /* This executable's name, for the command that draws later. */
    bool all_plots;                         /* However many a case calls for. */
    const volatile sig_atomic_t *interrupt; /* Once it is set, the report fails after the plot in hand. */
} klab_report_request;

/* Appends what to tell the user: where the files are and, without gnuplot, how to draw the plots later, which is no
 * failure. The page is written even if plots fail. */
klab_status klab_write_report(const klab_report_request *request, GString *message);

/* The same, for one run. */
klab_status klab_draw_plots(const volatile sig_atomic_t *interrupt, const char *run, const char *out,
                            const char *program, GString *message);

/* The lines of such a message: where the plots are or how to draw them later, how many were left out, and the page. */
void klab_tell_of_plots(const klab_report_request *request, const klab_plotter *drawing, const klab_figures *figures,
                        GString *message);
void klab_tell_of_left_out(const klab_figures *figures, GString *message);
void klab_tell_of_page(const klab_plotter *drawing, GString *message);

#endif
