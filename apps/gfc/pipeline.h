/* Works through a job in batches of whole chunks, several at once.
 *
 * Each lane is a thread that reads a batch, codes it and writes it. Lanes take turns to read and to write, and
 * otherwise run free, so that reads, transfers, kernels and writes overlap:
 *
 *     lane 0   read 0 | code 0     | write 0 | read 3 | code 3 ...
 *     lane 1          | read 1 | code 1     | write 1 | read 4 ...
 *     lane 2                   | read 2 | code 2      | write 2 ...
 */
#ifndef KLAB_APPS_GFC_PIPELINE_H
#define KLAB_APPS_GFC_PIPELINE_H

#include "apps/gfc/job.h"
#include "apps/gfc/lane.h"

/* Each works on `lane->part`. `read` and `write` are called in the stream's order, one call of each at a time.
 * Where the job has a trailer, the lane's stream is hashed after `code`, into `job->checksum`. */
typedef struct gfc_stages {
    klab_status (*read)(const gfc_job *job, const gfc_lane *lane);
    klab_status (*code)(const gfc_lane *lane);
    klab_status (*write)(gfc_job *job, const gfc_lane *lane);
} gfc_stages;

/* Settles `job->backend`. Of several failures it returns the earliest batch's, and nothing after that is written. */
klab_status gfc_pipeline_run(gfc_job *job, const gfc_stages *stages);

#endif
