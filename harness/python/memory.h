/* Memory that Python's arrays lie on. */
#ifndef KLAB_HARNESS_PYTHON_MEMORY_H
#define KLAB_HARNESS_PYTHON_MEMORY_H

#include <klab/device.h>

/* A DLManagedTensor of so many bytes, which holds a loan of them until its deleter is called. `gpu` is -1 for the
 * host. */
KLAB_API void *klab_python_lend(void *address, size_t bytes, int gpu);

/* As klab_free, once no loan of the memory is left. */
KLAB_API void klab_python_free_memory(klab_backend backend, void *address, size_t bytes);

#endif
