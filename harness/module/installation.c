#include "harness/module/installation.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdlib.h>

static const char GROUP[] = "klab";

const char *klab_library_path(void) {
    Dl_info unused;
    struct link_map *map = NULL;
    dladdr1(GROUP, &unused, (void **)&map, RTLD_DL_LINKMAP);
    return map && *map->l_name ? map->l_name : "/proc/self/exe";
}

static char *path_of(GKeyFile *settings, const char *key, const char *folder) {
    g_autofree char *path = g_key_file_get_string(settings, GROUP, key, NULL);
    return path && *path ? g_canonicalize_filename(path, folder) : NULL;
}

klab_status klab_installation_read(klab_installation *installation) {
    installation->library = realpath(klab_library_path(), NULL);
    g_autofree char *folder = g_path_get_dirname(installation->library ? installation->library : klab_library_path());
    g_autofree char *path = g_build_filename(folder, "libklab.conf", NULL);
    g_autoptr(GKeyFile) settings = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_file(settings, path, G_KEY_FILE_NONE, &error))
        return KLAB_FAIL(KLAB_IO_ERROR, "klab is not wholly installed: cannot read %s: %s", path, error->message);
    installation->command = path_of(settings, "command", folder);
    installation->include = path_of(settings, "include", folder);
    installation->cases = path_of(settings, "cases", folder);
    installation->kernels = path_of(settings, "kernels", folder);
    installation->python = path_of(settings, "python", folder);
    installation->kernel_libs = g_key_file_get_string_list(settings, GROUP, "kernel_libs", NULL, NULL);
    installation->cuda_libs = g_key_file_get_string_list(settings, GROUP, "cuda_libs", NULL, NULL);
    if (!installation->command || !installation->include || !installation->kernel_libs || !installation->cuda_libs)
        return KLAB_FAIL(KLAB_INVALID, "%s is damaged; install klab again", path);
    return klab_ok();
}

void klab_installation_free(klab_installation *installation) {
    free(installation->library);
    g_free(installation->command);
    g_free(installation->include);
    g_free(installation->cases);
    g_free(installation->kernels);
    g_free(installation->python);
    g_strfreev(installation->kernel_libs);
    g_strfreev(installation->cuda_libs);
}
