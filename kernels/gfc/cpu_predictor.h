/* What the tuned CPU encoder and decoder share: predictions without a division. */
#ifndef KLAB_GFC_CPU_PREDICTOR_H
#define KLAB_GFC_CPU_PREDICTOR_H

#include "kernels/gfc/gfc_internal.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "residuals are loaded and stored as little-endian words");

/* What predicts a chunk's first group. */
static const gfc_word GFC_ZERO_GROUP[GFC_GROUP] = {0};

typedef struct gfc_predictor {
    uint8_t lanes[GFC_GROUP];
} gfc_predictor;

KLAB_INLINE gfc_predictor gfc_predictor_of(uint32_t dim) {
    gfc_predictor predictor;
    for (uint32_t lane = 0; lane < GFC_GROUP; lane++)
        predictor.lanes[lane] = (uint8_t)gfc_predicting_lane(dim, lane);
    return predictor;
}

#endif
