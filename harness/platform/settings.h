/* Settings of a whole process that move times. Two sides in one worker would both get what either of them sets. */
#ifndef KLAB_HARNESS_SETTINGS_H
#define KLAB_HARNESS_SETTINGS_H

#include <klab/device.h>

/* A hash of the host's: the threads, their CPUs, the treatment of denormals, and the libraries that were loaded by a
 * relative path. For KLAB_CUDA, also of the context's. */
uint64_t klab_process_settings(const klab_device *device);

#define KLAB_CHANGES_SETTINGS "a side changes a setting of its whole process"

#endif
