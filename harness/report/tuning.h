/* The report of a tuning run: a plot for each problem, and a page with every candidate that was tried. */
#ifndef KLAB_HARNESS_REPORT_TUNING_H
#define KLAB_HARNESS_REPORT_TUNING_H

#include "harness/report/plots.h"

#define KLAB_TUNING_FILE "tune.csv"

/* Whether a path is such a file, or a folder that has one. */
bool klab_holds_tuning(const char *path);

/* As klab_write_report, for the request's first path. Beside a run, its files go into a folder within the run's. */
klab_status klab_report_tuning(const klab_report_request *request, GString *message);

#endif
