/* Other people's libraries, as variants. They are here, and not in a family, so that only `klab` depends on them. */
#ifndef KLAB_BENCH_PEERS_H
#define KLAB_BENCH_PEERS_H

#include <klab/variant.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Weak: the address of one that is not built is NULL, which ends a case's list of peers. */
extern const klab_variant bitcomp_compress_peer __attribute__((weak));
extern const klab_variant bitcomp_decompress_peer __attribute__((weak));

#ifdef __cplusplus
}
#endif
#endif
