/* Keeps a signal from leaving a half-written output behind. */
#ifndef KLAB_APPS_GFC_SIGNALS_H
#define KLAB_APPS_GFC_SIGNALS_H

#include "base/io/sink.h"

/* Call it before any other thread starts. The sink must last as long as the process. */
klab_status gfc_guard_against_signals(klab_sink *sink);

#endif
