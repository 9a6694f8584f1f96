/* A process may hold several CUDA runtimes, since each library and module links its own. They share the GPU's context,
 * streams and memory. Each knows only its own kernels, and the errors of its own calls. Only in a build with CUDA. */
#ifndef KLAB_BASE_RUNTIMES_H
#define KLAB_BASE_RUNTIMES_H

#include <klab/module.h>

/* From now on, the kernels and errors of a module count too. */
void klab_runtime_adopt(const klab_cuda_runtime *runtime);

/* Likewise those of another build of that module, in place of the last such. */
void klab_runtime_adopt_rebuild(const klab_cuda_runtime *runtime);

const klab_cuda_runtime *klab_runtime_of(const void *kernel);

/* The cudaError_t that any of them has left behind. All are cleared. */
int klab_runtime_take_error(void);

#endif
