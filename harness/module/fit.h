/* Whether a shared object is a module that this process can load, with the libraries that it needs. */
#ifndef KLAB_HARNESS_FIT_H
#define KLAB_HARNESS_FIT_H

#include "harness/module/shared_object.h"

/* Fails unless it is a module of this ABI, or has a `main` that calls klab_main. `name` is for the message. */
klab_status klab_fit_check(const klab_shared_object *object, const char *name);

klab_status klab_abi_check(int abi, const char *name);

bool klab_has_address_sanitizer(void);

#endif
