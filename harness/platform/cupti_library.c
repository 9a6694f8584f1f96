#include "harness/platform/cupti_library.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "base/io/text.h"
#include "harness/platform/cupti_config.h"

enum { OWN_MAJOR = CUDART_VERSION / 1000 };

/* Where pip has put anything that this process has loaded, it may have put NVIDIA's packages too. */
static int add_pip_folders(struct dl_phdr_info *loaded, size_t size, void *folders) {
    static const char PACKAGES[] = "-packages/";
    const char *found = strstr(loaded->dlpi_name, PACKAGES);
    (void)size;
    if (!found)
        return 0;
    const int length = (int)(found - loaded->dlpi_name) + (int)strlen(PACKAGES);
    g_ptr_array_add(folders, g_strdup_printf("%.*snvidia/cu13/lib/", length, loaded->dlpi_name));
    g_ptr_array_add(folders, g_strdup_printf("%.*snvidia/cuda_cupti/lib/", length, loaded->dlpi_name));
    return 0;
}

static void add_toolkit_folders(const char *root, GPtrArray *folders) {
    if (!root)
        return;
    g_ptr_array_add(folders, g_strconcat(root, "/lib64/", NULL));
    g_ptr_array_add(folders, g_strconcat(root, "/extras/CUPTI/lib64/", NULL));
}

/* By its bare name the loader gives a copy that PyTorch or JAX has loaded, or else looks along its own path. */
klab_status klab_cupti_find(void **library) {
    static const int MAJORS[] = {OWN_MAJOR, 13, 12};
    KLAB_LOCAL_WORDS(folders);
    klab_words_add(folders, "");
    dl_iterate_phdr(add_pip_folders, folders);
    klab_words_add(folders, KLAB_CUPTI_LIBRARIES "/");
    add_toolkit_folders(g_getenv("CUDA_HOME"), folders);
    add_toolkit_folders("/usr/local/cuda", folders);
    for (size_t i = 0; i < G_N_ELEMENTS(MAJORS); i++) {
        for (guint folder = 0; folder < folders->len; folder++) {
            g_autofree char *path = g_strdup_printf("%slibcupti.so.%d", klab_word(folders, folder), MAJORS[i]);
            if ((*library = dlopen(path, RTLD_NOW | RTLD_LOCAL)))
                return klab_ok();
        }
    }
    return KLAB_FAIL(KLAB_REFUSED, "cannot load libcupti.so.%d; install CUPTI, or put its folder in LD_LIBRARY_PATH",
                     OWN_MAJOR);
}
