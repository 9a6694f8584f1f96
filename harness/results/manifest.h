/* run.json: what was run, built how, on what. */
#ifndef KLAB_HARNESS_MANIFEST_H
#define KLAB_HARNESS_MANIFEST_H

#include "harness/module/module.h"
#include "harness/results/json.h"
#include "harness/results/limits.h"

enum { KLAB_FORMAT_VERSION = 1 };

/* `words` are the command, from the program's name on. */
klab_status klab_manifest_create(const GPtrArray *words, const klab_loaded *module, const klab_origin *origin,
                                 uint64_t seed, json_t **manifest);

/* Appends the "files" or the "flags" that named the run's module, if any did. */
void klab_manifest_add_module_words(const json_t *manifest, const char *key, GPtrArray *words);

/* That of the inputs. A run that records none, and a NULL `manifest`, have the only seed of the first release. */
enum { KLAB_UNRECORDED_SEED = 96 };
uint64_t klab_manifest_seed(const json_t *manifest);

klab_status klab_manifest_add_device(json_t *manifest, const klab_device *device, const char *driver);
klab_status klab_manifest_set_ceilings(json_t *manifest, klab_backend backend, const klab_ceilings *ceilings);

/* Records what a data file holds. Rows know it only by its base name. */
klab_status klab_manifest_add_input(json_t *manifest, const char *path);

/* `shard` is "I/N". A run may hold several. */
klab_status klab_manifest_add_shard(json_t *manifest, const char *shard);
bool klab_manifest_has_shard(const json_t *manifest, const char *shard);

/* Adds the devices, inputs and shards of `other` that `manifest` lacks. */
klab_status klab_manifest_absorb(json_t *manifest, const json_t *other);

/* The commit for the rows, with "-dirty" if the tree was. */
void klab_manifest_commit(const json_t *manifest, GString *commit);

/* Reads a run.json, and refuses one of a later format. */
klab_status klab_manifest_read(const char *path, json_t **manifest);

/* Each says how `stored` differs from `other`, in what both of them record. */
klab_status klab_manifest_check_build(const json_t *stored, const json_t *other);
klab_status klab_manifest_check_devices(const json_t *stored, const json_t *other);
klab_status klab_manifest_check_inputs(const json_t *stored, const json_t *other);

/* Refuses to add to a run of another build, other devices, another method, other data or another seed. */
klab_status klab_manifest_check_same(const json_t *stored, const json_t *current);

#endif
