/* A slab: a run of the grid's rows on one device, with a halo of its neighbours' rows at each cut.
 *
 *      held.begin  +-----------+
 *                  |   halo    |  `depth` rows, received after each pass
 *     owned.begin  +-----------+
 *                  |   edge    |  `depth` rows, computed first and sent         part BEFORE
 *                  |  interior |  computed while the edges travel               part INTERIOR
 *                  |   edge    |                                                part AFTER
 *       owned.end  +-----------+
 *                  |   halo    |
 *        held.end  +-----------+
 *
 * The kernels see the held rows as a whole problem. In a pass of up to `depth` iterations, the error from its false
 * walls crosses the halo and no more. A side with no neighbour has no halo and no edge. */
#ifndef KLAB_APPS_ELASTIC_SLAB_H
#define KLAB_APPS_ELASTIC_SLAB_H

#include <klab/elastic.h>

enum { BEFORE, AFTER, SIDES, INTERIOR = SIDES, PARTS };

/* Two edges of two rows: a slab's files reach two rows of Uy into its halo. */
enum { MIN_SLAB_ROWS = 4 };

/* Rows of the whole grid. */
typedef struct row_span {
    size_t begin, end;
} row_span;

typedef struct slab_part {
    row_span rows; /* Empty if the slab has no such part. */
    klab_stream stream;
    /* A handle's number of iterations is fixed. There is one for each short pass, and the last is for longer ones. */
    klab_elastic_step *steps[KLAB_ELASTIC_MAX_RANGE_STEPS + 1];
    size_t long_steps;
} slab_part;

typedef struct elastic_slab {
    const klab_elastic_problem *whole;
    size_t index, depth;
    row_span owned, held;
    slab_part parts[PARTS];

    klab_device device;
    int8_t *mask;
    float *k, *g;
    klab_elastic_motion now, other;       /* A pass writes `other`; then they trade places. */
    double *outbox[SIDES], *inbox[SIDES]; /* Pinned host memory. */
    klab_elastic_peaks *peaks;
    double *found_peaks;
} elastic_slab;

static inline size_t row_count(row_span rows) {
    return rows.end - rows.begin;
}

static inline klab_elastic_material slab_material(const elastic_slab *slab) {
    return (klab_elastic_material){slab->mask, slab->k, slab->g};
}

/* Slab `index` of `count`, with no device or memory yet. */
elastic_slab slab_lay_out(const klab_elastic_problem *whole, size_t index, size_t count);

/* Bytes: of a field with room for any of the slab's, and of all that the slab keeps on its device. */
size_t slab_field_bytes(const elastic_slab *slab);
size_t slab_device_bytes(const elastic_slab *slab);

/* How many doubles cross a cut each way: `depth` rows of Ux, Uy, Vx and Vy. */
size_t slab_halo_values(const elastic_slab *slab);

/* Needs `device` opened. Close it even if this fails. */
klab_status slab_allocate(elastic_slab *slab);
void slab_close(elastic_slab *slab);

/* Between the host and the slab's device, either way, and waits for it. */
klab_status slab_copy(const elastic_slab *slab, void *to, const void *from, size_t bytes);

/* Enqueues `steps` iterations of a part, from `now` into `other`, on the part's stream. */
klab_status slab_step(elastic_slab *slab, int part, size_t steps);

/* max |Vx| and max |Vy| of the owned rows, on the host. */
klab_status slab_peaks(elastic_slab *slab, double peaks[2]);

/* The stresses of `other`. They take the place of both motions' velocities, so no iteration can follow. */
klab_status slab_final_stresses(elastic_slab *slab, klab_elastic_stresses *stresses);

#endif
