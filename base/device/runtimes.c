#include "base/device/runtimes.h"

#include <dlfcn.h>

static const klab_module own = KLAB_THIS_MODULE(NULL);
static const klab_cuda_runtime *adopted, *rebuilt;

void klab_runtime_adopt(const klab_cuda_runtime *runtime) {
    adopted = runtime->last_error ? runtime : NULL;
}

void klab_runtime_adopt_rebuild(const klab_cuda_runtime *runtime) {
    rebuilt = runtime->last_error ? runtime : NULL;
}

static bool lie_in_one_file(const void *address, const void *other_address) {
    Dl_info one;
    Dl_info other;
    return dladdr(address, &one) && dladdr(other_address, &other) && one.dli_fbase == other.dli_fbase;
}

const klab_cuda_runtime *klab_runtime_of(const void *kernel) {
    if (rebuilt && lie_in_one_file(kernel, rebuilt))
        return rebuilt;
    return adopted && !lie_in_one_file(kernel, &own) ? adopted : &own.runtime;
}

int klab_runtime_take_error(void) {
    const int of_rebuild = rebuilt ? rebuilt->last_error() : 0;
    const int theirs = adopted ? adopted->last_error() : 0;
    const int ours = own.runtime.last_error();
    return of_rebuild ? of_rebuild : theirs ? theirs : ours;
}
