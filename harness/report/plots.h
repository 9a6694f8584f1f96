/* Drawing a run's plots with the gnuplot scripts in plots/. */
#ifndef KLAB_HARNESS_PLOTS_H
#define KLAB_HARNESS_PLOTS_H

#include <signal.h>

#include "base/io/text.h"

/* `run` is a run's folder or its CSV. With `out` NULL, the plots go into a folder named plots beside the CSV.
 * Appends what to tell the user: where the plots are or, without gnuplot, how to draw them later, which is no failure.
 * `program` is this executable's name, for that command. Once `*interrupt` is set, it fails after the plot in hand. */
klab_status klab_draw_plots(const volatile sig_atomic_t *interrupt, const char *run, const char *out,
                            const char *program, klab_text *message);

#endif
