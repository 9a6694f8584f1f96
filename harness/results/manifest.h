/* run.json: what was run, built how, on what. */
#ifndef KLAB_HARNESS_MANIFEST_H
#define KLAB_HARNESS_MANIFEST_H

#include "harness/results/json.h"
#include "harness/results/limits.h"

enum { KLAB_FORMAT_VERSION = 1 };

/* `argv` ends with NULL. */
klab_status klab_manifest_create(char *const *argv, json_t **manifest);

klab_status klab_manifest_add_device(json_t *manifest, const klab_device *device, const char *driver);
klab_status klab_manifest_set_ceilings(json_t *manifest, klab_backend backend, const klab_ceilings *ceilings);

/* The commit for the rows, with "-dirty" if the tree was. */
void klab_manifest_commit(const json_t *manifest, klab_text *commit);

/* Reads a run.json, and refuses one of a later format. */
klab_status klab_manifest_read(const char *path, json_t **manifest);

/* Refuses to add to a run that another build or another device made. */
klab_status klab_manifest_check_same(const json_t *stored, const json_t *current);

#endif
