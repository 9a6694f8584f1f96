/* Other people's libraries, as variants. They are here, and not in a family, so that only `klab` depends on them. */
#ifndef KLAB_BENCH_PEERS_H
#define KLAB_BENCH_PEERS_H

#include <klab/variant.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each ends with NULL. They are weak, so that without nvCOMP their addresses are NULL. */
extern const klab_variant *const nvcomp_compressors[] __attribute__((weak));
extern const klab_variant *const nvcomp_decompressors[] __attribute__((weak));

#ifdef __cplusplus
}
#endif
#endif
